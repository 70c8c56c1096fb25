#include "analysis/kernel_climb.h"

// Fewer steps than this happen by chance, as when the top of a heap is trimmed twice.
enum { LEAST_STEPS = 8 };

struct candidate {
    struct kernel_climb climb;
    unsigned steps;
};

static void extend(GHashTable *open, const struct model_release *point, bool grows_down,
                   struct kernel_climb *best)
{
    uint64_t fixed_address = grows_down ? point->address + point->bytes : point->address;
    struct candidate *candidate = g_hash_table_lookup(open, &fixed_address);
    if (!candidate) {
        candidate = g_new0(struct candidate, 1);
        candidate->climb.fixed_address = fixed_address;
        candidate->climb.grows_down = grows_down;
        g_hash_table_insert(open, &candidate->climb.fixed_address, candidate);
    }
    struct kernel_climb *climb = &candidate->climb;
    if (candidate->steps == 0 || point->bytes < climb->last_bytes) {
        candidate->steps = 0;
        climb->first_number = point->number;
        climb->first_bytes = point->bytes;
    } else if (point->bytes == climb->last_bytes) {
        return;
    }
    climb->last_number = point->number;
    climb->last_bytes = point->bytes;
    climb->found = ++candidate->steps >= LEAST_STEPS && climb->last_bytes / 2 >= climb->first_bytes;
    if (climb->found && climb->last_bytes > best->last_bytes)
        *best = *climb;
}

struct kernel_climb kernel_find_climb(const struct model_release *points, size_t count)
{
    struct kernel_climb best = {0};
    for (int grows_down = 0; grows_down <= 1; grows_down++) {
        g_autoptr(GHashTable) open =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        for (size_t i = 0; i < count; i++)
            if (kernel_is_mostly_readvised(&points[i]))
                extend(open, &points[i], grows_down, &best);
    }
    return best;
}
