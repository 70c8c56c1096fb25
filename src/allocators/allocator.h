// What the tool knows of an allocator. Each row of WIRE_ALLOCATOR_TABLE has one file here, which
// defines NAME_allocator, and may leave out any field but the id. Code above this folder asks for a
// trait, and never for a name.
#pragma once

#include "allocators/cure.h"
#include "allocators/trimmer.h"
#include "wire/allocators.h"

// A variable whose value is a list of options.
struct option_list {
    const char *variable;
    const char *separator; // between options
    char assignment;       // between an option's name and its value
};

// How to tell a copy that is built into a program or a library.
struct allocator_marks {
    const char *name;
    const char *text;       // that only its code has among its constants, also when stripped
    const char *functions;  // a pattern: one of these is on the stack whenever it maps memory
    const char *statistics; // the call that prints its own
};

struct allocator {
    enum wire_allocator id;
    unsigned newest_known;        // the last version whose source and defaults were checked
    const char *file_prefixes[3]; // of its library, if that is not "libNAME"
    bool is_libc;                 // it is what a program gets by default, and libc's calls are its
    bool has_arenas;              // glibc's, whose heaps and tops can be read

    const char *variable_prefixes[3]; // of the environment's entries that steer it
    struct option_list options;
    // The option in that list which overrides a variable, or NULL. The caller frees it.
    char *(*option_for_variable)(const char *variable);
    void (*read_tuning)(GStrv settings, unsigned version, struct tuning *tuning);

    struct allocator_marks marks;
    const char *own_call;    // an example of its entry points that the shim does not see
    const char *thread_name; // of the threads that it starts for itself
    const char *why_holds;   // a sentence on why it keeps more than was ever in use

    // What a request takes from the heap, and the advice for when that is less than elsewhere.
    double (*block_bytes)(double request_bytes);
    struct cure_row rounds_better;

    struct trimmer trimmer;

    const char *worth_replaying[5]; // settings
    const struct cure_row *cures;
};

#define X(id, name, ...) extern const struct allocator name##_allocator;
WIRE_ALLOCATOR_TABLE(X)
#undef X
extern const struct allocator unknown_allocator;

extern const struct allocator *const known_allocators[]; // ends in NULL

// These give unknown_allocator for what they do not know. `library` is a path or a file name.
const struct allocator *allocator_by_id(enum wire_allocator id);
const struct allocator *allocator_in_library(const char *library);

// The one that an environment's entry, NAME=value, steers.
const struct allocator *allocator_steered_by(const char *entry);

// From text such as "5.3.0".
unsigned allocator_version(const char *text);

struct tuning allocator_tuning(const struct allocator *allocator, GStrv settings, unsigned version);

// The rest of the rows that several tables have.
#define NO_LONGER_ASKING(variable)                              \
    .setting = (variable), .applies = cure_asks_for_huge_pages, \
    .note = "The allocator then no longer asks for huge pages."
#define TRIM_NOW                                                                                  \
    CURE_ACTION, .setting = "malltrace trim {pid}", .applies = cure_can_trim, .is_at_once = true, \
        .risk = RISK_FILLS_AGAIN, .reach = REACH_FREE_PAGES,                                      \
        .note =                                                                                   \
            "No restart: it borrows one idle thread for the call. The heap can fill up again, "   \
            "and --every 10s then holds it down."
#define TO_PURGING_JEMALLOC(why)                                                         \
    .switches_to = &jemalloc_allocator, .setting = "MALLOC_CONF=background_thread:true", \
    .note = why " jemalloc then gives back what stays free for 10 to 20 s."
