#include "cli.h"
#include "progress_bar.h"
#include "verbs.h"

#include "collect/attach/attach.h"
#include "collect/attach/timer.h"
#include "words/duration.h"
#include "words/units.h"

#define LONGEST_NS 1e17 // three years; any more would overflow

static struct {
    char *directory, *duration;
} flags;

static const GOptionEntry OPTIONS[] = {
    {"dir", 0, 0, G_OPTION_ARG_FILENAME, &flags.directory,
     "Put the trace here (default: $MALLTRACE_DIR, or /dev/shm)", "DIRECTORY"},
    {"duration", 0, 0, G_OPTION_ARG_FILENAME, &flags.duration,
     "Detach after this long, such as 90s or 10m", "TIME"},
    CLI_NO_ARGUMENTS,
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "PID",
    .summary = "Starts the tracer in a running process, prints the trace's path and returns. It\n"
               "borrows one idle thread for that, and refuses wherever this might not be safe.",
    .examples = "  malltrace attach --duration 10m $(pidof mariadbd)",
    .options = OPTIONS,
    .least = 1,
    .most = 1,
};

static int attach(pid_t pid, uint64_t duration_ns, const char *operand)
{
    g_autoptr(GError) error = NULL;
    struct progress_bar bar;
    struct attach_result result;
    struct attach_wish wish = {flags.directory, duration_ns ? duration_ns + TIMER_GRACE_NS : 0};
    progress_bar_init(&bar, "reading the heap");
    bool is_done = attach_process(pid, wish, &bar.progress, &result, &error) &&
                   (!duration_ns || timer_start(pid, result.path, duration_ns, &error));
    progress_bar_erase(&bar);
    if (is_done) {
        for (guint i = 0; i < result.notes->len; i++)
            cli_note("%s", (char *)result.notes->pdata[i]);
        if (duration_ns)
            cli_note("tracing process %d for %s", pid, DURATION(duration_ns));
        else
            cli_note("tracing process %d until 'malltrace detach %d'", pid, pid);
        puts(result.path);
        (void)fflush(stdout);
        cli_next("report", duration_ns ? result.path : operand);
    }
    attach_result_clear(&result);
    return is_done ? CLI_OK : cli_error(error);
}

int verb_attach(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    pid_t pid = cli_parse_pid(argv[0]);
    double duration_ns = flags.duration ? duration_parse_ns(flags.duration) : 0;
    if (flags.duration && !(duration_ns >= 1 && duration_ns < LONGEST_NS))
        return cli_usage_error("--duration '%s' is not a length of time such as 90s or 10m",
                               flags.duration);
    return attach(pid, (uint64_t)duration_ns, argv[0]);
}
