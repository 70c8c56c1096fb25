#include "selection_flags.h"

#include "cli.h"

char *selection_flags[SELECT_DIRECTORY];

struct selection selection_from(const char *operand)
{
    // A number is a pid, even beside a directory of that name, as in /proc.
    bool is_directory = operand && operand[strspn(operand, "0123456789")] &&
                        g_file_test(operand, G_FILE_TEST_IS_DIR);
    struct selection selection = {is_directory ? SELECT_DIRECTORY : SELECT_NONE, operand};
    for (enum selection_kind kind = SELECT_TREE; kind < SELECT_DIRECTORY; kind++) {
        if (!selection_flags[kind])
            continue;
        if (selection.operand)
            exit(cli_usage_error(
                "name one thing: a process, a trace, a directory, --tree, --unit or --cgroup"));
        selection = (struct selection){kind, selection_flags[kind]};
    }
    return selection;
}
