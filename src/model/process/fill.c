// From a look to the model: one tick, and one survey.
#include "model/trace/fill.h"
#include "model/process/look.h"
#include "wire/less.h"
#include "words/units.h"

_Static_assert((int)MAPPING_KINDS <= LOOK_KINDS, "a look has a place for each");

// A busy heap always leaves a little unread, which the figures' errors cover.
enum { NOTABLE_BYTES = 1 << 20 };

static char *text_or_null(const char *text)
{
    return *text ? g_strdup(text) : NULL;
}

static void fill_identity(struct model *model, const struct wire_header *header,
                          const struct trace_look *look)
{
    model->state = TRACE_RUNNING;
    model->duration_ns = header->process.end_ns;
    model->process = model_process_of(header);
    model->backend = (struct model_backend){
        .allocator = header->backend.allocator,
        .name = text_or_null(look->allocator),
        .version = g_strdup(header->backend.version),
        .path = g_strdup(header->backend.path),
        .block_overhead_bytes = header->backend.block_overhead_bytes,
        .is_built_in = look->flags & LOOK_IS_BUILT_IN,
        .beside = *look->beside ? look->beside : NULL,
    };
    if (!model->backend.name && look->sight != LOOK_NOTHING)
        model->backend.name = g_strdup(wire_allocator_name(header->backend.allocator, ""));
}

static struct model_tick tick_of(const struct model *model, const struct trace_look *look)
{
    const struct look_amounts *amounts = &look->amounts;
    struct model_tick tick = {
        .time_ns = model->duration_ns,
        .has_rss = true,
        .from_outside = true,
        .threads = (uint32_t)amounts->threads,
        .rss_file_bytes = amounts->kind_bytes[MAPPING_FILES],
        .rss_shared_bytes = amounts->kind_bytes[MAPPING_SHARED],
        .rss_peak_bytes = amounts->rss_peak_bytes,
        .vsz_bytes = amounts->vsz_bytes,
        .user_ns = look->user_ns,
        .system_ns = look->system_ns,
        .minor_faults = look->minor_faults,
    };
    for (enum mapping_kind kind = 0; kind < MAPPING_KINDS; kind++)
        tick.rss_bytes += amounts->kind_bytes[kind];
    tick.rss_anon_bytes = tick.rss_bytes - tick.rss_file_bytes - tick.rss_shared_bytes;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++) {
        tick.live_blocks += (int64_t)amounts->live[i].blocks;
        tick.live_bytes += (int64_t)amounts->live[i].usable_bytes;
    }
    return tick;
}

// What is not the allocator's, a stack or static data is the program's own.
static void fill_survey(struct model *model, const struct trace_look *look)
{
    const struct look_amounts *amounts = &look->amounts;
    MODEL_TABLE_FILL(model->ticks, 1);
    MODEL_TABLE_FILL(model->surveys, 1);
    model->ticks.items[0] = tick_of(model, look);
    struct model_survey *survey = model->surveys.items;
    *survey = (struct model_survey){
        .tick = model->ticks.items[0],
        .has_smaps = true,
        .has_thread_caches = look->flags & LOOK_SEES_THREAD_CACHES,
        .has_exact_tops = true,
        .lacks_owners = look->sight != LOOK_WALK,
        .arena_count = look->arena_count,
        .arena_top_bytes = amounts->top_bytes,
        .thread_cache_bytes = amounts->cached_bytes,
        .smaps_lazy_free_bytes = amounts->lazy_free_bytes,
        .smaps_huge_bytes = amounts->huge_bytes,
        .smaps_swap_bytes = amounts->swap_bytes,
    };
    uint64_t *owned = survey->resident_bytes;
    owned[WIRE_OWNER_STATIC] = amounts->kind_bytes[MAPPING_STATIC_DATA];
    owned[WIRE_OWNER_STACK] = amounts->kind_bytes[MAPPING_STACKS];
    if (survey->lacks_owners)
        return;
    uint64_t rest =
        survey->tick.rss_anon_bytes - owned[WIRE_OWNER_STATIC] - owned[WIRE_OWNER_STACK];
    owned[WIRE_OWNER_ALLOCATOR] = MIN(rest, amounts->used_bytes + amounts->retained_bytes +
                                                amounts->fragmented_bytes + amounts->unread_bytes);
    owned[WIRE_OWNER_PROGRAM] = rest - owned[WIRE_OWNER_ALLOCATOR];
}

static void fill_arenas(struct model *model, const struct trace_look *look)
{
    struct model_survey *survey = model->surveys.items;
    bool is_walked = look->sight == LOOK_WALK;
    MODEL_TABLE_FILL(model->arenas, look->arena_count);
    MODEL_TABLE_FILL(survey->arenas, look->arena_count);
    for (size_t i = 0; i < look->arena_count; i++) {
        const struct look_arena *from = &look->amounts.arenas[i];
        model->arenas.items[i] = (struct model_arena){
            .threads = is_walked ? figure_exact((double)from->threads) : NOT_OBSERVED,
            .is_main = i == 0 && look->flags & LOOK_HAS_MAIN_ARENA,
            .heaps = (unsigned)from->heaps,
            .address = look->arena_addresses[i],
            .mapped_bytes = from->mapped_bytes,
            .least_free_bytes = is_walked ? figure_exact((double)from->free_bytes) : NOT_OBSERVED,
        };
        survey->arenas.items[i] =
            (struct model_arena_reading){(double)from->resident_bytes, (double)from->used_bytes};
    }
}

static void fill_walk(struct model *model, const struct trace_look *look)
{
    const struct look_amounts *from = &look->amounts;
    model->layout->walk = (struct model_walk){
        SAME(used_bytes),           SAME(retained_bytes),
        SAME(fragmented_bytes),     SAME(unread_bytes),
        SAME(doubtful_bytes),       SAME(untouched_bytes),
        SAME(missed_bytes),         SAME(fast_bytes),
        SAME(trimmable_bytes),      SAME(mapped_blocks),
        SAME(mapped_bytes),         SAME(mmap_threshold_bytes),
        SAME(trim_threshold_bytes), .thresholds_move = look->flags & LOOK_THRESHOLDS_MOVE,
    };
    model->layout->is_walked = true;
    model->layout->least_free_bytes =
        figure_exact((double)(from->retained_bytes + from->fragmented_bytes));
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        model->inherited[i] = (struct model_counts){.allocations = from->live[i].blocks,
                                                    .usable_bytes = from->live[i].usable_bytes};
}

static void fill_layout(struct model *model, const struct trace_look *look)
{
    const struct look_amounts *amounts = &look->amounts;
    struct model_layout *layout = model->layout;
    memcpy(layout->kind_bytes, amounts->kind_bytes, sizeof layout->kind_bytes);
    layout->arenas_are_heaps = look->sight == LOOK_SHAPES;
    layout->blindness = look->sight == LOOK_WALK ? NULL : look->blindness;
    layout->was_refused = look->flags & LOOK_WAS_REFUSED;
    layout->least_free_bytes = layout->counted_free_bytes = NOT_OBSERVED;
    if (look->sight == LOOK_COUNTERS) {
        uint64_t least = wire_less(amounts->retained_bytes, amounts->doubtful_bytes);
        double error = (double)(amounts->retained_bytes - least) / 2;
        layout->least_free_bytes = figure_exact((double)least);
        layout->counted_free_bytes = (struct figure){round((double)least + error), error};
    }
    MODEL_TABLE_FILL(layout->largest_anonymous, look->mapping_count);
    for (size_t i = 0; i < look->mapping_count; i++)
        layout->largest_anonymous.items[i] =
            (struct model_mapping){look->mapping_addresses[i], amounts->mappings[i].mapped_bytes,
                                   amounts->mappings[i].resident_bytes};
    layout->has_types = look->flags & LOOK_HAS_TYPES;
    layout->has_more_types = look->type_count == LOOK_TYPES;
    MODEL_TABLE_FILL(layout->types, look->type_count);
    for (size_t i = 0; i < look->type_count; i++) {
        const struct look_type *from = &amounts->types[i];
        layout->types.items[i] =
            (struct model_type){look->type_names[i], SAME(objects), SAME(own_bytes), SAME(bytes)};
    }
}

static void list_gaps_in_walk(GArray *spots, const struct trace_look *look)
{
    const struct look_amounts *amounts = &look->amounts;
    if (amounts->unread_bytes >= NOTABLE_BYTES)
        blind_spots_add(spots, "heap_unread",
                        "%s of the heap, where its chunks could not be followed",
                        BYTES(amounts->unread_bytes));
    if (amounts->missed_bytes >= NOTABLE_BYTES)
        blind_spots_add(spots, "heap_missed",
                        "the blocks in %s of the heap, which is swapped out or was not found",
                        BYTES(amounts->missed_bytes));
    if (!(look->flags & LOOK_SEES_THREAD_CACHES))
        blind_spots_add(spots, "free_lists",
                        "the freed blocks in the threads' caches, which before glibc 2.34 look "
                        "like live ones");
    if (*look->beside)
        blind_spots_add(spots, "no_owners",
                        "which mappings are the program's own, and which are those of %s",
                        look->beside);
    if (amounts->untyped_bytes)
        blind_spots_add(spots, "types_cut", "the types of %s, since there are too many blocks",
                        BYTES(amounts->untyped_bytes));
}

static bool can_be_trimmed(const struct allocator *allocator)
{
    for (const struct cure_row *row = allocator->cures; row && row->note; row++)
        if (row->is_at_once)
            return true;
    return false;
}

static void list_unread_allocator(GArray *spots, const struct trace_look *look,
                                  const struct allocator *allocator)
{
    bool is_counted = look->sight == LOOK_COUNTERS;
    blind_spots_add(
        spots, "no_owners",
        "which anonymous memory is the allocator's, and how much of that is free%s, since %s%s",
        is_counted ? " besides its whole spans" : "", look->blindness,
        !is_counted && can_be_trimmed(allocator)
            ? "; `malltrace trim --dry-run PID` asks it what it could give back"
            : "");
}

static void list_blind_spots(GArray *spots, const struct trace_look *look,
                             const struct allocator *allocator)
{
    blind_spots_add(
        spots, "not_traced",
        "%s, whether they grow, and the allocator's kernel calls, which all take a trace",
        look->sight == LOOK_WALK ? "who allocated the bytes in use"
                                 : "bytes in use, who allocated them");
    if (look->sight == LOOK_WALK)
        list_gaps_in_walk(spots, look);
    else if (look->sight == LOOK_SHAPES)
        blind_spots_add(spots, "free_lists", "glibc's free memory, since %s", look->blindness);
    else
        list_unread_allocator(spots, look, allocator);
    blind_spots_add(spots, "stacks_guessed",
                    "which mappings are stacks: those were told by their guard pages");
}

struct model *model_of_look(const struct wire_header *header, const struct trace_look *look)
{
    struct model *model = model_new();
    model->layout = g_new0(struct model_layout, 1);
    struct model_source *source = model->layout->source = g_new(struct model_source, 1);
    source->header = *header;
    source->look = *look;
    look = &source->look;
    model->misses_blocks = model->misses_sizes = model->misses_libc_calls = true;
    fill_identity(model, header, look);
    fill_survey(model, look);
    fill_arenas(model, look);
    fill_layout(model, look);
    if (look->sight == LOOK_WALK)
        fill_walk(model, look);
    struct wire_memory_limit limit = look->limit;
    limit.time_ns = model->duration_ns;
    if (look->flags & LOOK_HAS_LIMIT)
        model_limits_add(&model->limits, &limit, header->process.cgroup);
    list_blind_spots(model->blind_spots, look, model_allocator(model));
    return model;
}
