#include "doctor/start/account.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NOBODY ((uid_t) - 2)

struct account account_of(uid_t uid)
{
    const struct passwd *entry = getpwuid(uid);
    struct account account = {uid, entry ? entry->pw_gid : NOBODY, ""};
    if (entry)
        g_strlcpy(account.name, entry->pw_name, sizeof account.name);
    else
        g_snprintf(account.name, sizeof account.name, "%u", uid);
    return account;
}

struct account account_named(const char *user)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(user, 10, 0, G_MAXUINT32, &number, NULL))
        return account_of((uid_t)number);
    const struct passwd *entry = getpwnam(user);
    struct account account = account_of(entry ? entry->pw_uid : NOBODY);
    g_strlcpy(account.name, user, sizeof account.name);
    return account;
}

bool account_is_in_group(const struct account *account, gid_t group)
{
    const struct group *entry = getgrgid(group);
    return group == account->gid ||
           (entry && g_strv_contains((const char *const *)entry->gr_mem, account->name));
}

// A file with an access control list gets the benefit of the doubt.
static bool is_allowed(const struct account *account, const char *root, const char *path,
                       int wanted)
{
    g_autofree char *seen_from_here = g_strconcat(root, path, NULL);
    struct stat status;
    if (account->uid == 0 || stat(seen_from_here, &status) != 0 ||
        getxattr(seen_from_here, "system.posix_acl_access", NULL, 0) > 0)
        return true;
    int shift = status.st_uid == account->uid                 ? 6
                : account_is_in_group(account, status.st_gid) ? 3
                                                              : 0;
    return ((int)(status.st_mode >> shift) & wanted) == wanted;
}

char *account_barred_by(const struct account *account, const char *root, const char *path,
                        int wanted)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    for (const char *slash = absolute; (slash = strchr(slash + 1, '/'));) {
        g_autofree char *directory = g_strndup(absolute, (gsize)(slash - absolute));
        if (!is_allowed(account, root, directory, X_OK))
            return g_steal_pointer(&directory);
    }
    return is_allowed(account, root, absolute, wanted) ? NULL : g_steal_pointer(&absolute);
}
