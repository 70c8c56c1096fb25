#include "collect/observe.h"

#include "collect/locate.h"
#include "collect/scan.h"
#include "proc/proc.h"
#include "wire/less.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { SURVEY_ATTEMPTS = 3, DRIFT_PERCENT = 2, DRIFT_BYTES = 1 << 20 };

static void add_classes(struct wire_tick *tick, const struct wire_class_counts *classes,
                        bool inherited)
{
    for (const struct wire_class_counts *c = classes; c < classes + WIRE_SIZE_CLASSES; c++) {
        tick->live_bytes = (int64_t)((uint64_t)tick->live_bytes + c->usable_bytes - c->freed_bytes);
        tick->live_blocks = (int64_t)((uint64_t)tick->live_blocks + c->allocations - c->frees);
        tick->allocations += inherited ? 0 : c->allocations;
        tick->allocated_bytes += inherited ? 0 : c->usable_bytes;
    }
}

static bool add_allocations(struct wire_tick *tick, const struct trace_file *file)
{
    const struct wire_section *slots = &file->header.sections[WIRE_SLOTS];
    const struct wire_section *inherited = &file->header.sections[WIRE_INHERITED];
    struct wire_class_counts classes[WIRE_SIZE_CLASSES] = {0};
    if (!trace_file_read(file, classes, inherited->count * sizeof *classes, inherited->offset,
                         NULL))
        return false;
    add_classes(tick, classes, true);
    memset(classes, 0, sizeof classes);
    struct wire_slot slot = {0};
    size_t bytes = slots->record_bytes < sizeof slot ? offsetof(struct wire_slot, small)
                                                     : offsetof(struct wire_slot, reserved1);
    for (uint64_t i = 0; i < slots->count; i++) {
        if (!trace_file_read(file, &slot, bytes, slots->offset + i * slots->record_bytes, NULL))
            return false;
        wire_add_slot(classes, &slot, file->header.backend.block_overhead_bytes);
    }
    add_classes(tick, classes, false);
    return true;
}

static void add_status(struct wire_tick *tick, const struct proc_status *status)
{
    tick->flags = WIRE_TICK_HAS_RSS | WIRE_TICK_FROM_OUTSIDE;
    tick->threads = status->threads;
    tick->rss_anon_bytes = status->rss_anon_bytes;
    tick->rss_file_bytes = status->rss_file_bytes;
    tick->rss_shared_bytes = status->rss_shared_bytes;
    tick->rss_peak_bytes = status->rss_peak_bytes;
    tick->vsz_bytes = status->vsz_bytes;
    tick->main_stack_bytes = status->stack_bytes;
    tick->user_ns = status->user_ns;
    tick->system_ns = status->system_ns;
    tick->minor_faults = status->minor_faults;
}

// A shim that does not say makes the pages of a section resident as its count grows, and two slots
// at the start.
static uint64_t mapped_trace_bytes(const struct wire_header *header)
{
    if (header->resident_bytes)
        return header->resident_bytes;
    uint64_t page = sysconf(_SC_PAGESIZE), pages = (header->header_bytes + page - 1) / page;
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        uint64_t count = MAX(header->sections[id].count, id == WIRE_SLOTS ? 2 : 0);
        pages += (count * header->sections[id].record_bytes + page - 1) / page;
    }
    return pages * page;
}

static void subtract_tracer(struct wire_tick *tick, const struct observer *observer)
{
    const struct trace_file *file = observer->file;
    struct statfs where;
    bool in_memory = fstatfs(file->fd, &where) == 0 && where.f_type == TMPFS_MAGIC;
    uint64_t *holder = in_memory ? &tick->rss_shared_bytes : &tick->rss_file_bytes;
    uint64_t trace_bytes = mapped_trace_bytes(&file->header);
    tick->tracer_bytes = trace_bytes + observer->shim_bytes;
    *holder = wire_less(*holder, trace_bytes);
    tick->rss_anon_bytes = wire_less(tick->rss_anon_bytes, observer->shim_bytes);
    tick->rss_peak_bytes = wire_less(tick->rss_peak_bytes, tick->tracer_bytes);
    tick->vsz_bytes = wire_less(tick->vsz_bytes, file->header.file_bytes);
}

bool observe_tick(struct observer *observer, struct wire_tick *tick)
{
    struct trace_file *file = observer->file;
    struct proc_status status;
    *tick = (struct wire_tick){0};
    if (!proc_read_status(observer->pid, &status, NULL) || !status.has_rss)
        return false;
    uint64_t now_ns = trace_clock_ns();
    // After /proc was read, so that it was read of this program and not of its successor.
    if (!trace_file_refresh(file, NULL) || file->state != TRACE_RUNNING ||
        now_ns <= file->header.process.start_monotonic_ns || !add_allocations(tick, file))
        return false;
    tick->time_ns = now_ns - file->header.process.start_monotonic_ns;
    add_status(tick, &status);
    wire_tick_add_kernel_totals(tick, &file->header.kernel);
    subtract_tracer(tick, observer);
    return true;
}

static bool is_close(uint64_t a, uint64_t b, uint64_t rss_bytes)
{
    return MAX(a, b) - MIN(a, b) <= DRIFT_BYTES + rss_bytes / 100 * DRIFT_PERCENT;
}

static bool held_still(const struct wire_tick *before, const struct wire_tick *after)
{
    uint64_t rss_bytes = wire_tick_rss_bytes(after);
    return is_close(wire_tick_rss_bytes(before), rss_bytes, rss_bytes) &&
           is_close(MAX(before->live_bytes, 0), MAX(after->live_bytes, 0), rss_bytes);
}

// The allocator's statistics can be read only from inside, so a survey repeats the shim's latest.
static void add_thread_caches(struct wire_survey *survey, const struct trace *tables)
{
    if (!tables->surveys.count)
        return;
    const struct wire_survey *latest = &tables->surveys.items[tables->surveys.count - 1];
    survey->flags |= latest->flags & WIRE_SURVEY_HAS_THREAD_CACHES;
    survey->thread_cache_bytes = latest->thread_cache_bytes;
}

static struct trace *read_tables(struct observer *observer)
{
    // Sites and arenas are there because the indices into them are checked.
    const uint64_t sections = TRACE_SECTION_BIT(WIRE_RANGES) | TRACE_SECTION_BIT(WIRE_CENSUS) |
                              TRACE_SECTION_BIT(WIRE_SAMPLES) | TRACE_SECTION_BIT(WIRE_SITES) |
                              TRACE_SECTION_BIT(WIRE_ARENAS) | TRACE_SECTION_BIT(WIRE_TICKS) |
                              TRACE_SECTION_BIT(WIRE_SURVEYS);
    struct trace *tables = trace_read_sections(observer->file, sections, NULL);
    if (tables && tables->ticks.count) {
        uint64_t tracer_bytes = tables->ticks.items[tables->ticks.count - 1].tracer_bytes;
        observer->shim_bytes =
            MAX(observer->shim_bytes,
                wire_less(tracer_bytes, mapped_trace_bytes(&observer->file->header)));
    }
    return tables;
}

bool observe_survey(struct observer *observer, struct wire_survey *survey)
{
    struct wire_tick before;
    g_autoptr(Trace) tables = observe_tick(observer, &before) ? read_tables(observer) : NULL;
    if (!tables || !scan_process(observer->pid, tables, &before, survey))
        return false;
    add_thread_caches(survey, tables);
    return observe_tick(observer, &survey->tick) && held_still(&before, &survey->tick);
}

void observe_into(struct trace *trace)
{
    if (trace->state != TRACE_RUNNING || !trace->live)
        return;
    struct observer observer = {.file = trace->live, .pid = locate_process(trace->live)};
    trace->pid = observer.pid;
    if (!observer.pid)
        return;
    struct wire_survey survey;
    for (int attempt = 0; attempt < SURVEY_ATTEMPTS; attempt++)
        if (observe_survey(&observer, &survey)) {
            trace_add_latest(trace, &survey.tick, &survey);
            return;
        }
    if (observe_tick(&observer, &survey.tick))
        trace_add_latest(trace, &survey.tick, NULL);
}
