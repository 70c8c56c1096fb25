#include "wire/secret_words.h"

#include <string.h>

static const char CERTAIN_WORDS[] = "*password *passwd *passphrase *passcode *secret";
static const char LIKELY_WORDS[] =
    "*pass passin passout *pwd *pw *key *token *auth authentication authorization bearer *cookie "
    "cred creds *credential *credentials secrets passwords pin psk jwt otp totp sig signature salt "
    "community";
static const char LOOKALIKES[] =
    "bypass compass askpass multipass onepass twopass lowpass highpass "
    "monkey donkey turkey hockey hotkey pubkey sortkey";
// Before a likely word, these make it something else.
static const char PUBLIC_QUALIFIERS[] =
    "public pub primary foreign sort partition shard sharding cache routing group map hash unique "
    "row order lookup index max min num first last second two multi single start end page cpu";
// After any, these leave it a secret,
static const char FORMS[] = "value val string str text data hash hex b base plain raw old new";
// and these make the name that of something about a secret.
static const char ABOUT_WORDS[] =
    "file* path dir directory fd stdin env var command cmd program helper store name type method "
    "plugin* provider backend policy encryption algorithm format length len size count min max "
    "lifetime history interval timeout ttl time age expir* attempts errors check* require* prompt "
    "reuse url uri field column";

static const char SWITCH_VALUES[] = "on off yes no true false ''";
static const char COMMON_VALUES[] =
    "none null auto default all any id tcp udp http https localhost trust peer ident md5 sha1 "
    "sha256 "
    "scram-* ldap pam gssapi kerberos required optional stdin from is expire* history";
static const char FILE_NAMES[] =
    "*.pem *.key *.crt *.pub *.der *.p12 *.jks *.gpg *.txt *.log *.pid *.sock *.conf *.cnf *.cfg "
    "*.ini *.json *.yml *.yaml *.toml *.xml *.sql *.db *.csv *.jar *.sh *.py *.c *.gz *.properties";

static const struct wire_program PROGRAMS[] = {
    {WIRE_PROGRAM_CLIENT,
     "mysql* mariadb* mariabackup xtrabackup innobackupex mydumper myloader mycli mytop innotop "
     "pt-* mongo* cqlsh sshpass 7z 7za rar unrar login useradd usermod",
     .letters = "p", .attached = "p"},
    {WIRE_PROGRAM_CLIENT, "redis-* valkey-* keydb-* memtier_benchmark", .letters = "a",
     .attached = "a", .commands = "auth setuser"},
    {WIRE_PROGRAM_CLIENT, "sqlcmd bcp isql osql tsql ipmitool mosquitto_* zip unzip",
     .letters = "P", .attached = "P"},
    {WIRE_PROGRAM_CLIENT, "ldap* vsql", .letters = "w", .attached = "w"},
    {WIRE_PROGRAM_CLIENT, "snmp*", .letters = "cAX", .attached = "cAX"},
    {WIRE_PROGRAM_CLIENT, "ssh-keygen", .letters = "NP", .attached = "NP"},
    {WIRE_PROGRAM_CLIENT, "openssl", .letters = "kK"},
    {WIRE_PROGRAM_CLIENT, "curl", .letters = "b"},
    {WIRE_PROGRAM_CLIENT, "rabbitmqctl", .commands = "add_user change_password authenticate_user"},
    {WIRE_PROGRAM_CLIENT, "sqlplus rman expdp impdp sqlldr", .takes_slash_login = true},
    {.kind = WIRE_PROGRAM_LAUNCHER,
     "env sudo nice nohup timeout xargs sh bash dash ssh docker podman kubectl chroot strace "
     "ltrace "
     "gdb perf taskset prlimit"},
    {.kind = WIRE_PROGRAM_PLAIN,
     "mkdir rmdir mktemp cp mv ls rm chown chmod du df tar rsync scp sftp sshd git cc gcc g++ c++ "
     "cc1 cc1plus clang clang++ clang-* ld ar objdump cargo pytest grep egrep fgrep rg sed awk tee "
     "od uname ps pgrep pstree pidstat lsof renice ss netstat nc ncat nmap iptables tcpdump wget "
     "tmux ulimit journalctl systemctl umount nginx psql pg_* pgbench initdb createdb memcached"},
    {.kind = WIRE_PROGRAM_VERB,
     "install diff patch find sort top stat mount kill make go as ping screen date postgres"},
};

enum {
    SHORTEST_PIN = 4,   // digits
    LONGEST_PORT = 5,   // digits
    SHORTEST_TOKEN = 20 // characters: that of an AWS access key
};

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The words of a name are its runs of letters, and those of camelCase.
static struct wire_text next_word(const char *at, const char *end)
{
    while (at < end && !is_letter(*at))
        at++;
    struct wire_text word = {at, at};
    while (word.end < end && is_letter(*word.end) &&
           !(word.end > at && word.end[-1] >= 'a' && *word.end <= 'Z'))
        word.end++;
    return word;
}

// The last word of a compound says what it is: a master key is a key, and a key size is a size.
enum wire_secrecy wire_secrecy_of_name(struct wire_text name)
{
    enum wire_secrecy secrecy = WIRE_PUBLIC;
    bool is_named = false; // by a certain word, with nothing since that makes it about one
    struct wire_text previous = {name.start, name.start};
    for (struct wire_text word; word = next_word(previous.end, name.end), word.start < word.end;
         previous = word) {
        if (wire_text_is_among(word, CERTAIN_WORDS)) {
            is_named = true;
            secrecy = WIRE_SECRET_CERTAIN;
        } else if (wire_text_is_among(word, LIKELY_WORDS) &&
                   !wire_text_is_among(word, LOOKALIKES) &&
                   !wire_text_is_among(previous, PUBLIC_QUALIFIERS)) {
            secrecy = is_named ? WIRE_SECRET_CERTAIN : WIRE_SECRET_LIKELY;
        } else if (secrecy && !wire_text_is_among(word, FORMS)) {
            is_named &= !wire_text_is_among(word, ABOUT_WORDS);
            secrecy = is_named ? WIRE_SECRET_LIKELY : WIRE_PUBLIC;
        }
    }
    return secrecy;
}

// Base64 may start with a slash too, and then has capitals and seldom another slash soon.
static bool is_file(struct wire_text value)
{
    if (wire_text_is_among(value, ". .. - ./* ../* ~/* /etc/* /home/* /opt/* /run/* /tmp/* /usr/* "
                                  "/var/*"))
        return true;
    if (*value.start == '/' && wire_text_has_only(value, WIRE_LOWER WIRE_DIGITS "/._-"))
        return true;
    return wire_text_is_among(value, FILE_NAMES) &&
           wire_text_has_only(value, WIRE_LOWER WIRE_UPPER WIRE_DIGITS "/._-");
}

// Such as 2, 0-3, 2,2n, 10.0.0.1:80 and 53:53/udp, with no more than so many digits in a row.
static bool is_numeric(struct wire_text value, size_t most_digits)
{
    if (wire_text_is_among(value, "*/tcp */udp"))
        value.end -= strlen("/tcp");
    else if (wire_text_has_any(value, ",") && is_letter(value.end[-1]))
        value.end--;
    size_t digits = 0;
    for (const char *at = value.start; at < value.end && digits <= most_digits; at++)
        digits = *at >= '0' && *at <= '9' ? digits + 1 : 0;
    return digits <= most_digits && wire_text_has_only(value, WIRE_DIGITS ".,:-");
}

bool wire_value_is_secret(struct wire_text value, enum wire_secrecy secrecy)
{
    if (secrecy == WIRE_PUBLIC || value.start == value.end ||
        wire_text_is_among(value, SWITCH_VALUES))
        return false;
    if (secrecy == WIRE_SECRET_CERTAIN)
        return true;
    return !wire_text_is_among(value, COMMON_VALUES) && !is_file(value) &&
           !wire_text_is_among(value, "http://* https://* file://*") &&
           !is_numeric(value, secrecy == WIRE_SECRET_BY_LETTER ? LONGEST_PORT : SHORTEST_PIN - 1);
}

bool wire_is_issued_token(struct wire_text word)
{
    static const char *const PREFIXES[] = {
        "eyJ",  "AKIA", "ASIA",        "AIza",     "ya29.",  "ghp_",  "gho_",
        "ghs_", "ghu_", "github_pat_", "glpat-",   "pypi-A", "xoxb-", "xoxp-",
        "hvs.", "sk-",  "sk_live_",    "rk_live_", "hf_",
    };
    if (wire_text_length(word) < SHORTEST_TOKEN || !wire_text_has_any(word, WIRE_UPPER))
        return false;
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
        if (strncmp(word.start, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return false;
}

const struct wire_program *wire_program_named(struct wire_text word)
{
    const char *slash = memrchr(word.start, '/', wire_text_length(word));
    word.start = slash ? slash + 1 : word.start;
    for (size_t i = 0; i < sizeof PROGRAMS / sizeof *PROGRAMS; i++)
        if (wire_text_is_among(word, PROGRAMS[i].names))
            return &PROGRAMS[i];
    return NULL;
}
