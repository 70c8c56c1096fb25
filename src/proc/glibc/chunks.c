// The walk of one heap. Each chunk gives the place of the next, and the next says whether it is
// free. Where the two disagree, the heap has changed meanwhile, and the walk finds its way back.
#include "proc/glibc/caches.h"
#include "proc/glibc/page_tally.h"

enum {
    // Where chunks are this large on average, a read for each header costs less than copying all.
    SPARSE_CHUNK_BYTES = 8000,
    SPARSE_READ_BYTES = 256,
    TRAIL = 32,            // the chunks that are remembered, to go back to
    CHAIN = 8,             // so many valid chunks in a row are no accident
    FREE_CHUNK_BYTES = 48, // what malloc_trim leaves at the start of one
    // Stumbles and probes take reads. One for each 8 KiB of the heap is about 0.2 s a GiB.
    BYTES_PER_DETOUR = 8 << 10,
    LEAST_DETOURS = 256,
};

enum state { LIVE, CACHED, FAST, FREE, TOP, FENCE, INVALID };

struct chunk {
    uint64_t address, bytes;
    enum state state;
};

struct pass {
    struct walker *walker;
    struct glibc_heap *heap;
    struct glibc_arena *arena;
    uint64_t first, limit; // of its chunks
    uint64_t arena_flag;   // that its chunks in use have
    struct caches caches;

    struct page_tally tally;
    uint64_t done, reported;
    uint64_t free_start; // of the stretch that malloc_trim would make one chunk of, or 0

    uint64_t trail[TRAIL], steps;
    uint64_t mean_bytes; // of the latest chunks
    int64_t detours;     // that may still be made
};

// Gives `bytes` bytes at an address, or NULL.
static inline const uint64_t *words_at(struct pass *pass, uint64_t address, size_t bytes)
{
    struct resident_memory *memory = pass->walker->memory;
    const uint64_t *words = resident_memory_peek(memory, address, bytes);
    if (G_LIKELY(words))
        return words;
    uint64_t ahead = pass->mean_bytes < SPARSE_CHUNK_BYTES
                         ? MIN(MAX(address - pass->first, 4096), RESIDENT_WINDOW_BYTES)
                         : SPARSE_READ_BYTES;
    resident_memory_slide(memory, address, MIN(ahead, pass->limit - address));
    return resident_memory_peek(memory, address, bytes);
}

static inline bool is_size(const struct pass *pass, uint64_t address, uint64_t word)
{
    uint64_t bytes = chunk_bytes(word);
    uint64_t never = 8 | CHUNK_IS_MAPPED | (CHUNK_IN_THREAD_ARENA ^ pass->arena_flag);
    return !(word & never) && bytes >= CHUNK_HEADER_BYTES && bytes <= pass->limit - address;
}

static inline enum state state_in_use(struct pass *pass, uint64_t address, uint64_t bytes,
                                      const uint64_t words[2])
{
    enum cache_kind kind =
        caches_holding(&pass->caches, address, bytes, words, &pass->arena->usage.guessed_bytes);
    return kind == CACHE_NONE ? LIVE : kind == CACHE_FAST_BIN ? FAST : CACHED;
}

// A heap that is full ends in a chunk of 16 or 32 bytes and a header of size 0. The main arena has
// two of 16 bytes before memory that someone else took with sbrk.
static struct chunk read_chunk(struct pass *pass, uint64_t address)
{
    struct chunk chunk = {address, 0, INVALID};
    const uint64_t *header = address + CHUNK_LEAST_BYTES <= pass->limit
                                 ? words_at(pass, address, CHUNK_HEADER_BYTES)
                                 : NULL;
    if (!header || !is_size(pass, address, header[1]))
        return chunk;
    uint64_t word = header[1], bytes = chunk.bytes = chunk_bytes(word), end = address + bytes;
    if (G_UNLIKELY(end + CHUNK_HEADER_BYTES >= pass->limit)) {
        chunk.state = end == pass->limit ? TOP : bytes <= CHUNK_LEAST_BYTES ? FENCE : INVALID;
        return chunk;
    }
    pass->mean_bytes = (7 * pass->mean_bytes + MIN(bytes, RESIDENT_WINDOW_BYTES)) / 8;
    const uint64_t *block = words_at(pass, address + CHUNK_HEADER_BYTES, 16);
    uint64_t words[2] = {block ? block[0] : 1, block ? block[1] : 0};
    const uint64_t *next = words_at(pass, end, CHUNK_HEADER_BYTES);
    if (!next || bytes < CHUNK_LEAST_BYTES || !is_size(pass, end, next[1]))
        return chunk;
    if (!(next[1] & CHUNK_PREVIOUS_IN_USE)) {
        chunk.state = next[0] == bytes && word & CHUNK_PREVIOUS_IN_USE ? FREE : INVALID;
    } else if ((word & CHUNK_IN_THREAD_ARENA) == pass->arena_flag) {
        chunk.state = state_in_use(pass, address, bytes, words);
    }
    return chunk;
}

static inline void add_stretch(struct pass *pass, enum page_content content, uint64_t end)
{
    pass->done = MAX(pass->done, end);
    page_tally_add(&pass->tally, content, pass->done);
}

static uint64_t resident_inside(struct pass *pass, uint64_t start, uint64_t end)
{
    return resident_memory_count(pass->walker->memory, start + FREE_CHUNK_BYTES,
                                 MIN(end, pass->heap->end));
}

static inline void end_free_stretch(struct pass *pass, uint64_t end)
{
    if (pass->free_start && end > pass->free_start + 4096)
        pass->arena->usage.trimmable_bytes += resident_inside(pass, pass->free_start, end);
    pass->free_start = 0;
}

// A block also has the first word of the next chunk, and the first of its own is its neighbour's.
__attribute__((always_inline)) static inline void add_chunk(struct pass *pass, struct chunk chunk)
{
    struct glibc_usage *usage = &pass->arena->usage;
    pass->trail[pass->steps++ % TRAIL] = chunk.address;
    if (chunk.state == LIVE || chunk.state == CACHED)
        end_free_stretch(pass, chunk.address);
    else if (!pass->free_start)
        pass->free_start = MAX(chunk.address, pass->done - 8);
    if (chunk.state == LIVE)
        walker_count_block(pass->walker, usage, chunk.address + CHUNK_HEADER_BYTES, chunk.bytes - 8,
                           pass->heap->arena);
    else if (chunk.state != FREE)
        *(chunk.state == FAST ? &usage->fast_bytes : &usage->cached_bytes) += chunk.bytes;
    add_stretch(pass, chunk.state == LIVE ? PAGE_LIVE : PAGE_FREE, chunk.address + chunk.bytes + 8);
}

// malloc_trim first joins the fast bins' chunks with their neighbours, and so with the top.
static void add_top(struct pass *pass, uint64_t top)
{
    struct glibc_usage *usage = &pass->arena->usage;
    top = MAX(top, pass->done - 8);
    uint64_t bytes = resident_inside(pass, pass->free_start ? pass->free_start : top, pass->limit);
    *(pass->arena->is_main ? &usage->trimmable_bytes : &usage->top_bytes) += bytes;
    usage->top_chunk_bytes += resident_inside(pass, top, pass->limit);
    pass->free_start = 0;
    pass->arena->has_valid_top = true;
    add_stretch(pass, PAGE_FREE, pass->heap->end);
}

static bool starts_chain(struct pass *pass, uint64_t address)
{
    pass->mean_bytes = SPARSE_CHUNK_BYTES * 8;
    for (int link = 0; link < CHAIN && pass->detours-- > 0; link++) {
        struct chunk chunk = read_chunk(pass, address);
        if (chunk.state >= TOP || link == CHAIN - 1)
            return chunk.state != INVALID && (link > 0 || address == pass->arena->top);
        address += chunk.bytes;
    }
    return false;
}

static uint64_t scan(struct pass *pass, uint64_t address)
{
    uint64_t end = MIN(pass->limit, pass->heap->end);
    uint64_t page_mask = (UINT64_C(1) << pass->walker->memory->page_shift) - 1;
    for (; address < end && pass->detours > 0; address += CHUNK_STEP_BYTES) {
        pass->mean_bytes = 0;
        const uint64_t *header = words_at(pass, address, CHUNK_HEADER_BYTES);
        if (!header)
            address = (address | page_mask) + 1 - CHUNK_STEP_BYTES;
        else if (is_size(pass, address, header[1]) && starts_chain(pass, address))
            return address;
        else if (pass->walker->memory->window_start > address)
            resident_memory_slide(pass->walker->memory, address, page_mask + 1);
    }
    return pass->heap->end;
}

// Goes back further each time that it stumbles at the same place. Returns where to go on.
static uint64_t find_the_way(struct pass *pass, uint64_t address, unsigned stumbles)
{
    static const unsigned BACK[] = {0, 0, 1, 4, 16};
    resident_memory_forget(pass->walker->memory, address);
    if (pass->detours-- <= 0 ||
        !walker_read_extent(pass->walker, pass->heap, &pass->first, &pass->limit))
        return pass->heap->end;
    uint64_t top = walker_read_top(pass->walker, pass->arena);
    if (top >= pass->first && top < address && read_chunk(pass, top).state == TOP)
        return top;
    if (stumbles >= G_N_ELEMENTS(BACK))
        return scan(pass, (pass->done + 8) / CHUNK_STEP_BYTES * CHUNK_STEP_BYTES);
    uint64_t back = MIN(BACK[stumbles], pass->steps);
    return back ? pass->trail[(pass->steps - back) % TRAIL] : address;
}

static void skip_to(struct pass *pass, uint64_t address)
{
    end_free_stretch(pass, pass->done);
    add_stretch(pass, PAGE_UNREAD, address);
    pass->steps = 0;
}

static void report_progress(struct pass *pass)
{
    enum { STEP_BYTES = 4 << 20 };
    if (pass->done < pass->reported + STEP_BYTES)
        return;
    pass->reported = pass->done;
    walker_advance(pass->walker, pass->done - pass->heap->start);
}

// Where there are many chunks, most lie in the window and are marked as in use, as are their
// neighbours. This takes those, up to the first that needs more care.
static uint64_t skim(struct pass *pass, uint64_t address)
{
    const struct resident_memory *memory = pass->walker->memory;
    const uint64_t *words = resident_memory_peek(memory, address, CHUNK_LEAST_BYTES);
    uint64_t end =
        MIN(memory->window_start + memory->window_bytes, MIN(pass->limit, pass->heap->end));
    const uint64_t in_use = CHUNK_PREVIOUS_IN_USE | pass->arena_flag;
    while (words && address + 2 * (uint64_t)CHUNK_LEAST_BYTES < end) {
        uint64_t bytes = words[1] - in_use;
        if (bytes % CHUNK_STEP_BYTES || bytes < CHUNK_LEAST_BYTES ||
            bytes > end - address - CHUNK_LEAST_BYTES || words[bytes / 8 + 1] % 16 != in_use)
            break;
        add_chunk(pass,
                  (struct chunk){address, bytes, state_in_use(pass, address, bytes, &words[2])});
        address += bytes;
        words += bytes / 8;
    }
    return address;
}

// Each turn moves `done` on, or moves up to it after a detour, and those are limited.
static void follow_chunks(struct pass *pass)
{
    unsigned stumbles = 0;
    for (uint64_t address = pass->first; pass->done < pass->heap->end;) {
        if (address >= pass->done) {
            skip_to(pass, MIN(address + 8, pass->heap->end));
            stumbles = 0;
            continue;
        }
        struct chunk chunk = read_chunk(pass, address);
        if (chunk.state == INVALID) {
            address = find_the_way(pass, address, stumbles++);
        } else if (chunk.state == TOP) {
            add_top(pass, address);
        } else if (chunk.state == FENCE) {
            end_free_stretch(pass, address);
            add_stretch(pass, PAGE_FREE, pass->heap->end);
        } else if ((address += chunk.bytes) >= pass->done) {
            add_chunk(pass, chunk);
            address = skim(pass, address);
            stumbles = 0;
            report_progress(pass);
        } else {
            pass->detours--;
        }
    }
}

void walker_walk_heap(struct walker *walker, struct glibc_heap *heap)
{
    struct glibc_arena *arena =
        &g_array_index(walker->walk->arenas, struct glibc_arena, heap->arena);
    struct pass pass = {
        .walker = walker,
        .heap = heap,
        .arena = arena,
        .arena_flag = arena->is_main ? 0 : CHUNK_IN_THREAD_ARENA,
        .tally = {walker->memory, &arena->usage, heap->start, heap->end, .page_end = heap->start},
        .done = heap->start,
        .detours = LEAST_DETOURS + (int64_t)((heap->end - heap->start) / BYTES_PER_DETOUR),
    };
    uint64_t before = arena->usage.resident_bytes;
    if (walker_read_extent(walker, heap, &pass.first, &pass.limit)) {
        caches_init(&pass.caches, walker, heap);
        add_stretch(&pass, PAGE_LIVE, pass.first + 8);
        follow_chunks(&pass);
    } else {
        skip_to(&pass, heap->end);
    }
    end_free_stretch(&pass, pass.done);
    heap->resident_bytes = arena->usage.resident_bytes - before;
}
