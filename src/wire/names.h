// The words that the shim, the trace and the report have in common, and how every output spells
// them. The values are stored on disk, so a list grows only at its end.
#pragma once

#include <stdbool.h>

#define WIRE_SUFFIX ".mtrace"

enum wire_kernel_call {
    WIRE_MADVISE,
    WIRE_MMAP, // and mmap64
    WIRE_MUNMAP,
    WIRE_MREMAP,
    WIRE_MPROTECT,
    WIRE_BRK, // and sbrk, when it reaches the kernel
    WIRE_KERNEL_CALLS
};

// Who made a call. What libc does apart from malloc, such as mapping stacks, is the program's.
enum wire_origin { WIRE_BY_PROGRAM, WIRE_BY_ALLOCATOR, WIRE_ORIGINS };

// The entry point that the thread was in. An allocator's call outside all of them comes from a
// background thread, from a thread's exit, or from the allocator's own API, such as mallocx.
enum wire_inside {
    WIRE_INSIDE_NOTHING,
    WIRE_INSIDE_MALLOC, // or any other function or operator that allocates
    WIRE_INSIDE_FREE,   // or delete
    WIRE_INSIDE_REALLOC,
    WIRE_INSIDE_TRIM,
    WIRE_INSIDE_BACKGROUND, // outside all of them, on a thread that has never allocated or freed
    WIRE_INSIDES
};

// Advice values from 0 to 30 have their own totals; all others share the last.
enum { WIRE_ADVICES = 32 };

// A call of the allocator that takes this long has stalled.
enum { WIRE_STALL_NS = 1000000 };

enum wire_stall_place {
    WIRE_STALL_IN_FREE,
    WIRE_STALL_IN_MALLOC,
    WIRE_STALL_IN_REALLOC,
    WIRE_STALL_IN_TRIM,
    WIRE_STALL_PLACES
};

// One stall this long shows in a server's latency. The program expects a wait where it gives back
// about a gigabyte itself, and none where it only allocates.
static inline unsigned wire_long_stall_ns(enum wire_stall_place place)
{
    return (place == WIRE_STALL_IN_MALLOC ? 20 : 100) * WIRE_STALL_NS;
}

// The kinds of CPU time in kernel calls that are charged to call sites.
enum wire_cost { WIRE_COST_STALL, WIRE_COST_READVISING, WIRE_COST_REFAULTING, WIRE_COSTS };

enum wire_owner {
    WIRE_OWNER_ALLOCATOR,
    WIRE_OWNER_PROGRAM,
    WIRE_OWNER_STACK,  // of a thread other than the first
    WIRE_OWNER_STATIC, // a module's data and bss
    WIRE_OWNERS
};

// What a mapping of the program's own is for.
enum wire_mapping_kind {
    WIRE_MAPPING_NONE, // it is not the program's, or the trace does not say
    WIRE_MAPPING_PRIVATE,
    WIRE_MAPPING_SHARED,       // and anonymous
    WIRE_MAPPING_THREAD_STACK, // that pthread_create made
    WIRE_MAPPING_OTHER_STACK,  // such as a coroutine's
    WIRE_MAPPING_KINDS
};

static inline enum wire_owner wire_mapping_owner(enum wire_mapping_kind kind)
{
    bool is_stack = kind == WIRE_MAPPING_THREAD_STACK || kind == WIRE_MAPPING_OTHER_STACK;
    return is_stack ? WIRE_OWNER_STACK : WIRE_OWNER_PROGRAM;
}

// The census counts live bytes per page in one 16 KiB window out of every 67. The period is prime,
// so the windows fall evenly on anything that allocators align to a power of two.
enum {
    WIRE_CENSUS_PAGE_BYTES = 4096,
    WIRE_WINDOW_PAGES = 4,
    WIRE_WINDOW_BYTES = WIRE_WINDOW_PAGES * WIRE_CENSUS_PAGE_BYTES,
    WIRE_CENSUS_WEIGHT = 67,
    WIRE_CENSUS_PERIOD_BYTES = WIRE_CENSUS_WEIGHT * WIRE_WINDOW_BYTES,
};

enum wire_huge_pages { WIRE_THP_UNKNOWN, WIRE_THP_NEVER, WIRE_THP_MADVISE, WIRE_THP_ALWAYS };

// Why something was not observed. X(id, name, what the reader should be told)
#define WIRE_LIMIT_TABLE(X)                                                                        \
    X(BYPASSED, bypassed, "the program has its own malloc, which the shim cannot wrap")            \
    X(NO_USABLE_SIZE, no_usable_size,                                                              \
      "the allocator has no malloc_usable_size, so the size of a freed block is unknown")          \
    X(NO_REDIRECT, no_redirect,                                                                    \
      "libc's code was not patched, so the kernel calls made inside libc are not seen")            \
    X(NO_STACKS, no_stacks, "the shim was built without libunwind")                                \
    X(NO_PROC, no_proc, "the process could not read its status in /proc")                          \
    X(NO_RESIDENCY, no_residency,                                                                  \
      ("the process could not ask which of its pages are resident; under a seccomp filter, "       \
       "start it with 'malltrace run' or as 'malltrace doctor' says"))                             \
    X(NO_CENSUS, no_census, "the page census was switched off, or ran out of room")                \
    X(RANGES_LOST, ranges_lost, "some changes to the process's mappings were not recorded")        \
    X(NO_SPACE, no_space, "the trace could not grow, so some tables stopped early")                \
    X(SANDBOXED, sandboxed,                                                                        \
      "the program installed a seccomp filter, and the shim made no system call after that")       \
    X(BACKEND_DECLINED, backend_declined, "the allocator that was asked for could not be used")    \
    X(CHILD_UNTRACED, child_untraced, "a fork child could not create its own trace")               \
    X(UNSEEN_FREES, unseen_frees,                                                                  \
      ("some blocks were freed through the allocator's own functions, such as sdallocx, "          \
       "and still count as live"))                                                                 \
    X(NO_PROBES, no_probes,                                                                        \
      "how much of its huge pages the process never wrote: it may not ask under a seccomp filter") \
    X(UNSEEN_NAMESPACE, unseen_namespace,                                                          \
      "a library was opened with dlmopen, and the heap of its own libc could not be followed")     \
    X(NO_LIBUNWIND, no_libunwind,                                                                  \
      ("call stacks, since libunwind could not be loaded: install libunwind8 or libunwind, or "    \
       "put "                                                                                      \
       "its library beside the shim"))

enum wire_limit_id {
#define X(id, name, text) WIRE_LIMIT_##id,
    WIRE_LIMIT_TABLE(X)
#undef X
        WIRE_LIMITS
};

// Pure functions. A value that is out of range, as in a damaged file, gives "unknown".
const char *wire_section_name(unsigned section);
const char *wire_limit_name(unsigned limit);
const char *wire_limit_text(unsigned limit);
const char *wire_kernel_call_name(unsigned call);
const char *wire_origin_name(unsigned origin);
const char *wire_inside_name(unsigned inside);
const char *wire_stall_place_name(unsigned place);
const char *wire_owner_name(unsigned owner);
const char *wire_mapping_kind_name(unsigned kind);
const char *wire_advice_name(unsigned advice);
