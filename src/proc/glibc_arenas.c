#include "proc/glibc_arenas.h"

#include <stddef.h>
#include <unistd.h>

enum {
    BINS = 127,
    CHUNK_FLAGS = 7,
    MOST_ARENAS = 4096,
    MOST_CHUNKS = 2000000, // a read each, so this bounds the time at a few seconds
    ATTEMPTS_PER_BIN = 3,
};

struct links {
    uint64_t forward, backward;
};

struct chunk_header {
    uint64_t previous_bytes, bytes_and_flags;
    struct links links;
};

// glibc's malloc_state on a 64-bit machine.
struct arena_state {
    uint32_t mutex, flags, has_fast_chunks;
    uint64_t fast_bins[10];
    uint64_t top, last_remainder;
    struct links bins[BINS];
    uint32_t bin_map[4];
    uint64_t next, next_free;
    uint64_t attached_threads, system_bytes, peak_system_bytes;
};
_Static_assert(sizeof(struct arena_state) == 2200, "as in glibc");

struct walk {
    const struct glibc_heaps *heaps;
    size_t chunks_left;
};

// A list's head is linked as if it were the links of a chunk.
static uint64_t bin_address(uint64_t arena, size_t bin)
{
    return arena + offsetof(struct arena_state, bins) + bin * sizeof(struct links) -
           offsetof(struct chunk_header, links);
}

// The last bin is never used, so it links to itself. The arenas form a ring.
static bool is_arena(const struct glibc_heaps *heaps, const struct arena_state *state,
                     uint64_t address, uint64_t main_address)
{
    const struct glibc_heap *next = glibc_heap_at(heaps, state->next);
    return state->bins[BINS - 1].forward == bin_address(address, BINS - 1) &&
           state->system_bytes <= state->peak_system_bytes &&
           (state->next == main_address || (next && next->arena_address == state->next));
}

static uint64_t search_for_main(const struct glibc_heaps *heaps, const struct proc_mapping *data,
                                struct arena_state *state)
{
    size_t bytes = data->end - data->start;
    g_autoptr(GByteArray) buffer = g_byte_array_sized_new((guint)bytes);
    guint8 *copy = buffer->data;
    if (data->swap_bytes || pread(heaps->memory, copy, bytes, (off_t)data->start) != (ssize_t)bytes)
        return 0;
    for (size_t at = 0; at + sizeof *state <= bytes; at += sizeof(uint64_t)) {
        memcpy(state, copy + at, sizeof *state);
        if (is_arena(heaps, state, data->start + at, data->start + at))
            return data->start + at;
    }
    return 0;
}

// The main arena has no symbol. It is in libc's initialised data, which is two pages or so.
static uint64_t find_main(const struct process *process, const struct glibc_heaps *heaps,
                          struct arena_state *state)
{
    uint64_t address = 0;
    for (guint i = 0; !address && i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        if (mapping->permissions[1] == 'w' && allocator_in_library(mapping->path)->is_libc)
            address = search_for_main(heaps, mapping, state);
    }
    return address;
}

static bool add_chunk(struct walk *walk, struct glibc_arena *arena, uint64_t address,
                      const struct chunk_header *header)
{
    const struct glibc_heap *heap = glibc_heap_at(walk->heaps, address);
    uint64_t bytes = header->bytes_and_flags & ~(uint64_t)CHUNK_FLAGS;
    // The main heap may be in several mappings. A chunk is cut at the end of its own.
    if (bytes < sizeof *header || bytes % 16 != 0 ||
        (!heap->is_main && bytes > heap->end - address))
        return false;
    struct glibc_chunk chunk = {address, address + MIN(bytes, heap->end - address)};
    g_array_append_val(arena->free_chunks, chunk);
    return true;
}

// False if the list changed under the walk.
static bool follow_bin(struct walk *walk, struct glibc_arena *arena, size_t bin)
{
    uint64_t head = bin_address(arena->address, bin), previous = head;
    struct chunk_header header;
    if (pread(walk->heaps->memory, &header, sizeof header, (off_t)head) != sizeof header)
        return false;
    for (uint64_t address; (address = header.links.forward) != head && walk->chunks_left > 0;
         previous = address) {
        walk->chunks_left--;
        if (!glibc_heaps_read(walk->heaps, address, &header, sizeof header) ||
            header.links.backward != previous || !add_chunk(walk, arena, address, &header))
            return false;
    }
    return true;
}

static struct glibc_arena read_arena(struct walk *walk, uint64_t address,
                                     const struct arena_state *state)
{
    struct glibc_arena arena = {.address = address,
                                .threads = state->attached_threads,
                                .free_chunks =
                                    g_array_new(FALSE, FALSE, sizeof(struct glibc_chunk))};
    struct chunk_header top;
    if (glibc_heaps_read(walk->heaps, state->top, &top, offsetof(struct chunk_header, links)))
        add_chunk(walk, &arena, state->top, &top);
    // Large chunks first, which are the most bytes for each read.
    for (size_t bin = BINS; bin-- > 0;)
        for (int attempt = 0; attempt < ATTEMPTS_PER_BIN && !follow_bin(walk, &arena, bin);)
            attempt++;
    return arena;
}

static void clear_arena(gpointer arena)
{
    g_array_unref(((struct glibc_arena *)arena)->free_chunks);
}

GArray *glibc_arenas_read(const struct process *process, const struct glibc_heaps *heaps)
{
    GArray *arenas = g_array_new(FALSE, FALSE, sizeof(struct glibc_arena));
    g_array_set_clear_func(arenas, clear_arena);
    struct walk walk = {heaps, MOST_CHUNKS};
    struct arena_state state;
    uint64_t main_address = find_main(process, heaps, &state), address = main_address;
    while (address && arenas->len < MOST_ARENAS) {
        struct glibc_arena arena = read_arena(&walk, address, &state);
        arena.is_main = address == main_address;
        // The ring runs from the main arena to the newest, and on to the oldest.
        g_array_insert_val(arenas, !arena.is_main, arena);
        address = state.next;
        if (address == main_address || !glibc_heaps_read(heaps, address, &state, sizeof state) ||
            !is_arena(heaps, &state, address, main_address))
            break;
    }
    return arenas;
}
