#include "cli.h"
#include "selection_flags.h"
#include "verbs.h"

#include "model/open.h"
#include "output/top/screen.h"
#include "output/top/service.h"
#include "output/top/view.h"

// A look at a large process takes long. The wait after it is at least this many times as long.
enum { WAIT_PER_LOOK = 4 };

struct top {
    struct selection selection; // of a service, which then stands in for the next three
    struct service *service;
    struct model *model;
    struct report *report;
    struct monitor monitor;
    struct top_view view;
    GError *trouble;
};

static double interval_seconds = 1;
static gboolean is_batch;
static int most_frames;

static const GOptionEntry options[] = {
    {"interval", 'i', 0, G_OPTION_ARG_DOUBLE, &interval_seconds, "Time between updates (default 1)",
     "SECONDS"},
    {"batch", 0, 0, G_OPTION_ARG_NONE, &is_batch, "Print plain frames, for a pipe or a file", NULL},
    {"count", 'n', 0, G_OPTION_ARG_INT, &most_frames, "The same, and stop after this many", "N"},
    SELECTION_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {
    .arguments = "[PID|TRACE|DIRECTORY]",
    .summary = "Show a process live: RSS against allocated bytes, rates, findings, kernel\n"
               "calls and callers. The default is the newest trace.\n\n"
               "Keys: q quits, p pauses, s sorts the callers, w charts the whole run.",
    .examples = "  malltrace top $(pidof mariadbd)\n"
                "  malltrace top --batch --interval 60 $(pidof mariadbd) >> memory.log\n",
    .options = options,
    .most = 1,
};

// Takes over `model`.
static void show(struct top *top, struct model *model)
{
    if (top->model && top->model->process.start_realtime_ns != model->process.start_realtime_ns)
        monitor_clear(&top->monitor);
    report_free(top->report);
    model_free(top->model);
    top->model = model;
    top->report = report_new(model, NULL, NULL, NULL);
    monitor_look(&top->monitor, top->report->analysis);
    top->view.report = top->report;
    top->view.monitor = &top->monitor;
}

static void look_again(struct top *top)
{
    g_clear_error(&top->trouble);
    if (top->service) {
        struct service *service = service_new(&top->selection, &top->trouble);
        if (service) {
            service_free(top->service);
            top->service = service;
        }
    } else if (top->model->state == TRACE_RUNNING || top->model->visible_pid) {
        struct model *model = model_open_again(top->model, &top->trouble);
        if (model)
            show(top, model);
    }
    top->view.trouble = top->trouble ? top->trouble->message : NULL;
}

// False to quit.
static bool obey(struct top_view *view, int key)
{
    view->paused ^= key == 'p' || key == ' ';
    view->by_allocated ^= key == 's';
    view->whole_run ^= key == 'w';
    return key != 'q' && key != 'Q' && key != SCREEN_GONE;
}

static void draw(const struct top *top)
{
    if (top->service)
        top_service_draw(top->service, top->view.paused, top->view.trouble);
    else
        top_view_draw(&top->view);
}

// How long to wait after a look that began then.
static int64_t rest_us(int64_t start_us)
{
    return MAX((int64_t)(interval_seconds * G_USEC_PER_SEC),
               WAIT_PER_LOOK * (g_get_monotonic_time() - start_us));
}

// A packed trace says that its process ran, but has nothing more to show.
static bool can_change(const struct top *top)
{
    return top->service ? top->service->running > 0 : top->model->visible_pid > 0;
}

// Until the process has ended. Stale figures are never printed as new ones.
static void run_batch(struct top *top)
{
    screen_open_batch();
    int64_t start_us = g_get_monotonic_time();
    for (int frames_left = most_frames; !top->trouble; look_again(top)) {
        draw(top);
        if (fflush(stdout) != 0 || !can_change(top) || (most_frames && --frames_left == 0))
            return;
        g_usleep((gulong)rest_us(start_us));
        start_us = g_get_monotonic_time();
    }
    cli_note("%s", top->trouble->message);
}

static void run(struct top *top)
{
    int64_t due_us = g_get_monotonic_time() + rest_us(g_get_monotonic_time()), wait_us;
    do {
        int64_t start_us = g_get_monotonic_time();
        if (start_us >= due_us) {
            if (!top->view.paused)
                look_again(top);
            due_us = g_get_monotonic_time() + rest_us(start_us);
        }
        draw(top);
        wait_us = MAX(due_us - g_get_monotonic_time(), 0);
    } while (obey(&top->view, screen_wait((int)(wait_us / 1000) + 1)));
}

int verb_top(int argc, char **argv)
{
    cli_parse(&syntax, &argc, &argv);
    if (!(interval_seconds >= 0.1 && interval_seconds <= 3600))
        return cli_usage_error("--interval must be from 0.1 to 3600 seconds");
    if (most_frames < 0)
        return cli_usage_error("--count takes a number of frames, or 0 for no limit");
    g_autoptr(GError) error = NULL;
    struct top top = {.selection = selection_from(argv[0])};
    struct model *model = NULL;
    if (top.selection.kind != SELECT_NONE)
        top.service = service_new(&top.selection, &error);
    else if ((model = model_open(argv[0], (struct model_request){0}, &error)))
        show(&top, model);
    if (error)
        return cli_error(error);
    g_autofree char *next = g_strconcat("report", top.service ? " " : NULL,
                                        top.service ? top.service->selection : NULL, NULL);
    g_autofree char *operand = g_strdup(!model ? NULL : argv[0] ? argv[0] : model->path);

    if (is_batch || most_frames)
        run_batch(&top);
    else if (screen_open(&error))
        run(&top);
    screen_close();
    if (error)
        cli_error(error);
    cli_next(next, operand);
    service_free(top.service);
    monitor_clear(&top.monitor);
    report_free(top.report);
    model_free(top.model);
    g_clear_error(&top.trouble);
    return error ? CLI_FAILED : CLI_OK;
}
