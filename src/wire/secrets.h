// Masks the secrets in a command line, for the shim and for every output. It goes by what an
// option's name suggests, by the program, and by a value's shape, also inside a shell command or a
// statement of SQL. No such rule finds every secret.
// Takes no memory and little stack; any thread may call it.
#pragma once

#include "wire/secret_words.h"

#define WIRE_MASK "***"

// What the earlier words of a command line say about the next. Starts as all zeros.
struct wire_masker {
    const struct wire_program *program; // NULL: not a known one
    enum wire_secrecy next;             // of the next word
    bool next_is_login;                 // user:password
    bool rest_is_secret;
    bool in_credential; // after IDENTIFIED or PASSWORD FOR
    bool has_command, after_option, next_is_script;
};

// Copies the next argument, with WIRE_MASK for each secret, and cuts it to fit. `room` is at least
// 1. Returns the length of the copy, which is at most WIRE_MASKED_ROOM(argument's length) - 1.
size_t wire_mask_argument(struct wire_masker *masker, const char *argument, char *masked,
                          size_t room);

#define WIRE_MASKED_ROOM(length) ((length) * (sizeof WIRE_MASK - 1) + 1)

// Makes a list as a trace has it: each argument ends in a NUL, and the list in an empty one. What
// does not fit is left out, and the rest of the room is zeroed.
void wire_mask_list(char *const *arguments, char *list, size_t room);

// What MALLTRACE_ARGUMENTS says; NULL if it is not set. A word that is not a clear yes is a no.
bool wire_keeps_arguments(const char *setting);
