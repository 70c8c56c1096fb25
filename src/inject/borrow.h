// Borrows one idle thread of a live process, and has it call functions. The other threads run on.
//
// After each step the thread can go back to its work with no more help, so the process survives the
// tool's death. It does that as soon as a call has returned: work that must not be left half done,
// such as holding a lock, belongs in one call.
//
// One thread of the tool makes all these calls, and its signals wait while it has a loan.
#pragma once

#include "inject/target.h"

#include <sys/syscall.h>

enum { INJECT_MOST_ARGUMENTS = 6, INJECT_DATA_BYTES = 32 << 10 };

struct inject_loan;

struct inject_system_call {
    const char *name; // NULL ends a list
    long number;
};

#define INJECT_SYSTEM_CALL(name) {#name, SYS_##name}

// `system_calls` are all that the functions may make. A seccomp filter that could kill for one of
// them, or that cannot be read, is a refusal. Looks for a safe thread for up to two seconds.
struct inject_loan *inject_borrow(struct inject_target *target,
                                  const struct inject_system_call *system_calls, GError **error);

// These copy into memory that lasts as long as the loan, and return its address there, or 0. After
// a failure every call fails, so the results need no test.
uint64_t inject_place(struct inject_loan *loan, const void *data, size_t bytes);
uint64_t inject_place_string(struct inject_loan *loan, const char *text);
uint64_t inject_place_code(struct inject_loan *loan, const void *code, size_t bytes);

// The function runs on a stack of its own, with signals blocked, and errno is kept. `result` is the
// whole register, so cast it to the function's type; it may be NULL.
bool inject_call(struct inject_loan *loan, uint64_t function,
                 const uint64_t arguments[INJECT_MOST_ARGUMENTS], uint64_t *result, GError **error);

#define INJECT_ARGUMENTS(...) ((const uint64_t[INJECT_MOST_ARGUMENTS]){__VA_ARGS__})

// Puts the thread back in the wait that it was in, and frees the loan. Also after a failed call.
void inject_give_back(struct inject_loan *loan);
