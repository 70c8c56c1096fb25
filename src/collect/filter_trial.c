#include "collect/filter_trial.h"

#include "proc/text_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *count_filters(void)
{
    static const char FIELD[] = "Seccomp_filters:\t";
    g_auto(GStrv) lines = text_file_lines("/proc/self/status", NULL);
    for (GStrv line = lines; line && *line; line++)
        if (g_str_has_prefix(*line, FIELD) && !g_str_equal(*line + strlen(FIELD), "0"))
            return g_strdup(*line + strlen(FIELD));
    return NULL;
}

static bool makes_the_calls(void)
{
    unsigned char resident, copy;
    uintptr_t page = (uintptr_t)&resident / (uintptr_t)getpagesize() * (uintptr_t)getpagesize();
    struct iovec from = {&resident, 1}, to = {&copy, 1};
    prctl(PR_SET_DUMPABLE, 0); // so that a kill leaves no core
    return mincore((void *)page, 1, &resident) == 0 &&
           process_vm_writev(getpid(), &from, 1, &to, 1, 0) == 1;
}

char *filter_trial(void)
{
    g_autofree char *count = count_filters();
    pid_t child = count ? fork() : -1;
    if (child == 0)
        _exit(makes_the_calls() ? 0 : 1);
    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 ? g_steal_pointer(&count) : NULL;
}
