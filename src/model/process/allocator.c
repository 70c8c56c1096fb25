// Which allocator a process's malloc belongs to, judged from the files that it has mapped.
#include "model/process/look.h"
#include "proc/malloc_library.h"

#define SET(text, value) g_strlcpy(text, (value) ? (value) : "", sizeof(text))

static void take_library(const struct process_module *library, struct wire_backend *backend,
                         struct trace_look *look)
{
    backend->allocator = allocator_in_library(library->path)->id;
    if (backend->allocator == WIRE_OTHER_ALLOCATOR && library->binary &&
        library->binary->signed_allocator >= 0)
        backend->allocator = (enum wire_allocator)library->binary->signed_allocator;
    const char *name = strstr(library->path, "ld-musl")
                           ? "musl"
                           : wire_allocator_name(backend->allocator, library->path);
    SET(backend->path, library->path);
    SET(look->allocator, name);
}

void look_at_allocator(const struct process *process, struct wire_backend *backend,
                       struct trace_look *look)
{
    const struct binary *program = process->program;
    const struct wire_allocator_info *info =
        wire_allocator_info((unsigned)program->signed_allocator);
    const char *own = info ? info->name : program->has_go_runtime ? "Go's runtime" : NULL;
    const struct process_module *library = program->exports_malloc ? NULL : malloc_library(process);
    if (library) {
        take_library(library, backend, look);
        SET(look->beside, own);
    } else {
        backend->allocator = info ? info->id : WIRE_OTHER_ALLOCATOR;
        look->flags |= LOOK_IS_BUILT_IN;
        SET(backend->path, program->path);
        SET(look->allocator, own);
    }
}
