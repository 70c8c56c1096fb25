// An allocator that is known by its path alone. All that can be advised is to leave it.
#include "allocators/allocator.h"

static const struct cure_row cures[] = {
    {AIL_FREE_PAGES,
     TO_PURGING_JEMALLOC("In place of this allocator, whose settings are not known.")},
    {AIL_LAZY_FREE, TO_PURGING_JEMALLOC("Since 5.2 it uses MADV_DONTNEED, which lowers RSS.")},
    {AIL_EAGER_RELEASE, .switches_to = &jemalloc_allocator,
     .note = "malltrace knows no setting of {allocator}. In its place, jemalloc lets freed pages "
             "wait up to 10 s for reuse, and gives each back once."},
    {0},
};

const struct allocator unknown_allocator = {.id = WIRE_OTHER_ALLOCATOR, .cures = cures};
