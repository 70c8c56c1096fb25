#include "proc/glibc/layout.h"

#include "proc/malloc_library.h"
#include "trace/error.h"

#include <fcntl.h>
#include <unistd.h>

// libc prints "... stable release version 2.36.\n" when it is run.
static bool search_banner(int file, uint64_t start, uint64_t end, char version[16])
{
    static const char BEFORE[] = " release version ";
    enum { STEP_BYTES = 64 << 10, OVERLAP_BYTES = 64, MOST_BYTES = 16 << 20 };
    char text[STEP_BYTES + OVERLAP_BYTES + 1];
    for (uint64_t at = start; at < MIN(end, start + MOST_BYTES); at += STEP_BYTES) {
        ssize_t got = pread(file, text, MIN(sizeof text - 1, end - at), (off_t)at);
        if (got <= 0)
            break;
        text[got] = '\0';
        const char *found = memmem(text, (size_t)got, BEFORE, strlen(BEFORE));
        if (!found || found >= text + STEP_BYTES)
            continue;
        found += strlen(BEFORE);
        size_t length = MIN(strspn(found, "0123456789."), 15);
        g_strlcpy(version, found, length + (length == 0 || found[length - 1] != '.'));
        return true;
    }
    return false;
}

// The file comes first, since a read of the process's memory can map pages of it there. After an
// upgrade only root can still open it.
static void read_version(const struct process *process, const struct resident_memory *memory,
                         const struct process_module *libc, char version[16])
{
    int file = libc->binary ? open(libc->binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file >= 0) {
        search_banner(file, 0, UINT64_MAX, version);
        close(file);
        return;
    }
    for (guint i = process->mappings->len; i-- > 0;) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        if (g_str_equal(mapping->path, libc->path) &&
            g_str_has_prefix(mapping->permissions, "r-") &&
            search_banner(memory->file, mapping->start, mapping->end, version))
            return;
    }
}

const struct glibc_layout *glibc_layout_of(const struct process *process,
                                           const struct resident_memory *memory,
                                           const struct process_module **libc, char version[16],
                                           GError **error)
{
    *libc = process->program->exports_malloc ? NULL : malloc_library(process);
    if (!*libc || !allocator_in_library((*libc)->path)->is_libc || process->program->bits != 64) {
        trace_fail(error, TRACE_ERROR_REFUSED, "its malloc is not that of a 64-bit, shared glibc");
        return NULL;
    }
    read_version(process, memory, *libc, version);
    const struct glibc_layout *layout = wire_glibc_layout(version);
    if (!layout)
        trace_fail(error, TRACE_ERROR_REFUSED,
                   "the heap's layout is known for glibc 2.%u to 2.%u, and this is %s",
                   GLIBC_OLDEST_KNOWN, GLIBC_NEWEST_KNOWN,
                   *version ? version : "of no version that could be read");
    return layout;
}
