// Which C++ types own the live blocks of another process. A block that starts with a virtual table
// is of that type. Any other goes to the type from which the fewest pointers lead to its start. A
// stale pointer counts like any other, so this is a guess. It reads the contents of the blocks.
#pragma once

#include "proc/resident_memory.h"
#include "trace/full/events.h"

struct block_type {
    char *name;                  // may hold any byte
    uint64_t objects, own_bytes; // that start with its virtual table
    uint64_t bytes;              // with the blocks that they lead to
};

// The blocks, as far as there is room for them: about 150 MiB at the most.
struct block_list {
    GArray *items;
    uint64_t unlisted_bytes;
};

void block_list_init(struct block_list *list);
void block_list_clear(struct block_list *list);

// For a struct glibc_visitor, whose context is the list.
void block_list_add(void *list, uint64_t address, uint64_t usable_bytes, unsigned arena);

// An array of struct block_type, the most bytes first. `progress` may be NULL.
GArray *block_types_find(struct block_list *list, const struct process *process,
                         struct resident_memory *memory, const struct progress *progress);
