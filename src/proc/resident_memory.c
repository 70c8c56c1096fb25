#include "proc/resident_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STRETCH_PAGES = 512, STRETCHES = 1024 }; // a direct-mapped cache of pagemap

struct residency {
    uint64_t key; // the stretch's number plus one, or 0
    unsigned char pages[STRETCH_PAGES];
};

static bool shares_pages(const GArray *mappings)
{
    for (guint i = 0; i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (!mapping->inode && mapping->permissions[1] == 'w' &&
            mapping->rss_bytes > mapping->private_clean_bytes + mapping->private_dirty_bytes)
            return true;
    }
    return false;
}

static int open_entry(pid_t pid, const char *entry, GError **error)
{
    g_autofree char *path = proc_path(pid, entry);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && (errno == EACCES || errno == EPERM))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_ACCES,
                    "this user may not read the process's memory: that takes root (in a container, "
                    "CAP_SYS_PTRACE), or its own user where kernel.yama.ptrace_scope is 0");
    else if (file < 0)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "%s cannot be read: %s",
                    path, g_strerror(errno));
    return file;
}

struct resident_memory *resident_memory_open(const struct process *process, GError **error)
{
    struct resident_memory *memory = g_new0(struct resident_memory, 1);
    memory->pid = process->pid;
    memory->file = open_entry(process->pid, "mem", error);
    memory->pagemap = memory->file < 0 ? -1 : open_entry(process->pid, "pagemap", error);
    memory->page_shift = (unsigned)g_bit_nth_lsf((gulong)getpagesize(), -1);
    memory->shares_pages = shares_pages(process->mappings);
    memory->residency = g_new0(struct residency, STRETCHES);
    if (memory->pagemap < 0)
        g_clear_pointer(&memory, resident_memory_close);
    return memory;
}

void resident_memory_close(struct resident_memory *memory)
{
    if (!memory)
        return;
    if (memory->file >= 0)
        close(memory->file);
    if (memory->pagemap >= 0)
        close(memory->pagemap);
    g_free(memory->residency);
    g_free(memory);
}

// A page that was only read is the kernel's zero page, which is present but not in RSS. It looks
// like a shared one, so it can be left out only where there are none of those.
bool resident_memory_has(struct resident_memory *memory, uint64_t address)
{
    uint64_t page = address >> memory->page_shift, number = page / STRETCH_PAGES;
    struct residency *stretch = &memory->residency[number % STRETCHES];
    if (stretch->key != number + 1) {
        stretch->key = number + 1;
        if (!(memory->shares_pages ? proc_read_residency : proc_read_own_pages)(
                memory->pagemap, number * STRETCH_PAGES << memory->page_shift, STRETCH_PAGES,
                stretch->pages))
            memset(stretch->pages, 0, sizeof stretch->pages);
    }
    return stretch->pages[page % STRETCH_PAGES];
}

uint64_t resident_memory_count(struct resident_memory *memory, uint64_t start, uint64_t end)
{
    unsigned shift = memory->page_shift;
    uint64_t pages = 0;
    for (uint64_t page = (start + (1U << shift) - 1) >> shift; page < end >> shift; page++)
        pages += resident_memory_has(memory, page << shift);
    return pages << shift;
}

static size_t resident_prefix(struct resident_memory *memory, uint64_t address, size_t bytes)
{
    uint64_t page_mask = (UINT64_C(1) << memory->page_shift) - 1, length = 0;
    while (length < bytes && resident_memory_has(memory, address + length))
        length = ((address + length) | page_mask) + 1 - address;
    return MIN(length, bytes);
}

// process_vm_readv copies once, where /proc/PID/mem copies twice. But it pins each page, and the
// kernel gives a process a copy of its own of any shared page that is pinned.
static size_t copy(const struct resident_memory *memory, uint64_t address, void *to, size_t bytes)
{
    struct iovec ours = {to, bytes}, theirs = {GSIZE_TO_POINTER(address), bytes};
    ssize_t got = memory->shares_pages || bytes >> memory->page_shift == 0
                      ? -1
                      : process_vm_readv(memory->pid, &ours, 1, &theirs, 1, 0);
    if (got < 0 && bytes > 0)
        got = pread(memory->file, to, bytes, (off_t)address);
    return (size_t)MAX(got, 0);
}

bool resident_memory_read(struct resident_memory *memory, uint64_t address, void *to, size_t bytes)
{
    return resident_prefix(memory, address, bytes) == bytes &&
           copy(memory, address, to, bytes) == bytes;
}

void resident_memory_slide(struct resident_memory *memory, uint64_t address, size_t bytes)
{
    bytes = resident_prefix(memory, address, MIN(bytes, sizeof memory->window));
    memory->window_start = address;
    memory->window_bytes = copy(memory, address, memory->window, bytes);
}

void resident_memory_forget(struct resident_memory *memory, uint64_t address)
{
    memory->window_bytes = 0;
    memory->residency[(address >> memory->page_shift) / STRETCH_PAGES % STRETCHES].key = 0;
}
