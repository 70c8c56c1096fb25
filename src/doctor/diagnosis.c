#include "doctor/diagnosis.h"

#include "doctor/checks.h"
#include "doctor/trace_directory.h"
#include "wire/names.h"

static const struct {
    bool (*run)(const struct diagnosis *diagnosis, struct remark *remark);
    struct remark remark;
} CHECKS[] = {
#define X(function, name, its_severity, its_remedy) \
    {check_##function,                              \
     {.id = name, .severity = SEVERITY_##its_severity, .remedy = REMEDY_##its_remedy}},
    CHECK_TABLE(X)
#undef X
};

const char *severity_name(enum severity severity)
{
    return (const char *[]){"problem", "limit", "note"}[severity];
}

bool remark_say(struct remark *remark, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    remark->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return true;
}

bool remark_cure(struct remark *remark, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    remark->cure = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return true;
}

static void clear_remark(gpointer data)
{
    struct remark *remark = data;
    g_free(remark->text);
    g_free(remark->cure);
    g_free(remark->drop_in_line);
}

static const char *mapped_trace(const struct process *process)
{
    for (guint i = 0; process && process_shim(process) && i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        if (mapping->permissions[3] == 's' && g_str_has_suffix(mapping->path, WIRE_SUFFIX))
            return mapping->path;
    }
    return NULL;
}

void diagnose(const struct start *start, struct diagnosis *diagnosis)
{
    *diagnosis = (struct diagnosis){
        .start = start,
        .trace_path = mapped_trace(start->process),
        .directory = trace_directory(start),
        .remarks = g_array_new(FALSE, FALSE, sizeof(struct remark)),
    };
    g_array_set_clear_func(diagnosis->remarks, clear_remark);
    for (size_t i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        struct remark remark = CHECKS[i].remark;
        if (!CHECKS[i].run(diagnosis, &remark))
            continue;
        g_array_append_val(diagnosis->remarks, remark);
        diagnosis->problems += remark.severity == SEVERITY_PROBLEM;
    }
    recipe_write(diagnosis, &diagnosis->recipe);
}

void diagnosis_clear(struct diagnosis *diagnosis)
{
    g_free(diagnosis->directory);
    g_array_unref(diagnosis->remarks);
    recipe_clear(&diagnosis->recipe);
}
