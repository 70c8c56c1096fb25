#include "inject/trim.h"

#include "inject/arena_tops.h"
#include "inject/provider.h"
#include "inject/task.h"
#include "wire/less.h"
#include "words/sentences.h"
#include "words/units.h"

#include <time.h>

// Less than this is not worth a sentence: a few stacks and the static data take as much.
#define NOTEWORTHY_BYTES (16 << 20)
// The share of the figure that may be locked before it is only a bound.
#define TOLERANCE 0.10
// A walk that takes more CPU time than this is repeated only after so many times as long.
#define CHEAP_WALK_US (250 * G_TIME_SPAN_MILLISECOND)
enum { WALK_REST_FACTOR = 50 };

// clang-format off
#define HEAP_CALLS                                                                      \
    INJECT_SYSTEM_CALL(madvise), INJECT_SYSTEM_CALL(futex), INJECT_SYSTEM_CALL(brk),    \
    INJECT_SYSTEM_CALL(mmap), INJECT_SYSTEM_CALL(munmap), INJECT_SYSTEM_CALL(mprotect), \
    INJECT_SYSTEM_CALL(clock_gettime)
// clang-format on
static const struct inject_system_call PLAIN_CALLS[] = {HEAP_CALLS, {0}};
static const struct inject_system_call THREAD_CALLS[] = {
    HEAP_CALLS,
    INJECT_SYSTEM_CALL(sched_yield),
    INJECT_SYSTEM_CALL(clone),
    {"clone3", 435}, // newer than the oldest headers that this builds with
    {0},
};

static bool read_rss(pid_t pid, uint64_t *rss_bytes, uint64_t *anonymous_bytes, GError **error)
{
    struct proc_status status;
    if (!proc_read_status(pid, &status, NULL) || !status.has_rss)
        return inject_fail(error, INJECT_GONE, "process %d has ended", pid);
    *anonymous_bytes = status.rss_anon_bytes;
    *rss_bytes = status.rss_anon_bytes + status.rss_file_bytes + status.rss_shared_bytes;
    return true;
}

static void note_outside(struct trim *trim, const struct process *process,
                         const struct glibc_walk *walk)
{
    uint64_t outside = wire_less(process->status.rss_anon_bytes, walk->total.resident_bytes);
    if (outside > MAX(walk->total.resident_bytes, NOTEWORTHY_BYTES))
        sentences_add(trim->notes,
                      "%s of RSS is outside glibc's heap, where a trim does not reach: in the "
                      "program's own pools or allocator, or in stacks.",
                      BYTES(outside));
}

// malloc_trim is public, so it is called also where the heap cannot be read.
static struct glibc_walk *survey_heap(struct trim *trim, const struct progress *progress)
{
    g_autoptr(GError) why = NULL;
    struct process *process = process_inspect(trim->target->pid, PROC_SMAPS, &why);
    struct glibc_walk *walk = process ? glibc_walk(process, progress, &why) : NULL;
    if (walk) {
        const struct glibc_usage *total = &walk->total;
        trim->reachable_bytes =
            (struct figure){(double)(total->trimmable_bytes + total->top_bytes * walk->is_writable),
                            (double)total->unread_bytes};
        if (!walk->is_writable && total->top_bytes)
            sentences_add(trim->notes,
                          "%s at the tops of the threads' arenas is left, since this layout of "
                          "glibc %s has not been confirmed.",
                          BYTES(total->top_bytes), walk->version);
        note_outside(trim, process, walk);
    } else {
        sentences_add(trim->notes,
                      "The heap was not read, so the tops of the threads' arenas are left: %s.",
                      why->message);
    }
    process_free(process);
    return walk;
}

static void survey_if_due(struct trim *trim, const struct progress *progress)
{
    if (!trim->is_dry_run && g_get_monotonic_time() < trim->walk_due_us)
        return;
    clock_t start = clock();
    g_clear_pointer(&trim->walk, glibc_walk_free);
    trim->walk = survey_heap(trim, progress);
    gint64 cost_us = (clock() - start) * G_USEC_PER_SEC / CLOCKS_PER_SEC;
    trim->walk_due_us =
        cost_us > CHEAP_WALK_US ? g_get_monotonic_time() + WALK_REST_FACTOR * cost_us : 0;
}

static void note_locked(struct trim *trim)
{
    struct task task;
    double reachable = trim->reachable_bytes.value;
    if (task_read(trim->target->pid, trim->target->pid, &task) && reachable > 0 &&
        (double)task.locked_bytes > TOLERANCE * reachable) {
        trim->reachable_bytes = figure_bound(reachable);
        sentences_add(trim->notes, "The process has locked memory, which cannot be given back.");
    }
}

static bool ask(struct trim *trim, struct provider *provider)
{
    const struct glibc_walk *walk = trim->walk;
    const struct trimmer *trimmer = &provider->allocator->trimmer;
    uint64_t free_bytes = 0, before = 0, after = 0;
    if ((trimmer->count_free_bytes && !trimmer->count_free_bytes(&provider->remote, &free_bytes)) ||
        !read_rss(trim->target->pid, &trim->rss_before_bytes, &before, &provider->error))
        return false;
    if (trimmer->count_free_bytes)
        trim->reachable_bytes = figure_bound((double)MIN(free_bytes, before));
    trim->rss_after_bytes = trim->rss_before_bytes;
    if (trim->is_dry_run)
        return true;
    // The tops come second, since malloc_trim joins the fast bins' chunks to them.
    if (!trimmer->release(&provider->remote) ||
        (walk && walk->is_writable &&
         !arena_tops_release(trim->target, provider->loan, walk, &provider->error)) ||
        !read_rss(trim->target->pid, &trim->rss_after_bytes, &after, &provider->error))
        return false;
    trim->released_bytes = wire_less(before, after);
    return true;
}

static bool borrow_and_ask(struct trim *trim, struct provider *provider, GError **error)
{
    provider->loan = inject_borrow(
        trim->target, provider->allocator->trimmer.may_start_threads ? THREAD_CALLS : PLAIN_CALLS,
        error);
    if (!provider->loan)
        return false;
    gint64 start_us = g_get_monotonic_time();
    bool is_done = ask(trim, provider);
    inject_give_back(provider->loan);
    trim->borrowed_ns = (g_get_monotonic_time() - start_us) * 1000;
    if (provider->error)
        g_propagate_error(error, provider->error);
    else if (!is_done && inject_check_alive(trim->target, error))
        inject_fail(error, INJECT_REFUSED,
                    "process %d has a version of %s that lacks the calls for this",
                    trim->target->pid, trim->allocator);
    return is_done;
}

bool trim_run(struct trim *trim, const struct progress *progress, GError **error)
{
    g_clear_pointer(&trim->notes, g_ptr_array_unref);
    trim->notes = g_ptr_array_new_with_free_func(g_free);
    trim->reachable_bytes = NOT_OBSERVED;
    struct provider provider;
    uint64_t anonymous_bytes;
    if (!provider_find(trim->target, &provider, error) ||
        !read_rss(trim->target->pid, &trim->rss_before_bytes, &anonymous_bytes, error))
        return false;
    trim->rss_after_bytes = trim->rss_before_bytes;
    trim->allocator = wire_allocator_info(provider.allocator->id)->name;
    if (provider.allocator->has_arenas)
        survey_if_due(trim, progress);
    bool needs_thread = !trim->is_dry_run || provider.allocator->trimmer.count_free_bytes;
    if (!inject_check_alive(trim->target, error) ||
        (needs_thread && !borrow_and_ask(trim, &provider, error)))
        return false;
    note_locked(trim);
    return true;
}

void trim_clear(struct trim *trim)
{
    g_clear_pointer(&trim->notes, g_ptr_array_unref);
    g_clear_pointer(&trim->walk, glibc_walk_free);
}
