#include "target.h"

#include "progress_bar.h"

struct model *target_open(const char *operand, GError **error)
{
    struct progress_bar bar;
    progress_bar_init(&bar, "reading events");
    struct model *model = model_open(operand, &bar.progress, error);
    progress_bar_erase(&bar);
    return model;
}
