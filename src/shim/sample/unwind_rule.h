// Decodes, with libunwind, how to get from a return address to its caller's frame.
// Only on the side stack.
#pragma once

#include "shim/sample/modules.h"

enum rule_base {
    RULE_UNKNOWN,   // no unwind data, or a rule that does not fit here, such as a signal frame's
    RULE_OUTERMOST, // the thread's first frame
    RULE_FROM_SP,
    RULE_FROM_FP,
};

// The caller's stack pointer is the base register + sp_offset. Its return address is saved at
// ip_offset from there, and its frame pointer at fp_offset, or is unchanged if that is 0.
union rule {
    struct {
        uint32_t base : 2;
        uint32_t sp_offset : 30;
        int16_t ip_offset, fp_offset;
    };
    uint64_t bits;
};

// Loads libunwind, the first time. If it returns false, the trace says why, and no rule can be had.
bool unwind_rule_prepare(void);

union rule unwind_rule_decode(const struct module *module, uintptr_t return_address);
