// sources: src/wire/secrets.c src/wire/secret_words.c src/wire/text.c
// sanitize: address
#include "wire/secrets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

enum { ROOM = 1024, MOST_WORDS = 32 };

// A command line has a ^ between its arguments. Each # is a secret, and must become the mask with
// nothing else changed.
// clang-format off
static const char *const SECRETS[] = {
    // Names
    "x^--password=#^db", "x^--password^#^db", "x^--PASSWORD=#", "x^-password^#", "x^-password=#",
    "x^--passwd=#", "x^--pass=#", "x^--pass^#", "x^--pwd=#", "x^--pw^#", "x^--password1=#",
    "x^--passphrase=#", "x^--mysql-password=#", "x^--dbPassword=#", "x^--db.password=#",
    "x^--requirepass^#", "x^--masterauth^#", "x^--wsrep_sst_auth=#", "x^--rootpw^#",
    "x^--encrypt-key=#", "x^--key=#", "x^--key^#", "x^--apikey=#", "x^--api-key^#", "x^--apiKey=#",
    "x^--s3-secret-key=#", "x^--access_key=#", "x^--license-key=#", "x^--client-secret^#",
    "x^--token=#", "x^--auth-token^#", "x^--auth=#", "x^--credentials=#", "x^--creds^#",
    "x^--cookie=#", "x^--psk=#", "x^--pin^#", "x^--jwt=#", "x^--oauth2-bearer^#",
    "x^--password-hash=#", "x^--key-hex=#", "x^--password-for-admin=#", "x^--tls-key-file-pass^#",
    "x^--sslPEMKeyPassword^#", "x^/password:#", "erl^-setcookie^#", "keytool^-storepass^#",
    "java^-Djavax.net.ssl.keyStorePassword=#", "java^-Dspring.datasource.password=#",
    "openssl^enc^-pass^#", "openssl^rsa^-passin^#", "helm^--set^db.password=#",
    "env^MYSQL_PWD=#^mysql", "env^PGPASSWORD=#", "env^AWS_SECRET_ACCESS_KEY=#", "env^SSHPASS=#",
    "env^SECRET_KEY_BASE=#", "env^REDISCLI_AUTH=#", "docker^run^-e^DB_PASS=#^image",
    "docker^run^--env=DB_PASS=#", "GITHUB_TOKEN=#^x",
    // Letters
    "x^-p^#^db", "x^-p#^db", "x^-Bp#", "x^-BNp#", "x^-Bp^#", "x^-a^#", "x^-u^root:#", "x^-uroot:#",
    "x^--user=root:#", "x^--user^root:#", "x^--proxy-user^me:#", "mysql^-uroot^-p#^db",
    "mysql^-p^#", "mysql^-vvp#", "/usr/bin/mariadb-dump^-qp#", "sudo^-E^mysql^-p#", "mysql^git^-p#",
    "docker^exec^mysql1^redis-cli^-a^#", "redis-cli^-h^mysql1^-a^#", "redis-cli^-p^6379^-a^#^ping",
    "sqlcmd^-U^sa^-P^#", "isql^-P#", "ipmitool^-P^#", "zip^-rP^#^a.zip", "ldapsearch^-xw^#",
    "snmpwalk^-c^#^host", "ssh-keygen^-N^#", "openssl^enc^-k^#", "sshpass^-p^#^ssh^-p^22^host",
    "docker^login^-p^#", "curl^-sSu^me:#^https://host/", "smbclient^-U^me%#", "x^install^-p^#",
    "x^--db^psql^-p^#", "ssh^host^./x^-p^#", "x^--opts=-p#",
    // Words
    "mysqladmin^-uroot^password^#", "redis-cli^AUTH^#", "redis-cli^config^set^requirepass^#",
    "aws^configure^set^aws_secret_access_key^#", "rabbitmqctl^add_user^#^#",
    // Shapes
    "x^h=db,p=#", "x^h=db,u=me,p=#,D=shop", "x^p=#,h=db", "x^--source=h=db,p=#,t=orders",
    "x^scott/#@db", "x^scott/#@//db:1521/orcl", "x^scott/#@10.0.0.1", "x^userid=scott/#@db",
    "sqlplus^scott/#", "x^jdbc:oracle:thin:scott/#@db", "x^postgresql://me:#@db:5432/shop",
    "x^redis://:#@db", "x^--uri=mongodb+srv://me:#@a,b/shop", "x^me:#@tcp(db:3306)/shop",
    "x^--dsn=me:#@db", "x^https://me@corp.example:#@host/", "env^URL=amqp://me:#@db",
    "x^jdbc:mysql://db/shop?user=me&password=#&ssl=true", "x^https://host/a?access_token=#",
    "x^Server=db;User Id=me;Password=#;Pooling=true", "x^DSN=shop;PWD=#",
    "mount^-o^user=me,pass=#,ro", "curl^-H^Authorization: #", "curl^-H^X-Api-Key: #",
    "psql^host=localhost password=#", "x^--header=Cookie: #",
    "curl^-d^{\"user\":\"me\",\"password\":#,\"n\":1}",
};
// clang-format on

// The same inside longer text, where a blank ends a secret unless it is quoted.
static const char *const SECRETS_IN_TEXT[] = {
    "psql^host=db password=# dbname=shop",
    "sh^-c^mysql -u me -p# db",
    "sh^-c^MYSQL_PWD=# mysql db",
    "sh^-c^mkdir -p dir && x --password # db",
    "sh^-c^mkdir -p dir; x -p # db",
    "bash^-ec^cat dump | mysql -p# db",
    "ssh^host^redis-cli -a # ping",
    "x^--args=-uroot -p# db",
    "mysql -uroot -p# db",
    "mysql^-e^CREATE USER me IDENTIFIED BY # REQUIRE SSL",
    "mysql^-e^ALTER USER me IDENTIFIED WITH caching_sha2_password BY #",
    "mysql^-e^SET PASSWORD FOR 'me'@'%' = #",
    "mysql^-e^CHANGE MASTER TO MASTER_USER='me', MASTER_PASSWORD = # FOR CHANNEL 'a'",
    "x^CREATE USER me IDENTIFIED BY #^--size=16M",
    "x^--init-command=SET PASSWORD = #",
};

// A command line, and what it becomes.
static const char *const EXAMPLES[][2] = {
    {"mysql^-p1234", "mysql^-p***"},
    {"mysql^-pon^-pab", "mysql^-p***^-p***"},
    {"mysql^-e^GRANT ALL ON *.* TO me IDENTIFIED BY PASSWORD '*AB'",
     "mysql^-e^GRANT ALL ON *.* TO me IDENTIFIED BY *** ***"},
    {"mysql^-ppassword^--port=1", "mysql^-p***^--port=1"},
    {"x^-p^123456", "x^-p^***"},
    {"x^--pin=1234", "x^--pin=***"},
    {"x^--password=/etc/x y,a=b;c", "x^--password=***"},
    {"x^--password^-x1y2^db", "x^--password^***^db"},
    {"x^--password^two words^db", "x^--password^***^db"},
    {"x^--encrypt-key=/k3Jq+Zw9A==", "x^--encrypt-key=***"},
    {"x^mysql://me:p@ss/w:rd@db/shop", "x^mysql://me:***@db/shop"},
    {"x^A=a b;Password=c d;B=e", "x^A=a b;Password=***;B=e"},
    {"curl^-u^admin:admin", "curl^-u^admin:***"},
    {"openssl^enc^-pass^pass:abcd", "openssl^enc^-pass^***"},
    {"psql^-c^ALTER USER me PASSWORD 'a b';", "psql^-c^ALTER USER me PASSWORD ***;"},
    {"mysql^-e^SET PASSWORD = PASSWORD('a b')", "mysql^-e^SET PASSWORD = ***)"},
    {"mysql^-e^SELECT PASSWORD('a''b'), 1", "mysql^-e^SELECT PASSWORD(***), 1"},
    {"sh^-c^mysql -p'a b' db", "sh^-c^mysql -p*** db"},
    {"sh^-c^mysql \"-pab12\" db", "sh^-c^mysql \"-p*** db"},
    {"sh^-c^x \"--password=a b\" db", "sh^-c^x \"--password=***\" db"},
    {"sh^-c^mysql -e \"SET PASSWORD = \\\"a b\\\"\"", "sh^-c^mysql -e \"SET PASSWORD = ***"},
    {"sh^-c^curl -H 'Authorization: Bearer ab' url", "sh^-c^curl -H 'Authorization: ***' url"},
    {"sh^-c^curl -u 'me:a b' url", "sh^-c^curl -u 'me:***' url"},
    {"x^{\"token\": \"a,b c\", \"n\": 1}", "x^{\"token\": ***, \"n\": 1}"},
    {"x^eyJub3QiOiJyZWFsIn0.e30.madeUp", "x^***"},
    {"x^--id=ghp_"
     "MadeUpMadeUpMadeUp",
     "x^--id=***"},
    {"git^clone^https://0123456789abcdef0123@host/a", "git^clone^https://***@host/a"},
    {"x^--pem=-----BEGIN EC PRIVATE"
     " KEY-----\nabc",
     "x^--pem=***"},
    {"x^^--password^^db", "x^''^--password^''^db"},
};

// clang-format off
static const char *const INNOCENT[] = {
    "mkdir^-p^dir", "/bin/mkdir^-pv^dir", "sudo^-u^mysql^mkdir^-p^dir", "x^mkdir^-p^dir",
    "sh^-c^mysql -p && mkdir -p dir", "cp^-a^from^to", "cp^-p^from^to", "ls^-a^dir", "tee^-a^out",
    "install^-p^from^to", "ssh^-p^22^user@host", "ssh^-p2222^-i^deploy_key^host",
    "scp^-p^file^user@host:dir/file", "rsync^-avp^host:a^b", "git^log^-p^main", "patch^-p1",
    "tar^-xpf^a.tar", "ps^-p^123456", "strace^-p^1234567", "psql^-p^5432^-U^postgres^shop",
    "redis-cli^-p^6379^get^key", "docker^run^-p^8080:80^-p^53:53/udp^-u^1000:1000^image",
    "docker^run^-u^root:root^-v^/etc/passwd:/etc/passwd:ro^image:tag@sha256:0123abcd",
    "gcc^-pthread^-pipe^-pedantic^-pie^-Wpedantic^-fprofile-arcs^-lpthread",
    "find^.^-path^./a^-prune^-o^-print0", "env^CFLAGS=-pipe^make^-p", "perl^-pe^s/a/b/",
    "java^-cp^lib^-Xprof^-Dspring.profiles.active=prod^-XX:Flags=@file^Main", "date^-u^+%H:%M",
    "x^-p^8080", "x^-p3306", "x^-p^/run/x.pid", "x^-p^tcp", "x^-a^0.0.0.0:80", "x^-a^-b",
    "x^-port^80", "x^-port=80", "x^-pages=3", "x^-pidfile^x", "x^-type^f", "x^-input^a", "x^-cpu^a",
    "mysql^-p", "mysql^-p^-h^db", "mysql^-uapp_user1^-hprod1^-P3306^-Dshop", "mysql^-u^root^shop",
    "x^--password^--port=3306", "x^--port^3306", "x^--key-buffer-size=16M", "x^--key_size=16",
    "x^--key-buffer-size^16M", "x^--delay-key-write=ALL", "x^--max-keys=100000", "x^--keys=10000",
    "x^--innodb-ft-min-token-size=3", "x^--token-ttl=3600s", "x^--keyring-file-data=ring",
    "x^--default-authentication-plugin=mysql_native_password", "x^--ssl-key=/etc/mysql/a.pem",
    "x^--ssl-key^server.key^db", "x^--key-file=k", "x^--password-file=p", "x^--password-stdin^db",
    "x^--no-password^db", "x^--skip-password^db", "x^--ask-pass^db", "x^--validate-password=OFF",
    "x^--default_password_lifetime=180", "x^--validate_password.policy=STRONG",
    "postgres^-c^password_encryption=scram-sha-256", "initdb^--auth=trust", "x^--auth^--port^1",
    "x^--secure-auth=0", "x^--author=me", "x^--authority=ca", "x^--passive^host", "x^--passes=3",
    "x^--bypass=cache", "x^--compass=north", "x^--monkey=george", "x^--keyboard=us",
    "x^--keyspace^shop", "x^--tokenizer=bpe", "x^--primary-key=order_id", "x^--sort-key^name",
    "x^--public-key=abcd", "x^--secretary=me", "x^--pin=0-3", "ffmpeg^-pass^1", "sort^--key=2,2n",
    "x^--plugin-dir=/usr/lib", "x^--pid-file=a", "x^--user=mysql", "env^PWD=/home/Me^x",
    "env^MYSQL_ALLOW_EMPTY_PASSWORD=yes", "env^SSH_AUTH_SOCK=/tmp/s", "env^SSH_ASKPASS=ask",
    "x^user@host", "x^me@corp.example", "x^mailto:me@corp.example", "x^user@host:/a/b",
    "x^http://host:8080/x", "x^http://host:8080/x?to=me@host", "x^http://auth:8080/x",
    "x^ssh://git@host:22/a", "x^git@host:me/a.git", "x^jdbc:oracle:thin:@db:1521:orcl",
    "x^actions/checkout@v4", "x^@scope/name@1.2.3", "x^host.example/a/b@latest", "x^a/b",
    "x^system/getty@tty1.service", "x^p=0.5", "x^n=10,p=0.5", "x^h=db,P=3306,u=me", "x^12:30:00",
    "x^std::pair", "/usr/bin/passwd^me", "getent^passwd^me", "grep^password^notes",
    "kubectl^get^secret^name", "gh^auth^login", "cat^token^other", "openssl^req^-key^a.pem",
    "mysql^-e^SELECT user, password FROM t WHERE id = 1", "x^ASIA_PACIFIC", "x^sk-learn",
};
// clang-format on

static void replace(char *out, const char *pattern, const char *value)
{
    for (*out = '\0'; *pattern; pattern++)
        out += *pattern == '#' ? sprintf(out, "%s", value) : sprintf(out, "%c", *pattern);
}

static void mask(const char *line, char *masked)
{
    char copy[ROOM], *words[MOST_WORDS + 1] = {0};
    snprintf(copy, sizeof copy, "%s", line);
    size_t count = 0;
    for (char *rest = copy; rest && count < MOST_WORDS;)
        words[count++] = strsep(&rest, "^");
    wire_mask_list(words, masked, ROOM);
    for (char *end = masked + strlen(masked); end[1]; end += strlen(end))
        *end = '^';
}

static bool becomes(const char *line, const char *expected)
{
    char once[ROOM], twice[ROOM];
    mask(line, once);
    mask(once, twice);
    bool is_right = !strcmp(once, expected) && !strcmp(twice, expected);
    if (!is_right)
        print_error("%s gave %s, and then %s\n", line, once, twice);
    return is_right;
}

static size_t count_wrong(const char *const *patterns, size_t count, const char *secret)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        char line[ROOM], expected[ROOM];
        replace(line, patterns[i], secret);
        replace(expected, patterns[i], WIRE_MASK);
        wrong += !becomes(line, expected);
    }
    return wrong;
}

static void masks_each_spelling_and_nothing_else(void **state)
{
    (void)state;
    static const char *const VALUES[] = {"hunter2",
                                         "S3cr3t",
                                         "swordfish",
                                         "Tr0ub4dor!3",
                                         "9f86d081884c",
                                         "a-b_c.D1",
                                         "p\xc3\xa4ssw\xc3\xb6rt"};
    size_t wrong = 0;
    for (size_t i = 0; i < LENGTH_OF(VALUES); i++)
        wrong += count_wrong(SECRETS, LENGTH_OF(SECRETS), VALUES[i]) +
                 count_wrong(SECRETS_IN_TEXT, LENGTH_OF(SECRETS_IN_TEXT), VALUES[i]);
    wrong += count_wrong(SECRETS_IN_TEXT, LENGTH_OF(SECRETS_IN_TEXT), "'two words'");
    for (size_t i = 0; i < LENGTH_OF(EXAMPLES); i++)
        wrong += !becomes(EXAMPLES[i][0], EXAMPLES[i][1]);
    assert_int_equal(wrong, 0);
}

static void leaves_ordinary_arguments_alone(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(INNOCENT, LENGTH_OF(INNOCENT), ""), 0);
}

static void a_list_that_is_cut_shows_no_secret(void **state)
{
    (void)state;
    char *words[] = {"x", "mysql://me:QQQQ@db", "", "--password", "QQQQ", "end", NULL};
    for (size_t room = 2; room < 64; room++) {
        char *list = malloc(room);
        wire_mask_list(words, list, room);
        assert_null(memchr(list, 'Q', room));
        assert_true(!list[room - 1] && !list[room - 2]);
        free(list);
    }
}

// Arguments are spliced from the tables, and sit in blocks of their own size for the sanitizer.
static void any_text_stays_within_its_room(void **state)
{
    (void)state;
    unsigned seed = 1;
    struct wire_masker masker = {0};
    for (int round = 0; round < 20000; round++) {
        const char *a = SECRETS[rand_r(&seed) % LENGTH_OF(SECRETS)];
        const char *b = EXAMPLES[rand_r(&seed) % LENGTH_OF(EXAMPLES)][0];
        char *argument;
        a += rand_r(&seed) % strlen(a);
        int length = asprintf(&argument, "%s%.*s", a, rand_r(&seed) % (int)strlen(b), b);
        for (char *c = argument; (c = strchr(c, '^'));)
            *c = " '\"\\=:@;"[rand_r(&seed) % 8];
        char masked[ROOM];
        assert_in_range(wire_mask_argument(&masker, argument, masked, sizeof masked), 1,
                        WIRE_MASKED_ROOM(length) - 1);
        free(argument);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_each_spelling_and_nothing_else),
        cmocka_unit_test(leaves_ordinary_arguments_alone),
        cmocka_unit_test(a_list_that_is_cut_shows_no_secret),
        cmocka_unit_test(any_text_stays_within_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
