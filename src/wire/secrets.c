// One pass from left to right. At each place the rules of secret_at() are tried in turn, and the
// first that applies says how far to copy and what to mask after that.
#include "wire/secrets.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define QUOTES "'\""
#define LETTERS WIRE_LOWER WIRE_UPPER
#define NAME_CHARACTERS LETTERS WIRE_DIGITS "_.-"

// Letters of switches that may stand before a password's letter, as in MySQL's -BNpSECRET.
static const char SWITCH_LETTERS[] = "ABCEGHLNTXbcfinqrstvx";

// Options of one dash that are words, and not -p with a password.
static const char P_WORDS[] =
    "password passwd passphrase pass passin passout password-* print0 prune "
    "proxy preset pretty progress preview pattern platform pix_fmt pubin pubout pbkdf2 prompt";
static const char P_STEMS[] =
    "port* print* path* perm* pthread* pipe* pedantic* profile* prefix* pid* plugin* "
    "proto* parallel* param* project* package* pool* peer* pprof* processor*";

enum {
    LONGEST_CLUSTER = 5,      // of switches behind one dash
    LONGEST_LOGIN = 4096,     // keeps the search for an @ from going over a long argument each time
    SHORTEST_URL_TOKEN = 20,  // a user name this long, with no password, is a token
    LONGEST_PID = 7,          // digits
    SHORTEST_PLAIN_SECRET = 4 // after -p, fewer letters than this are more switches
};

struct scan {
    struct wire_masker *masker;
    const char *start;
    const char *whole_until; // a value that starts before this may hold blanks
};

// What a rule finds is a struct wire_text: to mask, or if it is empty, to copy up to.
static const struct wire_text NOTHING;

static struct wire_text skip_to(const char *at)
{
    return (struct wire_text){at, at};
}

static bool is_in(char c, const char *characters)
{
    return c && characters && strchr(characters, c);
}

static struct wire_text run_of(const char *at, const char *characters)
{
    return (struct wire_text){at, at + strspn(at, characters)};
}

static struct wire_text run_until(const char *at, const char *characters)
{
    return (struct wire_text){at, at + strcspn(at, characters)};
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum wire_program_kind kind_of(const struct wire_program *program)
{
    return program ? program->kind : WIRE_PROGRAM_UNKNOWN;
}

static bool is_plain(const struct wire_program *program)
{
    return kind_of(program) == WIRE_PROGRAM_PLAIN || kind_of(program) == WIRE_PROGRAM_VERB;
}

// The quote that closes the one at `at`, or NULL.
static const char *closing_quote(const char *at, bool is_escaped)
{
    for (const char *next = at + 1; *next; next++)
        if (*next == '\\' && next[1] && !is_escaped)
            next++;
        else if (*next == *at)
            return next;
    return NULL;
}

// A value runs up to one of `stops`, over any quoted parts. Without stops it takes all the rest.
static struct wire_text value_until(const char *start, const char *stops)
{
    const char *at = start;
    if (!*stops)
        return run_until(start, "");
    if (starts_with(start, WIRE_MASK) && is_in(start[strlen(WIRE_MASK)], ",;)}"))
        return run_of(start, "*");
    for (; *at && !is_in(*at, stops); at++) {
        bool is_escaped = *at == '\\' && at[1];
        at += is_escaped;
        const char *closing = is_in(*at, QUOTES) ? closing_quote(at, is_escaped) : NULL;
        if (closing && is_in(closing[1], ",;)}"))
            return (struct wire_text){start, closing + 1};
        at = closing ? closing : at;
    }
    return (struct wire_text){start, at};
}

static struct wire_text value_at(const struct scan *scan, const char *at)
{
    return value_until(at, at < scan->whole_until ? "" : BLANKS);
}

static struct wire_text if_secret(const struct scan *scan, struct wire_text value,
                                  enum wire_secrecy secrecy)
{
    bool is_pid = secrecy == WIRE_SECRET_BY_LETTER &&
                  kind_of(scan->masker->program) == WIRE_PROGRAM_LAUNCHER &&
                  wire_text_length(value) <= LONGEST_PID && wire_text_has_only(value, WIRE_DIGITS);
    if (is_pid || !wire_value_is_secret(value, secrecy))
        return NOTHING;
    scan->masker->after_option = false;
    // What was taken for the secret may only have announced it.
    if (wire_text_is_among(value, "password bearer basic"))
        scan->masker->next = WIRE_SECRET_LIKELY;
    return value;
}

// The value of a user option: USER:SECRET, and Samba's USER%SECRET.
static struct wire_text after_user(const struct scan *scan, const char *at)
{
    struct wire_text user = run_of(at + is_in(*at, QUOTES), NAME_CHARACTERS "@\\");
    if (is_plain(scan->masker->program) || !is_in(*user.end, ":%") || starts_with(user.end, "://"))
        return NOTHING;
    struct wire_text value = is_in(*at, QUOTES) ? value_until(user.end + 1, *at == '"' ? "\"" : "'")
                                                : value_at(scan, user.end + 1);
    bool is_group = kind_of(scan->masker->program) == WIRE_PROGRAM_LAUNCHER &&
                    (wire_text_has_only(value, WIRE_DIGITS) ||
                     (wire_text_length(value) == wire_text_length(user) &&
                      !strncmp(user.start, value.start, wire_text_length(user))));
    return is_group ? NOTHING : if_secret(scan, value, WIRE_SECRET_CERTAIN);
}

// The word that an option or a keyword has announced. Another option is not that.
static struct wire_text announced(const struct scan *scan, const char *at)
{
    struct wire_masker *masker = scan->masker;
    enum wire_secrecy secrecy = masker->rest_is_secret ? WIRE_SECRET_CERTAIN : masker->next;
    bool is_login = masker->next_is_login;
    masker->next = WIRE_PUBLIC;
    masker->next_is_login = false;
    if (is_login) {
        struct wire_text secret = after_user(scan, at), user = run_until(at, BLANKS);
        return secret.start || *at == '-' || !wire_text_has_only(user, NAME_CHARACTERS)
                   ? secret
                   : skip_to(user.end);
    }
    if (!secrecy)
        return NOTHING;
    struct wire_text value = value_at(scan, at);
    bool is_option =
        *at == '-' && (secrecy == WIRE_SECRET_BY_LETTER || wire_text_length(value) == 2 ||
                       (at[1] == '-' && is_in(at[2], WIRE_LOWER)));
    return is_option || wire_text_is_among(value, "; && || | for")
               ? NOTHING
               : if_secret(scan, value, secrecy);
}

// Whether -pREST, after any switches, gives an unknown program a password.
static bool may_be_password(struct wire_text option, struct wire_text rest)
{
    bool is_word = wire_text_has_only(rest, WIRE_LOWER "-_.=/");
    bool has_switches = rest.start - option.start > 1;
    struct wire_text name = run_of(option.start, WIRE_LOWER "-_.");
    if (wire_text_length(rest) < SHORTEST_PLAIN_SECRET && wire_text_has_only(rest, LETTERS))
        return false;
    if ((*name.end == '=' && name.end > rest.start + 1) || wire_text_is_among(option, P_WORDS) ||
        (name.end == option.end && wire_text_is_among(name, P_STEMS)))
        return false;
    return !has_switches || !is_word || is_in(*option.start, "ABCEGHLNT");
}

// -p SECRET, -pSECRET, -BpSECRET, -u USER:SECRET and their like.
static struct wire_text short_option(const struct scan *scan, const char *at)
{
    struct wire_masker *masker = scan->masker;
    const struct wire_program *program = masker->program;
    struct wire_text option = run_until(at + 1, BLANKS);
    if (is_plain(program))
        return NOTHING;
    if (wire_text_length(option) <= LONGEST_CLUSTER && wire_text_has_only(option, LETTERS) &&
        is_in(option.end[-1], "uU"))
        masker->next_is_login = true;
    else if (is_in(*option.start, "uU"))
        return after_user(scan, at + 2);

    for (const char *letter = option.start; letter < option.start + LONGEST_CLUSTER; letter++) {
        bool is_last = letter + 1 == option.end;
        bool is_sure = program && is_in(*letter, is_last ? program->letters : program->attached);
        if (is_last && is_sure)
            masker->next = WIRE_SECRET_CERTAIN;
        else if (is_last && is_in(*letter, "pa") &&
                 (letter == option.start || is_in(*option.start, WIRE_UPPER)))
            masker->next = WIRE_SECRET_BY_LETTER;
        else if (is_sure)
            return value_at(scan, letter + 1);
        else if (*letter == 'p' &&
                 may_be_password(option, (struct wire_text){letter + 1, option.end}))
            return if_secret(scan, value_at(scan, letter + 1 + (letter[1] == '=')),
                             WIRE_SECRET_BY_LETTER);
        if (is_last || !is_in(*letter, SWITCH_LETTERS))
            break;
    }
    if (masker->next || masker->next_is_login)
        masker->after_option = true;
    return masker->next || masker->next_is_login ? skip_to(option.end) : NOTHING;
}

// Percona's h=HOST,u=USER,p=SECRET.
static bool is_in_data_source(const struct scan *scan, const char *at)
{
    while (at > scan->start && !is_in(at[-1], BLANKS))
        at--;
    for (const char *first = at; *at && !is_in(*at, BLANKS); at++)
        if (is_in(*at, "huDPS") && at[1] == '=' && (at == first || is_in(at[-1], ",=" QUOTES)))
            return true;
    return false;
}

// What ends the value of a pair, going by what stands around its name.
static const char *stops_of(const struct scan *scan, struct wire_text name)
{
    bool is_whole = name.start < scan->whole_until;
    if (is_in(*name.end, "\\(" QUOTES))
        return ",})" BLANKS;
    switch (name.start > scan->start ? name.start[-1] : ' ') {
    case ';':
        return ";";
    case '?':
    case '&':
        return is_whole ? "&" : "&" BLANKS;
    case ',':
        return is_whole ? "," : "," BLANKS;
    case '"':
        return "\"";
    case '\'':
        return "'";
    default:
        return is_whole ? "" : BLANKS;
    }
}

// NAME=SECRET, NAME = SECRET, NAME: SECRET, "NAME": "SECRET" and NAME('SECRET').
static struct wire_text pair(const struct scan *scan, struct wire_text name)
{
    const char *sign = run_of(run_of(name.end, "\\" QUOTES).end, " ").end;
    bool is_in_path = name.start > scan->start + 1 && is_in(name.start[-1], "/@") &&
                      !is_in(name.start[-2], BLANKS);
    if (!(*sign == '=' ||
          (*sign == ':' && !is_in_path && sign[1] != ':' && !starts_with(sign, "://")) ||
          (*sign == '(' && is_in(sign[1], QUOTES))))
        return NOTHING;
    const char *value = *sign == ':' || sign > name.end ? run_of(sign + 1, " ").end : sign + 1;
    if (*name.start == '-' && wire_text_is_among(name, "*user *username *login *userid"))
        return after_user(scan, value);
    if (starts_with(name.start, "p=") && is_in_data_source(scan, name.start))
        return value_until(value, name.start < scan->whole_until ? "," : "," BLANKS);
    enum wire_secrecy secrecy = wire_secrecy_of_name(name);
    if (!secrecy)
        return NOTHING;
    struct wire_text secret = if_secret(scan, value_until(value, stops_of(scan, name)), secrecy);
    return secret.start ? secret : skip_to(value);
}

// What follows the @ of a package, an image or an action, where a login has its host.
static bool is_version(const char *at)
{
    struct wire_text word = run_until(at, BLANKS),
                     number = run_of(at + is_in(*at, "v^~"), WIRE_DIGITS ".");
    size_t dots = 0;
    for (const char *c = number.start; c < number.end; c++)
        dots += *c == '.';
    return (number.end > number.start && number.end == word.end && dots < 3) ||
           wire_text_is_among(word, "sha256:* latest main master *.service");
}

// SCHEME://USER:SECRET@HOST, USER:SECRET@HOST and Oracle's USER/SECRET@HOST.
static struct wire_text login(const struct scan *scan, const char *at)
{
    struct wire_text scheme = run_of(at, LETTERS WIRE_DIGITS "+:");
    bool is_url = scheme.end > at && starts_with(scheme.end - 1, "://");
    if (wire_text_is_among(scheme, "jdbc:oracle:* mailto:*"))
        return skip_to((const char *)memrchr(at, ':', wire_text_length(scheme)) + 1);
    struct wire_text user = run_of(is_url ? scheme.end + strlen("//") : at, NAME_CHARACTERS "%+@$");
    struct wire_text name = run_of(user.start, LETTERS WIRE_DIGITS "_");
    if (is_url && *name.end == '@' && wire_text_length(name) >= SHORTEST_URL_TOKEN)
        return name;
    bool has_slash = *user.end == '/' && !is_url && name.end == user.end && is_in(*at, LETTERS);
    if ((*user.end != ':' && !has_slash) || *at == '-')
        return NOTHING;

    struct wire_text secret = {user.end + 1, NULL};
    for (const char *c = secret.start; *c && !is_in(*c, BLANKS) && c < at + LONGEST_LOGIN; c++)
        secret.end = *c == '@' ? c : secret.end;
    if (!secret.end && has_slash && scan->masker->program &&
        scan->masker->program->takes_slash_login)
        secret = run_until(secret.start, BLANKS);
    else if (!secret.end || (!is_url && (*secret.start == '/' || is_version(secret.end + 1))))
        return NOTHING;
    const char *after_port = run_of(secret.start, WIRE_DIGITS).end;
    if (has_slash ? wire_text_has_any(secret, "/")
                  : after_port > secret.start && is_in(*after_port, "/?"))
        return NOTHING;
    return if_secret(scan, secret, WIRE_SECRET_CERTAIN);
}

// A secret that its own first characters give away.
static struct wire_text token(const char *at, struct wire_text name)
{
    if (wire_text_is_among(name, "-----begin") && strstr(at, "PRIVATE KEY"))
        return run_until(at, "");
    return wire_is_issued_token(name) ? name : NOTHING;
}

// A later word may name the program, as in "sudo mysql", but must not make the masking laxer by
// chance, as a database that is called git would.
static void note_program(struct wire_masker *masker, const struct wire_program *named)
{
    enum wire_program_kind now = kind_of(masker->program);
    bool is_command = !masker->has_command || now == WIRE_PROGRAM_LAUNCHER;
    if (masker->after_option && !is_command)
        return;
    if (!is_plain(named) || is_command ||
        (named->kind == WIRE_PROGRAM_PLAIN && now == WIRE_PROGRAM_UNKNOWN))
        masker->program = named;
}

// A word that is no option: a program, or a keyword of SQL or of a client's own commands.
static void note_bare_word(struct wire_masker *masker, struct wire_text word)
{
    const struct wire_program *named = wire_program_named(word);
    const char *next = run_of(word.end, "\\" BLANKS).end;
    if (named) {
        note_program(masker, named);
    } else if (wire_text_is_among(word, "identified") ||
               (wire_text_is_among(word, "password") &&
                wire_text_is_among(run_until(next, BLANKS), "for"))) {
        masker->in_credential = true;
    } else if (masker->in_credential) {
        bool announces = wire_text_is_among(word, "by as using replace password");
        masker->next = announces ? WIRE_SECRET_CERTAIN : WIRE_PUBLIC;
    } else if (masker->program && wire_text_is_among(word, masker->program->commands)) {
        masker->rest_is_secret = true;
    } else if (wire_text_is_among(word, "requirepass masterauth bearer *authtoken") ||
               (wire_text_has_only(word, NAME_CHARACTERS) && masker->has_command &&
                wire_secrecy_of_name(word) == WIRE_SECRET_CERTAIN &&
                (is_in(*next, QUOTES) ||
                 !(is_plain(masker->program) || wire_text_is_among(word, "secret *passwd"))))) {
        masker->next = WIRE_SECRET_LIKELY;
    }
}

// A word that holds no secret itself, and may say something about the next.
static struct wire_text note_word(struct wire_masker *masker, const char *at)
{
    struct wire_text word = run_until(at, BLANKS QUOTES);
    bool is_name = wire_text_has_only(word, NAME_CHARACTERS);
    if (*at != '-') {
        note_bare_word(masker, word);
    } else if (is_name) {
        struct wire_text first = run_of(run_of(at, "-").end, LETTERS);
        if (!wire_text_is_among(first, "no skip ask prompt without disable enable allow show"))
            masker->next = wire_secrecy_of_name(word);
        masker->next_is_login = wire_text_is_among(word, "*user *username *login");
    }
    masker->after_option = *at == '-' && is_name && !wire_text_is_among(word, "--");
    masker->has_command |= !wire_text_has_any(word, "=");
    bool announces = masker->next || masker->next_is_login || masker->rest_is_secret;
    return announces ? skip_to(run_of(word.end, QUOTES).end) : NOTHING;
}

static bool starts_word(const struct scan *scan, const char *at)
{
    const char *before = at;
    while (before > scan->start && is_in(before[-1], QUOTES "(`") && at - before < 2)
        before--;
    return before == scan->start || is_in(before[-1], BLANKS ";|") ||
           (before[-1] == '=' && (before < at || *at == '-'));
}

static struct wire_text secret_at(const struct scan *scan, const char *at)
{
    struct wire_masker *masker = scan->masker;
    char before = at > scan->start ? at[-1] : ' ';
    if (is_in(*at, BLANKS))
        return NOTHING;
    struct wire_text found = announced(scan, at);
    if (found.start)
        return found;
    if (*at == '|' || starts_with(at, "&&") || (*at == ';' && is_in(at[1], BLANKS)))
        *masker = (struct wire_masker){0};
    if (*at == '=' && masker->in_credential)
        masker->next = WIRE_SECRET_CERTAIN;
    if (is_in(before, NAME_CHARACTERS) || !is_in(*at, NAME_CHARACTERS "/"))
        return NOTHING;

    bool is_word = starts_word(scan, at);
    struct wire_text name = run_of(at, NAME_CHARACTERS);
    if (is_word && *at == '-' && is_in(at[1], LETTERS))
        found = short_option(scan, at);
    if (!found.start)
        found = token(at, name);
    if (!found.start)
        found = pair(scan, name);
    if (!found.start && before != '/')
        found = login(scan, at);
    return !found.start && is_word ? note_word(masker, at) : found;
}

static size_t append(char *masked, size_t length, size_t room, struct wire_text text)
{
    size_t added =
        wire_text_length(text) < room - 1 - length ? wire_text_length(text) : room - 1 - length;
    memcpy(masked + length, text.start, added);
    return length + added;
}

size_t wire_mask_argument(struct wire_masker *masker, const char *argument, char *masked,
                          size_t room)
{
    struct wire_text first = run_until(argument, BLANKS);
    struct scan scan = {masker, argument, masker->next_is_script ? argument : first.end};
    if (!*argument)
        masker->next = WIRE_PUBLIC;
    masker->in_credential &= *argument != '-';
    size_t length = 0;
    for (const char *at = argument; *at && length < room - 1;) {
        struct wire_text found = secret_at(&scan, at);
        found = found.start ? found : skip_to(at + 1);
        length = append(masked, length, room, (struct wire_text){at, found.start});
        if (found.end > found.start)
            length = append(masked, length, room, run_until(WIRE_MASK, ""));
        at = found.end;
    }
    masked[length] = '\0';
    masker->in_credential &= !*first.end;
    masker->next_is_script =
        *argument == '-' && !masker->next && wire_text_is_among(first, "-c -ec -lc -xc");
    return length;
}

void wire_mask_list(char *const *arguments, char *list, size_t room)
{
    struct wire_masker masker = {0};
    memset(list, 0, room);
    // The last byte is the empty string that ends the list, so an empty argument is spelt out.
    for (size_t used = 0; *arguments && used + 2 < room; arguments++) {
        size_t length = wire_mask_argument(&masker, *arguments, list + used, room - 1 - used);
        used +=
            (length ? length : append(list + used, 0, room - 1 - used, run_until("''", ""))) + 1;
    }
}

bool wire_keeps_arguments(const char *setting)
{
    struct wire_text word = run_until(setting ? run_of(setting, BLANKS).end : "", BLANKS);
    return word.start == word.end || wire_text_is_among(word, "1 yes on true");
}
