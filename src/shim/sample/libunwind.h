// Finds and loads libunwind, when the first stack is needed. Only on the side stack.
#pragma once

#include <libunwind.h>

// What of it the shim calls. The search is exported for its ptrace and core-dump front ends, but is
// not in its headers.
struct libunwind {
    __typeof__(unw_create_addr_space) *create_addr_space;
    __typeof__(unw_set_caching_policy) *set_caching_policy;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    int (*dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t ip, const void *table,
                                     unw_proc_info_t *, int need_rules, void *context);
};

// Returns 0 or -errno.
long libunwind_load(struct libunwind *functions);
