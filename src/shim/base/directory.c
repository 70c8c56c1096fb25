#include "shim/base/directory.h"

#include "shim/base/system.h"
#include "wire/less.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MEASURE_SAMPLE = 64,   // traces
    SWEEP_SAMPLE = 512,    // about twice as many as the default MALLTRACE_KEEP holds
    NAMES_PER_SAMPLE = 32, // so many names are read at most, which is far cheaper than a stat
    HOST_FILES = 128,      // that are asked about
    ANCESTORS = 3,         // reaches /dev/shm from the directory of `run`
    ENTRY_BYTES = 20,      // what each name adds to the size of a directory on a tmpfs
    NAME_BYTES = 96,       // longer than any that the shim gives
};

struct listing {
    size_t room, count; // of the sample
    uint64_t traces;    // in the directory, as estimated
    uint64_t host_bytes, host_files, chance;
    char names[SWEEP_SAMPLE][NAME_BYTES];
    struct wire_stored_trace described[SWEEP_SAMPLE];
    struct wire_header header;
    char path[PATH_MAX + ANCESTORS * sizeof "/.."];
    _Alignas(struct dirent64) char entries[8192];
};

static struct {
    long fd;
    struct stat status;
} opened = {.fd = -1};

static uint64_t scramble(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state >> 24;
}

uint64_t directory_draw_lot(uint64_t bound)
{
    struct timespec now = {0};
    system_call(clock_gettime, CLOCK_MONOTONIC, &now);
    uint64_t state = (uint64_t)now.tv_nsec ^ (uint64_t)now.tv_sec << 30;
    return scramble(&state) % bound;
}

static bool open_directory(const char *path)
{
    opened.fd = system_call(openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return opened.fd >= 0;
}

// Another thread may have closed the descriptor and been given its number for a file of its own.
static void close_directory(void)
{
    struct stat status = {0};
    if (opened.fd >= 0 &&
        (system_call(fstat, opened.fd, &status) != 0 ||
         (status.st_ino == opened.status.st_ino && status.st_dev == opened.status.st_dev)))
        system_call(close, opened.fd);
    opened.fd = -1;
}

void directory_after_fork(void)
{
    close_directory();
}

static uint64_t stored_bytes(const char *name, struct stat *status)
{
    bool is_file = system_call(newfstatat, opened.fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
                   S_ISREG(status->st_mode);
    return is_file ? (uint64_t)status->st_blocks * 512 : 0;
}

// Every trace has the same chance to be in the sample.
static void note_name(struct listing *listing, const char *name, bool takes_traces)
{
    size_t length = strlen(name), suffix = strlen(WIRE_SUFFIX);
    struct stat status = {0};
    if (length <= suffix || length >= NAME_BYTES ||
        strcmp(name + length - suffix, WIRE_SUFFIX) != 0) {
        if (listing->host_files++ < HOST_FILES)
            listing->host_bytes += stored_bytes(name, &status);
    } else if (takes_traces) {
        listing->traces++;
        size_t place = listing->count < listing->room
                           ? listing->count++
                           : scramble(&listing->chance) % listing->traces;
        if (place < listing->room)
            memcpy(listing->names[place], name, length + 1);
    }
}

static void read_names(struct listing *listing, bool takes_traces)
{
    uint64_t names = 0;
    long length;
    while ((length = system_call(getdents64, opened.fd, listing->entries,
                                 sizeof listing->entries)) > 0 &&
           names < listing->room * NAMES_PER_SAMPLE)
        for (struct dirent64 *entry = (void *)listing->entries;
             (char *)entry < listing->entries + length;
             entry = (void *)((char *)entry + entry->d_reclen), names++)
            if (entry->d_type != DT_DIR)
                note_name(listing, entry->d_name, takes_traces);
    if (length > 0 && names && takes_traces)
        listing->traces +=
            listing->traces * wire_less(opened.status.st_size / ENTRY_BYTES, names) / names;
}

// The host's files are mostly at the top of the file system, above a directory of traces.
static void add_ancestors(struct listing *listing, const char *path, struct stat below)
{
    size_t length = (size_t)snprintf(listing->path, PATH_MAX, "%s", path);
    for (int level = 0; level < ANCESTORS && length < PATH_MAX; level++) {
        memcpy(listing->path + length + level * strlen("/.."), "/..", sizeof "/..");
        if (system_call(newfstatat, AT_FDCWD, listing->path, &opened.status, 0) != 0 ||
            opened.status.st_dev != below.st_dev || opened.status.st_ino == below.st_ino)
            return;
        below = opened.status;
        if (open_directory(listing->path))
            read_names(listing, false);
        close_directory();
    }
}

static struct wire_stored_trace describe(struct listing *listing, const char *name, long uid)
{
    struct stat status = {0};
    struct wire_stored_trace trace = {WIRE_PINNED, .stored_bytes = stored_bytes(name, &status)};
    if (!trace.stored_bytes || status.st_uid != uid)
        return trace;
    long fd = system_call(openat, opened.fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return trace;
    // The lock comes first: a process that exits in between must not look killed.
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    if (system_call(fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK &&
        system_call(pread64, fd, &listing->header, WIRE_RETENTION_HEADER_BYTES, 0) ==
            WIRE_RETENTION_HEADER_BYTES)
        trace = wire_describe_trace(&listing->header, false, trace.stored_bytes);
    system_call(close, fd);
    return trace;
}

// `uid` is that of the files to read, or -1.
static void measure(struct listing *listing, long uid, struct wire_space *space)
{
    uint64_t bytes = 0;
    read_names(listing, true);
    for (size_t i = 0; i < listing->count; i++) {
        listing->described[i] = describe(listing, listing->names[i], uid);
        bytes += listing->described[i].stored_bytes;
    }
    space->trace_bytes = listing->count ? bytes / listing->count * listing->traces : 0;
    space->host_bytes = listing->host_bytes;
}

static void remove_surplus(struct listing *listing, struct wire_retention *rules)
{
    rules->weight = listing->count ? (listing->traces + listing->count / 2) / listing->count : 1;
    wire_choose_traces(listing->described, listing->count, rules);
    for (size_t i = 0; i < listing->count; i++) {
        uint64_t bytes = listing->described[i].stored_bytes;
        if (!listing->described[i].stays &&
            system_call(unlinkat, opened.fd, listing->names[i], 0) == 0) {
            rules->space.trace_bytes = wire_less(rules->space.trace_bytes, bytes);
            rules->space.free_bytes += bytes;
        }
    }
}

static bool look(const char *path, struct wire_retention *rules, bool sweeps)
{
    struct wire_space *space = &rules->space;
    struct stat status = {0};
    if (system_call(newfstatat, AT_FDCWD, path, &status, 0) != 0)
        return false;
    long address = system_call(mmap, NULL, sizeof(struct listing), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (system_failed(address))
        return false;
    struct listing *listing = (struct listing *)address;
    listing->room = sweeps ? SWEEP_SAMPLE : MEASURE_SAMPLE;
    listing->chance = directory_draw_lot(UINT64_MAX);
    if (space->is_in_memory)
        add_ancestors(listing, path, status);
    opened.status = status;
    bool is_open = open_directory(path);
    if (is_open)
        measure(listing, sweeps ? system_call(geteuid, 0) : -1, space);
    if (is_open && sweeps)
        remove_surplus(listing, rules);
    close_directory();
    system_call(munmap, listing, sizeof *listing);
    return is_open;
}

bool directory_measure(const char *path, struct wire_space *space)
{
    struct wire_retention rules = {.space = *space};
    bool is_measured = look(path, &rules, false);
    *space = rules.space;
    return is_measured;
}

bool directory_sweep(const char *path, struct wire_retention *rules)
{
    return look(path, rules, true);
}
