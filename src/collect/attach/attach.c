#include "collect/attach/attach.h"

#include "collect/attach/fitness.h"
#include "collect/attach/library.h"
#include "collect/attach/request.h"
#include "collect/attach/seed.h"
#include "collect/locate.h"
#include "words/sentences.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

// The shim waits a tenth of a second for its threads each time.
enum { MOST_TRIES = 30, PAUSE_US = 10000 };

// Those of dlopen and of the allocators, and the shim's from docs/guarantees.md, less the two that
// it never makes under a filter. Any thread may make them from the attach on.
#define X(name) INJECT_SYSTEM_CALL(name)
static const struct inject_system_call SYSTEM_CALLS[] = {
    X(access),         X(brk),     X(clock_gettime), X(close),     X(fchmod),    X(fcntl),
    X(fstat),          X(fstatfs), X(ftruncate),     X(futex),     X(getcwd),    X(getdents64),
    X(geteuid),        X(getpid),  X(getppid),       X(getrlimit), X(getrusage), X(gettid),
    X(madvise),        X(mmap),    X(mprotect),      X(mremap),    X(munmap),    X(nanosleep),
    X(newfstatat),     X(openat),  X(prctl),         X(pread64),   X(read),      X(sched_yield),
    X(rt_sigprocmask), X(statfs),  X(tgkill),        X(unlinkat),  {0},
};
#undef X

struct session {
    struct inject_target *target;
    struct inject_loan *loan;
    uint64_t control, mailbox; // addresses in the process
};

static void end_session(struct session *session)
{
    if (session->loan)
        inject_give_back(session->loan);
    inject_close(session->target);
}

// The mailbox has room for one tool. The lock goes with the descriptor.
static bool open_session(struct session *session, pid_t pid, GError **error)
{
    session->target = inject_open(pid, error);
    if (!session->target)
        return false;
    if (flock(session->target->memory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return inject_fail(error, INJECT_BUSY,
                           "another malltrace is attaching to process %d, or detaching", pid);
    return library_find_control(session->target, &session->control, error);
}

static bool borrow(struct session *session, GError **error)
{
    session->loan = inject_borrow(session->target, SYSTEM_CALLS, error);
    return session->loan && fitness_await_loader(session->target, error);
}

static char *read_message(const struct session *session)
{
    char *text = inject_read_string(session->target, session->mailbox);
    return text ? text : g_strdup("");
}

static bool explain(const struct session *session, enum wire_order order, uint64_t outcome,
                    GError **error)
{
    pid_t pid = session->target->pid;
    g_autofree char *message = read_message(session);
    switch (outcome) {
    case WIRE_BUSY:
        return inject_fail(error, INJECT_BUSY,
                           "a thread of process %d is still inside the shim: try again", pid);
    case WIRE_NEEDLESS:
        return inject_fail(error, INJECT_REFUSED, "process %d is %s", pid,
                           order == WIRE_ORDER_STOP ? "not attached" : "attached already");
    case WIRE_IMPOSSIBLE:
        return inject_fail(error, INJECT_REFUSED, "process %d is not traced: %s", pid,
                           *message ? message : "it has no address space to spare");
    case WIRE_PRELOADED:
        return library_fail_preloaded(pid, error);
    default:
        return library_fail_other_release(pid, error);
    }
}

static bool give_order(struct session *session, enum wire_order order, uint64_t argument,
                       GError **error)
{
    uint64_t outcome = WIRE_BUSY;
    for (int tries = 0; outcome == WIRE_BUSY && tries < MOST_TRIES; tries++) {
        if (tries)
            g_usleep(PAUSE_US);
        if (!inject_call(session->loan, session->control,
                         INJECT_ARGUMENTS(WIRE_PROTOCOL, order, argument), &outcome, error))
            return false;
    }
    if (order == WIRE_ORDER_OPEN && outcome >= WIRE_OUTCOMES)
        session->mailbox = outcome;
    else if (outcome != WIRE_DONE)
        return explain(session, order, outcome, error);
    return true;
}

// The unused room is left alone, so that the process gets no pages for it.
static bool fill_mailbox(const struct session *session, const struct wire_mailbox *box,
                         GError **error)
{
    const struct wire_seed *seed = &box->seed;
    const struct {
        const void *start, *end;
    } parts[] = {
        {&box->request, seed->samples + seed->sample_count},
        {seed->ranges, seed->ranges + MIN(seed->range_count, WIRE_SEED_RANGES)},
        {seed->windows, seed->windows + MIN(seed->window_count, WIRE_SEED_WINDOWS)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *start = parts[i].start;
        if (!inject_write(session->target, session->mailbox + (start - (const char *)box), start,
                          (const char *)parts[i].end - start))
            return inject_fail(error, INJECT_GONE, "process %d has ended, or runs another program",
                               session->target->pid);
    }
    return true;
}

// The process asks for itself, since it may have other rights and other mounts.
static bool check_directory(const struct session *session, const char *directory, GError **error)
{
    const struct inject_target *target = session->target;
    uint64_t result = 0;
    if (*directory &&
        !inject_call(session->loan, inject_symbol(target, target->libc, "access"),
                     INJECT_ARGUMENTS(inject_place_string(session->loan, directory), W_OK | X_OK),
                     &result, error))
        return false;
    return (int)result == 0 ||
           inject_fail(error, INJECT_REFUSED,
                       "process %d, of uid %u, may not write to %s: name another --dir",
                       target->pid, target->process->status.uid, directory);
}

static bool start_tracing(struct session *session, struct wire_mailbox *box, GPtrArray *notes,
                          GError **error)
{
    if (!borrow(session, error) || !check_directory(session, box->request.directory, error) ||
        (!session->control &&
         !library_load(session->target, session->loan, &session->control, error)) ||
        !give_order(session, WIRE_ORDER_OPEN, 0, error))
        return false;
    request_read_counters(session->target->pid, &box->request.attachment);
    if (!fill_mailbox(session, box, error) || !give_order(session, WIRE_ORDER_START, 0, error))
        return false;
    g_autofree char *message = read_message(session);
    if (*message)
        sentences_add(notes, "%s", message);
    return true;
}

static bool check_not_attached(const struct session *session, GError **error)
{
    pid_t pid = session->target->pid;
    g_autofree char *path = session->control ? locate_trace_of(pid, NULL) : NULL;
    g_autoptr(TraceFile) file = path ? trace_file_open(path, TRACE_READ, NULL) : NULL;
    return !file || file->state != TRACE_RUNNING ||
           inject_fail(error, INJECT_REFUSED, "process %d is attached already, and writes %s", pid,
                       path);
}

bool attach_process(pid_t pid, struct attach_wish wish, const struct progress *progress,
                    struct attach_result *result, GError **error)
{
    *result = (struct attach_result){.notes = g_ptr_array_new_with_free_func(g_free)};
    struct session session = {0};
    struct wire_mailbox *box = g_new0(struct wire_mailbox, 1);
    enum wire_allocator allocator;
    bool has_begun = open_session(&session, pid, error) && check_not_attached(&session, error) &&
                     fitness_check(session.target, &allocator, error) &&
                     request_fill(&box->request, session.target, wish, error) &&
                     seed_fill(&box->seed, pid, allocator, progress, result->notes, error) &&
                     start_tracing(&session, box, result->notes, error);
    end_session(&session);
    g_free(box);
    result->path = has_begun ? locate_trace_of(pid, error) : NULL;
    return result->path;
}

bool attach_undo(pid_t pid, uint64_t start_monotonic_ns, struct attach_result *result,
                 GError **error)
{
    *result = (struct attach_result){.notes = g_ptr_array_new_with_free_func(g_free)};
    struct session session = {0};
    bool is_open = open_session(&session, pid, error) &&
                   (session.control || explain(&session, WIRE_ORDER_STOP, WIRE_NEEDLESS, error));
    result->path = is_open ? locate_trace_of(pid, NULL) : NULL;
    bool has_ended = is_open && borrow(&session, error) &&
                     give_order(&session, WIRE_ORDER_OPEN, 0, error) &&
                     give_order(&session, WIRE_ORDER_STOP, start_monotonic_ns, error);
    end_session(&session);
    if (result->path && !g_file_test(result->path, G_FILE_TEST_EXISTS))
        g_clear_pointer(&result->path, g_free);
    return has_ended;
}

void attach_result_clear(struct attach_result *result)
{
    g_free(result->path);
    g_ptr_array_unref(result->notes);
}
