#include "inject/seccomp.h"

#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { OURS = 62, OTHERS = 3 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, yes, no) BPF_JUMP(BPF_JMP | BPF_##test | BPF_K, value, yes, no)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define FATE(filter, architecture, number) \
    seccomp_worst_fate(filter, sizeof(filter) / sizeof *(filter), architecture, number)

static void the_architecture_and_the_number_decide(void **state)
{
    (void)state;
    const struct sock_filter filter[] = {
        LOAD(arch),        IF(JEQ, OURS, 1, 0), RETURN(KILL_PROCESS), LOAD(nr),
        IF(JGE, 9, 0, 1),  RETURN(TRAP),        IF(JGT, 5, 0, 1),     RETURN(ERRNO | 1),
        IF(JSET, 1, 0, 1), RETURN(USER_NOTIF),  RETURN(LOG),
    };
    assert_int_equal(FATE(filter, OTHERS, 2), FATE_MAY_KILL);
    assert_int_equal(FATE(filter, OURS, 2), FATE_ALLOWED);
    assert_int_equal(FATE(filter, OURS, 5), FATE_MAY_KILL);
    assert_int_equal(FATE(filter, OURS, 6), FATE_MAY_FAIL);
    assert_int_equal(FATE(filter, OURS, 9), FATE_MAY_KILL);
}

static void an_argument_or_an_address_may_be_anything(void **state)
{
    (void)state;
    const struct sock_filter filter[] = {
        LOAD(nr),
        IF(JEQ, 1, 0, 3),
        LOAD(args[2]),
        IF(JEQ, 4, 4, 0),
        RETURN(ERRNO),
        IF(JEQ, 2, 0, 2),
        LOAD(instruction_pointer),
        IF(JGT, 4096, 0, 1),
        RETURN(ALLOW),
        RETURN(KILL_THREAD),
    };
    assert_int_equal(FATE(filter, OURS, 0), FATE_ALLOWED);
    assert_int_equal(FATE(filter, OURS, 1), FATE_MAY_FAIL);
    assert_int_equal(FATE(filter, OURS, 2), FATE_MAY_KILL);
}

static void values_pass_through_registers_and_memory(void **state)
{
    (void)state;
    const struct sock_filter computed[] = {
        LOAD(nr),
        BPF_STMT(BPF_ST, 3),
        LOAD(args[0]),
        BPF_STMT(BPF_LDX | BPF_MEM, 3),
        BPF_STMT(BPF_MISC | BPF_TXA, 0),
        BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_A, 0),
    };
    assert_int_equal(FATE(computed, OURS, 7), FATE_ALLOWED);
    const struct sock_filter open[] = {LOAD(args[0]), BPF_STMT(BPF_RET | BPF_A, 0)};
    assert_int_equal(FATE(open, OURS, 7), FATE_MAY_KILL);
}

static void a_filter_that_runs_off_its_end_may_kill(void **state)
{
    (void)state;
    const struct sock_filter filter[] = {BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX), RETURN(ALLOW)};
    assert_int_equal(FATE(filter, OURS, 0), FATE_MAY_KILL);
    assert_int_equal(seccomp_worst_fate(filter, 0, OURS, 0), FATE_MAY_KILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_architecture_and_the_number_decide),
        cmocka_unit_test(an_argument_or_an_address_may_be_anything),
        cmocka_unit_test(values_pass_through_registers_and_memory),
        cmocka_unit_test(a_filter_that_runs_off_its_end_may_kill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
