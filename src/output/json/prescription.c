#include "output/json/prescription.h"

#include "output/json/diagnosis.h"

void json_cure(json_object *array, const struct cure *cure)
{
    static const char *const kinds[] = {
        [CURE_ENVIRONMENT] = "environment", [CURE_ACTION] = "action", [CURE_AVOID] = "avoid"};
    json_object *entry = json_put_object(array, NULL);
    json_put_text(entry, "kind", kinds[cure->kind]);
    json_put_text(entry, "setting", cure->setting);
    json_put_text(entry, "risk", cure->kind == CURE_AVOID ? NULL : cure_risk_name(cure_risk(cure)));
    json_put_figure(entry, "bytes", cure->bytes);
    json_put_figure(entry, "saves_now_bytes", cure->saves_now);
    json_put_figure(entry, "saves_at_peak_bytes", cure->saves_at_peak);
    json_put_text(entry, "note", cure->note);
}

void json_prescription(json_object *parent, const struct prescription *prescription)
{
    json_object *cures = json_put_array(parent, "cures");
    for (guint i = 0; i < prescription->cures->len; i++)
        json_cure(cures, prescription->cures->pdata[i]);
    if (!prescription->applied) {
        json_put_null(parent, "restart");
        return;
    }
    json_object *restart = json_put_object(parent, "restart");
    json_put_text(restart, "setting", prescription->applied->setting);
    json_object *recipes = json_put_array(restart, "recipes");
    for (guint i = 0; i < prescription->recipes->len; i++)
        diagnosis_json_recipe(json_put_object(recipes, NULL),
                              &g_array_index(prescription->recipes, struct recipe, i));
}
