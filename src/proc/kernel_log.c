#include "proc/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

// The log has a clock of its own, which drifts from the monotonic one by less than 1 part in 1,000.
enum { DRIFT_PARTS = 1000, SLACK_NS = 1000 * 1000 * 1000, NAME_BYTES = 15 };

// A record reads "LEVEL,NUMBER,MICROSECONDS,FLAGS;TEXT". Levels from 8 on were written by programs.
static bool parse(const char *record, uint64_t *time_ns)
{
    g_auto(GStrv) fields = g_strsplit(record, ",", 4);
    if (g_strv_length(fields) < 4)
        return false;
    *time_ns = g_ascii_strtoull(fields[2], NULL, 10) * 1000;
    return g_ascii_strtoull(fields[0], NULL, 10) < 8;
}

enum kernel_log_answer kernel_log_find_kill(pid_t pid, const char *name, uint64_t after_ns,
                                            uint64_t *anon_bytes)
{
    int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (log < 0)
        return KERNEL_LOG_CANNOT_TELL;
    g_autofree char *killed = g_strdup_printf("Killed process %d (", pid);
    uint64_t slack_ns = after_ns / DRIFT_PARTS + SLACK_NS;
    enum kernel_log_answer answer = KERNEL_LOG_CANNOT_TELL;
    char record[8192];
    for (ssize_t length; answer != KERNEL_LOG_HAS_KILL &&
                         ((length = read(log, record, sizeof record - 1)) > 0 || errno == EPIPE);) {
        uint64_t time_ns;
        record[MAX(length, 0)] = '\0';
        const char *victim = strstr(record, killed), *anon = strstr(record, "anon-rss:");
        if (!parse(record, &time_ns))
            continue;
        // A pid is used again, so a kill much later must also have the name.
        if (time_ns + slack_ns < after_ns)
            answer = KERNEL_LOG_HAS_NO_KILL; // so far: the log reaches back far enough
        else if (victim && anon &&
                 (time_ns < after_ns + 60 * slack_ns ||
                  strncmp(victim + strlen(killed), name, MIN(strlen(name), NAME_BYTES)) == 0)) {
            *anon_bytes = g_ascii_strtoull(anon + strlen("anon-rss:"), NULL, 10) * 1024;
            answer = KERNEL_LOG_HAS_KILL;
        }
    }
    close(log);
    return answer;
}
