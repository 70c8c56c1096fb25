#include "target.h"

#include "cli.h"
#include "progress_bar.h"

gboolean target_names_types;

static void tell_why_no_types(const struct model *model)
{
    if (model_is_traced(model))
        cli_note("--types is for an untraced process: a trace names the callers instead");
    else if (model->layout->blindness)
        cli_note("no types can be named, since %s", model->layout->blindness);
    else if (!model->layout->has_types)
        cli_note("no types can be named, since this was packed without --types");
}

struct model *target_open(const char *operand, GError **error)
{
    struct progress_bar bar;
    progress_bar_init(&bar, locate_parse_pid(operand) ? "reading the heap" : "reading events");
    struct model *model =
        model_open(operand, (struct model_request){&bar.progress, target_names_types}, error);
    progress_bar_erase(&bar);
    if (model && target_names_types)
        tell_why_no_types(model);
    return model;
}
