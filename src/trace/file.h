// An open trace file whose header has been checked. That is enough to list a trace, and it is where
// reading and collecting start.
#pragma once

#include "trace/error.h"
#include "trace/state.h"
#include "wire/format.h"

#include <sys/stat.h>

// "glibc", "jemalloc" and so on, the file name of any other allocator, or "unknown".
const char *trace_backend_name(const struct wire_backend *backend);

typedef struct trace_file {
    char *path;
    int fd;
    // As of the opening, or of the latest trace_file_refresh.
    struct stat status;
    struct wire_header header; // as trace/header.h leaves it; its sections are the file's own
    enum trace_state state;
} TraceFile;

// TRACE_WRITE does not follow a symbolic link, except those in /proc/PID/map_files.
enum trace_access { TRACE_READ, TRACE_WRITE };

struct trace_file *trace_file_open(const char *path, enum trace_access access, GError **error);
struct trace_file *trace_file_copy(const struct trace_file *file);
void trace_file_close(struct trace_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceFile, trace_file_close)

bool trace_file_refresh(struct trace_file *file, GError **error);

// Whether a process still has the file mapped, even if it is on its way out.
bool trace_file_is_held(const struct trace_file *file);

enum trace_state trace_state_of(const struct wire_header *header, bool held);

// Both transfer all the bytes, or fail.
bool trace_file_read(const struct trace_file *file, void *to, size_t bytes, uint64_t offset,
                     GError **error);
bool trace_file_write(const struct trace_file *file, const void *from, size_t bytes,
                      uint64_t offset, GError **error);

// The clock of wire_process.start_monotonic_ns.
uint64_t trace_clock_ns(void);
