#include "trace/pack.h"

#include <fcntl.h>
#include <string.h>

#define X(id, name, type, capacity) +(WIRE_##id == WIRE_STREAMS ? 0 : sizeof(type) * (capacity))
_Static_assert((1 << 20) WIRE_SECTION_TABLE(X) <= TRACE_CHUNK_MAX_BYTES,
               "a snapshot of full sections, the header and the streams' counters is one chunk");
#undef X

static struct wire_header outer_header(const struct wire_header *inner)
{
    struct wire_header header = *inner;
    header.version = WIRE_VERSION;
    header.features |= WIRE_FEATURE_PACKED;
    header.file_bytes = header.header_bytes = sizeof header;
    memset(header.sections, 0, sizeof header.sections);
    return header;
}

struct trace_pack *trace_pack_create(const char *path, const struct wire_header *header,
                                     GError **error)
{
    g_autoptr(StagedFile) staged = staged_file_create(path, error);
    if (!staged)
        return NULL;
    struct wire_header outer = outer_header(header);
    g_autoptr(TraceFile) file =
        trace_file_copy(&(struct trace_file){.path = staged->path, .fd = staged->fd});
    if (!trace_file_write(file, &outer, sizeof outer, 0, error) || !trace_file_refresh(file, error))
        return NULL;
    struct trace_pack *pack = g_new(struct trace_pack, 1);
    pack->appender = trace_appender_new(file);
    pack->file = g_steal_pointer(&file);
    pack->staged = g_steal_pointer(&staged);
    return pack;
}

void trace_pack_free(struct trace_pack *pack)
{
    if (!pack)
        return;
    trace_appender_free(pack->appender);
    trace_file_close(pack->file);
    staged_file_free(pack->staged);
    g_free(pack);
}

static bool add_if_there(struct trace_pack *pack, enum trace_chunk_type type, GBytes *bytes,
                         int level, GError **error)
{
    return !bytes || trace_append(pack->appender, type, g_bytes_get_data(bytes, NULL),
                                  g_bytes_get_size(bytes), level, error);
}

// `end_ns` is for a process that is still running, and is otherwise 0.
static bool add_snapshot(struct trace_pack *pack, const struct trace_image *image, uint64_t end_ns,
                         int level, GError **error)
{
    size_t bytes = g_bytes_get_size(image->bytes);
    g_autofree struct wire_header *snapshot =
        g_memdup2(g_bytes_get_data(image->bytes, NULL), bytes);
    *snapshot = image->header;
    snapshot->version = WIRE_VERSION;
    snapshot->features |= WIRE_FEATURE_PACKED;
    if (snapshot->process.state == WIRE_RUNNING && !(image->header.features & WIRE_FEATURE_PACKED))
        snapshot->process.end_ns = end_ns;
    struct wire_header outer = outer_header(snapshot);
    return trace_append(pack->appender, TRACE_CHUNK_SNAPSHOT, snapshot, bytes, level, error) &&
           trace_file_write(pack->file, &outer, sizeof outer, 0, error);
}

bool trace_pack_add(struct trace_pack *pack, const struct trace_parts *parts, int level,
                    GError **error)
{
    uint64_t age_ns = trace_clock_ns() - parts->image->header.process.start_monotonic_ns;
    bool running = parts->live && parts->state == TRACE_RUNNING;
    return add_if_there(pack, TRACE_CHUNK_TICKS, parts->ticks, level, error) &&
           add_if_there(pack, TRACE_CHUNK_SURVEYS, parts->surveys, level, error) &&
           add_if_there(pack, TRACE_CHUNK_SYMBOLS, parts->symbols, level, error) &&
           add_if_there(pack, TRACE_CHUNK_LOOK, parts->look, level, error) &&
           add_snapshot(pack, parts->image, running ? age_ns : 0, level, error);
}

bool trace_pack_follow(struct trace_pack *pack, const struct trace_file *live, GError **error)
{
    struct flock alive = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    fcntl(pack->file->fd, F_OFD_SETLK, &alive);
    g_autoptr(TraceImage) image = trace_image_copy(live, TRACE_ALL_SECTIONS, error);
    return image && add_snapshot(pack, image, 0, TRACE_PACK_FAST, error) &&
           trace_append(pack->appender, TRACE_CHUNK_ORIGIN, live->path, strlen(live->path), 0,
                        error);
}

bool trace_pack_copy_events(struct trace_pack *pack, const struct trace_file *from, GError **error)
{
    for (struct trace_chunk chunk = {0}; trace_next_chunk(from, TRACE_CHUNK_EVENTS, &chunk);)
        if (!trace_append_copy(pack->appender, from, &chunk, error))
            return false;
    return true;
}
