#include "shim/measure/arenas.h"

#include "shim/backends/backend.h"
#include "shim/backends/glibc_chunk.h"
#include "shim/base/clock.h"
#include "shim/base/redirect.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/pages/ranges.h"
#include "shim/sample/sampler.h"
#include "shim/sample/sites.h"

enum { MAIN_ARENA = 0 };

// A cache, direct-mapped: a heap's address, with its arena + 1 in the low bits.
static uint64_t heaps[4096];

// The pages of the main arena's heap, as last seen.
static struct extent break_pages;

static PER_THREAD uint16_t thread_arena;

// It has no symbol. While it is the only arena, its link to the next one points at itself.
void arenas_find_main(void)
{
    size_t next_offset = glibc_layout ? glibc_layout->top_offset + GLIBC_TOP_TO_NEXT_BYTES : 0;
    struct extent data =
        backend.traits.has_glibc_heap ? lookup_extent(backend.object, PF_W) : (struct extent){0};
    for (uintptr_t at = data.start / sizeof at * sizeof at; at + next_offset < data.end;
         at += sizeof at)
        if (*(const uintptr_t *)(at + next_offset) == at && section_extend(WIRE_ARENAS, 1)) {
            trace.arenas[MAIN_ARENA].address = at;
            return;
        }
}

void arenas_start_thread(void)
{
    thread_arena = WIRE_NO_ARENA;
}

static uint64_t *heap_entry(uintptr_t heap)
{
    return &heaps[heap / GLIBC_HEAP_BYTES % LENGTH_OF(heaps)];
}

// Claims the first record without an address, so two threads never add the same arena twice.
static unsigned arena_at(uint64_t address)
{
    unsigned arena = MAIN_ARENA + 1;
    for (; section_extend(WIRE_ARENAS, arena + 1); arena++) {
        uint64_t seen = load_relaxed(&trace.arenas[arena].address);
        if ((!seen && compare_and_swap(&trace.arenas[arena].address, &seen, address)) ||
            seen == address || arena == WIRE_MAX_ARENAS - 1)
            return arena;
    }
    return WIRE_NO_ARENA;
}

// With the hugetlb tunable heaps have another size, so nothing here is taken for granted. An arena
// lies just after the header of its first heap.
static unsigned discover_heap(uintptr_t heap)
{
    uint64_t address = system_can_read(heap) ? *(const uint64_t *)heap : 0;
    bool is_arena = address && address % GLIBC_HEAP_BYTES < 256 && system_can_read(address);
    unsigned arena = is_arena ? arena_at(address) : WIRE_NO_ARENA;
    if (arena != WIRE_NO_ARENA && redirect_is_in_place())
        ranges_label(heap, heap + GLIBC_HEAP_BYTES, arena);
    else if (arena != WIRE_NO_ARENA)
        ranges_map(heap, heap + GLIBC_HEAP_BYTES, WIRE_OWNER_ALLOCATOR, true, arena);
    store_relaxed(heap_entry(heap), heap + arena + 1);
    return arena;
}

static unsigned arena_of(const void *block, size_t word)
{
    if (word & CHUNK_IS_MAPPED)
        return WIRE_NO_ARENA;
    if (!(word & CHUNK_IN_THREAD_ARENA))
        return section_extend(WIRE_ARENAS, 1) ? MAIN_ARENA : WIRE_NO_ARENA;
    uintptr_t heap = (uintptr_t)block / GLIBC_HEAP_BYTES * GLIBC_HEAP_BYTES;
    uint64_t arena = load_relaxed(heap_entry(heap)) - heap - 1;
    return arena == WIRE_NO_ARENA || arena < section_count(WIRE_ARENAS) ? arena
                                                                        : discover_heap(heap);
}

static void count_large_heap_block(int64_t bytes)
{
    struct wire_threshold_drift *drift = &trace.header->drift;
    raise_shared(&drift->heap_peak_bytes, add_shared(&drift->heap_live_bytes, bytes));
    add_shared(&drift->heap_blocks, bytes > 0);
}

// A thread stays with its arena, and its first block, before its cache holds others', is from it.
unsigned arenas_note_allocation(const void *block)
{
    size_t word = chunk_word(block);
    unsigned arena = arena_of(block, word);
    if (word & CHUNK_IS_MAPPED)
        arenas_note_mapped_chunk((uintptr_t)block, word, true);
    else if (chunk_bytes(word) >= GLIBC_FIRST_MMAP_THRESHOLD)
        count_large_heap_block((int64_t)chunk_bytes(word));
    if (thread_arena == WIRE_NO_ARENA && arena != WIRE_NO_ARENA) {
        thread_arena = arena;
        add_shared(&trace.arenas[arena].threads, 1);
        if (!self.shares_slot)
            self.slot->arena = arena;
    }
    return arena;
}

void arenas_note_large_free(size_t chunk_word, bool by_free)
{
    struct wire_threshold_drift *drift = &trace.header->drift;
    size_t bytes = chunk_bytes(chunk_word);
    if (!(chunk_word & CHUNK_IS_MAPPED)) {
        count_large_heap_block(-(int64_t)bytes);
    } else if (by_free && bytes <= GLIBC_LAST_MMAP_THRESHOLD &&
               raise_shared(&drift->freed_bytes, bytes)) {
        drift->time_ns = clock_ns();
        drift->site = sampler.interval ? sites_find_current() : WIRE_UNKNOWN_SITE;
    }
}

void arenas_note_mapped_chunk(uintptr_t address, size_t chunk_word, bool is_mapped)
{
    if (redirect_is_in_place())
        return;
    uintptr_t chunk = address - 2 * (size_t)CHUNK_OVERHEAD_BYTES;
    uintptr_t start = page_floor(chunk), end = page_ceiling(chunk + chunk_bytes(chunk_word));
    if (is_mapped)
        ranges_map(start, end, WIRE_OWNER_ALLOCATOR, true, WIRE_NO_ARENA);
    else
        ranges_unmap(start, end);
}

void arenas_note_break(void)
{
    if (redirect_is_in_place() || !backend.traits.has_glibc_heap)
        return;
    long now = system_call(brk, 0);
    if (now <= 0)
        return;
    uintptr_t end = page_ceiling(now);
    ranges_unmap(end, break_pages.end);
    break_pages = (struct extent){break_pages.start ? break_pages.start : end, end};
    ranges_map(break_pages.start, end, WIRE_OWNER_ALLOCATOR, true, MAIN_ARENA);
}

void arenas_reset(uintptr_t break_start)
{
    system_discard(heaps, sizeof heaps);
    break_pages = (struct extent){break_start, break_start};
    arenas_note_break();
}

// An arena is never unmapped.
static bool read_arena(void *context, uint64_t address, void *word, size_t bytes)
{
    (void)context, (void)bytes;
    *(uint64_t *)word = load_relaxed((const uint64_t *)address);
    return true;
}

uint64_t arenas_top(unsigned arena)
{
    uint64_t address = arena < section_count(WIRE_ARENAS) && arena < WIRE_MAX_ARENAS - 1
                           ? trace.arenas[arena].address
                           : 0;
    return address ? wire_glibc_top(glibc_layout, (struct wire_memory){read_arena, NULL}, address)
                   : 0;
}

void arenas_note_unmap(uintptr_t start, uintptr_t end)
{
    if (start % GLIBC_HEAP_BYTES == 0 && end - start == GLIBC_HEAP_BYTES)
        store_relaxed(heap_entry(start), 0);
}
