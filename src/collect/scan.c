#include "collect/scan.h"

#include "proc/proc.h"
#include "wire/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { NOTABLE_BYTES = 16 << 20 };

// The ranges come from the file, so they must not decide how long a scan may take.
static const uint64_t PATIENCE_NS = UINT64_C(10) * 1000 * 1000 * 1000;

struct scan {
    const struct trace *tables;
    pid_t pid;
    int pagemap, memory; // the second is -1 where ptrace would be refused
    bool own_pages_only, memory_refused;
};

static bool next_range(void *context, uint64_t address, struct wire_range *range)
{
    const struct trace *tables = ((struct scan *)context)->tables;
    size_t low = 0, high = tables->ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (tables->ranges.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    if (low < tables->ranges.count)
        *range = tables->ranges.items[low];
    return low < tables->ranges.count;
}

static bool residency(void *context, uint64_t address, size_t pages, unsigned char *resident)
{
    const struct scan *scan = context;
    return (scan->own_pages_only ? proc_read_own_pages
                                 : proc_read_residency)(scan->pagemap, address, pages, resident);
}

static int compare_key(const void *key, const void *leaf)
{
    uint64_t a = *(const uint64_t *)key, b = ((const struct wire_census_leaf *)leaf)->key;
    return (a > b) - (a < b);
}

static uint64_t window(void *context, uint64_t number)
{
    const struct trace *tables = ((struct scan *)context)->tables;
    uint64_t key = number / WIRE_LEAF_WINDOWS + 1;
    const struct wire_census_leaf *leaf =
        tables->census.count
            ? bsearch(&key, tables->census.items, tables->census.count, sizeof *leaf, compare_key)
            : NULL;
    return leaf ? leaf->windows[number % WIRE_LEAF_WINDOWS] : 0;
}

// process_vm_readv would pin the page, which gives a forked process a copy of its own.
static bool read_memory(void *context, uint64_t address, void *copy, size_t bytes)
{
    const struct scan *scan = context;
    return pread(scan->memory, copy, bytes, (off_t)address) == (ssize_t)bytes;
}

static uint64_t arena_top(void *context, unsigned arena)
{
    const struct scan *scan = context;
    // The last arena stands for several.
    bool is_known = arena < MIN(scan->tables->arenas.count, WIRE_MAX_ARENAS - 1);
    uint64_t address = is_known ? scan->tables->arenas.items[arena].address : 0;
    const struct glibc_layout *layout = wire_glibc_layout(scan->tables->header.backend.version);
    return address && layout
               ? wire_glibc_top(layout, (struct wire_memory){read_memory, context}, address)
               : 0;
}

static bool is_blank(void *context, uint64_t address)
{
    static const char zeros[WIRE_CENSUS_PAGE_BYTES];
    char page[sizeof zeros];
    struct scan *scan = context;
    bool copied = read_memory(scan, address, page, sizeof page);
    scan->memory_refused |= !copied && errno != EFAULT;
    return copied && memcmp(page, zeros, sizeof page) == 0;
}

static bool run_survey(const struct wire_survey_source *source, struct wire_survey *survey)
{
    g_autofree struct wire_surveyor *surveyor = g_new0(struct wire_surveyor, 1);
    uint64_t deadline_ns = trace_clock_ns() + PATIENCE_NS;
    wire_survey_begin(surveyor);
    while (!wire_survey_step(surveyor, source))
        if (trace_clock_ns() > deadline_ns)
            return false;
    *survey = surveyor->survey;
    if (((struct scan *)source->context)->memory_refused)
        memset(survey->probed_pages, 0, sizeof survey->probed_pages);
    return true;
}

static bool found_too_much(const struct wire_survey *survey, uint64_t anonymous_bytes)
{
    uint64_t bytes = 0;
    for (size_t owner = 0; owner < WIRE_OWNERS; owner++)
        bytes += survey->resident_bytes[owner];
    return bytes > anonymous_bytes + anonymous_bytes / 20 + NOTABLE_BYTES / 4;
}

bool scan_process(pid_t pid, const struct trace *tables, const struct wire_tick *tick,
                  struct wire_survey *survey)
{
    struct scan scan = {.tables = tables, .pid = pid, .pagemap = proc_open_pagemap(pid, NULL)};
    if (scan.pagemap < 0)
        return false;
    g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
    scan.memory = open(memory, O_RDONLY | O_CLOEXEC);
    g_autoptr(GArray) rollup = proc_read_mappings(pid, PROC_SMAPS_ROLLUP, NULL);
    const struct proc_mapping *sums = rollup && rollup->len == 1 ? (void *)rollup->data : NULL;
    const struct wire_header *header = &tables->header;
    bool has_census = header->control.sample_bytes && !header->limits[WIRE_LIMIT_NO_CENSUS].times;
    struct wire_survey_source source = {
        .context = &scan,
        .page_bytes = sysconf(_SC_PAGESIZE),
        .next_range = next_range,
        .residency = residency,
        .written = residency,
        .main_stack = wire_main_stack(&header->process, tick),
        .window = has_census ? window : NULL,
        .arena_top = arena_top,
        .glibc = wire_glibc_layout(header->backend.version),
        .read = read_memory,
        .is_blank = sums && sums->huge_bytes >= NOTABLE_BYTES ? is_blank : NULL,
        .anonymous_bytes = tick->rss_anon_bytes,
        .samples = tables->samples.items,
        .sample_count = tables->samples.count,
    };
    bool done = run_survey(&source, survey);
    // A page that was only read maps the kernel's zero page, which is in no RSS. In pagemap it
    // looks like one that is shared with a fork child, so those count unless the sum proves them
    // wrong.
    scan.own_pages_only = done && found_too_much(survey, tick->rss_anon_bytes);
    if (scan.own_pages_only)
        done = run_survey(&source, survey);
    close(scan.pagemap);
    if (scan.memory >= 0)
        close(scan.memory);
    if (done && sums) {
        survey->flags |= WIRE_SURVEY_HAS_SMAPS;
        survey->smaps_lazy_free_bytes = sums->lazy_free_bytes;
        survey->smaps_huge_bytes = sums->huge_bytes;
        survey->smaps_swap_bytes = sums->swap_bytes;
    }
    return done;
}
