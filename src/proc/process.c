#include "proc/process.h"

#include "proc/loader.h"
#include "proc/thread_stacks.h"
#include "wire/less.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *read_entry(pid_t pid, const char *entry, gsize *bytes)
{
    g_autofree char *path = proc_path(pid, entry);
    char *text = NULL;
    *bytes = 0;
    return g_file_get_contents(path, &text, bytes, NULL) ? text : g_strdup("");
}

static void read_environment(struct process *process)
{
    process->environment = proc_read_strings(process->pid, "environ");
    process->environment_is_whole = true;
    for (GStrv variable = process->environment; *variable; variable++)
        process->environment_is_whole &= strchr(*variable, '=') != NULL;
}

static bool read_is_secure(pid_t pid)
{
    gsize bytes;
    g_autofree Elf64_auxv_t *entries = (void *)read_entry(pid, "auxv", &bytes);
    for (size_t i = 0; i < bytes / sizeof *entries; i++)
        if (entries[i].a_type == AT_SECURE)
            return entries[i].a_un.a_val != 0;
    return false;
}

// The innermost unit counts: a terminal's scope in user@1000.service is no service.
static void read_unit_name(struct process *process)
{
    gsize bytes;
    g_autofree char *text = read_entry(process->pid, "cgroup", &bytes);
    const char *legacy = strstr(text, ":name=systemd:");
    const char *line = legacy ? legacy : strstr(text, "0::");
    g_autofree char *path = line ? g_strndup(line, strcspn(line, "\n")) : g_strdup("");
    g_auto(GStrv) groups = g_strsplit(path, "/", -1);
    for (GStrv group = groups; *group; group++) {
        bool is_service = g_str_has_suffix(*group, ".service");
        if (is_service && g_str_has_prefix(*group, "user@")) {
            process->unit_is_of_user = true;
        } else if (is_service || g_str_has_suffix(*group, ".scope")) {
            g_free(process->unit_name);
            process->unit_name = is_service ? g_strdup(*group) : NULL;
        }
    }
}

static char *read_root(pid_t pid)
{
    g_autofree char *root = proc_path(pid, "root");
    struct stat ours, theirs;
    bool is_own = stat("/", &ours) == 0 && stat(root, &theirs) == 0 &&
                  (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);
    return g_strdup(is_own ? root : "");
}

// map_files, which only root may open, also has the files that an upgrade has replaced.
static struct binary *inspect_mapped(const struct process *process,
                                     const struct proc_mapping *mapping)
{
    g_autofree char *files = proc_path(process->pid, "map_files");
    g_autofree char *by_address =
        g_strdup_printf("%s/%" PRIx64 "-%" PRIx64, files, mapping->start, mapping->end);
    g_autofree char *by_name = g_strconcat(process->root, mapping->path, NULL);
    struct binary *binary = binary_inspect(by_address, NULL);
    return binary || mapping->deleted ? binary : binary_inspect(by_name, NULL);
}

static uint64_t resident_bytes(int pagemap, uint64_t address, uint64_t bytes)
{
    size_t page_bytes = (size_t)getpagesize(), pages = bytes / page_bytes;
    g_autofree unsigned char *resident = g_try_malloc(pages);
    uint64_t sum = 0;
    if (resident && proc_read_residency(pagemap, address, pages, resident))
        for (size_t i = 0; i < pages; i++)
            sum += resident[i] * page_bytes;
    return sum;
}

static void measure_bss(struct process_module *module, uint64_t address, int pagemap)
{
    module->bss_address = address;
    module->bss_resident_bytes =
        resident_bytes(pagemap, address, module->binary ? module->binary->bss_bytes : 0);
}

// From 2.42, glibc puts a stack's guard inside its mapping. MAP_STACK turns huge pages off, so the
// kernel merges such stacks with each other, and not with ordinary memory.
static bool holds_guarded_stacks(const struct proc_mapping *mapping, int pagemap)
{
    return !mapping->inode && strstr(mapping->flags, " nh ") &&
           proc_is_guard_page(pagemap, mapping->start);
}

static void measure_stacks(struct process *process, int pagemap)
{
    g_autoptr(GHashTable) sizes = thread_stack_sizes(process->mappings);
    process->stack_bytes = g_new0(uint64_t, process->mappings->len);
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        uint64_t bytes = thread_stack_bytes(process->mappings, i, sizes);
        bool is_whole = bytes == mapping->end - mapping->start ||
                        g_str_equal(mapping->path, "[stack]") ||
                        holds_guarded_stacks(mapping, pagemap);
        process->stack_bytes[i] =
            is_whole ? mapping->rss_bytes : resident_bytes(pagemap, mapping->start, bytes);
    }
}

static void clear_module(gpointer data)
{
    struct process_module *module = data;
    g_free(module->path);
    binary_free(module->binary);
}

static void read_modules(struct process *process, int pagemap)
{
    struct process_module *latest = NULL;
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        if (latest && g_str_equal(mapping->path, latest->path)) {
            // A program may have protected the end of its data.
            if (mapping->permissions[1] == 'w' || mapping->start == latest->bss_address)
                measure_bss(latest, mapping->end, pagemap);
        } else if (mapping->permissions[2] == 'x' && mapping->path[0] == '/') {
            struct process_module module = {.path = g_strdup(mapping->path),
                                            .binary = inspect_mapped(process, mapping)};
            g_array_append_val(process->modules, module);
            latest =
                &g_array_index(process->modules, struct process_module, process->modules->len - 1);
        }
    }
}

static struct binary *inspect_program(pid_t pid, GError **error)
{
    g_autofree char *link = proc_path(pid, "exe");
    g_autofree char *path = g_file_read_link(link, error);
    struct binary *program = path ? binary_inspect(link, error) : NULL;
    if (!program)
        return NULL;
    if (g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    g_free(program->path);
    program->path = g_steal_pointer(&path);
    return program;
}

static bool read_essentials(struct process *process, enum proc_detail detail, GError **error)
{
    if (!proc_read_status(process->pid, &process->status, error))
        return false;
    if (!process->status.has_rss) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "process %d has no memory of its own: it has ended, or is a kernel thread",
                    process->pid);
        return false;
    }
    return (process->mappings = proc_read_mappings(process->pid, detail, error)) &&
           (process->program = inspect_program(process->pid, error));
}

struct process *process_inspect(pid_t pid, enum proc_detail detail, GError **error)
{
    struct process *process = g_new0(struct process, 1);
    process->pid = pid;
    process->modules = g_array_new(FALSE, FALSE, sizeof(struct process_module));
    g_array_set_clear_func(process->modules, clear_module);
    if (!read_essentials(process, detail, error)) {
        process_free(process);
        return NULL;
    }
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t now_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    process->age_ns = wire_less(now_ns, process->status.start_boottime_ns);
    process->arguments = proc_read_strings(pid, "cmdline");
    process->is_secure = process->program->bits == 64 && read_is_secure(pid);
    process->root = read_root(pid);
    read_environment(process);
    read_unit_name(process);
    int pagemap = proc_open_pagemap(pid, NULL);
    read_modules(process, pagemap);
    measure_stacks(process, pagemap);
    if (pagemap >= 0)
        close(pagemap);
    return process;
}

void process_free(struct process *process)
{
    if (!process)
        return;
    g_clear_pointer(&process->mappings, g_array_unref);
    g_array_unref(process->modules);
    g_free(process->stack_bytes);
    g_strfreev(process->arguments);
    g_strfreev(process->environment);
    binary_free(process->program);
    g_free(process->root);
    g_free(process->unit_name);
    g_free(process);
}

const struct process_module *process_shim(const struct process *process)
{
    for (guint i = 0; i < process->modules->len; i++) {
        const struct process_module *module =
            &g_array_index(process->modules, struct process_module, i);
        if (loader_is_shim(module->path))
            return module;
    }
    return NULL;
}
