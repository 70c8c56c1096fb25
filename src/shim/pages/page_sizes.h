// The size of the small blocks on each page, for a backend that keeps one size to a page. It saves
// a free from asking the backend, and says in the same byte that the block needs no more than a
// count. Lock-free; a thread asks and tells only about a block that it holds.
//
//      steps > 0   every block that starts on the page has steps * WIRE_SMALL_STEP usable bytes,
//                  and none is sampled or near a census window
//      steps = 0   not known
//      steps < 0   the page has live samples, or has had blocks of different sizes
//
// Each allocation either finds its own size there or tells it, so a page that the backend has put
// to another use is corrected before any of its new blocks can be freed.
//
// A page has a place of its own, with no tag to miss: the map is a 4,096th of the heap, and the
// answer is as predictable on 10 GiB as on 1 MiB.
#pragma once

#include "wire/slot.h"

#include <stdbool.h>

// A leaf has the pages of 4 GiB of addresses. The first is never written, and serves all addresses
// that have none of their own.
enum { PAGE_SIZES_SHIFT = 12, LEAF_PAGES = 1 << (32 - PAGE_SIZES_SHIFT), PAGE_LEAVES = 9 };

struct page_sizes {
    uint32_t leaf_starts[UINT16_MAX + 1];
    int8_t steps[PAGE_LEAVES * LEAF_PAGES];
};

extern struct page_sizes page_sizes __attribute__((visibility("hidden")));

// Plain loads, which the compiler may fold into other instructions, from one base register.
static inline int64_t page_steps(const void *block)
{
    const struct page_sizes *map = &page_sizes;
    __asm__("" : "+r"(map));
    uintptr_t address = (uintptr_t)block;
    uint32_t page = (uint32_t)address >> PAGE_SIZES_SHIFT;
    return map->steps[page + map->leaf_starts[(uint16_t)(address >> 32)]];
}

// Until it is started the map stays empty. A child that skips the fork handlers finds it empty too.
void page_sizes_start(void);

// For good, when the backend turns out not to keep one size to a page.
void page_sizes_stop(void);

// For a block that was just allocated. `is_typical` if the others on its page are of its size.
void page_sizes_tell(const void *block, uint64_t usable_bytes, bool is_typical);

// `change` is +1 when a sample is added at this address, and -1 when it is taken.
void page_sizes_count_sample(uintptr_t address, int change);

// With the live samples: in a fork child, and between two traces.
void page_sizes_reset(void);
