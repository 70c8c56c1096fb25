// Which allocator a process's malloc belongs to, judged from the files that it has mapped.
#include "model/process/fill.h"
#include "proc/malloc_library.h"

static void take_library(struct model_backend *backend, const struct process_module *library)
{
    backend->allocator = allocator_in_library(library->path)->id;
    if (backend->allocator == WIRE_OTHER_ALLOCATOR && library->binary &&
        library->binary->signed_allocator >= 0)
        backend->allocator = (enum wire_allocator)library->binary->signed_allocator;
    backend->path = g_strdup(library->path);
    backend->name = g_strdup(strstr(library->path, "ld-musl")
                                 ? "musl"
                                 : wire_allocator_name(backend->allocator, library->path));
}

void fill_allocator(struct model *model)
{
    const struct binary *program = model->inspected->program;
    const struct wire_allocator_info *info =
        wire_allocator_info((unsigned)program->signed_allocator);
    const char *own = info ? info->name : program->has_go_runtime ? "Go's runtime" : NULL;
    const struct process_module *library =
        program->exports_malloc ? NULL : malloc_library(model->inspected);
    if (library) {
        take_library(&model->backend, library);
        model->backend.beside = own;
    } else {
        model->backend = (struct model_backend){
            .allocator = info ? info->id : WIRE_OTHER_ALLOCATOR,
            .name = g_strdup(own),
            .path = g_strdup(program->path),
            .is_built_in = true,
        };
    }
    model->backend.version = g_strdup("");
}
