#include "proc/malloc_library.h"

#include "proc/loader.h"

static const struct process_module *module_at(const struct process *process, guint index)
{
    return &g_array_index(process->modules, struct process_module, index);
}

static bool offers_malloc(const struct process_module *module)
{
    if (loader_is_shim(module->path))
        return false;
    return module->binary ? module->binary->exports_malloc
                          : allocator_in_library(module->path) != &unknown_allocator;
}

// A library is mapped under its full name, such as libmimalloc.so.2.0 for libmimalloc.so.2, or
// libc-2.28.so for libc.so.6.
static bool answers_to(const struct process_module *module, const char *library)
{
    g_autofree char *name = g_path_get_basename(library);
    return g_str_has_prefix(strrchr(module->path, '/') + 1, name) ||
           (module->binary && g_strcmp0(module->binary->soname, name) == 0) ||
           (allocator_in_library(name)->is_libc && allocator_in_library(module->path)->is_libc);
}

static const struct process_module *module_named(const struct process *process, const char *library)
{
    for (guint i = 0; i < process->modules->len; i++)
        if (answers_to(module_at(process, i), library))
            return module_at(process, i);
    return NULL;
}

static bool is_needed(const struct process *process, const struct process_module *module)
{
    for (guint i = 0; i < process->modules->len; i++) {
        const struct binary *user = module_at(process, i)->binary;
        for (guint j = 0; user && j < user->needed->len; j++)
            if (answers_to(module, user->needed->pdata[j]))
                return true;
    }
    return false;
}

// An allocator that nothing links was preloaded or, far more seldom, opened with dlopen. The loader
// of an old glibc has a malloc for itself.
static const struct process_module *unlinked_allocator(const struct process *process)
{
    for (guint i = 0; i < process->modules->len; i++) {
        const struct process_module *module = module_at(process, i);
        if (offers_malloc(module) && !strstr(module->path, "/ld-") && !is_needed(process, module) &&
            !allocator_in_library(module->path)->is_libc)
            return module;
    }
    return NULL;
}

// A name that no module answers to may be a link to one.
static const struct process_module *first_preloaded(const struct process *process, GStrv libraries)
{
    bool all_found = true;
    for (; *libraries; libraries++) {
        const struct process_module *module = module_named(process, *libraries);
        if (module && offers_malloc(module))
            return module;
        all_found &= module != NULL;
    }
    return all_found ? NULL : unlinked_allocator(process);
}

static void add_needed(const struct process *process, const struct binary *user, GPtrArray *order)
{
    for (guint i = 0; user && i < user->needed->len; i++) {
        const struct process_module *module = module_named(process, user->needed->pdata[i]);
        if (module && !g_ptr_array_find(order, module, NULL))
            g_ptr_array_add(order, (gpointer)module);
    }
}

// Breadth first, from the program.
static const struct process_module *first_linked(const struct process *process)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    add_needed(process, process->program, order);
    for (guint i = 0; i < order->len; i++) {
        const struct process_module *module = order->pdata[i];
        if (offers_malloc(module))
            return module;
        add_needed(process, module->binary, order);
    }
    return NULL;
}

// Such as musl's loader, which is its libc under another name.
static const struct process_module *any_mapped(const struct process *process)
{
    for (guint i = 0; process->program->interpreter && i < process->modules->len; i++)
        if (offers_malloc(module_at(process, i)))
            return module_at(process, i);
    return NULL;
}

static const struct process_module *preloaded_by_system(const struct process *process)
{
    g_auto(GStrv) libraries = loader_system_preloads(process->root);
    return first_preloaded(process, libraries);
}

const struct process_module *malloc_library_of_lost_preload(const struct process *process)
{
    const struct process_module *module =
        process->environment_is_whole ? NULL : unlinked_allocator(process);
    return module && module != preloaded_by_system(process) ? module : NULL;
}

const struct process_module *malloc_library(const struct process *process)
{
    g_auto(GStrv) libraries = loader_preloads(process->environment);
    const struct process_module *module = first_preloaded(process, libraries);
    if (!module)
        module = malloc_library_of_lost_preload(process);
    if (!module)
        module = preloaded_by_system(process);
    if (!module)
        module = first_linked(process);
    return module ? module : any_mapped(process);
}
