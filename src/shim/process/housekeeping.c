#include "shim/process/housekeeping.h"

#include "shim/base/clock.h"
#include "shim/base/sections.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "shim/base/trace_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

// The directory is swept about this often while a budget's worth of traces arrives.
enum { SWEEPS_PER_BUDGET = 32, MAX_CANDIDATES = 512, NAME_BYTES = 96 };

// The trace of a server's last run outlasts any number of shell commands.
static const uint64_t LONG_LIVED_NS = 10 * SECOND_NS;

struct candidate {
    uint64_t worth; // the lowest goes first
    uint64_t bytes;
    char name[NAME_BYTES];
};

struct sweep {
    long directory;
    uint64_t total_bytes;
    size_t count;
    struct candidate candidates[MAX_CANDIDATES];
    struct wire_header header;
    _Alignas(struct dirent64) char entries[8192];
};

// A trace of ours whose process ended in good order, and that no collector has taken.
static bool is_disposable(struct sweep *sweep, long fd, struct stat *status)
{
    const struct wire_header *header = &sweep->header;
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    return system_call(fstat, fd, status) == 0 && S_ISREG(status->st_mode) &&
           status->st_uid == trace.header->process.uid &&
           system_call(pread64, fd, header, sizeof *header, 0) == sizeof *header &&
           !memcmp(header->magic, WIRE_MAGIC, sizeof header->magic) &&
           header->version == WIRE_VERSION && !header->control.collected &&
           !(header->features & WIRE_FEATURE_PACKED) &&
           (header->process.state == WIRE_EXITED || header->process.state == WIRE_REPLACED) &&
           system_call(fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

static struct candidate *extreme(struct sweep *sweep, bool highest)
{
    struct candidate *found = sweep->candidates;
    for (size_t i = 1; i < sweep->count; i++)
        if ((sweep->candidates[i].worth > found->worth) == highest)
            found = &sweep->candidates[i];
    return found;
}

static void consider(struct sweep *sweep, const char *name)
{
    size_t length = strlen(name), suffix = strlen(WIRE_SUFFIX);
    if (length <= suffix || length >= NAME_BYTES ||
        strcmp(name + length - suffix, WIRE_SUFFIX) != 0)
        return;
    long fd =
        system_call(openat, sweep->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat status = {0};
    bool disposable = is_disposable(sweep, fd, &status);
    system_call(close, fd);
    if (!disposable)
        return;

    const struct wire_process *process = &sweep->header.process;
    uint64_t ended_ns = (process->start_realtime_ns + process->end_ns) & INT64_MAX;
    struct candidate candidate = {(uint64_t)(process->end_ns >= LONG_LIVED_NS) << 63 | ended_ns,
                                  (uint64_t)status.st_blocks * 512, ""};
    memcpy(candidate.name, name, length);
    sweep->total_bytes += candidate.bytes;
    if (sweep->count < MAX_CANDIDATES)
        sweep->candidates[sweep->count++] = candidate;
    else if (candidate.worth < extreme(sweep, true)->worth)
        *extreme(sweep, true) = candidate;
}

static void sweep_directory(struct sweep *sweep)
{
    long length;
    while ((length = system_call(getdents64, sweep->directory, sweep->entries,
                                 sizeof sweep->entries)) > 0)
        for (long at = 0; at < length; at += ((struct dirent64 *)(sweep->entries + at))->d_reclen)
            consider(sweep, ((struct dirent64 *)(sweep->entries + at))->d_name);

    while (sweep->total_bytes > settings.keep_bytes && sweep->count) {
        struct candidate *least = extreme(sweep, false);
        system_call(unlinkat, sweep->directory, least->name, 0);
        sweep->total_bytes -= least->bytes;
        *least = sweep->candidates[--sweep->count];
    }
}

// By lot, in proportion to this trace's size: the processes share no counter.
static bool is_our_turn(void)
{
    uint64_t lot = clock_ns() * 0x9e3779b97f4a7c15 >> 16;
    return lot % (settings.keep_bytes / SWEEPS_PER_BUDGET + 1) < sections_resident_bytes();
}

void housekeeping_at_exit(void)
{
    static struct sweep sweep;
    if (settings.keep_bytes == KEEP_ALL || !(settings.keep_is_set || trace_file_is_in_memory()) ||
        !is_our_turn())
        return;
    sweep.directory =
        system_call(openat, AT_FDCWD, trace_file_directory(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (sweep.directory < 0)
        return;
    sweep.total_bytes = sweep.count = 0;
    sweep_directory(&sweep);
    system_call(close, sweep.directory);
}
