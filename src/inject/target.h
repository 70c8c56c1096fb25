// A live process that the tool means to act on: its memory, and the symbols that its loader sees.
// Nothing here stops it. All that is read from it is untrusted.
#pragma once

#include "proc/process.h"

#ifdef __x86_64__
enum { INJECT_IS_TESTED_HERE = true };
#else
enum { INJECT_IS_TESTED_HERE = false };
#endif

#define INJECT_ERROR (g_quark_from_static_string("inject"))

enum inject_error {
    INJECT_REFUSED, // the process is as it was
    INJECT_BUSY, // the same, but it may work later: no thread was safe, or it is stopped or traced
    INJECT_GONE, // it has ended, or runs another program
    INJECT_FAILED, // a call was begun. The thread finishes it and goes back to its work by itself
};

// An entry of the loader's list.
struct inject_object {
    char *path; // as the loader has it; empty for the program
    uint64_t bias, dynamic_address;
};

struct inject_target {
    pid_t pid;
    struct process *process; // with PROC_MAPS, as it was at inject_open
    GArray *objects;         // struct inject_object in lookup order, likewise
    const struct inject_object *libc;
    int memory;

    // The last thread whose timeout a loan started over, and its switches then.
    pid_t delayed_tid;
    uint64_t delayed_switches;
};

// Refuses another architecture, a program without glibc, and a process that we may not trace.
struct inject_target *inject_open(pid_t pid, GError **error);
void inject_close(struct inject_target *target);

// Fails with INJECT_GONE once the process has ended or called exec.
bool inject_check_alive(const struct inject_target *target, GError **error);

// These fail once the process has called exec, so no address outlives its program.
bool inject_read(const struct inject_target *target, uint64_t address, void *to, size_t bytes);
bool inject_write(const struct inject_target *target, uint64_t address, const void *from,
                  size_t bytes);
char *inject_read_string(const struct inject_target *target, uint64_t address); // or NULL

// The default version of what an object defines, from its tables in memory, since the file may have
// been replaced. 0 if it has none, or only an IFUNC or a thread-local one.
uint64_t inject_symbol(const struct inject_target *target, const struct inject_object *object,
                       const char *name);

// The first object after `after` (NULL: from the start) that defines the symbol, or NULL.
const struct inject_object *inject_definer(const struct inject_target *target,
                                           const struct inject_object *after, const char *name);

// Sets the error and returns false.
bool inject_fail(GError **error, enum inject_error code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
