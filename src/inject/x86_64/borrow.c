// The thread is always in one of three states, and gets home from each by itself:
//
//   as it was found                       the kernel restarts its wait
//   at libc's "syscall; ret"              it makes that call, and returns into its frame
//   in the stub, or in what that calls    it finishes, unmaps the room, and returns into its frame
//
// One PTRACE_SETREGS leads from each to the next. The room is one mapping:
//
//   | code, which also guards the stack | stack | errand | data |
#include "inject/borrow.h"

#include "inject/x86_64/choice.h"
#include "inject/x86_64/frame.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

enum {
    CODE_BYTES = 4096,
    STACK_BYTES = 256 << 10,
    DATA_AT = CODE_BYTES + STACK_BYTES,
    ROOM_BYTES = DATA_AT + INJECT_DATA_BYTES,
    ALIGNMENT = 16,
};

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal) - 1))

// The kernel takes a handler away from a fault that is blocked.
#define FAULTS                                                                            \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

// What the stub pops, in order.
struct errand {
    uint64_t arguments[INJECT_MOST_ARGUMENTS];
    uint64_t pid, tid, signal, signal_set;
    uint64_t room, room_bytes, system_call, frame;
};
G_STATIC_ASSERT(sizeof(struct errand) % ALIGNMENT == 0);

// Entered with the function in r12 and __errno_location in r13. It reports by a signal that does
// nothing if no tracer is there to catch it, with the result in r12.
extern const char inject_stub[], inject_stub_reported[], inject_stub_end[];
#define NUMBER(name) "$" G_STRINGIFY(name)
// clang-format off
__asm__(".pushsection .rodata\n"
        "inject_stub:\n"
        "    call *%r13\n"
        "    mov %rax, %r13\n"
        "    mov (%r13), %r14d\n"
        "    pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %r8; pop %r9\n"
        "    xor %eax, %eax\n"
        "    call *%r12\n"
        "    mov %rax, %r12\n"
        "    mov %r14d, (%r13)\n"
        "    pop %rdi; pop %rsi; pop %rdx\n"
        "    mov " NUMBER(SYS_tgkill) ", %eax\n"
        "    syscall\n"
        "    mov " NUMBER(SIG_UNBLOCK) ", %edi\n"
        "    mov %rsp, %rsi\n"
        "    xor %edx, %edx\n"
        "    mov $8, %r10d\n"
        "    mov " NUMBER(SYS_rt_sigprocmask) ", %eax\n"
        "    syscall\n"
        "inject_stub_reported:\n"
        "    pop %rax; pop %rdi; pop %rsi; pop %rdx; pop %rsp\n"
        "    mov " NUMBER(SYS_munmap) ", %eax\n"
        "    jmp *%rdx\n"
        "inject_stub_end:\n"
        ".popsection");
// clang-format on

struct inject_loan {
    struct inject_target *target;
    struct frame_code code;
    uint64_t errno_location;
    struct tracee tracee;
    struct frame frame;
    sigset_t our_mask;

    uint64_t room;
    uint64_t last_function;        // which is known to be code
    size_t code_bytes, data_bytes; // in use
    bool lacks_data;               // something could not be placed
    bool is_on_its_own;            // the thread is in a call that we no longer wait for, or gone
};

static bool lose(struct inject_loan *loan, GError **error)
{
    const struct task *task = &loan->tracee.task;
    loan->is_on_its_own = true;
    if (loan->tracee.stop != STOP_OVERDUE)
        return inject_fail(error, INJECT_GONE, "process %d ended during the call", task->pid);
    return inject_fail(error, INJECT_FAILED,
                       "thread %d of process %d is still in the call, and will go back to its own "
                       "work when that returns",
                       task->tid, task->pid);
}

// A thread leaves a stop by itself only to die.
static bool fail_step(struct inject_loan *loan, const char *step, GError **error)
{
    uint64_t mask;
    if (!tracee_get_mask(&loan->tracee, &mask) && loan->tracee.stop != STOP_OVERDUE)
        return lose(loan, error);
    return inject_fail(error, INJECT_REFUSED, "cannot %s in process %d", step, loan->target->pid);
}

static bool is_stopped(const struct tracee *tracee)
{
    return tracee->stop != STOP_GONE && tracee->stop != STOP_OVERDUE;
}

// The mask comes second, since only the frame can undo it.
static bool send_to(struct inject_loan *loan, struct user_regs_struct registers)
{
    registers.orig_rax = UINT64_MAX; // there is no call to restart
    return tracee_set_registers(&loan->tracee, &registers) &&
           tracee_set_mask(&loan->tracee, loan->frame.mask | ~FAULTS);
}

static bool make_system_call(struct inject_loan *loan, long number,
                             const uint64_t arguments[INJECT_MOST_ARGUMENTS], GError **error)
{
    struct user_regs_struct registers = loan->frame.registers;
    registers.rip = loan->code.system_call;
    registers.rsp = loan->frame.address;
    registers.rax = number;
    registers.rdi = arguments[0];
    registers.rsi = arguments[1];
    registers.rdx = arguments[2];
    registers.r10 = arguments[3];
    registers.r8 = arguments[4];
    registers.r9 = arguments[5];
    if (!send_to(loan, registers))
        return lose(loan, error);
    for (int stops = 0; stops < 2;) { // its entry and its exit
        stops += tracee_run_to_system_call(&loan->tracee) == STOP_SYSTEM_CALL;
        if (!is_stopped(&loan->tracee))
            return lose(loan, error);
    }
    return true;
}

static uint64_t map(struct inject_loan *loan, uint64_t address, uint64_t bytes, int protection,
                    GError **error)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
    if (!make_system_call(loan, SYS_mmap,
                          INJECT_ARGUMENTS(address, bytes, protection, flags, UINT64_MAX), error))
        return 0;
    long result = (long)loan->tracee.registers.rax;
    if (result <= 0)
        inject_fail(error, INJECT_REFUSED, "process %d cannot map memory for the call's %s: %s",
                    loan->target->pid, protection & PROT_EXEC ? "code" : "stack",
                    g_strerror((int)-result));
    return MAX(result, 0);
}

// The code is never writable from inside, which MemoryDenyWriteExecute would refuse.
static bool furnish_room(struct inject_loan *loan, GError **error)
{
    if (!frame_save(loan->target, &loan->tracee, &loan->code, &loan->frame)) {
        loan->is_on_its_own = true;
        return fail_step(loan, "save a thread's registers", error);
    }
    loan->room = map(loan, 0, ROOM_BYTES, PROT_READ | PROT_WRITE, error);
    if (!loan->room || !map(loan, loan->room, CODE_BYTES, PROT_READ | PROT_EXEC, error))
        return false;
    return inject_place_code(loan, inject_stub, inject_stub_end - inject_stub) ||
           fail_step(loan, "write the call's code", error);
}

// These stop every thread by a signal, perhaps one inside malloc. The borrowed thread would wait
// for that one's lock, with the signal blocked, and the collector for both.
static bool check_no_collector(const struct inject_target *target, GError **error)
{
    static const char *const SIGNS[] = {"GC_init", "mono_gc_collect", "thread_suspendAll"};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        if (inject_definer(target, NULL, SIGNS[i]))
            return inject_fail(error, INJECT_REFUSED,
                               "process %d has a garbage collector that stops threads by signals "
                               "(%s), so a call could deadlock it",
                               target->pid, SIGNS[i]);
    return true;
}

static void end_loan(struct inject_loan *loan)
{
    pthread_sigmask(SIG_SETMASK, &loan->our_mask, NULL);
    frame_clear(&loan->frame);
    g_free(loan);
}

struct inject_loan *inject_borrow(struct inject_target *target,
                                  const struct inject_system_call *system_calls, GError **error)
{
    if (!check_no_collector(target, error))
        return NULL;
    struct frame_code code;
    uint64_t errno_location = inject_symbol(target, target->libc, "__errno_location");
    if (!errno_location || !frame_find_code(target, &code)) {
        if (inject_check_alive(target, error))
            inject_fail(error, INJECT_REFUSED, "process %d has a libc whose code is not known",
                        target->pid);
        return NULL;
    }
    struct inject_loan *loan = g_new0(struct inject_loan, 1);
    *loan = (struct inject_loan){.target = target, .code = code, .errno_location = errno_location};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &loan->our_mask);
    if (!choice_stop_thread(target, system_calls, &loan->tracee, error))
        end_loan(loan);
    else if (!furnish_room(loan, error))
        inject_give_back(loan);
    else
        return loan;
    return NULL;
}

static uint64_t place(struct inject_loan *loan, uint64_t start, size_t room, size_t *used,
                      const void *data, size_t bytes)
{
    uint64_t address = start + *used;
    if (bytes > room - *used || !inject_write(loan->target, address, data, bytes)) {
        loan->lacks_data = true;
        return 0;
    }
    *used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return address;
}

uint64_t inject_place(struct inject_loan *loan, const void *data, size_t bytes)
{
    return place(loan, loan->room + DATA_AT, INJECT_DATA_BYTES, &loan->data_bytes, data, bytes);
}

uint64_t inject_place_string(struct inject_loan *loan, const char *text)
{
    return inject_place(loan, text, strlen(text) + 1);
}

uint64_t inject_place_code(struct inject_loan *loan, const void *code, size_t bytes)
{
    return place(loan, loan->room, CODE_BYTES, &loan->code_bytes, code, bytes);
}

// Both are ignored by default. If the tool dies, a real one that is pending is lost with ours, and
// a handler runs for nothing. So SIGURG, which wakes PostgreSQL's backends, is the second choice,
// and SIGWINCH is never sent to a handler, which in Apache or nginx would stop the server.
static int reporting_signal(const struct task *task)
{
    return task->caught_signals & SIGNAL_BIT(SIGWINCH) ? SIGURG : SIGWINCH;
}

static bool start_call(struct inject_loan *loan, uint64_t function,
                       const uint64_t arguments[INJECT_MOST_ARGUMENTS])
{
    const struct task *task = &loan->tracee.task;
    struct errand errand = {
        .pid = task->own_pid,
        .tid = task->own_tid,
        .signal = reporting_signal(task),
        .signal_set = SIGNAL_BIT(reporting_signal(task)),
        .room = loan->room,
        .room_bytes = ROOM_BYTES,
        .system_call = loan->code.system_call,
        .frame = loan->frame.address,
    };
    memcpy(errand.arguments, arguments, sizeof errand.arguments);
    struct user_regs_struct registers = loan->frame.registers;
    registers.rip = loan->room;
    registers.rsp = loan->room + DATA_AT - sizeof errand;
    registers.rbp = 0;
    registers.r12 = function;
    registers.r13 = loan->errno_location;
    return inject_write(loan->target, registers.rsp, &errand, sizeof errand) &&
           send_to(loan, registers);
}

// A fault is the process's own, as from a damaged heap. The thread may hold a lock then, so it gets
// the signal, as it would have in its next call of the allocator.
static bool await_return(struct inject_loan *loan, GError **error)
{
    struct tracee *tracee = &loan->tracee;
    uint64_t reported = loan->room + (inject_stub_reported - inject_stub);
    for (tracee_run(tracee); is_stopped(tracee); tracee_run(tracee))
        if (tracee->signal == reporting_signal(&tracee->task) &&
            tracee->registers.rip == reported) {
            tracee->signal = 0;
            return true;
        }
    return lose(loan, error);
}

// The address comes from the process's own tables.
static bool is_code(const struct inject_loan *loan, uint64_t address)
{
    g_autoptr(GArray) mappings = proc_read_mappings(loan->target->pid, PROC_MAPS, NULL);
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (mapping->start <= address && address < mapping->end)
            return mapping->permissions[2] == 'x';
    }
    return false;
}

bool inject_call(struct inject_loan *loan, uint64_t function,
                 const uint64_t arguments[INJECT_MOST_ARGUMENTS], uint64_t *result, GError **error)
{
    if (function != loan->last_function && is_code(loan, function))
        loan->last_function = function;
    if (loan->is_on_its_own || loan->lacks_data || !function || function != loan->last_function)
        return fail_step(loan, "prepare the call", error);
    if (!start_call(loan, function, arguments))
        return lose(loan, error);
    if (!await_return(loan, error))
        return false;
    if (result)
        *result = loan->tracee.registers.r12;
    return true;
}

void inject_give_back(struct inject_loan *loan)
{
    struct tracee *tracee = &loan->tracee;
    if (loan->room && !loan->is_on_its_own)
        make_system_call(loan, SYS_munmap, INJECT_ARGUMENTS(loan->room, ROOM_BYTES), NULL);
    if (!loan->is_on_its_own) {
        enum stop_kind stop = tracee_interrupt(tracee);
        if (stop == STOP_INTERRUPT || stop == STOP_GROUP)
            frame_restore(tracee, &loan->frame);
    }
    choice_release_thread(loan->target, tracee);
    end_loan(loan);
}
