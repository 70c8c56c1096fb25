// The way home for a borrowed thread: a signal frame on its stack, as the kernel would write it, so
// that a mere return leads through rt_sigreturn into the system call that the thread was in.
#pragma once

#include "inject/x86_64/tracee.h"

// Two pieces of libc's code.
struct frame_code {
    uint64_t system_call; // syscall; ret
    uint64_t sigreturn;   // where libc's signal handlers return to
};

struct frame {
    struct user_regs_struct registers;
    uint64_t mask;
    GByteArray *extended; // the floating-point and vector registers
    uint64_t address;     // with its stack pointer here, a thread returns home
};

bool frame_find_code(const struct inject_target *target, struct frame_code *code);

// Whether the thread is on the stack that it was born with, with room for a frame, and in no signal
// handler, which might have interrupted malloc.
bool frame_stack_is_safe(const struct inject_target *target, const struct tracee *tracee);

// Writes only to the unused part of the stack.
bool frame_save(const struct inject_target *target, const struct tracee *tracee,
                const struct frame_code *code, struct frame *frame);

// At STOP_INTERRUPT. Unlike rt_sigreturn, this keeps what the kernel knows of the time left to
// wait.
bool frame_restore(struct tracee *tracee, const struct frame *frame);
void frame_clear(struct frame *frame);
