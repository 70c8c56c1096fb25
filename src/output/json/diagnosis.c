#include "output/json/diagnosis.h"

void diagnosis_json_recipe(json_object *object, const struct recipe *recipe)
{
    static const char *const kinds[] = {[RECIPE_COMMAND] = "command",
                                        [RECIPE_DROP_IN] = "drop-in",
                                        [RECIPE_OPTION_FILE] = "option-file",
                                        [RECIPE_ENVIRONMENT_FILE] = "environment-file"};
    json_put_text(object, "kind", kinds[recipe->kind]);
    json_put_text(object, "file", recipe->file);
    json_object *lines = json_put_array(object, "lines");
    for (guint i = 0; i < recipe->lines->len; i++)
        json_put_text(lines, NULL, recipe->lines->pdata[i]);
    json_put_text(object, "then", recipe->then);
    json_put_text(object, "directory", recipe->directory);
    json_put_bool(object, "cures_all", recipe->cures_all);
}

void diagnosis_json(json_object *parent, const struct diagnosis *diagnosis)
{
    const struct start *start = diagnosis->start;
    json_put_text(parent, "program", start->program->path);
    json_put_text(parent, "user", start->command.account.name);
    json_put_text(parent, "unit", start->unit ? start->unit->name : NULL);
    json_put_text(parent, "shim", start->shim_path);
    json_put_text(parent, "trace", diagnosis->trace_path);
    json_object *remarks = json_put_array(parent, "remarks");
    for (guint i = 0; i < diagnosis->remarks->len; i++) {
        const struct remark *remark = &g_array_index(diagnosis->remarks, struct remark, i);
        json_object *object = json_put_object(remarks, NULL);
        json_put_text(object, "id", remark->id);
        json_put_text(object, "severity", severity_name(remark->severity));
        json_put_text(object, "text", remark->text);
        json_put_text(object, "cure", remark->cure);
    }
    if (diagnosis->recipe.kind == RECIPE_NONE)
        json_put_null(parent, "recipe");
    else
        diagnosis_json_recipe(json_put_object(parent, "recipe"), &diagnosis->recipe);
}
