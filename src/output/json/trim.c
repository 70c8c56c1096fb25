#include "output/json/trim.h"

#include "output/json/report.h"

json_object *json_trim(const struct trim *trim)
{
    json_object *root = json_object_new_object();
    json_put_count(root, "pid", trim->target->pid);
    json_put_text(root, "name", trim->target->process->status.name);
    json_put_text(root, "allocator", trim->allocator);
    json_put_bool(root, "dry_run", trim->is_dry_run);
    json_put_figure(root, "reachable_bytes", trim->reachable_bytes);
    json_put_count(root, "released_bytes", trim->released_bytes);
    json_put_count(root, "rss_before_bytes", trim->rss_before_bytes);
    json_put_count(root, "rss_after_bytes", trim->rss_after_bytes);
    json_put_count(root, "borrowed_ns", trim->borrowed_ns);
    json_sentences(root, "notes", trim->notes);
    return root;
}
