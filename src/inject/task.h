// What /proc says about one thread, as far as it bears on borrowing it.
#pragma once

#include "inject/target.h"

struct task {
    pid_t pid, tid;
    pid_t own_pid, own_tid; // in its pid namespace
    pid_t tracer;
    uid_t uid;
    char name[16];
    char state;
    int seccomp_mode;
    unsigned seccomp_filters; // 0 before Linux 5.9
    bool has_shadow_stack;
    uint64_t caught_signals; // bit 0 is signal 1
    uint64_t locked_bytes;   // of the process's address space
    uint64_t switches;       // how often it has gone to sleep
};

// False if it is gone.
bool task_read(pid_t pid, pid_t tid, struct task *task);
void task_parse(const char *status, struct task *task);

// An array of struct task, which is empty if the process is gone.
GArray *tasks_read(pid_t pid);

// Refuses what rules a loan out before any thread is stopped.
bool task_check(const struct task *task, GError **error);
bool task_check_thawed(pid_t pid, GError **error);

// Says why the kernel does not let us trace the process, and returns false.
bool task_fail_permission(pid_t pid, GError **error);
