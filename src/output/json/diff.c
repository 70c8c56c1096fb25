#include "output/json/diff.h"

#include "output/json/report.h"

static void put_changes(json_object *root, const char *name, const GArray *changes)
{
    json_object *array = json_put_array(root, name);
    for (unsigned i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        json_object *entry = json_put_object(array, NULL);
        json_put_text(entry, "name", change->name);
        json_put_whole(entry, "a", change->before.value);
        json_put_whole(entry, "b", change->after.value);
        json_put_figure(entry, "change", change_difference(change));
    }
}

static void put_side(json_object *root, const char *name, const struct report *report)
{
    json_object *side = json_put_object(root, name);
    json_process(side, report->analysis);
    json_put_text(side, "health", health_name(report->health));
    json_object *findings = json_put_array(side, "findings");
    for (size_t i = 0; i < report->findings.count; i++)
        json_finding(findings, &report->findings.items[i]);
}

json_object *json_diff(const struct diff *diff)
{
    json_object *root = json_object_new_object();
    json_put_count(root, "schema", JSON_REPORT_SCHEMA);
    json_put_text(root, "verdict", diff->verdict);
    put_side(root, "a", diff->before);
    put_side(root, "b", diff->after);
    json_object *findings = json_put_array(root, "findings");
    for (unsigned i = 0; i < diff->findings->len; i++) {
        const struct finding_change *change =
            &g_array_index(diff->findings, struct finding_change, i);
        json_object *entry = json_put_object(findings, NULL);
        json_put_text(entry, "id", change->id);
        json_put_text(entry, "change",
                      !change->before          ? "new"
                      : change->after          ? "kept"
                      : change->is_unconfirmed ? "unconfirmed"
                                               : "gone");
    }
    put_changes(root, "figures", diff->figures);
    put_changes(root, "ledger", diff->ledger);
    put_changes(root, "ledger_at_end", diff->ledger_at_end);
    put_changes(root, "callers", diff->callers);
    return root;
}
