#include "proc/block_types.h"

#include "proc/rtti.h"

enum {
    MOST_BLOCKS = 1 << 22,
    GAP_BYTES = 8 << 10, // it costs less to copy this much than to make another read
};

struct block {
    uint64_t address;
    uint32_t words; // so a block of over 32 GiB is cut short
    uint32_t type;  // its index plus one, or 0
};

struct search {
    struct resident_memory *memory;
    const struct progress *progress;
    struct block *blocks; // in address order
    uint32_t count;
    uint32_t *queue, queued; // the blocks that have a type, in the order in which they got it
    GArray *types;
};

void block_list_init(struct block_list *list)
{
    *list = (struct block_list){g_array_new(false, false, sizeof(struct block)), 0};
}

void block_list_clear(struct block_list *list)
{
    g_array_unref(list->items);
}

void block_list_add(void *context, uint64_t address, uint64_t usable_bytes,
                    G_GNUC_UNUSED unsigned arena)
{
    struct block_list *list = context;
    struct block block = {address, (uint32_t)MIN(usable_bytes / sizeof(uint64_t), UINT32_MAX), 0};
    if (list->items->len < MOST_BLOCKS)
        g_array_append_val(list->items, block);
    else
        list->unlisted_bytes += usable_bytes;
}

static uint64_t bytes_of(const struct block *block)
{
    return block->words * sizeof(uint64_t);
}

static int by_address(const void *a, const void *b)
{
    uint64_t first = ((const struct block *)a)->address,
             second = ((const struct block *)b)->address;
    return (first > second) - (first < second);
}

static int by_index(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void assign(struct search *search, struct block *block, uint32_t type)
{
    block->type = type;
    g_array_index(search->types, struct block_type, type - 1).bytes += bytes_of(block);
    search->queue[search->queued++] = (uint32_t)(block - search->blocks);
}

static void advance(const struct search *search, double done_blocks)
{
    if (search->progress && search->progress->report)
        search->progress->report(search->progress->context, done_blocks / (2.0 * search->count));
}

// Reads from an address in the first of some queued blocks, up to `most_bytes` of each, and on
// through those that lie close behind it.
static void read_ahead(struct search *search, uint64_t address, const uint32_t *next,
                       const uint32_t *last, uint64_t most_bytes)
{
    uint64_t end = address;
    for (; next < last && end - address < RESIDENT_WINDOW_BYTES; next++) {
        const struct block *block = &search->blocks[*next];
        if (block->address > end + GAP_BYTES)
            break;
        end = MAX(end, block->address + MIN(bytes_of(block), most_bytes));
    }
    resident_memory_slide(search->memory, address, end - address);
}

static uint32_t type_called(struct search *search, GHashTable *indexes, const char *name)
{
    uint32_t type = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, name));
    if (!type) {
        g_array_append_val(search->types, ((struct block_type){.name = g_strdup(name)}));
        type = search->types->len;
        g_hash_table_insert(indexes, (gpointer)name, GUINT_TO_POINTER(type));
    }
    return type;
}

// The queue starts as a list of all blocks, whose front is overwritten by those that are objects.
static void name_objects(struct search *search, const struct process *process)
{
    struct rtti *rtti = rtti_new(process, search->memory);
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < search->count; i++)
        search->queue[i] = i;
    for (uint32_t i = 0; i < search->count; i++) {
        struct block *block = &search->blocks[i];
        if (!resident_memory_peek(search->memory, block->address, sizeof(uint64_t))) {
            read_ahead(search, block->address, search->queue + i, search->queue + search->count,
                       sizeof(uint64_t));
            advance(search, i);
        }
        const uint64_t *word = resident_memory_peek(search->memory, block->address, sizeof *word);
        const char *name = word ? rtti_type_of(rtti, *word) : NULL;
        if (!name)
            continue;
        assign(search, block, type_called(search, indexes, name));
        struct block_type *type = &g_array_index(search->types, struct block_type, block->type - 1);
        type->objects++;
        type->own_bytes += bytes_of(block);
    }
    rtti_free(rtti);
}

static void follow_words(struct search *search, const uint64_t *words, size_t count, uint32_t type)
{
    uint64_t lowest = search->blocks[0].address,
             highest = search->blocks[search->count - 1].address;
    for (size_t i = 0; i < count; i++) {
        if (words[i] % 16 || words[i] < lowest || words[i] > highest)
            continue;
        struct block *block = bsearch(&(struct block){.address = words[i]}, search->blocks,
                                      search->count, sizeof *block, by_address);
        if (block && !block->type)
            assign(search, block, type);
    }
}

static void follow_block(struct search *search, const uint32_t *next, const uint32_t *last)
{
    struct resident_memory *memory = search->memory;
    const struct block *block = &search->blocks[*next];
    uint64_t page_mask = (UINT64_C(1) << memory->page_shift) - 1;
    for (uint64_t at = block->address, end = at + bytes_of(block); at < end;) {
        if (!resident_memory_peek(memory, at, sizeof(uint64_t))) {
            read_ahead(search, at, next, last, UINT64_MAX);
            advance(search, search->count + (double)(next - search->queue));
        }
        const uint64_t *words = resident_memory_peek(memory, at, sizeof *words);
        uint64_t stop = words ? memory->window_start + memory->window_bytes : (at | page_mask) + 1;
        if (words)
            follow_words(search, words, (MIN(stop, end) - at) / sizeof *words, block->type);
        at = stop;
    }
}

// Breadth first, and each round in address order, so that one read serves many blocks.
static void spread(struct search *search)
{
    for (uint32_t *next = search->queue, *last; next < (last = search->queue + search->queued);) {
        qsort(next, (size_t)(last - next), sizeof *next, by_index);
        for (; next < last; next++)
            follow_block(search, next, last);
    }
}

static int by_most_bytes(const void *a, const void *b)
{
    uint64_t first = ((const struct block_type *)a)->bytes;
    uint64_t second = ((const struct block_type *)b)->bytes;
    return (first < second) - (first > second);
}

static void clear_type(void *type)
{
    g_free(((struct block_type *)type)->name);
}

GArray *block_types_find(struct block_list *list, const struct process *process,
                         struct resident_memory *memory, const struct progress *progress)
{
    g_array_sort(list->items, by_address);
    struct search search = {
        .memory = memory,
        .progress = progress,
        .blocks = (void *)list->items->data,
        .count = list->items->len,
        .queue = g_new(uint32_t, list->items->len + 1),
        .types = g_array_new(false, false, sizeof(struct block_type)),
    };
    g_array_set_clear_func(search.types, clear_type);
    name_objects(&search, process);
    spread(&search);
    g_free(search.queue);
    g_array_sort(search.types, by_most_bytes);
    return search.types;
}
