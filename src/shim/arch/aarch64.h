// See arch.h.
#pragma once

#include <string.h>

#define ARCH_MACHINE EM_AARCH64
#define ARCH_RELATIVE_RELOCATION R_AARCH64_RELATIVE
#define ARCH_SYMBOL_RELOCATIONS R_AARCH64_ABS64, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT
#define ARCH_TLS_RELOCATIONS \
    R_AARCH64_TLS_DTPMOD, R_AARCH64_TLS_DTPREL, R_AARCH64_TLS_TPREL, R_AARCH64_TLSDESC
#define ARCH_UNW_FP UNW_AARCH64_X29
enum { ARCH_JUMP_BYTES = 20 };

static inline long arch_system_call(long number, const long arguments[6])
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

__attribute__((always_inline)) static inline struct registers arch_registers(void)
{
    struct registers now;
    __asm__ volatile("mov %2, x29\n\t"
                     "mov %1, sp\n\t"
                     "adr %0, ."
                     : "=r"(now.ip), "=r"(now.sp), "=r"(now.fp));
    return now;
}

static inline void arch_write_jump(unsigned char *code, const void *target)
{
    static const uint32_t JUMP[] = {
        0xd503245f, // bti c
        0x58000050, // ldr x16, .+8
        0xd61f0200, // br x16
    };
    memcpy(code, JUMP, sizeof JUMP);
    memcpy(code + sizeof JUMP, (const void *)&target, sizeof target);
    __builtin___clear_cache((char *)code, (char *)code + ARCH_JUMP_BYTES);
}

static inline void arch_call_on_stack(void (*function)(void *), void *argument, void *top)
{
    register void *x0 __asm__("x0") = argument;
    register void (*x1)(void *) __asm__("x1") = function;
    register void *x2 __asm__("x2") = top;
    __asm__ volatile("mov x19, sp\n\t"
                     "mov sp, x2\n\t"
                     "blr x1\n\t"
                     "mov sp, x19"
                     : "+r"(x0), "+r"(x1), "+r"(x2)
                     :
                     : "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
                       "x15", "x16", "x17", "x18", "x19", "x30", "v0", "v1", "v2", "v3", "v4", "v5",
                       "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
                       "v25", "v26", "v27", "v28", "v29", "v30", "v31", "cc", "memory");
}

static inline void arch_pause(void)
{
    __asm__ volatile("yield");
}

static inline void arch_claim_line(const void *address)
{
    __builtin_prefetch(address, 1);
}

struct arch_float {
    uint64_t control, status;
};

// Writing the control register drains the pipeline, and nearly every program leaves it at 0.
static inline struct arch_float arch_float_enter(void)
{
    struct arch_float state;
    __asm__ volatile("mrs %0, fpcr\n\t"
                     "mrs %1, fpsr"
                     : "=r"(state.control), "=r"(state.status)
                     :
                     : "memory");
    if (state.control)
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return state;
}

static inline void arch_float_leave(struct arch_float state)
{
    __asm__ volatile("msr fpsr, %0" : : "r"(state.status) : "memory");
    if (state.control)
        __asm__ volatile("msr fpcr, %0" : : "r"(state.control) : "memory");
}
