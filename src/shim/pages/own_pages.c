#include "shim/pages/own_pages.h"

#include "shim/base/lookup.h"
#include "shim/base/sections.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "wire/quantity.h"
#include "wire/survey.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>

// mincore is in none of systemd's groups of allowed calls, and a filter may kill for it. There is
// no harmless way to try, so under a filter that nobody has vouched for, the page map answers.
static bool is_filtered;
static struct extent shim_data;

// The kernel counts them from Linux 5.9 on. A parent may have added one to those that were tried.
static bool filters_are_safe(void)
{
    static const char FIELD[] = "\nSeccomp_filters:";
    static char status[4096];
    long length = settings.safe_filters
                      ? system_read_file("/proc/self/status", status, sizeof status - 1, 0)
                      : 0;
    status[length > 0 ? length : 0] = '\0';
    char *field = strstr(status, FIELD);
    uint64_t filters;
    if (!field)
        return false;
    field += strlen(FIELD);
    field[strcspn(field, "\n")] = '\0';
    return wire_parse_count(field, &filters) && filters <= settings.safe_filters;
}

void own_pages_start(void)
{
    is_filtered = settings.without[FACILITY_MINCORE] ||
                  (system_call(prctl, PR_GET_SECCOMP) > 0 && !filters_are_safe());
    struct extent data = lookup_extent(lookup_shim(), PF_W);
    shim_data = (struct extent){page_floor(data.start), page_ceiling(data.end)};
    // The tables are sparse, and one huge page would make all of them resident.
    system_call(madvise, shim_data.start, shim_data.end - shim_data.start, MADV_NOHUGEPAGE);
}

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)

static long read_page_map(uint64_t start, size_t pages, unsigned char *resident)
{
    long fd = system_open_briefly("/proc/thread-self/pagemap"), result = fd;
    for (size_t done = 0, count; done < pages && result >= 0; done += count) {
        uint64_t entries[128] = {0};
        count = pages - done < LENGTH_OF(entries) ? pages - done : LENGTH_OF(entries);
        result = system_call(pread64, fd, entries, count * sizeof *entries,
                             (start / page_bytes + done) * sizeof *entries);
        for (size_t i = 0; i < count; i++)
            resident[done + i] = (entries[i] & (PAGE_PRESENT | PAGE_OF_FILE)) == PAGE_PRESENT;
    }
    system_close_brief(fd);
    return result;
}

static long ask(uint64_t start, size_t pages, unsigned char *resident)
{
    return is_filtered ? read_page_map(start, pages, resident)
                       : system_call(mincore, start, pages * page_bytes, resident);
}

bool own_pages_residency(uint64_t start, size_t pages, unsigned char *resident)
{
    return ask(start, pages, resident) >= 0;
}

// mincore would count the pages of the file that are in the page cache.
bool own_pages_written(uint64_t start, size_t pages, unsigned char *resident)
{
    return read_page_map(start, pages, resident) >= 0;
}

bool own_pages_are_visible(void)
{
    unsigned char resident;
    long result = ask(shim_data.start, 1, &resident);
    if (result < 0)
        note_limit(WIRE_LIMIT_NO_RESIDENCY, result);
    return result >= 0;
}

bool own_pages_can_be_read(void)
{
    return !is_filtered;
}

// Through the kernel, since another thread may unmap the page at any moment. The kernel pins the
// remote side, which would end the sharing of a page after a fork, so the page is the local side.
bool own_pages_read(uint64_t address, void *copy, size_t bytes)
{
    struct iovec to = {copy, bytes}, from = {(void *)address, bytes};
    return system_call(process_vm_writev, trace.header->process.pid, &from, 1, &to, 1, 0) ==
           (long)bytes;
}

bool own_pages_is_blank(uint64_t address)
{
    static uint64_t copy[WIRE_CENSUS_PAGE_BYTES / sizeof(uint64_t)];
    uint64_t bits = !own_pages_read(address, copy, sizeof copy);
    for (size_t i = 0; i < LENGTH_OF(copy); i++)
        bits |= copy[i];
    return !bits;
}

// Counts the pages that it cannot ask about as resident.
uint64_t own_pages_resident_bytes(uint64_t start, uint64_t end)
{
    unsigned char resident[1024];
    uint64_t bytes = 0;
    for (uint64_t at = page_floor(start), pages; at < end; at += pages * page_bytes) {
        pages = page_ceiling(end - at) / page_bytes;
        pages = pages < sizeof resident ? pages : sizeof resident;
        bytes += page_bytes * (own_pages_residency(at, pages, resident)
                                   ? wire_count_resident(resident, pages)
                                   : pages);
    }
    return bytes < end - start ? bytes : end - start;
}

uint64_t own_pages_shim_bytes(void)
{
    return own_pages_resident_bytes(shim_data.start, shim_data.end);
}
