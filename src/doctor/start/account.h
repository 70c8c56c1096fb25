// The user that a program starts as, and what file modes let that user do.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct account {
    uid_t uid;
    gid_t gid;
    char name[64];
};

// Takes a name or a number. An unknown name, such as a unit's dynamic user, owns nothing.
struct account account_named(const char *user);
struct account account_of(uid_t uid);

bool account_is_in_group(const struct account *account, gid_t group);

// The path itself, or the first directory on the way to it, whose mode keeps the account from
// `wanted`, which is made of R_OK, W_OK and X_OK. NULL if there is none. `root` is put before it.
char *account_barred_by(const struct account *account, const char *root, const char *path,
                        int wanted);
