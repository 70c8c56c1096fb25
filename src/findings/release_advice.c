#include "findings/release_advice.h"

#include "analysis/settings.h"

#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20 };

const char *releaser_name(const struct analysis *analysis)
{
    bool by_program = analysis->kernel.releaser.origin == WIRE_BY_PROGRAM;
    return by_program ? "the program" : analysis->model->backend.name;
}

const char *releaser_place(const struct analysis *analysis)
{
    static const char *const places[WIRE_INSIDES] = {
        [WIRE_INSIDE_NOTHING] = "",
        [WIRE_INSIDE_MALLOC] = " inside malloc",
        [WIRE_INSIDE_FREE] = " inside free",
        [WIRE_INSIDE_REALLOC] = " inside realloc",
        [WIRE_INSIDE_TRIM] = " inside malloc_trim",
        [WIRE_INSIDE_BACKGROUND] = " on a background thread",
    };
    return places[analysis->kernel.releaser.inside];
}

bool backend_is_at_least(const struct analysis *analysis, unsigned major, unsigned minor)
{
    char *rest;
    unsigned long its_major = strtoul(analysis->model->backend.version, &rest, 10);
    if (*rest != '.')
        return false;
    return its_major > major || (its_major == major && strtoul(rest + 1, NULL, 10) >= minor);
}

static bool is_before(const struct analysis *analysis, unsigned major, unsigned minor)
{
    return backend_is_at_least(analysis, 0, 0) && !backend_is_at_least(analysis, major, minor);
}

// Setting either threshold freezes the other at 128 KiB, so the advice always sets both. glibc
// ignores an mmap threshold above 32 MiB.
static void advise_glibc(struct finding *finding, const struct analysis *analysis)
{
    const struct kernel_releaser *releaser = &analysis->kernel.releaser;
    uint64_t keep_bytes = 64 * (uint64_t)MIB;
    while (keep_bytes < analysis->timeline.peak_rss_bytes && keep_bytes < UINT64_MAX / 2)
        keep_bytes *= 2;
    bool huge_blocks = releaser->call == WIRE_MUNMAP && releaser->mean_bytes >= 32 * (uint64_t)MIB;
    g_autofree char *setting = g_strdup_printf(
        "GLIBC_TUNABLES=glibc.malloc.%s:glibc.malloc.trim_threshold=%" G_GUINT64_FORMAT,
        huge_blocks ? "mmap_max=0" : "mmap_threshold=33554432", keep_bytes);
    finding_setting(finding, analysis, setting, NOT_OBSERVED,
                    "Large blocks then come from the heap, and each arena keeps up to %s free at "
                    "its top. A mallopt call in the program overrides this.",
                    BYTES(keep_bytes));
}

// From 5.2, free ranges of 8 MiB or more are purged at once, whatever the decay time. In 5.3 the
// first arena ignores oversize_threshold, and stops only if one of the two decays is off.
static void advise_jemalloc(struct finding *finding, const struct analysis *analysis)
{
    g_autofree char *decay = settings_option(analysis->model, "MALLOC_CONF", "dirty_decay_ms");
    bool was_hurried = decay && g_ascii_strtoull(decay, NULL, 0) < 10000;
    bool ranges_are_small = analysis->kernel.releaser.mean_bytes < 8 * (uint64_t)MIB;
    if (is_before(analysis, 5, 0))
        finding_setting(finding, analysis, "MALLOC_CONF=lg_dirty_mult:-1", NOT_OBSERVED,
                        "jemalloc then never purges, so RSS stays at its peak.");
    else if (is_before(analysis, 5, 2) || (was_hurried && ranges_are_small))
        finding_setting(finding, analysis, "MALLOC_CONF=dirty_decay_ms:10000", NOT_OBSERVED,
                        "Freed pages then wait up to 10 s for reuse.");
    else
        finding_setting(finding, analysis,
                        "MALLOC_CONF=dirty_decay_ms:10000,muzzy_decay_ms:-1,oversize_threshold:0",
                        NOT_OBSERVED,
                        "Large blocks too then wait up to 10 s for reuse. They go back by "
                        "MADV_FREE, so they count in RSS until the kernel needs them.");
}

// gperftools reads a flag as on if it is empty or starts with one of these.
static bool is_switched_on(const char *value)
{
    return strchr("tTyY1", value[0]) != NULL;
}

static void advise_tcmalloc(struct finding *finding, const struct analysis *analysis)
{
    const char *aggressive = analysis_setting(analysis, "TCMALLOC_AGGRESSIVE_DECOMMIT");
    bool on_by_default = backend_is_at_least(analysis, 2, 4) && is_before(analysis, 2, 6);
    bool is_on = aggressive ? is_switched_on(aggressive) : on_by_default;
    if (is_on || (!aggressive && kernel_is_storm(&analysis->kernel)))
        finding_setting(finding, analysis, "TCMALLOC_AGGRESSIVE_DECOMMIT=0", NOT_OBSERVED,
                        "tcmalloc then keeps freed spans for reuse, and gives them back slowly.%s",
                        on_by_default ? " Versions 2.4 and 2.5 turn this setting on by default."
                                      : "");
    else
        finding_setting(finding, analysis, "TCMALLOC_RELEASE_RATE=0", NOT_OBSERVED,
                        "tcmalloc then never gives pages back, so RSS stays at its peak.");
    if (is_before(analysis, 2, 6) && kernel_is_storm(&analysis->kernel))
        finding_cure(finding, CURE_ACTION, "upgrade to gperftools 2.6 or later", NOT_OBSERVED,
                     "It no longer advises a freed span's neighbours again.");
}

// The option was renamed in 1.8 and 2.1.
static void advise_mimalloc(struct finding *finding, const struct analysis *analysis)
{
    const char *setting = "MIMALLOC_PURGE_DELAY=1000";
    if (is_before(analysis, 1, 8))
        setting = "MIMALLOC_RESET_DELAY=1000";
    else if (backend_is_at_least(analysis, 2, 0) && is_before(analysis, 2, 1))
        setting = "MIMALLOC_DECOMMIT_DELAY=1000";
    // No delay applies to a block that mimalloc maps by itself.
    if (analysis->kernel.releaser.call != WIRE_MUNMAP)
        finding_setting(finding, analysis, setting, NOT_OBSERVED,
                        "Freed pages then wait a second for reuse, and go back together.");
}

static void advise_other(struct finding *finding, const struct analysis *analysis)
{
    finding_cure(finding, CURE_ENVIRONMENT, "LD_PRELOAD=libjemalloc.so.2", NOT_OBSERVED,
                 "malltrace knows no setting of %s. In its place, jemalloc lets freed pages wait "
                 "up to 10 s for reuse, and gives each back once.",
                 analysis->model->backend.name);
}

void advise_allocator_to_keep_pages(struct finding *finding, const struct analysis *analysis)
{
    static void (*const advisers[])(struct finding *, const struct analysis *) = {
        [WIRE_GLIBC] = advise_glibc,           [WIRE_JEMALLOC] = advise_jemalloc,
        [WIRE_TCMALLOC] = advise_tcmalloc,     [WIRE_MIMALLOC] = advise_mimalloc,
        [WIRE_OTHER_ALLOCATOR] = advise_other,
    };
    advisers[MIN(analysis->model->backend.allocator, WIRE_OTHER_ALLOCATOR)](finding, analysis);
}

void advise_keeping_pages(struct finding *finding, const struct analysis *analysis)
{
    const struct kernel_releaser *releaser = &analysis->kernel.releaser;
    if (releaser->origin == WIRE_BY_PROGRAM) {
        finding_cure(finding, CURE_ACTION, "give pages back later, and only once", NOT_OBSERVED,
                     "The program makes these calls itself, so no setting of %s changes them.",
                     analysis->model->backend.name);
    } else if (releaser->inside == WIRE_INSIDE_TRIM) {
        finding_cure(finding, CURE_ACTION, "call malloc_trim less often", NOT_OBSERVED,
                     "Each call advises every free page, also those that the last one gave back.");
    } else {
        advise_allocator_to_keep_pages(finding, analysis);
        if (finding->cures->len == 0)
            finding_cure(finding, CURE_ACTION, "reuse blocks instead of freeing them", NOT_OBSERVED,
                         "No further setting of %s makes it keep these pages.",
                         analysis->model->backend.name);
    }
}
