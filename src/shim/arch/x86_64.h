// See arch.h.
#pragma once

#include <string.h>

#define ARCH_MACHINE EM_X86_64
#define ARCH_RELATIVE_RELOCATION R_X86_64_RELATIVE
#define ARCH_SYMBOL_RELOCATIONS R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT
#define ARCH_TLS_RELOCATIONS \
    R_X86_64_DTPMOD64, R_X86_64_DTPOFF64, R_X86_64_TPOFF64, R_X86_64_TLSDESC
#define ARCH_UNW_FP UNW_X86_64_RBP
enum { ARCH_JUMP_BYTES = 18 };

static inline long arch_system_call(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

__attribute__((always_inline)) static inline struct registers arch_registers(void)
{
    struct registers now;
    __asm__ volatile("mov %%rbp, %2\n\t"
                     "mov %%rsp, %1\n\t"
                     "lea 0(%%rip), %0"
                     : "=a"(now.ip), "=c"(now.sp), "=d"(now.fp));
    return now;
}

static inline void arch_write_jump(unsigned char *code, const void *target)
{
    static const unsigned char JUMP[] = {
        0xf3, 0x0f, 0x1e, 0xfa,       // endbr64
        0xff, 0x25, 0,    0,    0, 0, // jmp *0(%rip)
    };
    memcpy(code, JUMP, sizeof JUMP);
    memcpy(code + sizeof JUMP, (const void *)&target, sizeof target);
}

static inline void arch_call_on_stack(void (*function)(void *), void *argument, void *top)
{
    __asm__ volatile("mov %%rsp, %%rbx\n\t"
                     "mov %%rdx, %%rsp\n\t"
                     "call *%%rsi\n\t"
                     "mov %%rbx, %%rsp"
                     : "+D"(argument), "+S"(function), "+d"(top)
                     :
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

static inline void arch_pause(void)
{
    __builtin_ia32_pause();
}

// The builtin would fetch the line for reading, unless the build names a processor.
static inline void arch_claim_line(const void *address)
{
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
}

// The shim has no long double, so it never touches the x87 unit.
struct arch_float {
    uint32_t mxcsr;
};

static inline void arch_float_leave(struct arch_float state)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(state.mxcsr) : "memory");
}

// Writing the register is slow only when that changes it, so the flags are left as they are.
static inline struct arch_float arch_float_enter(void)
{
    enum { FLAGS = 0x3f, DEFAULT = 0x1f80 };
    struct arch_float state;
    __asm__ volatile("stmxcsr %0" : "=m"(state.mxcsr) : : "memory");
    if (__builtin_expect((state.mxcsr & ~FLAGS) != DEFAULT, 0))
        arch_float_leave((struct arch_float){DEFAULT});
    return state;
}
