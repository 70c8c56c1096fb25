// How an allocator in a running process is asked for its free memory, and to give that back.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The allocator's end of a call. Addresses are the process's.
struct remote {
    uint64_t (*place)(struct remote *remote, const void *data, size_t bytes);
    uint64_t (*word_at)(struct remote *remote, uint64_t address);
    // The function's result as an int, or REMOTE_FAILED.
    int64_t (*call)(struct remote *remote, const char *function, const uint64_t arguments[6]);
};

#define REMOTE_FAILED INT64_MIN
#define REMOTE_CALL(remote, function, ...) \
    (remote)->call(remote, function, (const uint64_t[6]){__VA_ARGS__})
#define REMOTE_TEXT(remote, text) (remote)->place(remote, text, strlen(text) + 1)
#define REMOTE_WORD(remote, value) (remote)->place(remote, &(uint64_t){value}, sizeof(uint64_t))

struct trimmer {
    bool (*release)(struct remote *remote);
    const char *why_not; // a clause, if that is NULL

    // In whole free pages, of which some may never have been touched. NULL if its heap can be
    // read from outside.
    bool (*count_free_bytes)(struct remote *remote, uint64_t *bytes);

    const char *built_in_prefix; // of its functions, where it does not serve as malloc
    bool may_start_threads;      // when a thread calls it for the first time
};
