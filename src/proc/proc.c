#include "proc/proc.h"

#include "trace/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_A_FILE (UINT64_C(1) << 61)
#define PAGE_GUARD (UINT64_C(1) << 58)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

// A line such as "RssAnon:  12 kB", and where its value goes.
struct kib_field {
    const char *name;
    size_t offset;
};

static const struct kib_field STATUS_FIELDS[] = {
    {"RssAnon:", offsetof(struct proc_status, rss_anon_bytes)},
    {"RssFile:", offsetof(struct proc_status, rss_file_bytes)},
    {"RssShmem:", offsetof(struct proc_status, rss_shared_bytes)},
    {"VmHWM:", offsetof(struct proc_status, rss_peak_bytes)},
    {"VmSize:", offsetof(struct proc_status, vsz_bytes)},
    {"VmStk:", offsetof(struct proc_status, stack_bytes)},
    {"VmSwap:", offsetof(struct proc_status, swap_bytes)},
    {NULL, 0},
};

static const struct kib_field SMAPS_FIELDS[] = {
    {"Rss:", offsetof(struct proc_mapping, rss_bytes)},
    {"Pss:", offsetof(struct proc_mapping, pss_bytes)},
    {"Private_Clean:", offsetof(struct proc_mapping, private_clean_bytes)},
    {"Private_Dirty:", offsetof(struct proc_mapping, private_dirty_bytes)},
    {"Anonymous:", offsetof(struct proc_mapping, anonymous_bytes)},
    {"LazyFree:", offsetof(struct proc_mapping, lazy_free_bytes)},
    {"AnonHugePages:", offsetof(struct proc_mapping, huge_bytes)},
    {"Swap:", offsetof(struct proc_mapping, swap_bytes)},
    {NULL, 0},
};

static const char *after(const char *line, const char *name)
{
    size_t length = strlen(name);
    return strncmp(line, name, length) == 0 ? line + length : NULL;
}

static uint64_t decimal(const char *text)
{
    return g_ascii_strtoull(text, NULL, 10);
}

static bool take_kib_field(const struct kib_field *field, const char *line, void *record)
{
    for (const char *value; field->name; field++)
        if ((value = after(line, field->name))) {
            *(uint64_t *)((char *)record + field->offset) = decimal(value) * 1024;
            return true;
        }
    return false;
}

static bool has_memory(const char *directory)
{
    g_autofree char *exe = g_build_filename(directory, "exe", NULL);
    char first;
    return readlink(exe, &first, 1) >= 0 || errno != ENOENT;
}

char *proc_path(pid_t pid, const char *entry)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", pid);
    g_autofree char *tasks = g_build_filename(process, "task", NULL);
    g_autoptr(GDir) threads = has_memory(process) ? NULL : g_dir_open(tasks, 0, NULL);
    for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
        g_autofree char *thread = g_build_filename("/proc", tid, NULL);
        if (has_memory(thread))
            return g_build_filename(thread, entry, NULL);
    }
    return g_build_filename(process, entry, NULL);
}

static bool read_lines(pid_t pid, const char *entry, void (*take)(char *line, void *context),
                       void *context, GError **error)
{
    g_autofree char *path = proc_path(pid, entry);
    FILE *file = fopen(path, "re");
    if (!file)
        return trace_fail_errno(error, "cannot read %s", path);
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) > 0;) {
        line[length - (line[length - 1] == '\n')] = '\0';
        take(line, context);
    }
    if (errno == ESRCH)
        errno = ENOENT;
    bool whole = !ferror(file) || trace_fail_errno(error, "cannot read %s", path);
    free(line);
    (void)fclose(file);
    return whole;
}

static void take_status_line(char *line, void *context)
{
    struct proc_status *status = context;
    const char *value;
    if (take_kib_field(STATUS_FIELDS, line, status))
        status->has_rss = true;
    else if ((value = after(line, "Name:\t")))
        g_strlcpy(status->name, value, sizeof status->name);
    else if ((value = after(line, "State:\t")))
        status->state = *value;
    else if ((value = after(line, "PPid:")))
        status->parent_pid = (pid_t)decimal(value);
    else if (after(line, "NStgid:\t"))
        status->own_pid = (pid_t)decimal(strrchr(line, '\t'));
    else if ((value = after(line, "Uid:")))
        status->uid = decimal(value);
    else if ((value = after(line, "Threads:")))
        status->threads = decimal(value);
}

// The name in parentheses may hold anything. The fields after it are numbered from 3, as in
// proc(5).
static void take_stat_line(char *line, void *context)
{
    enum { FIRST = 3, FLAGS = 9, MINOR_FAULTS = 10, USER = 14, SYSTEM = 15, START = 22 };
    enum { PF_FORKNOEXEC = 0x40 };
    struct proc_status *status = context;
    const char *name_end = strrchr(line, ')');
    g_auto(GStrv) fields = g_strsplit(name_end && name_end[1] ? name_end + 2 : "", " ", -1);
    if (g_strv_length(fields) <= START - FIRST)
        return;
    uint64_t clock_tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);
    status->is_fork = decimal(fields[FLAGS - FIRST]) & PF_FORKNOEXEC;
    status->minor_faults = decimal(fields[MINOR_FAULTS - FIRST]);
    status->user_ns = decimal(fields[USER - FIRST]) * clock_tick_ns;
    status->system_ns = decimal(fields[SYSTEM - FIRST]) * clock_tick_ns;
    status->start_boottime_ns = decimal(fields[START - FIRST]) * clock_tick_ns;
}

bool proc_read_status(pid_t pid, struct proc_status *status, GError **error)
{
    *status = (struct proc_status){.own_pid = pid};
    return read_lines(pid, "status", take_status_line, status, error) &&
           read_lines(pid, "stat", take_stat_line, status, error);
}

static char *next_field(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

static void take_statm_line(char *line, void *rss_bytes)
{
    *(uint64_t *)rss_bytes = decimal(next_field(line)) * sysconf(_SC_PAGESIZE);
}

uint64_t proc_read_rss_bytes(pid_t pid)
{
    uint64_t rss_bytes = 0;
    read_lines(pid, "statm", take_statm_line, &rss_bytes, NULL);
    return rss_bytes;
}

GStrv proc_read_strings(pid_t pid, const char *entry)
{
    g_autofree char *path = proc_path(pid, entry), *text = NULL;
    gsize bytes = 0;
    g_file_get_contents(path, &text, &bytes, NULL);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (gsize at = 0; at < bytes; at += strlen(text + at) + 1)
        g_strv_builder_add(strings, text + at);
    return g_strv_builder_end(strings);
}

static void count_words(char *line, void *count)
{
    for (; *line; line = next_field(line))
        ++*(unsigned *)count;
}

unsigned proc_count_children(pid_t pid)
{
    g_autofree char *entry = g_strdup_printf("task/%d/children", pid);
    unsigned count = 0;
    read_lines(pid, entry, count_words, &count, NULL);
    return count;
}

// start-end permissions offset device inode path
static struct proc_mapping parse_mapping(char *line)
{
    static const char DELETED[] = " (deleted)";
    struct proc_mapping mapping = {0};
    char *dash, *permissions = next_field(line), *offset = next_field(permissions);
    char *inode = next_field(next_field(offset)), *path = next_field(inode);
    mapping.start = g_ascii_strtoull(line, &dash, 16);
    mapping.end = g_ascii_strtoull(dash + (*dash == '-'), NULL, 16);
    g_strlcpy(mapping.permissions, permissions, sizeof mapping.permissions);
    mapping.offset = g_ascii_strtoull(offset, NULL, 16);
    mapping.inode = decimal(inode);
    mapping.deleted = g_str_has_suffix(path, DELETED);
    mapping.path = g_strndup(path, strlen(path) - (mapping.deleted ? strlen(DELETED) : 0));
    return mapping;
}

static void take_mapping_line(char *line, void *context)
{
    GArray *mappings = context;
    if (!g_ascii_isupper(line[0])) {
        struct proc_mapping mapping = parse_mapping(line);
        g_array_append_val(mappings, mapping);
    } else if (mappings->len) {
        struct proc_mapping *last =
            &g_array_index(mappings, struct proc_mapping, mappings->len - 1);
        if (!take_kib_field(SMAPS_FIELDS, line, last) && after(line, "VmFlags:"))
            g_strlcpy(last->flags, after(line, "VmFlags:"), sizeof last->flags);
    }
}

static void clear_mapping(void *mapping)
{
    g_free(((struct proc_mapping *)mapping)->path);
}

GArray *proc_read_mappings(pid_t pid, enum proc_detail detail, GError **error)
{
    static const char *const entries[] = {"maps", "smaps", "smaps_rollup"};
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct proc_mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    if (!read_lines(pid, entries[detail], take_mapping_line, mappings, error))
        return NULL;
    return g_steal_pointer(&mappings);
}

int proc_open_pagemap(pid_t pid, GError **error)
{
    g_autofree char *path = proc_path(pid, "pagemap");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        trace_fail_errno(error, "cannot read %s", path);
    return fd;
}

static bool read_pages(int pagemap, uint64_t address, size_t pages, uint64_t wanted,
                       unsigned char *resident)
{
    uint64_t entries[2048], first = address / sysconf(_SC_PAGESIZE);
    for (size_t done = 0; done < pages;) {
        ssize_t got = pread(pagemap, entries, MIN((pages - done) * sizeof *entries, sizeof entries),
                            (off_t)((first + done) * sizeof *entries));
        if (got <= 0)
            return false;
        for (size_t i = 0; i < got / sizeof *entries; i++)
            resident[done++] = (entries[i] & (wanted | PAGE_OF_A_FILE)) == wanted;
    }
    return true;
}

bool proc_read_residency(int pagemap, uint64_t address, size_t pages, unsigned char *resident)
{
    return read_pages(pagemap, address, pages, PAGE_PRESENT, resident);
}

bool proc_read_own_pages(int pagemap, uint64_t address, size_t pages, unsigned char *resident)
{
    return read_pages(pagemap, address, pages, PAGE_PRESENT | PAGE_EXCLUSIVE, resident);
}

bool proc_is_guard_page(int pagemap, uint64_t address)
{
    unsigned char is_guard;
    return read_pages(pagemap, address, 1, PAGE_GUARD, &is_guard) && is_guard;
}
