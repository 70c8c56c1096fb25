// The page census and the map of anonymous memory: the two tables that a survey reads.
#pragma once

#include "wire/names.h"

#include <stdint.h>

enum { WIRE_LEAF_WINDOWS = 511 };

// Window w starts at address w * WIRE_CENSUS_PERIOD_BYTES. Its word is the sum over its pages of
// (live bytes in page i) << 16 * i, so one atomic add enters a block, and one takes it out.
struct wire_census_leaf {
    uint64_t key; // w / WIRE_LEAF_WINDOWS + 1, or 0 for a leaf that is not in use
    uint64_t windows[WIRE_LEAF_WINDOWS];
};

static inline int wire_window_count(uint64_t window, unsigned page)
{
    return (int)((window + 0x8000800080008000) >> 16 * page & 0xffff) - 0x8000;
}

// A free whose allocation the shim never saw makes a page negative, which reads as empty. A free
// that it never saw leaves a page that overflows when it is used again, which reads as full.
static inline unsigned wire_window_live_bytes(uint64_t window, unsigned page)
{
    int live = wire_window_count(window, page);
    return live < 0 ? 0 : live > WIRE_CENSUS_PAGE_BYTES ? WIRE_CENSUS_PAGE_BYTES : live;
}

// The bytes below an offset in each page of a window, packed as in the window's word.
static inline uint64_t wire_window_below(int64_t offset)
{
    const uint64_t all_pages = 0x0001000100010001 * WIRE_CENSUS_PAGE_BYTES;
    uint64_t within = offset < 0 ? 0 : offset < WIRE_WINDOW_BYTES ? offset : WIRE_WINDOW_BYTES - 1;
    unsigned shift = within / WIRE_CENSUS_PAGE_BYTES * 16;
    uint64_t rest = within % WIRE_CENSUS_PAGE_BYTES + (offset >= WIRE_WINDOW_BYTES);
    return (all_pages & ~(UINT64_MAX << shift)) | rest << shift;
}

// The first window that ends above an address.
static inline uint64_t wire_first_window(uint64_t address)
{
    return (address + WIRE_CENSUS_PERIOD_BYTES - WIRE_WINDOW_BYTES) / WIRE_CENSUS_PERIOD_BYTES;
}

// What the bytes from start to end add to a window's word.
static inline uint64_t wire_window_share(uint64_t number, uint64_t start, uint64_t end)
{
    uint64_t window_start = number * WIRE_CENSUS_PERIOD_BYTES, offset = start - window_start;
    if (offset < WIRE_WINDOW_BYTES && (start ^ end) < WIRE_CENSUS_PAGE_BYTES)
        return (end - start) << offset / WIRE_CENSUS_PAGE_BYTES * 16;
    return wire_window_below((int64_t)(end - window_start)) -
           wire_window_below((int64_t)(start - window_start));
}

// Four times the kernel's default limit on mappings.
enum { WIRE_MAX_RANGES = 262144 };

// Private and anonymous memory, as the kernel calls left it. The section is in no order, and an
// unused record is all zeros. No two ranges overlap whenever wire_header.ranges_version is even.
struct wire_range {
    uint64_t start, end;
    uint16_t arena;     // or WIRE_NO_ARENA
    uint8_t owner;      // enum wire_owner
    uint8_t accessible; // 0 for address space that is only reserved, or a file that was only read
    uint8_t is_file;    // only the pages that were written are anonymous memory
    uint8_t kind;       // enum wire_mapping_kind
    uint16_t site;      // the stack that mapped it, if it has a kind
};
