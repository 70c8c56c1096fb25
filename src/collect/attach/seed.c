#include "collect/attach/seed.h"

#include "proc/glibc/walk.h"
#include "proc/thread_stacks.h"
#include "words/sentences.h"

// The shim's default. It doubles whenever the samples run out of room.
#define FIRST_INTERVAL_BYTES (512.0 * 1024)

struct gathering {
    struct wire_seed *seed;
    GRand *dice;
    double interval_bytes;
};

static uint16_t arena_number(unsigned arena)
{
    return arena == GLIBC_MAPPED ? WIRE_NO_ARENA : MIN(arena, WIRE_MAX_ARENAS - 1);
}

static double weight_at(const struct gathering *gathering, uint64_t usable_bytes)
{
    return MAX(gathering->interval_bytes / (double)usable_bytes, 1);
}

// Takes a sample that stands for `weight` blocks again, at the present interval.
static void offer(struct gathering *gathering, struct wire_older_sample sample)
{
    double weight = weight_at(gathering, sample.usable_bytes);
    if (g_rand_double(gathering->dice) * weight >= sample.weight)
        return;
    sample.weight = (float)weight;
    gathering->seed->samples[gathering->seed->sample_count++] = sample;
}

static void sample_block(struct gathering *gathering, struct wire_older_sample block)
{
    struct wire_seed *seed = gathering->seed;
    while (seed->sample_count == WIRE_SEED_SAMPLES) {
        gathering->interval_bytes *= 2;
        seed->sample_count = 0;
        for (size_t i = 0; i < WIRE_SEED_SAMPLES; i++)
            offer(gathering, seed->samples[i]);
    }
    offer(gathering, block);
}

// Blocks come in address order within a heap, so a window's come together.
static void count_in_windows(struct wire_seed *seed, uint64_t start, uint64_t end)
{
    for (uint64_t number = wire_first_window(start);
         number * WIRE_CENSUS_PERIOD_BYTES < end && seed->window_count <= WIRE_SEED_WINDOWS;
         number++) {
        if (!seed->window_count || seed->windows[seed->window_count - 1].number != number)
            seed->window_count++;
        if (seed->window_count > WIRE_SEED_WINDOWS)
            return;
        struct wire_older_window *window = &seed->windows[seed->window_count - 1];
        *window = (struct wire_older_window){number,
                                             window->word + wire_window_share(number, start, end)};
    }
}

static void take_block(void *context, uint64_t address, uint64_t usable_bytes, unsigned arena)
{
    struct gathering *gathering = context;
    uint64_t chunk_bytes = usable_bytes + CHUNK_OVERHEAD_BYTES;
    count_in_windows(gathering->seed, address - CHUNK_OVERHEAD_BYTES, address + usable_bytes);
    sample_block(gathering,
                 (struct wire_older_sample){address, usable_bytes, 1, arena_number(arena)});
    if (arena != GLIBC_MAPPED && chunk_bytes >= GLIBC_FIRST_MMAP_THRESHOLD) {
        gathering->seed->drift.heap_blocks++;
        gathering->seed->drift.heap_live_bytes += (int64_t)chunk_bytes;
    }
}

static void add_range(struct wire_seed *seed, struct wire_range range)
{
    if (seed->range_count < WIRE_SEED_RANGES)
        seed->ranges[seed->range_count] = range;
    seed->range_count++;
}

// As the shim would have kept them, had it seen them mapped.
static void add_own_mapping(struct wire_seed *seed, const struct proc_mapping *mapping)
{
    bool is_private = mapping->permissions[3] == 'p', is_file = is_private && mapping->inode;
    bool is_own_shared = !is_private && g_str_equal(mapping->path, "/dev/zero");
    bool is_kernels = mapping->path[0] == '[' && !g_str_has_prefix(mapping->path, "[anon");
    bool is_writable = mapping->permissions[1] == 'w';
    if (is_kernels || strstr(mapping->flags, " ht ") || !(is_private || is_own_shared) ||
        (is_file && !is_writable))
        return;
    add_range(seed,
              (struct wire_range){mapping->start, mapping->end, WIRE_NO_ARENA, WIRE_OWNER_PROGRAM,
                                  .accessible = !g_str_has_prefix(mapping->permissions, "---"),
                                  .is_file = is_file,
                                  .kind = is_private ? WIRE_MAPPING_PRIVATE : WIRE_MAPPING_SHARED});
}

// libc will unmap them unseen, so they get no kind, and are never counted as unjoined threads'.
static void add_stacks(struct wire_seed *seed, const GArray *mappings)
{
    g_autoptr(GHashTable) sizes = thread_stack_sizes(mappings);
    for (guint i = 0; i < mappings->len; i++) {
        uint64_t start = g_array_index(mappings, struct proc_mapping, i).start;
        uint64_t bytes = thread_stack_bytes(mappings, i, sizes);
        if (bytes)
            add_range(seed, (struct wire_range){start, start + bytes, WIRE_NO_ARENA,
                                                WIRE_OWNER_STACK, .accessible = true});
    }
}

// A thread arena's heap grows unseen, within the room that it has reserved.
static void add_heaps(struct wire_seed *seed, const struct glibc_walk *walk)
{
    for (guint i = 0; i < walk->heaps->len; i++) {
        const struct glibc_heap *heap = &g_array_index(walk->heaps, struct glibc_heap, i);
        bool is_of_thread = heap->arena != GLIBC_MAPPED && heap->arena > 0;
        add_range(seed, (struct wire_range){
                            heap->start, is_of_thread ? heap->start + GLIBC_HEAP_BYTES : heap->end,
                            arena_number(heap->arena), WIRE_OWNER_ALLOCATOR, .accessible = true});
    }
}

static void add_mappings(struct wire_seed *seed, const GArray *mappings)
{
    for (guint i = 0; i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        add_own_mapping(seed, mapping);
        if (g_str_equal(mapping->path, "[heap]") && !seed->break_start)
            seed->break_start = mapping->start;
    }
}

// What an older block was asked for is not known.
static void take_walk(struct wire_seed *seed, const struct glibc_walk *walk)
{
    seed->is_walked = true;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        seed->live[i] = (struct wire_class_counts){.allocations = walk->live[i].blocks,
                                                   .requested_bytes = walk->live[i].usable_bytes,
                                                   .usable_bytes = walk->live[i].usable_bytes};
    seed->arena_count = MIN(walk->arenas->len, WIRE_MAX_ARENAS);
    for (uint32_t i = 0; i < seed->arena_count; i++)
        seed->arena_addresses[i] = g_array_index(walk->arenas, struct glibc_arena, i).address;
    seed->drift.heap_peak_bytes = seed->drift.heap_live_bytes;
    if (walk->thresholds_move && walk->mmap_threshold_bytes > GLIBC_FIRST_MMAP_THRESHOLD)
        seed->drift.freed_bytes = walk->mmap_threshold_bytes;
    add_heaps(seed, walk);
}

static struct glibc_walk *walk_heap(struct wire_seed *seed, const struct process *process,
                                    const struct progress *progress, GPtrArray *notes)
{
    g_autoptr(GRand) dice = g_rand_new();
    g_autoptr(GError) error = NULL;
    struct gathering gathering = {seed, dice, FIRST_INTERVAL_BYTES};
    struct glibc_walk *walk = glibc_walk_visiting(
        process, &(struct glibc_visitor){take_block, &gathering}, progress, &error);
    if (!walk)
        sentences_add(notes, "the blocks that it has now were not counted: %s", error->message);
    return walk;
}

// Without a walk, no anonymous mapping can be told from the allocator's.
bool seed_fill(struct wire_seed *seed, pid_t pid, enum wire_allocator allocator,
               const struct progress *progress, GPtrArray *notes, GError **error)
{
    struct process *process = process_inspect(pid, PROC_SMAPS, error);
    if (!process)
        return false;
    g_autoptr(GlibcWalk) walk =
        allocator == WIRE_GLIBC ? walk_heap(seed, process, progress, notes) : NULL;
    if (walk)
        add_mappings(seed, process->mappings);
    add_stacks(seed, process->mappings);
    if (walk)
        take_walk(seed, walk);
    process_free(process);
    return true;
}
