// A running process as /proc shows it, traced or not. The process is never stopped.
#pragma once

#include "proc/binary.h"
#include "proc/proc.h"

// A file whose code is mapped.
struct process_module {
    char *path;
    struct binary *binary;       // NULL if the file cannot be read
    uint64_t bss_address;        // where the zeroed pages that follow its data start, or 0
    uint64_t bss_resident_bytes; // the kernel may have merged them with a neighbour
};

struct process {
    pid_t pid;
    struct proc_status status;
    uint64_t age_ns;
    GArray *mappings;      // struct proc_mapping
    uint64_t *stack_bytes; // with PROC_SMAPS, for each of those: how much of its RSS is a stack
    GArray *modules;       // struct process_module, in address order
    GStrv arguments;
    GStrv environment;
    bool environment_is_whole; // false if the program has put its title there
    bool is_secure;            // it gained privileges at exec, so the loader distrusted LD_PRELOAD
    struct binary *program;
    char *root;      // what to put before its paths: empty, unless it has a root of its own
    char *unit_name; // of the systemd service in whose cgroup it runs, or NULL
    bool unit_is_of_user;
};

struct process *process_inspect(pid_t pid, enum proc_detail detail, GError **error);
void process_free(struct process *process);

const struct process_module *process_shim(const struct process *process); // or NULL
