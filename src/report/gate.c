#include "report/gate.h"

#include "report/judgement.h"

static const char *severity_at(size_t index)
{
    return index <= FINDING_CRITICAL ? finding_severity_name(index) : NULL;
}

// The index of a name, whatever its case and blanks, or -1.
static int choose(const char *(*name_at)(size_t), const char *what, const char *given,
                  GError **error)
{
    g_autofree char *wanted = g_strdelimit(g_strstrip(g_ascii_strdown(given, -1)), "_", '-');
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; name_at(i); i++) {
        if (g_str_equal(wanted, name_at(i)))
            return i;
        g_string_append_printf(names, "%s%s", i ? ", " : "", name_at(i));
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "there is no %s '%s': use one of %s", what, given, names->str);
    return -1;
}

static bool ignore(struct gate *gate, const char *list, GError **error)
{
    g_auto(GStrv) ids = g_strsplit_set(list, ", ", -1);
    for (GStrv id = ids; *id; id++) {
        if (!**id)
            continue;
        int index = choose(judgement_rule_id, "finding", *id, error);
        if (index < 0)
            return false;
        g_ptr_array_add(gate->ignored, (char *)judgement_rule_id(index));
    }
    return true;
}

bool gate_parse(struct gate *gate, const char *severity, char *const *ignored, GError **error)
{
    int least = severity ? choose(severity_at, "severity", severity, error) : FINDING_WARNING;
    *gate = (struct gate){MAX(least, 0), g_ptr_array_new()};
    bool is_good = least >= 0;
    for (; is_good && ignored && *ignored; ignored++)
        is_good = ignore(gate, *ignored, error);
    return is_good;
}

bool gate_stops(const struct gate *gate, const struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (findings[i].severity >= gate->least &&
            !g_ptr_array_find_with_equal_func(gate->ignored, findings[i].id, g_str_equal, NULL))
            return true;
    return false;
}
