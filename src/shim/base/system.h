// The one layer through which the shim talks to the kernel for its own needs. The calls are raw:
// they leave errno alone, are no cancellation points, and bypass every wrapper. They return -errno.
// Any thread may call these, also in a signal handler.
#pragma once

#include "shim/arch/arch.h"
#include "wire/order.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

// For what a module keeps for each thread. The other models may call malloc on a first use.
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#define KIB ((uint64_t)1024)
#define MIB (1024 * KIB)
#define US_NS ((uint64_t)1000)
#define MS_NS (1000 * US_NS)
#define SECOND_NS (1000 * MS_NS)

extern size_t page_bytes;

// Set once the program has installed a seccomp filter, which may kill it for any call of ours.
extern bool system_is_forbidden;

#define SIX_LONGS_(a, b, c, d, e, f, ...) \
    ((const long[6]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})
#define SIX_LONGS(...) SIX_LONGS_(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

#define system_call(name, ...) system_call_if_allowed(SYS_##name, SIX_LONGS(__VA_ARGS__))

static inline long system_call_if_allowed(long number, const long arguments[6])
{
    return load_relaxed(&system_is_forbidden) ? -EPERM : arch_system_call(number, arguments);
}

static inline bool system_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

static inline uintptr_t page_floor(uintptr_t address)
{
    return address & ~(page_bytes - 1);
}

static inline uintptr_t page_ceiling(uintptr_t address)
{
    return page_floor(address + page_bytes - 1);
}

// For files of /proc and /sys, whose descriptor is open only for the moment of reading.
bool system_is_kernels_own(const char *path);
long system_open_briefly(const char *path);
void system_close_brief(long fd);
long system_read_file(const char *path, void *buffer, size_t room, uint64_t offset);

// In a fork child: closes the descriptor that a vanished thread had open for such a moment.
void system_after_fork(void);

// Blocks every signal for this thread. Call the second, with that mask, if the first returned true.
bool system_block_signals(uint64_t *mask);
void system_restore_signals(uint64_t mask);

// Whether the word at this address can be read without a fault.
bool system_can_read(uintptr_t address);
bool system_can_write(uintptr_t address);

// Zeroed memory that is taken a small page at a time. Returns its address, or -errno.
long system_map_private(size_t bytes);

// Zeroes a static table and gives its pages back.
void system_discard(void *table, size_t bytes);

// What a result of -errno means. Unlike strerror, it needs no locale and no memory.
const char *system_error_text(long result);

// Writes "malltrace: ..." as one line on stderr. Only at start-up: later, that may be a data file.
__attribute__((format(printf, 1, 2))) void system_say(const char *format, ...);

// From now on the latest message goes here instead, without the prefix.
void system_keep_messages(char *place, size_t room);
