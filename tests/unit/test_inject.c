// Borrows the thread of a fork child, whose functions are at the addresses that they have here.
#include "inject/borrow.h"
#include "inject/task.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static const struct inject_system_call NO_CALLS[] = {{0}};

struct child {
    pid_t pid;
    int input;
    struct inject_target *target;
};

// Exits with 0 only if the wait ends as it would have, with errno and the mask as they were.
static void wait_for_input(int fd)
{
    sigset_t mask;
    errno = EDOM;
    bool is_whole = poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1 && errno == EDOM;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    _exit(is_whole && !sigismember(&mask, SIGTERM) ? 0 : 1);
}

static struct child start_child(void)
{
#ifndef __x86_64__
    skip();
#endif
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct child child = {fork(), ends[1], NULL};
    if (child.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        wait_for_input(ends[0]);
    }
    close(ends[0]);
    child.target = inject_open(child.pid, NULL);
    assert_non_null(child.target);
    return child;
}

static void finish_child(struct child *child)
{
    int status;
    inject_close(child->target);
    assert_int_equal(write(child->input, "", 1), 1);
    assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
    assert_int_equal(status, 0);
    close(child->input);
}

static struct inject_loan *borrow(const struct child *child)
{
    g_autoptr(GError) error = NULL;
    struct inject_loan *loan = inject_borrow(child->target, NO_CALLS, &error);
    if (!loan)
        fail_msg("%s", error->message);
    return loan;
}

static void symbols_are_those_that_the_loader_gives(void **state)
{
    (void)state;
    struct child child = start_child();
    void *libc = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
    const char *const names[] = {"malloc_trim", "realpath", "pthread_cond_wait", "optarg", "nil"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_int_equal(inject_symbol(child.target, child.target->libc, names[i]),
                         (uint64_t)dlsym(libc, names[i]));
    assert_int_equal(inject_symbol(child.target, child.target->libc, "strlen"), 0); // an IFUNC
    assert_null(inject_definer(child.target, child.target->libc, "malloc_trim"));
    finish_child(&child);
}

static uint64_t weigh(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, const char *text)
{
    errno = ERANGE;
    return a + 10 * b + 100 * c + 1000 * d + 10000 * e + (strlen(text) << 40);
}

static void calls_take_arguments_and_leave_no_trace(void **state)
{
    (void)state;
    struct child child = start_child();
    g_autofree char *maps = g_strdup_printf("/proc/%d/maps", child.pid), *before = NULL;
    assert_true(g_file_get_contents(maps, &before, NULL, NULL));
    for (int round = 0; round < 3; round++) {
        struct inject_loan *loan = borrow(&child);
        for (int call = 0; call < 2; call++) {
            uint64_t text = inject_place_string(loan, "seven b"), result = 0;
            assert_true(inject_call(loan, (uint64_t)weigh, INJECT_ARGUMENTS(call, 2, 3, 4, 5, text),
                                    &result, NULL));
            assert_int_equal(result, (UINT64_C(7) << 40) + 54320 + call);
        }
        inject_give_back(loan);
    }
    g_autofree char *after = NULL;
    assert_true(g_file_get_contents(maps, &after, NULL, NULL));
    assert_string_equal(before, after);
    finish_child(&child);
}

static void data_is_not_called_and_lost_data_stops_calls(void **state)
{
    (void)state;
    static char large[INJECT_DATA_BYTES + 1];
    struct child child = start_child();
    struct inject_loan *loan = borrow(&child);
    assert_false(inject_call(loan, 0, INJECT_ARGUMENTS(0), NULL, NULL));
    assert_false(inject_call(loan, (uint64_t)large, INJECT_ARGUMENTS(0), NULL, NULL));
    assert_true(inject_call(loan, (uint64_t)getpid, INJECT_ARGUMENTS(0), NULL, NULL));
    assert_int_equal(inject_place(loan, large, sizeof large), 0);
    assert_false(inject_call(loan, (uint64_t)getpid, INJECT_ARGUMENTS(0), NULL, NULL));
    inject_give_back(loan);
    finish_child(&child);
}

static void a_process_that_ends_in_the_call_is_gone(void **state)
{
    (void)state;
    struct child child = start_child();
    struct inject_loan *loan = borrow(&child);
    g_autoptr(GError) error = NULL;
    assert_false(inject_call(loan, (uint64_t)_exit, INJECT_ARGUMENTS(0), NULL, &error));
    assert_int_equal(error->code, INJECT_GONE);
    inject_give_back(loan);
    inject_close(child.target);
}

static void stay_for_a_byte(int fd)
{
    char byte;
    errno = ERANGE;
    if (read(fd, &byte, 1) != 1)
        _exit(1);
}

static void a_call_that_the_user_will_not_wait_for_ends_by_itself(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct child child = start_child();
    struct inject_loan *loan = borrow(&child);
    g_autoptr(GError) error = NULL;
    (void)raise(SIGINT);
    assert_false(
        inject_call(loan, (uint64_t)stay_for_a_byte, INJECT_ARGUMENTS(ends[0]), NULL, &error));
    assert_int_equal(error->code, INJECT_FAILED);
    (void)signal(SIGINT, SIG_IGN);
    inject_give_back(loan);
    (void)signal(SIGINT, SIG_DFL);
    assert_int_equal(write(ends[1], "", 1), 1);
    finish_child(&child);
}

static void a_shadow_stack_is_refused(void **state)
{
    (void)state;
    struct task task;
    task_parse("Name:\tx\nState:\tS (sleeping)\nTgid:\t7\nPid:\t8\nNSpid:\t8\t2\n"
               "x86_Thread_features:\t\nx86_Thread_features_locked:\tshstk wrss\n",
               &task);
    assert_int_equal(task.own_tid, 2);
    assert_true(task_check(&task, NULL));

    g_autoptr(GError) error = NULL;
    task_parse("Name:\tx\nTgid:\t7\nx86_Thread_features:\tshstk \n", &task);
    assert_false(task_check(&task, &error));
    assert_non_null(strstr(error->message, "shadow stack"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_those_that_the_loader_gives),
        cmocka_unit_test(calls_take_arguments_and_leave_no_trace),
        cmocka_unit_test(data_is_not_called_and_lost_data_stops_calls),
        cmocka_unit_test(a_process_that_ends_in_the_call_is_gone),
        cmocka_unit_test(a_call_that_the_user_will_not_wait_for_ends_by_itself),
        cmocka_unit_test(a_shadow_stack_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
