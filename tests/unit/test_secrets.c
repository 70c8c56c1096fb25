// sources: src/shim/base/secrets.c
#include "shim/base/secrets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

static void keeps_what_comes_before_a_secret(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {"mysql", "-phunter2", "-p"},
        {"mysql", "--password=hunter2", "--password="},
        {"--password", "hunter2", ""},
        {"--requirepass", "hunter2", ""},
        {"-a", "hunter2", ""},
        {"env", "MYSQL_PWD=hunter2", "MYSQL_PWD="},
        {"mysqld", "--wsrep-sst-auth=sst:hunter2", "--wsrep-sst-auth="},
        {"psql", "postgres://me:hunter2@db/x", "postgres://me:"},
        {"-c", "mysql -u me -phunter2 db", "mysql -u me -p"},
        {"-e", "CREATE USER me IDENTIFIED BY 'hunter2'", "CREATE USER me IDENTIFIED "},
        {"mysql", "-p", "-p"},
        {"--password", "--port=3306", "--port=3306"},
        {"mysqld", "--plugin-dir=/usr/lib", "--plugin-dir=/usr/lib"},
        {"curl", "http://host:8080/x", "http://host:8080/x"},
        {"/usr/bin/passwd", "me", "me"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        char shown[64] = "";
        memcpy(shown, CASES[i][1], secrets_public_length(CASES[i][0], CASES[i][1]));
        assert_string_equal(shown, CASES[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_what_comes_before_a_secret)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
