#include "proc/cgroup.h"

#include "wire/less.h"
#include "wire/memory_limit.h"

#include <fcntl.h>
#include <unistd.h>

// A trace names the directory, so it may be anything, a FIFO too.
static long read_file(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    if (fd < 0)
        return -1;
    long length = read(fd, text, room);
    close(fd);
    return length;
}

char *cgroup_of(pid_t pid)
{
    struct wire_file_reader reader = {.read = read_file};
    char list[32], directory[WIRE_CGROUP_BYTES];
    g_snprintf(list, sizeof list, "/proc/%d/cgroup", pid);
    wire_find_cgroup(&reader, list, directory);
    return g_strdup(directory);
}

bool cgroup_read_limit(const char *directory, struct wire_memory_limit *limit)
{
    return wire_read_memory_limit(&(struct wire_file_reader){.read = read_file}, directory, limit);
}

static uint64_t available_under(const char *directory)
{
    struct wire_memory_limit limit;
    return cgroup_read_limit(directory, &limit)
               ? wire_less(limit.limit_bytes + limit.cache_bytes, limit.used_bytes)
               : 0;
}

uint64_t cgroup_available_bytes(pid_t pid)
{
    g_autofree char *directory = cgroup_of(pid);
    uint64_t in_cgroup = available_under(directory), in_machine = available_under("");
    return MIN(in_cgroup, in_machine);
}

bool cgroup_read_oom_kills(const char *directory, uint64_t *kills)
{
    return wire_read_oom_kills(&(struct wire_file_reader){.read = read_file}, directory, kills);
}
