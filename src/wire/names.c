#include "wire/names.h"

#include "wire/format.h"

#define NAME_IN(names, value) \
    ((value) < sizeof(names) / sizeof *(names) && (names)[value] ? (names)[value] : "unknown")

const char *wire_section_name(unsigned section)
{
#define X(id, name, type, capacity) #name,
    static const char *const names[] = {WIRE_SECTION_TABLE(X)};
#undef X
    return NAME_IN(names, section);
}

const char *wire_limit_name(unsigned limit)
{
#define X(id, name, text) #name,
    static const char *const names[] = {WIRE_LIMIT_TABLE(X)};
#undef X
    return NAME_IN(names, limit);
}

const char *wire_limit_text(unsigned limit)
{
#define X(id, name, text) text,
    static const char *const texts[] = {WIRE_LIMIT_TABLE(X)};
#undef X
    return NAME_IN(texts, limit);
}

const char *wire_kernel_call_name(unsigned call)
{
    static const char *const names[] = {"madvise", "mmap", "munmap", "mremap", "mprotect", "brk"};
    return NAME_IN(names, call);
}

const char *wire_origin_name(unsigned origin)
{
    static const char *const names[] = {"program", "allocator"};
    return NAME_IN(names, origin);
}

const char *wire_inside_name(unsigned inside)
{
    static const char *const names[] = {"nothing", "malloc",      "free",
                                        "realloc", "malloc_trim", "background"};
    return NAME_IN(names, inside);
}

const char *wire_stall_place_name(unsigned place)
{
    static const char *const names[] = {"free", "malloc", "realloc", "malloc_trim"};
    return NAME_IN(names, place);
}

const char *wire_owner_name(unsigned owner)
{
    static const char *const names[] = {"allocator", "program", "stack", "static"};
    return NAME_IN(names, owner);
}

const char *wire_mapping_kind_name(unsigned kind)
{
    static const char *const names[] = {"none", "private", "shared", "thread_stack", "other_stack"};
    return NAME_IN(names, kind);
}

// By number, since the headers of an old system lack the newer ones.
const char *wire_advice_name(unsigned advice)
{
    static const char *const names[] = {
        [0] = "MADV_NORMAL",           [1] = "MADV_RANDOM",         [2] = "MADV_SEQUENTIAL",
        [3] = "MADV_WILLNEED",         [4] = "MADV_DONTNEED",       [8] = "MADV_FREE",
        [9] = "MADV_REMOVE",           [10] = "MADV_DONTFORK",      [11] = "MADV_DOFORK",
        [12] = "MADV_MERGEABLE",       [13] = "MADV_UNMERGEABLE",   [14] = "MADV_HUGEPAGE",
        [15] = "MADV_NOHUGEPAGE",      [16] = "MADV_DONTDUMP",      [17] = "MADV_DODUMP",
        [18] = "MADV_WIPEONFORK",      [19] = "MADV_KEEPONFORK",    [20] = "MADV_COLD",
        [21] = "MADV_PAGEOUT",         [22] = "MADV_POPULATE_READ", [23] = "MADV_POPULATE_WRITE",
        [24] = "MADV_DONTNEED_LOCKED", [25] = "MADV_COLLAPSE",
    };
    return NAME_IN(names, advice);
}
