#include "cli.h"
#include "verbs.h"

#include "collect/locate.h"
#include "output/json/diagnosis.h"
#include "output/text/diagnosis.h"

struct patient {
    struct process *process;
    struct start *start;
};

// A name without a suffix is a command if there is one, and a unit otherwise.
static struct start *start_of_name(char **words, bool of_user, GError **error)
{
    if (g_str_has_suffix(words[0], ".service") && !words[1])
        return start_of_unit(words[0], of_user, error);
    g_autofree char *unit = g_strconcat(words[0], ".service", NULL);
    g_autoptr(GError) cause = NULL;
    struct start *as_command = start_of_command(words, &cause);
    struct start *as_unit =
        words[1] || strchr(unit, '/') ? NULL : start_of_unit(unit, of_user, NULL);
    if (as_unit && (!as_command || of_user)) {
        start_free(as_command);
        return as_unit;
    }
    if (as_unit)
        cli_note("checking the command %s. For the service, name %s", words[0], unit);
    start_free(as_unit);
    if (!as_command)
        g_propagate_error(error, g_steal_pointer(&cause));
    return as_command;
}

static bool admit(struct patient *patient, char **words, bool of_user, GError **error)
{
    pid_t pid = words[1] ? 0 : locate_parse_pid(words[0]);
    if (!pid)
        patient->start = start_of_name(words, of_user, error);
    else if ((patient->process = process_inspect(pid, PROC_MAPS, error)))
        patient->start = start_of_process(patient->process);
    return patient->start != NULL;
}

static void print(const struct diagnosis *diagnosis, bool as_json)
{
    if (as_json) {
        json_object *root = json_object_new_object();
        json_put_count(root, "schema", 1);
        diagnosis_json(root, diagnosis);
        json_write(stdout, root);
    } else {
        diagnosis_text(stdout, diagnosis);
    }
    if (diagnosis->start->process &&
        (diagnosis->trace_path || diagnosis->recipe.kind == RECIPE_NONE)) {
        g_autofree char *pid = g_strdup_printf("%d", diagnosis->start->process->pid);
        cli_next("report", pid);
    } else {
        cli_next("report PID    (once it runs)", NULL);
    }
}

// What follows a command is that command's. After a pid or a unit, options are still ours.
static bool names_command(char **argv)
{
    for (argv++; *argv && **argv == '-';)
        argv++;
    return *argv && !locate_parse_pid(*argv) && !g_str_has_suffix(*argv, ".service");
}

int verb_doctor(int argc, char **argv)
{
    gboolean as_json = FALSE, of_user = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the diagnosis as JSON", NULL},
        {"user", 0, 0, G_OPTION_ARG_NONE, &of_user, "UNIT is one of your own service manager's",
         NULL},
        {0},
    };
    const struct cli_syntax syntax = {
        .arguments = "COMMAND...|PID|UNIT",
        .summary =
            "Says why a preload would not work or did not, and prints the systemd drop-in, the\n"
            "my.cnf line or the command that traces the next start. It runs and changes nothing.\n"
            "The exit status is 1 if there is a problem.",
        .examples = "  malltrace doctor mariadb.service\n"
                    "  malltrace doctor mysqld_safe --defaults-file=/etc/my.cnf\n"
                    "  malltrace doctor $(pidof mariadbd)",
        .options = options,
        .least = 1,
        .most = -1,
        .takes_command = names_command(argv),
    };
    cli_parse(&syntax, &argc, &argv);

    g_autoptr(GError) error = NULL;
    struct patient patient = {0};
    if (!admit(&patient, argv, of_user, &error))
        return cli_error(error);
    struct diagnosis diagnosis;
    diagnose(patient.start, &diagnosis);
    print(&diagnosis, as_json);
    int status = diagnosis.problems ? CLI_FAILED : CLI_OK;
    diagnosis_clear(&diagnosis);
    start_free(patient.start);
    process_free(patient.process);
    return status;
}
