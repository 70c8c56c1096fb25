// What the words of a command line suggest: which names stand for a secret, which values cannot be
// one, and which programs take one after a single letter. Pure functions, for wire/secrets.c.
#pragma once

#include "wire/text.h"

// How sure it is that a value is a secret, from what came before it.
enum wire_secrecy {
    WIRE_PUBLIC,
    WIRE_SECRET_BY_LETTER, // -p of an unknown program: also a port or an address
    WIRE_SECRET_LIKELY,    // --key: also a file, a small number or a method
    WIRE_SECRET_CERTAIN,   // --password
};

enum wire_secrecy wire_secrecy_of_name(struct wire_text name);
bool wire_value_is_secret(struct wire_text value, enum wire_secrecy secrecy);

// Whether a word starts as the keys and tokens of well-known services do.
bool wire_is_issued_token(struct wire_text word);

enum wire_program_kind {
    WIRE_PROGRAM_UNKNOWN,
    WIRE_PROGRAM_LAUNCHER, // runs another, and takes pids and user:group itself
    WIRE_PROGRAM_PLAIN,    // has no single letter that takes a secret
    WIRE_PROGRAM_VERB,     // the same, but its name is also a common argument of other programs
    WIRE_PROGRAM_CLIENT,
};

struct wire_program {
    enum wire_program_kind kind;
    const char *names;
    const char *letters;  // of options that take a secret in the next argument
    const char *attached; // or in the same
    const char *commands; // words that only secrets follow
    bool takes_slash_login;
};

// NULL if the word names no program that is known.
const struct wire_program *wire_program_named(struct wire_text word);
