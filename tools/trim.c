#include "cli.h"
#include "progress_bar.h"
#include "verbs.h"

#include "inject/trim.h"
#include "output/json/trim.h"
#include "output/text/trim.h"
#include "words/duration.h"

#include <signal.h>

#define LONGEST_INTERVAL_NS 1e17 // three years; any more would overflow

static struct {
    gboolean is_dry_run, as_json;
    char *every;
} flags;

static const GOptionEntry OPTIONS[] = {
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &flags.is_dry_run,
     "Say how much it would give back, and give nothing back", NULL},
    {"every", 0, 0, G_OPTION_ARG_FILENAME, &flags.every,
     "Do it again this often, such as 10s or 5m, until the process ends", "TIME"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &flags.as_json, "Print JSON; with --every, a line each time",
     NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "PID",
    .summary =
        "Has a running process, traced or not, give back the memory that it has freed. It borrows\n"
        "one idle thread for that, and refuses wherever this might not be safe.",
    .examples = "  malltrace trim --dry-run $(pidof mariadbd)\n"
                "  malltrace trim --every 10s $(pidof mariadbd)",
    .options = OPTIONS,
    .least = 1,
    .most = 1,
};

static volatile sig_atomic_t stopped;

static void stop(int number)
{
    stopped = number;
}

static bool trim_once(struct trim *trim, bool is_first, GError **error)
{
    struct progress_bar bar;
    progress_bar_init(&bar, "reading the heap");
    bool is_done = trim_run(trim, &bar.progress, error);
    progress_bar_erase(&bar);
    if (is_done && flags.as_json)
        (flags.every ? json_write_line : json_write)(stdout, json_trim(trim));
    else if (is_done)
        (is_first ? text_trim : text_trim_line)(stdout, trim);
    (void)fflush(stdout);
    return is_done;
}

// However short the interval, the process is left alone for as long as the last trim took.
static bool wait_for_turn(gint64 last_start_us, gint64 interval_us)
{
    enum { STEP_US = 100000 };
    gint64 now_us = g_get_monotonic_time();
    gint64 due_us = MAX(last_start_us + interval_us, 2 * now_us - last_start_us);
    for (; !stopped && now_us < due_us; now_us = g_get_monotonic_time())
        g_usleep(MIN(due_us - now_us, STEP_US));
    return !stopped;
}

static int trim_repeatedly(struct trim *trim, gint64 interval_us)
{
    (void)signal(SIGINT, stop);
    (void)signal(SIGTERM, stop);
    for (bool is_first = true;; is_first = false) {
        gint64 start_us = g_get_monotonic_time();
        g_autoptr(GError) error = NULL;
        if (!trim_once(trim, is_first, &error)) {
            if (is_first || (error->code != INJECT_BUSY && error->code != INJECT_GONE))
                return cli_error(error);
            cli_note("%s", error->message);
            if (error->code == INJECT_GONE)
                return CLI_OK;
        }
        if (!wait_for_turn(start_us, interval_us))
            return CLI_OK;
    }
}

static int trim_and_advise(struct trim *trim, const char *pid)
{
    g_autoptr(GError) error = NULL;
    if (!trim_once(trim, true, &error))
        return cli_error(error);
    if (!flags.as_json)
        cli_next(flags.is_dry_run ? "trim" : "report", pid);
    return CLI_OK;
}

int verb_trim(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    pid_t pid = cli_parse_pid(argv[0]);
    double interval_ns = flags.every ? duration_parse_ns(flags.every) : 0;
    if (flags.every && !(interval_ns > 0 && interval_ns < LONGEST_INTERVAL_NS))
        return cli_usage_error("--every '%s' is not a length of time such as 10s or 5m",
                               flags.every);

    g_autoptr(GError) error = NULL;
    struct inject_target *target = inject_open(pid, &error);
    struct trim trim = {target, .is_dry_run = flags.is_dry_run};
    int status = !target       ? cli_error(error)
                 : flags.every ? trim_repeatedly(&trim, (gint64)(interval_ns / 1000))
                               : trim_and_advise(&trim, argv[0]);
    trim_clear(&trim);
    inject_close(target);
    return status;
}
