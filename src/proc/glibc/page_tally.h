// Shares out the resident pages of one heap, as it is told what lies there in address order.
#pragma once

#include "proc/glibc/walk.h"
#include "proc/resident_memory.h"

enum page_content { PAGE_FREE, PAGE_LIVE, PAGE_UNREAD, PAGE_CONTENTS };

struct page_tally {
    struct resident_memory *memory;
    struct glibc_usage *usage;
    uint64_t at, end;              // what is left, in whole pages at the start
    uint64_t page_end;             // of the page of `at`, or less
    uint64_t bytes[PAGE_CONTENTS]; // so far, in the page of `at`
};

void page_tally_add_pages(struct page_tally *tally, enum page_content content, uint64_t end);

// Everything from the last call's end up to this one. What lies beyond the heap is ignored.
static inline void page_tally_add(struct page_tally *tally, enum page_content content, uint64_t end)
{
    if (end >= tally->page_end) {
        page_tally_add_pages(tally, content, end);
    } else {
        tally->bytes[content] += end - tally->at;
        tally->at = end;
    }
}
