#include "findings/cures.h"

#include "analysis/settings.h"
#include "wire/allocators.h"

void cure_by_jemalloc(struct finding *finding, const struct analysis *analysis, struct figure bytes,
                      const char *why)
{
    const struct wire_allocator_info *jemalloc = wire_allocator_info(WIRE_JEMALLOC);
    enum wire_allocator allocator = analysis->model->backend.allocator;
    if (allocator == WIRE_JEMALLOC)
        return;
    g_autofree char *setting = g_strconcat("LD_PRELOAD=", jemalloc->libraries[0], NULL);
    g_autofree char *instead =
        allocator == WIRE_GLIBC
            ? g_strdup("")
            : g_strdup_printf(", in place of %s", analysis->model->backend.name);
    finding_cure(finding, CURE_ENVIRONMENT, setting, bytes, "%s From the package %s%s.", why,
                 jemalloc->package, instead);
}

void cure_by_purging_jemalloc(struct finding *finding, struct figure bytes, const char *why)
{
    const struct wire_allocator_info *jemalloc = wire_allocator_info(WIRE_JEMALLOC);
    g_autofree char *setting =
        g_strdup_printf("LD_PRELOAD=%s MALLOC_CONF=background_thread:true", jemalloc->libraries[0]);
    finding_cure(
        finding, CURE_ENVIRONMENT, setting, bytes,
        "%s jemalloc then gives back any page that stays free for 10 s. From the package %s.", why,
        jemalloc->package);
}

static bool freed_mostly_tiny_blocks(const struct analysis *analysis, struct figure bytes)
{
    enum { LARGEST_FAST_BYTES = 120 };
    double tiny = 0;
    for (size_t i = 0; i < analysis->sites.count; i++)
        if (analysis->sites.items[i].usage.max_requested_bytes <= LARGEST_FAST_BYTES)
            tiny += fmin(analysis->sites.items[i].usage.peak_live_bytes.value,
                         analysis->sites.items[i].usage.freed_bytes);
    return tiny >= bytes.value / 2;
}

// glibc trims only the top of a heap, only above the trim threshold, and never past a block that
// is live or waits in a cache. malloc_trim does the rest, but not the tops of the threads' arenas.
static void release_on_glibc(struct finding *finding, const struct analysis *analysis,
                             const struct ledger *ledger, struct figure bytes)
{
    struct figure tops = figure_at_most(bytes, ledger->arena_top_bytes);
    if (ledger->arena_top_bytes.value >= bytes.value / 2 &&
        !isnan(settings_glibc(analysis->model, "trim_threshold")))
        finding_setting(
            finding, analysis, "MALLOC_TRIM_THRESHOLD_=131072", tops,
            "The threshold that is set lets glibc keep all this at the top of its heaps.");
    finding_cure(
        finding, CURE_ACTION, "call malloc_trim(0)", bytes,
        "After the program has freed much, or on a timer. It needs no restart, and locks each "
        "arena in turn while it works.");
    if (freed_mostly_tiny_blocks(analysis, bytes))
        finding_setting(finding, analysis, "GLIBC_TUNABLES=glibc.malloc.mxfast=0",
                        figure_bound(bytes.value),
                        "Freed blocks of up to 120 bytes wait in fast bins, where glibc neither "
                        "joins nor trims them. "
                        "This turns those off. It helps unless a live block sits above them.");
    cure_by_purging_jemalloc(finding, bytes, "Needs no change to the program.");
}

static void release_on_jemalloc(struct finding *finding, const struct analysis *analysis,
                                struct figure bytes)
{
    g_autofree char *decay = settings_option(analysis->model, "MALLOC_CONF", "dirty_decay_ms");
    if (g_strcmp0(decay, "0") != 0 &&
        !finding_setting(
            finding, analysis, "MALLOC_CONF=background_thread:true,dirty_decay_ms:1000", bytes,
            "jemalloc gives free pages back only after a delay, 10 s by default, and an arena "
            "whose threads are idle never does. A background thread does it for them."))
        finding_setting(finding, analysis, "MALLOC_CONF=dirty_decay_ms:0", bytes,
                        "Gives each free page back at once, at the price of more page faults.");
}

static void release_on_tcmalloc(struct finding *finding, const struct analysis *analysis,
                                struct figure bytes)
{
    finding_setting(finding, analysis, "TCMALLOC_AGGRESSIVE_DECOMMIT=1", bytes,
                    "Gives free spans back at once, at the price of more page faults. Not for "
                    "gperftools 2.4 or 2.5, where its cost is quadratic.");
    finding_cure(finding, CURE_ACTION, "call MallocExtension_ReleaseFreeMemory()", bytes,
                 "After the program has freed much, or on a timer. It needs no restart.");
}

void cure_by_releasing(struct finding *finding, const struct analysis *analysis,
                       const struct ledger *ledger, struct figure bytes)
{
    switch (analysis->model->backend.allocator) {
    case WIRE_GLIBC:
        release_on_glibc(finding, analysis, ledger, bytes);
        break;
    case WIRE_JEMALLOC:
        release_on_jemalloc(finding, analysis, bytes);
        break;
    case WIRE_TCMALLOC:
        release_on_tcmalloc(finding, analysis, bytes);
        break;
    case WIRE_MIMALLOC:
        cure_by_purging_jemalloc(
            finding, bytes,
            "In place of mimalloc, which gives pages back only while their thread is busy.");
        finding_cure(
            finding, CURE_ACTION, "call mi_collect(true)", figure_bound(bytes.value),
            "In each thread, after it has freed much. It may leave a segment of 32 MiB a thread.");
        break;
    default:
        cure_by_purging_jemalloc(finding, bytes,
                                 "In place of this allocator, whose settings are not known.");
    }
}
