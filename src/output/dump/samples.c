#include "output/dump/line.h"

#include "trace/full/events.h"
#include "wire/names.h"

static json_object *begin_indexed(const char *kind, size_t index)
{
    json_object *line = dump_begin(kind);
    json_put_count(line, kind, index);
    return line;
}

static void dump_lifetime(const struct dump *dump, size_t bucket)
{
    const struct wire_lifetimes *lifetimes = &dump->trace->lifetimes;
    if (lifetimes->blocks[bucket].sum == 0)
        return;
    json_object *line = dump_begin("lifetime");
    dump_put_bound(line, "max_ns", wire_lifetime_max_ns(bucket));
    dump_put_estimate(line, "blocks", &lifetimes->blocks[bucket]);
    json_put_whole(line, "bytes", lifetimes->bytes[bucket]);
    json_object *by_size = json_put_array(line, "blocks_by_size");
    for (unsigned group = 0; group < WIRE_SIZE_GROUPS; group++)
        json_put_whole(by_size, NULL, lifetimes->blocks_by_size[group][bucket]);
    dump_end(dump, line);
}

static void dump_arena(const struct dump *dump, size_t index)
{
    const struct wire_arena *arena = &dump->trace->arenas.items[index];
    json_object *line = begin_indexed("arena", index);
    DUMP_COUNT(line, arena, address);
    DUMP_COUNT(line, arena, threads);
    DUMP_ESTIMATE(line, arena, live_bytes);
    DUMP_ESTIMATE(line, arena, peak_live_bytes);
    if (arena->small_peak_bytes.sum > 0) {
        DUMP_ESTIMATE(line, arena, small_live_bytes);
        DUMP_ESTIMATE(line, arena, small_peak_bytes);
    }
    dump_end(dump, line);
}

static void dump_module(const struct dump *dump, size_t index)
{
    const struct wire_module *module = &dump->trace->modules.items[index];
    g_autoptr(GString) build_id = g_string_new("");
    for (size_t i = 0; i < module->build_id_bytes; i++)
        g_string_append_printf(build_id, "%02x", module->build_id[i]);
    json_object *line = begin_indexed("module", index);
    DUMP_TEXT(line, module, path);
    json_put_text(line, "build_id", build_id->len ? build_id->str : NULL);
    DUMP_COUNT(line, module, bias);
    DUMP_COUNT(line, module, file_bytes);
    DUMP_COUNT(line, module, mtime_ns);
    dump_end(dump, line);
}

static void put_frames(json_object *line, const struct trace *trace, const struct wire_site *site)
{
    json_object *frames = json_put_array(line, "frames");
    for (size_t i = 0; i < site->frame_count; i++) {
        wire_frame frame = trace->frames.items[site->first_frame + i];
        unsigned module = wire_frame_module(frame);
        json_object *entry = json_put_object(frames, NULL);
        dump_put_bound(entry, "module", module == WIRE_NO_MODULE ? UINT64_MAX : module);
        json_put_count(entry, "address", wire_frame_address(frame));
    }
    json_put_bool(line, "cut_short", site->cut_short);
}

static void dump_site(const struct dump *dump, size_t index)
{
    const struct wire_site *site = &dump->trace->sites.items[index];
    json_object *line = begin_indexed("site", index);
    DUMP_COUNT(line, site, samples);
    DUMP_ESTIMATE(line, site, allocated_bytes);
    DUMP_ESTIMATE(line, site, live_bytes);
    DUMP_ESTIMATE(line, site, peak_live_bytes);
    json_put_whole(line, "allocated_blocks", site->allocated_blocks);
    json_put_whole(line, "requested_bytes", site->requested_bytes);
    json_put_whole(line, "freed_bytes", site->freed_bytes);
    json_put_whole(line, "freed_elsewhere_bytes", site->freed_elsewhere_bytes);
    if (site->inherited_blocks > 0) {
        json_put_whole(line, "inherited_blocks", site->inherited_blocks);
        json_put_whole(line, "inherited_bytes", site->inherited_bytes);
        json_put_whole(line, "inherited_requested_bytes", site->inherited_requested_bytes);
    }
    DUMP_COUNT(line, site, min_requested_bytes);
    DUMP_COUNT(line, site, max_requested_bytes);
    DUMP_COUNT(line, site, first_time_ns);
    DUMP_COUNT(line, site, last_time_ns);
    json_object *freed = json_put_array(line, "freed_blocks");
    for (size_t decade = 0; decade < WIRE_LIFETIME_DECADES; decade++)
        json_put_whole(freed, NULL, site->freed_blocks[decade]);
    if (site->max_alignment > 1)
        DUMP_COUNT(line, site, max_alignment);
    static const char *const COSTS[WIRE_COSTS] = {"stall_ns", "readvising_ns", "refaulting_ns"};
    for (size_t cost = 0; cost < WIRE_COSTS; cost++)
        if (site->cost_ns[cost])
            json_put_count(line, COSTS[cost], site->cost_ns[cost]);
    put_frames(line, dump->trace, site);
    dump_end(dump, line);
}

static void dump_sample(const struct dump *dump, size_t index)
{
    const struct wire_sample *sample = &dump->trace->samples.items[index];
    json_object *line = dump_begin("sample");
    DUMP_COUNT(line, sample, time_ns);
    DUMP_COUNT(line, sample, tid);
    DUMP_COUNT(line, sample, address);
    DUMP_COUNT(line, sample, requested_bytes);
    DUMP_COUNT(line, sample, rounding_bytes);
    DUMP_COUNT(line, sample, site);
    DUMP_REAL(line, sample, weight);
    dump_put_arena(line, sample->arena);
    if (dump->trace->header.features & WIRE_FEATURE_HISTORY) {
        DUMP_COUNT(line, sample, slot);
        json_put_text(line, "call", full_event_name(sample->call));
        DUMP_COUNT(line, sample, alignment_log2);
    }
    dump_end(dump, line);
}

static void dump_life(const struct dump *dump, size_t index)
{
    const struct wire_life *life = &dump->trace->history.items[index];
    json_object *line = dump_begin("life");
    DUMP_COUNT(line, life, born_ns);
    json_put_text(line, "born_by", full_event_name(life->born_by));
    DUMP_COUNT(line, life, slot);
    if (life->ended_by) {
        DUMP_COUNT(line, life, ended_ns);
        json_put_text(line, "ended_by", full_event_name(life->ended_by));
        DUMP_COUNT(line, life, ending_slot);
    }
    DUMP_COUNT(line, life, requested_bytes);
    if (wire_life_is_block(life)) {
        DUMP_COUNT(line, life, rounding_bytes);
        DUMP_COUNT(line, life, alignment_log2);
        DUMP_COUNT(line, life, resident);
        DUMP_REAL(line, life, weight);
    }
    dump_end(dump, line);
}

static void dump_range(const struct dump *dump, size_t index)
{
    const struct wire_range *range = &dump->trace->ranges.items[index];
    json_object *line = dump_begin("range");
    DUMP_COUNT(line, range, start);
    DUMP_COUNT(line, range, end);
    json_put_text(line, "owner", wire_owner_name(range->owner));
    json_put_bool(line, "accessible", range->accessible);
    if (range->is_file)
        json_put_bool(line, "is_file", true);
    if (range->kind) {
        json_put_text(line, "kind", wire_mapping_kind_name(range->kind));
        DUMP_COUNT(line, range, site);
    }
    dump_put_arena(line, range->arena);
    dump_end(dump, line);
}

static void dump_census_leaf(const struct dump *dump, size_t index)
{
    const struct wire_census_leaf *leaf = &dump->trace->census.items[index];
    for (uint64_t i = 0; i < WIRE_LEAF_WINDOWS; i++) {
        if (!leaf->windows[i])
            continue;
        json_object *line = dump_begin("census_window");
        json_put_count(line, "address",
                       ((leaf->key - 1) * WIRE_LEAF_WINDOWS + i) * WIRE_CENSUS_PERIOD_BYTES);
        json_object *pages = json_put_array(line, "live_bytes");
        for (unsigned page = 0; page < WIRE_WINDOW_PAGES; page++)
            json_put_count(pages, NULL, wire_window_live_bytes(leaf->windows[i], page));
        dump_end(dump, line);
    }
}

static void dump_each(const struct dump *dump, size_t count,
                      void (*dump_one)(const struct dump *, size_t))
{
    for (size_t i = 0; i < count; i++)
        dump_one(dump, i);
}

void dump_samples(const struct dump *dump)
{
    const struct trace *trace = dump->trace;
    dump_each(dump, WIRE_LIFETIME_BUCKETS, dump_lifetime);
    dump_each(dump, trace->arenas.count, dump_arena);
    dump_each(dump, trace->modules.count, dump_module);
    dump_each(dump, trace->sites.count, dump_site);
    dump_each(dump, trace->samples.count, dump_sample);
    dump_each(dump, trace->history.count, dump_life);
    dump_each(dump, trace->ranges.count, dump_range);
    dump_each(dump, trace->census.count, dump_census_leaf);
}
