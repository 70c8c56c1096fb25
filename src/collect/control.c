#include "collect/control.h"

#include "collect/locate.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/mman.h>

struct trace_file *control_open(const char *operand, GError **error)
{
    g_autofree char *path = locate_trace(operand, error);
    g_autoptr(TraceFile) file = path ? trace_file_open(path, TRACE_WRITE, error) : NULL;
    if (file && file->header.features & WIRE_FEATURE_PACKED)
        trace_fail(error, TRACE_ERROR_REFUSED,
                   "%s is a packed trace, with no running process behind it", path);
    else if (file && file->state != TRACE_RUNNING)
        trace_fail(error, TRACE_ERROR_REFUSED, "the process of %s is no longer running", path);
    else
        return g_steal_pointer(&file);
    return NULL;
}

// Through a mapping, since a write may be copied byte by byte, and the shim would see it half done.
bool control_set_sampling(const struct trace_file *file, struct sampling wanted,
                          struct sampling_change *change, GError **error)
{
    struct wire_header *header =
        mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    if (header == MAP_FAILED)
        return trace_fail_errno(error, "cannot write %s", file->path);
    *change = (struct sampling_change){
        .process_name = file->header.process.name,
        .before = {header->control.sample_bytes, header->control.sample_is_fixed},
        .census_stays_off = wanted.bytes && header->limits[WIRE_LIMIT_NO_CENSUS].times,
    };
    store_relaxed(&header->control.sample_is_fixed, wanted.fixed);
    store_release(&header->control.sample_bytes, wanted.bytes);
    munmap(header, sizeof *header);
    return true;
}

bool control_claim(const struct trace_file *file, GError **error)
{
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "another 'malltrace run' or 'malltrace watch' is collecting %s",
                          file->path);
    uint32_t collected = 1;
    return trace_file_write(file, &collected, sizeof collected,
                            offsetof(struct wire_header, control.collected), error);
}
