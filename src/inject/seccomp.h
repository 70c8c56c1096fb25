// What a seccomp filter may do to a system call whose arguments are not known. A pure function.
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

// From best to worst. A trap or a supervisor's say counts as a kill.
enum seccomp_fate { FATE_ALLOWED, FATE_MAY_FAIL, FATE_MAY_KILL };

// `architecture` is one of AUDIT_ARCH_*.
enum seccomp_fate seccomp_worst_fate(const struct sock_filter *filter, size_t length,
                                     uint32_t architecture, uint32_t number);
