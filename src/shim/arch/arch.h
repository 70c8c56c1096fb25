// What differs between processors. Each file here defines the same things:
//
//   arch_system_call    a raw system call, which returns -errno and never sets errno
//   arch_registers      the three registers that a stack walk starts from
//   arch_write_jump     machine code for a jump to any address, ARCH_JUMP_BYTES long
//   arch_call_on_stack  a call on another stack
//   arch_pause          a hint for spin loops
//   arch_claim_line     a hint to fetch a cache line for writing
//   arch_float_enter    returns the thread's floating-point state, and sets the default one: round
//   to
//                       nearest, trap nothing
//   arch_float_leave    puts that state back, with the exception flags that it had
#pragma once

#include <stdint.h>

struct registers {
    uintptr_t ip, sp, fp;
};

#if defined(__x86_64__)
#include "shim/arch/x86_64.h"
#elif defined(__aarch64__)
#include "shim/arch/aarch64.h"
#else
#error "malltrace runs on x86-64 and aarch64"
#endif
