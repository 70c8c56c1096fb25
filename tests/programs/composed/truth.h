// The host's own ledger: its tally of every block by page, set against the kernel's pagemap. It
// shares no code with the tracer, and samples nothing. One thread at a time may use it.
#pragma once

#include "host.h"

#include <link.h>
#include <malloc.h>
#include <sys/auxv.h>

enum { PAGE = 4096, REGION_PAGES = 512, REGION = PAGE * REGION_PAGES };
enum { MAX_REGIONS = 2039, MAX_RANGES = 1024 };

struct region {
    uint16_t requested[REGION_PAGES], occupied[REGION_PAGES]; // bytes
};

struct ranges {
    int count;
    struct {
        uintptr_t start, end;
    } items[MAX_RANGES];
};

static uintptr_t region_starts[MAX_REGIONS];
static struct region *regions;
static struct ranges mappings, stacks, static_data;
static size_t header_bytes;
static int pagemap;

static void note_range(struct ranges *ranges, uintptr_t start, size_t bytes)
{
    for (int i = 0; i < ranges->count; i++)
        if (ranges->items[i].start == start / PAGE * PAGE)
            return;
    MUST(ranges->count < MAX_RANGES);
    ranges->items[ranges->count].start = start / PAGE * PAGE;
    ranges->items[ranges->count++].end = (start + bytes + PAGE - 1) / PAGE * PAGE;
}

static inline __attribute__((always_inline)) void *own_mapping(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    MUST(memory != MAP_FAILED);
    note_range(&mappings, (uintptr_t)memory, bytes);
    return memory;
}

// A joined thread's stack stays mapped, in glibc's cache, until the next thread takes it.
static void note_own_stack(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t bytes;
    MUST(pthread_getattr_np(pthread_self(), &attributes) == 0);
    MUST(pthread_attr_getstack(&attributes, &start, &bytes) == 0);
    pthread_attr_destroy(&attributes);
    note_range(&stacks, (uintptr_t)start, bytes);
}

static int note_static_data(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum && !strstr(object->dlpi_name, "libmalltrace"); i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            note_range(&static_data, object->dlpi_addr + segment->p_vaddr, segment->p_memsz);
    }
    return 0;
}

static void start_truth(size_t block_header_bytes)
{
    header_bytes = block_header_bytes;
    MUST((pagemap = open("/proc/self/pagemap", O_RDONLY)) >= 0);
    regions = own_mapping(MAX_REGIONS * sizeof *regions);
    // The program's name is the last thing on the main stack.
    const char *name = (const char *)getauxval(AT_EXECFN);
    note_range(&stacks, (uintptr_t)name + strlen(name) - MIB, MIB);
    dl_iterate_phdr(note_static_data, NULL);
}

static struct region *region_of(uintptr_t address)
{
    for (size_t probe = 0; probe < MAX_REGIONS; probe++) {
        size_t index = (address / REGION + probe) % MAX_REGIONS;
        if (!region_starts[index])
            region_starts[index] = address / REGION * REGION;
        if (region_starts[index] == address / REGION * REGION)
            return &regions[index];
    }
    fail(__func__, "the heap has outgrown the tally");
}

static size_t overlap(uintptr_t page, uintptr_t start, uintptr_t end)
{
    start = start > page ? start : page;
    end = end < page + PAGE ? end : page + PAGE;
    return end > start ? end - start : 0;
}

// The sign is 1 for a new block, and -1 for one that is about to be freed.
static void tally(void *block, size_t requested_bytes, int sign)
{
    uintptr_t start = (uintptr_t)block, end = start + malloc_usable_size(block);
    for (uintptr_t page = (start - header_bytes) / PAGE * PAGE; page < end; page += PAGE) {
        struct region *region = region_of(page);
        size_t index = page % REGION / PAGE;
        region->requested[index] += sign * overlap(page, start, start + requested_bytes);
        region->occupied[index] += sign * overlap(page, start - header_bytes, end);
    }
}

// Present, this process's alone (so not the kernel's zero page), and not a file's.
static void read_residency(uintptr_t start, size_t pages, bool *resident)
{
    const uint64_t present = UINT64_C(1) << 63, file = UINT64_C(1) << 61,
                   exclusive = UINT64_C(1) << 56;
    static uint64_t entries[REGION_PAGES];
    ssize_t bytes = (ssize_t)(pages * sizeof *entries);
    MUST(pread(pagemap, entries, bytes, (off_t)(start / PAGE * sizeof *entries)) == bytes);
    for (size_t i = 0; i < pages; i++)
        resident[i] = (entries[i] & (present | file | exclusive)) == (present | exclusive);
}

static long resident_bytes(const struct ranges *ranges)
{
    long bytes = 0;
    bool resident[REGION_PAGES];
    for (int i = 0; i < ranges->count; i++)
        for (uintptr_t at = ranges->items[i].start; at < ranges->items[i].end; at += REGION) {
            size_t left = (ranges->items[i].end - at) / PAGE;
            size_t pages = left < REGION_PAGES ? left : REGION_PAGES;
            read_residency(at, pages, resident);
            for (size_t page = 0; page < pages; page++)
                bytes += resident[page] ? PAGE : 0;
        }
    return bytes;
}

struct used_pages {
    long live, rounding, fragmented;
};

static struct used_pages count_used_pages(void)
{
    struct used_pages bytes = {0};
    bool resident[REGION_PAGES];
    for (size_t index = 0; index < MAX_REGIONS; index++) {
        if (!region_starts[index])
            continue;
        const struct region *region = &regions[index];
        read_residency(region_starts[index], REGION_PAGES, resident);
        for (size_t page = 0; page < REGION_PAGES; page++)
            if (resident[page] && region->occupied[page]) {
                bytes.live += region->requested[page];
                bytes.rounding += region->occupied[page] - region->requested[page];
                bytes.fragmented += PAGE - region->occupied[page];
            }
    }
    return bytes;
}

static long lazy_free_bytes(void)
{
    static char text[2048];
    int fd = open("/proc/self/smaps_rollup", O_RDONLY);
    MUST(fd >= 0 && read(fd, text, sizeof text - 1) > 0);
    close(fd);
    return atol(strstr(text, "LazyFree:") + strlen("LazyFree:")) * 1024;
}

// One line of JSON, under the names of the ledger's rows. What is anonymous and nothing else is
// retained, which includes the tracer's private pages.
static void print_truth(uint64_t time_ns)
{
    struct used_pages used = count_used_pages();
    long mapped = resident_bytes(&mappings), stack = resident_bytes(&stacks),
         data = resident_bytes(&static_data), lazy = lazy_free_bytes();
    long retained = status_field("RssAnon:") * 1024 - used.live - used.rounding - used.fragmented -
                    lazy - mapped - stack - data;
    static char line[512];
    int length = snprintf(
        line, sizeof line,
        "{\"time_ns\": %lu, \"live\": %ld, \"rounding\": %ld, \"retained\": %ld, "
        "\"fragmented\": %ld, \"lazy_free\": %ld, \"program_mappings\": %ld, \"stacks\": %ld, "
        "\"static_data\": %ld, \"files\": %ld, \"peak\": %ld}\n",
        time_ns, used.live, used.rounding, retained, used.fragmented, lazy, mapped, stack, data,
        status_field("RssFile:") * 1024, status_field("VmHWM:") * 1024);
    MUST(write(STDOUT_FILENO, line, length) == length);
}
