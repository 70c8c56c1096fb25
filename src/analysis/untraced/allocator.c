#include "analysis/untraced/allocator.h"

#include "proc/malloc_library.h"
#include "wire/allocators.h"

static struct allocator_in_use identify(const char *path, const struct binary *binary)
{
    enum wire_allocator allocator = binary_allocator_named(path);
    if (allocator == WIRE_OTHER_ALLOCATOR && binary && binary->signed_allocator >= 0)
        allocator = (enum wire_allocator)binary->signed_allocator;
    const char *name = allocator != WIRE_OTHER_ALLOCATOR ? wire_allocator_info(allocator)->name
                       : strstr(path, "ld-musl")         ? "musl"
                                                         : strrchr(path, '/') + 1;
    return (struct allocator_in_use){.allocator = allocator, .name = name, .path = path};
}

struct allocator_in_use allocator_in_use(const struct process *process)
{
    const struct binary *program = process->program;
    const char *own = program->signed_allocator >= 0
                          ? wire_allocator_info(program->signed_allocator)->name
                      : program->has_go_runtime ? "Go's runtime"
                                                : NULL;
    const struct process_module *library = program->exports_malloc ? NULL : malloc_library(process);
    if (library) {
        struct allocator_in_use result = identify(library->path, library->binary);
        result.beside = own;
        return result;
    }
    return (struct allocator_in_use){
        .allocator = program->signed_allocator >= 0 ? (enum wire_allocator)program->signed_allocator
                                                    : WIRE_OTHER_ALLOCATOR,
        .name = own,
        .path = program->path,
        .is_built_in = true,
    };
}
