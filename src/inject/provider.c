#include "inject/provider.h"

#include "proc/loader.h"

static uint64_t function_of(const struct provider *provider, const struct inject_object *object,
                            const char *name)
{
    g_autofree char *symbol = g_strconcat(provider->prefix, name, NULL);
    return object ? inject_symbol(provider->target, object, symbol) : 0;
}

static uint64_t place(struct remote *remote, const void *data, size_t bytes)
{
    return inject_place(((struct provider *)remote)->loan, data, bytes);
}

static uint64_t word_at(struct remote *remote, uint64_t address)
{
    uint64_t word;
    return inject_read(((struct provider *)remote)->target, address, &word, sizeof word) ? word : 0;
}

static int64_t call(struct remote *remote, const char *name, const uint64_t arguments[6])
{
    struct provider *provider = (struct provider *)remote;
    uint64_t own = function_of(provider, provider->object, name), result;
    uint64_t wrapper = function_of(provider, provider->shim, name);
    return own && !provider->error &&
                   inject_call(provider->loan, wrapper ? wrapper : own, arguments, &result,
                               &provider->error)
               ? (int)result
               : REMOTE_FAILED;
}

static bool take_if_signed(struct provider *provider, const struct inject_object *object,
                           const struct allocator *allocator, const char *prefix)
{
    provider->object = object;
    provider->allocator = allocator;
    provider->prefix = prefix;
    return prefix && function_of(provider, object, wire_allocator_info(allocator->id)->signature);
}

// A program that carries an allocator under other names, as Redis does, keeps its data there.
static bool identify(struct provider *provider, const struct inject_object *of_malloc)
{
    const struct inject_object *program = (const void *)provider->target->objects->data;
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if (take_if_signed(provider, program, *each, (*each)->trimmer.built_in_prefix))
            return true;
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if (take_if_signed(provider, of_malloc, *each, ""))
            return true;
    return false;
}

bool provider_find(const struct inject_target *target, struct provider *provider, GError **error)
{
    *provider = (struct provider){{place, word_at, call}, .target = target};
    const struct inject_object *of_malloc = inject_definer(target, NULL, "malloc");
    for (; of_malloc && loader_is_shim(of_malloc->path);
         of_malloc = inject_definer(target, of_malloc, "malloc"))
        provider->shim = of_malloc;
    bool is_known = identify(provider, of_malloc);
    if (!inject_check_alive(target, error))
        return false;
    if (!is_known)
        return inject_fail(error, INJECT_REFUSED,
                           "process %d takes malloc from %s, and no way is known to have that "
                           "give memory back",
                           target->pid,
                           of_malloc && *of_malloc->path ? of_malloc->path : "its own program");
    const struct trimmer *trimmer = &provider->allocator->trimmer;
    return trimmer->release ||
           inject_fail(error, INJECT_REFUSED, "process %d runs on %s, where %s", target->pid,
                       wire_allocator_info(provider->allocator->id)->name, trimmer->why_not);
}
