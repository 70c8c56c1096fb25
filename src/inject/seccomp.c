// A filter jumps only forwards, so one pass carries what is known along every path.
#include "inject/seccomp.h"

#include <glib.h>
#include <linux/seccomp.h>
#include <stdbool.h>

#define UNKNOWN UINT64_MAX // every value of the machine has 32 bits

enum { A, X, SCRATCH, REGISTERS = SCRATCH + BPF_MEMWORDS };

struct state {
    bool is_reached;
    uint64_t values[REGISTERS];
};

struct run {
    struct state *states; // before each instruction
    size_t length;
    uint32_t architecture, number;
    enum seccomp_fate worst;
};

static void reach(struct run *run, uint64_t index, const struct state *from)
{
    if (index >= run->length) {
        run->worst = FATE_MAY_KILL;
        return;
    }
    struct state *state = &run->states[index];
    if (!state->is_reached)
        *state = *from;
    for (int i = 0; i < REGISTERS; i++)
        if (state->values[i] != from->values[i])
            state->values[i] = UNKNOWN;
}

static enum seccomp_fate fate_of(uint64_t result)
{
    switch (result == UNKNOWN ? SECCOMP_RET_KILL : result & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
        return FATE_ALLOWED;
    case SECCOMP_RET_ERRNO:
    case SECCOMP_RET_TRACE: // ENOSYS, since we do not ask for these stops
        return FATE_MAY_FAIL;
    default:
        return FATE_MAY_KILL;
    }
}

static uint64_t load(const struct run *run, const struct state *state, struct sock_filter step)
{
    switch (BPF_MODE(step.code)) {
    case BPF_IMM:
        return step.k;
    case BPF_MEM:
        return state->values[SCRATCH + step.k % BPF_MEMWORDS];
    case BPF_ABS:
        return step.k == offsetof(struct seccomp_data, nr)     ? run->number
               : step.k == offsetof(struct seccomp_data, arch) ? run->architecture
                                                               : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static uint64_t compute(int operation, uint64_t left, uint64_t right)
{
    if (left == UNKNOWN || right == UNKNOWN)
        return UNKNOWN;
    switch (operation) {
    case BPF_AND:
        return left & right;
    case BPF_OR:
        return left | right;
    case BPF_ADD:
        return (uint32_t)(left + right);
    case BPF_SUB:
        return (uint32_t)(left - right);
    default:
        return UNKNOWN;
    }
}

static void branch(struct run *run, size_t next, const struct state *state, struct sock_filter step,
                   uint64_t right)
{
    uint64_t left = state->values[A];
    int test = BPF_OP(step.code);
    bool is_open = left == UNKNOWN || right == UNKNOWN;
    bool holds = test == BPF_JEQ   ? left == right
                 : test == BPF_JGT ? left > right
                 : test == BPF_JGE ? left >= right
                                   : (left & right) != 0;
    if (is_open || holds)
        reach(run, next + step.jt, state);
    if (is_open || !holds)
        reach(run, next + step.jf, state);
}

static void take_step(struct run *run, size_t index, struct sock_filter step)
{
    struct state state = run->states[index];
    uint64_t *values = state.values, operand = BPF_SRC(step.code) == BPF_X ? values[X] : step.k;
    int class = BPF_CLASS(step.code);
    switch (class) {
    case BPF_RET:
        run->worst = MAX(run->worst, fate_of(BPF_RVAL(step.code) == BPF_A ? values[A] : step.k));
        return;
    case BPF_JMP:
        if (BPF_OP(step.code) == BPF_JA)
            reach(run, index + 1 + step.k, &state);
        else
            branch(run, index + 1, &state, step, operand);
        return;
    case BPF_LD:
    case BPF_LDX:
        values[class == BPF_LD ? A : X] = load(run, &state, step);
        break;
    case BPF_ST:
    case BPF_STX:
        values[SCRATCH + step.k % BPF_MEMWORDS] = values[class == BPF_ST ? A : X];
        break;
    case BPF_ALU:
        if (BPF_OP(step.code) == BPF_DIV && (operand == 0 || operand == UNKNOWN))
            run->worst = FATE_MAY_KILL; // a division by zero returns 0, which is a kill
        values[A] = compute(BPF_OP(step.code), values[A], operand);
        break;
    default:
        values[A] = values[X] = values[BPF_MISCOP(step.code) == BPF_TAX ? A : X];
    }
    reach(run, index + 1, &state);
}

enum seccomp_fate seccomp_worst_fate(const struct sock_filter *filter, size_t length,
                                     uint32_t architecture, uint32_t number)
{
    struct run run = {g_new0(struct state, length), length, architecture, number, FATE_ALLOWED};
    reach(&run, 0, &(struct state){.is_reached = true});
    for (size_t i = 0; i < length; i++)
        if (run.states[i].is_reached)
            take_step(&run, i, filter[i]);
    g_free(run.states);
    return run.worst;
}
