#include "inject/x86_64/choice.h"

#include "inject/x86_64/filters.h"
#include "inject/x86_64/frame.h"
#include "inject/x86_64/waits.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>

#define SEARCH_US (2 * G_TIME_SPAN_SECOND)
#define PAUSE_US (10 * G_TIME_SPAN_MILLISECOND)
enum { LEAST_ROUNDS = 20 }; // a loaded machine may give us few turns in that time

// The kernel's own codes, for a call that a stop has interrupted.
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

struct candidate {
    struct task task;
    enum wait_kind wait;
    bool is_demoted;
};

struct search {
    struct inject_target *target;
    const struct inject_system_call *system_calls;
    GHashTable *bad_stacks; // tids, which are not stopped a second time
    GError *error;
};

// The file has the call's number and its arguments, or "running".
static enum wait_kind read_wait(const struct task *task)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/syscall", task->pid, task->tid);
    g_autofree char *text = NULL;
    if (task->state != 'S' || !g_file_get_contents(path, &text, NULL, NULL) ||
        !g_ascii_isdigit(text[0]))
        return WAIT_UNSAFE;
    char *rest;
    long number = (long)g_ascii_strtoull(text, &rest, 10);
    uint64_t arguments[INJECT_MOST_ARGUMENTS];
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        arguments[i] = g_ascii_strtoull(rest, &rest, 16);
    return wait_kind(number, arguments);
}

// Such a thread waits inside its allocator.
static bool is_an_allocators(const struct task *task)
{
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if (g_strcmp0((*each)->thread_name, task->name) == 0)
            return true;
    return false;
}

// A timeout that started over at every loan would never come. Going back to sleep is one switch.
static bool is_still_delayed(const struct inject_target *target, const struct task *task)
{
    return task->tid == target->delayed_tid && task->switches <= target->delayed_switches + 1;
}

// On a busy machine such a thread would hold the allocator's locks for long, with others waiting.
static bool is_demoted(const struct task *task)
{
    return sched_getscheduler(task->tid) == SCHED_IDLE ||
           getpriority(PRIO_PROCESS, task->tid) > getpriority(PRIO_PROCESS, task->pid);
}

// The thread that wakes least often is missed least.
static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->is_demoted != b->is_demoted)
        return a->is_demoted - b->is_demoted;
    if (a->wait != b->wait)
        return a->wait < b->wait ? -1 : 1;
    return (a->task.switches > b->task.switches) - (a->task.switches < b->task.switches);
}

static GArray *list_candidates(struct search *search)
{
    g_autoptr(GArray) tasks = tasks_read(search->target->pid);
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    if (!tasks->len)
        inject_fail(&search->error, INJECT_GONE, "process %d has ended", search->target->pid);
    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        if (!task_check(task, &search->error))
            break;
        struct candidate candidate = {*task, read_wait(task), is_demoted(task)};
        if (candidate.wait != WAIT_UNSAFE && !is_an_allocators(task) &&
            !is_still_delayed(search->target, task) &&
            !g_hash_table_contains(search->bad_stacks, GINT_TO_POINTER(task->tid)))
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, best_first);
    return candidates;
}

// The call is then made again, unless a signal's handler runs first.
static void repeat_call(struct tracee *tracee)
{
    struct user_regs_struct registers = tracee->registers;
    registers.rax = -ERESTARTNOHAND;
    tracee_set_registers(tracee, &registers);
}

static bool call_ended_in(const struct tracee *tracee, long code)
{
    return (long)tracee->registers.orig_rax >= 0 && (long)tracee->registers.rax == -code;
}

static enum wait_kind interrupted_wait(const struct tracee *tracee)
{
    const struct user_regs_struct *now = &tracee->registers;
    bool was_asleep = call_ended_in(tracee, ERESTARTSYS) || call_ended_in(tracee, ERESTARTNOHAND) ||
                      call_ended_in(tracee, ERESTART_RESTARTBLOCK);
    return tracee->stop == STOP_INTERRUPT && was_asleep
               ? wait_kind((long)now->orig_rax, INJECT_ARGUMENTS(now->rdi, now->rsi, now->rdx,
                                                                 now->r10, now->r8, now->r9))
               : WAIT_UNSAFE;
}

// What /proc said a moment ago may no longer hold.
static bool vet(struct search *search, struct tracee *tracee)
{
    if (call_ended_in(tracee, EINTR) && wait_can_be_repeated((long)tracee->registers.orig_rax))
        repeat_call(tracee);
    if (!inject_check_alive(search->target, &search->error) ||
        !task_read(search->target->pid, tracee->task.tid, &tracee->task))
        return false;
    if (!filters_check(&tracee->task, search->system_calls, &search->error)) {
        if (call_ended_in(tracee, ERESTART_RESTARTBLOCK))
            repeat_call(tracee); // the filter might kill for restart_syscall
        return false;
    }
    enum wait_kind wait = interrupted_wait(tracee);
    if (wait == WAIT_STARTS_OVER && call_ended_in(tracee, ERESTARTNOHAND))
        search->target->delayed_tid = tracee->task.tid;
    if (wait == WAIT_RESUMES && call_ended_in(tracee, ERESTART_RESTARTBLOCK))
        repeat_call(tracee); // as itself, so that the next loan can still tell what it is
    if (wait == WAIT_UNSAFE)
        return false;
    if (frame_stack_is_safe(search->target, tracee))
        return true;
    g_hash_table_add(search->bad_stacks, GINT_TO_POINTER(tracee->task.tid));
    return false;
}

// EPERM is also the answer for a thread that is exiting, or that another tracer has just taken.
static void explain_failed_seize(struct search *search, const struct task *task)
{
    struct task now;
    if (errno != ESRCH && task_read(task->pid, task->tid, &now) && now.state == 'S' &&
        now.switches == task->switches && task_check(&now, &search->error))
        task_fail_permission(task->pid, &search->error);
}

static bool try_thread(struct search *search, const struct task *task, struct tracee *tracee)
{
    tracee->task = *task;
    if (read_wait(task) == WAIT_UNSAFE)
        return false;
    if (!tracee_seize(tracee)) {
        explain_failed_seize(search, task);
        return false;
    }
    enum stop_kind stop = tracee_interrupt(tracee);
    if (stop == STOP_OVERDUE)
        inject_fail(&search->error, INJECT_FAILED, "thread %d of process %d does not stop",
                    task->tid, task->pid);
    else if (stop != STOP_GONE && vet(search, tracee))
        return true;
    choice_release_thread(search->target, tracee);
    return false;
}

static bool try_all(struct search *search, struct tracee *tracee)
{
    g_autoptr(GArray) candidates = list_candidates(search);
    for (guint i = 0; !search->error && i < candidates->len; i++)
        if (try_thread(search, &g_array_index(candidates, struct candidate, i).task, tracee))
            return true;
    return false;
}

static void explain_no_thread(struct search *search)
{
    inject_fail(
        &search->error, INJECT_BUSY,
        "process %d has no thread that is safe to borrow: each is running, waits for a "
        "lock%s. Try again when it is less busy",
        search->target->pid,
        g_hash_table_size(search->bad_stacks)
            ? ", is in a signal handler, or has a coroutine's stack or too little of its own"
            : ", or is in a call that a stop would disturb");
}

bool choice_stop_thread(struct inject_target *target, const struct inject_system_call *system_calls,
                        struct tracee *tracee, GError **error)
{
    g_autoptr(GHashTable) bad_stacks = g_hash_table_new(NULL, NULL);
    struct search search = {target, system_calls, bad_stacks, NULL};
    gint64 deadline = g_get_monotonic_time() + SEARCH_US;
    task_check_thawed(target->pid, &search.error);
    for (int round = 0; !search.error; round++) {
        if (try_all(&search, tracee))
            return true;
        if (!search.error && round >= LEAST_ROUNDS && g_get_monotonic_time() > deadline)
            explain_no_thread(&search);
        g_usleep(PAUSE_US);
    }
    g_propagate_error(error, search.error);
    return false;
}

void choice_release_thread(struct inject_target *target, struct tracee *tracee)
{
    struct task now;
    if (tracee->task.tid == target->delayed_tid && task_read(target->pid, tracee->task.tid, &now))
        target->delayed_switches = now.switches;
    tracee_release(tracee);
}
