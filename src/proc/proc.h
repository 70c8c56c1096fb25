// What /proc says about another process. Nothing here stops the process or touches its memory.
// Errors are G_FILE_ERROR: _NOENT when the process is gone, _ACCES when it is another user's.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// From status and stat.
struct proc_status {
    char name[64];
    char state;   // 'R', 'S', 'Z' and so on
    bool has_rss; // false for a zombie or a kernel thread
    bool is_fork; // it has not called exec
    pid_t parent_pid;
    pid_t own_pid; // as the process sees it, in its own pid namespace
    uid_t uid;
    uint32_t threads;
    uint64_t rss_anon_bytes, rss_file_bytes, rss_shared_bytes, rss_peak_bytes;
    uint64_t vsz_bytes, stack_bytes, swap_bytes;
    uint64_t user_ns, system_ns, minor_faults;
    uint64_t start_boottime_ns; // to the clock tick
};

bool proc_read_status(pid_t pid, struct proc_status *status, GError **error);

// RSS alone, at a fraction of the cost. 0 if the process is gone.
uint64_t proc_read_rss_bytes(pid_t pid);

struct proc_mapping {
    uint64_t start, end, offset, inode;
    char permissions[5]; // such as "rw-p"
    bool deleted;
    char *path; // without " (deleted)"; "[heap]" and the like; empty for anonymous memory
    // With PROC_SMAPS only.
    uint64_t rss_bytes, anonymous_bytes, lazy_free_bytes, huge_bytes, swap_bytes;
    uint64_t pss_bytes, private_clean_bytes, private_dirty_bytes;
    char flags[128]; // VmFlags, each between blanks: " rd wr nr "
};

// Reading smaps walks the page tables, at some milliseconds a GiB. PROC_SMAPS_ROLLUP gives one
// mapping that holds the sums.
enum proc_detail { PROC_MAPS, PROC_SMAPS, PROC_SMAPS_ROLLUP };

// An array of struct proc_mapping in address order, which owns the paths.
GArray *proc_read_mappings(pid_t pid, enum proc_detail detail, GError **error);

// Returns a descriptor, or -1.
int proc_open_pagemap(pid_t pid, GError **error);

// Sets one byte per page to 1 if the page is anonymous and counts in RSS, else to 0.
bool proc_read_residency(int pagemap, uint64_t address, size_t pages, unsigned char *resident);

// The same, without the pages that are also mapped elsewhere.
bool proc_read_own_pages(int pagemap, uint64_t address, size_t pages, unsigned char *resident);

// Whether MADV_GUARD_INSTALL has made a guard of the page.
bool proc_is_guard_page(int pagemap, uint64_t address);

// An entry that holds strings, each ending in a NUL, such as "cmdline". Empty if it cannot be read.
GStrv proc_read_strings(pid_t pid, const char *entry);

// Those of its first thread.
unsigned proc_count_children(pid_t pid);

// The path of an entry such as "exe" or "environ". When the main thread has exited, that of a
// thread that has not, since the kernel then shows no memory under the pid itself.
char *proc_path(pid_t pid, const char *entry);
