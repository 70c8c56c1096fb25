// What the kernel's log says of the OOM killer. On most systems only root may read it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum kernel_log_answer { KERNEL_LOG_CANNOT_TELL, KERNEL_LOG_HAS_NO_KILL, KERNEL_LOG_HAS_KILL };

// Whether it killed this pid, of the first pid namespace, after that time of CLOCK_MONOTONIC.
// If so, `anon_bytes` receives the anonymous memory that the process then had.
enum kernel_log_answer kernel_log_find_kill(pid_t pid, const char *name, uint64_t after_ns,
                                            uint64_t *anon_bytes);
