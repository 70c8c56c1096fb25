#include "shim/base/identity.h"

#include "shim/base/clock.h"
#include "shim/base/lookup.h"
#include "shim/base/system.h"
#include "wire/secrets.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>

struct wire_process identity;

// The first argument, in the place where the kernel put it, and as it was when last seen. NULL if
// the arguments are to be left out.
static const char *title;
static char seen_title[sizeof identity.title - 1];

struct list {
    char *end;
    size_t room; // always leaves a byte for the empty string that ends the list
};

static void append(struct list *list, const char *text)
{
    if (list->room < 2)
        return;
    size_t wanted = snprintf(list->end, list->room, "%s", text) + 1;
    size_t used = wanted < list->room ? wanted : list->room;
    list->end += used;
    list->room -= used;
}

static void read_allocator_settings(char **envp)
{
    struct list list = {identity.settings, sizeof identity.settings - 1};
    for (; *envp; envp++)
        if (wire_is_recorded_variable(*envp))
            append(&list, *envp);
}

static enum wire_huge_pages read_huge_page_mode(void)
{
    char text[64] = "";
    system_read_file("/sys/kernel/mm/transparent_hugepage/enabled", text, sizeof text - 1, 0);
    return strstr(text, "[always]")    ? WIRE_THP_ALWAYS
           : strstr(text, "[madvise]") ? WIRE_THP_MADVISE
           : strstr(text, "[never]")   ? WIRE_THP_NEVER
                                       : WIRE_THP_UNKNOWN;
}

void identity_read_name(const struct launch *launch)
{
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    // With the loader run as a command, /proc/self/exe is the loader.
    bool through_loader = getauxval(AT_BASE) == 0;
    if (!started_as || through_loader)
        started_as = launch->argv[0] ? launch->argv[0] : "";
    if (through_loader || system_call(readlinkat, AT_FDCWD, "/proc/self/exe", identity.executable,
                                      sizeof identity.executable - 1) <= 0)
        snprintf(identity.executable, sizeof identity.executable, "%s", started_as);

    bool nameless = !strncmp(started_as, "/proc/", 6) || !strncmp(started_as, "/dev/fd/", 8);
    snprintf(identity.name, sizeof identity.name, "%.63s",
             file_name_of(nameless ? identity.executable : started_as));
}

void identity_read_arguments(const struct launch *launch)
{
    wire_mask_list(launch->argv, identity.arguments, sizeof identity.arguments);
    title = launch->argv[0];
    if (title)
        memccpy(seen_title, title, '\0', sizeof seen_title - 1);
}

void identity_follow_title(struct wire_process *process)
{
    if (title && strncmp(title, seen_title, sizeof seen_title - 1) != 0) {
        memccpy(seen_title, title, '\0', sizeof seen_title - 1);
        wire_mask_list((char *[]){seen_title, NULL}, identity.title, sizeof identity.title);
    }
    memcpy(process->title, identity.title, sizeof process->title);
}

// The kernel puts the program's path at the very end.
static uintptr_t find_main_stack_end(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    return path ? page_ceiling((uintptr_t)path + strlen(path) + 1) : 0;
}

// Go's runtime makes the exit call itself. It exports this function to the C code beside it.
static bool is_go_program(void)
{
    return lookup_in(lookup_program(), "_cgo_topofstack").address;
}

static void read_surroundings(void)
{
    identity.page_bytes = page_bytes;
    identity.machine = ARCH_MACHINE;
    identity.exits_unseen = is_go_program();
    identity.huge_pages = read_huge_page_mode();
}

void identity_read_rest(const struct launch *launch)
{
    read_allocator_settings(launch->envp);
    identity.main_stack_end = find_main_stack_end();
    read_surroundings();
}

void identity_adopt(const struct wire_process *given)
{
    identity = *given;
    identity.name[sizeof identity.name - 1] = '\0';
    identity.executable[sizeof identity.executable - 1] = '\0';
    read_surroundings();
}

void identity_describe(struct wire_process *process, bool forked)
{
    struct stat pid_namespace = {0};
    system_call(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pid_namespace, 0);

    *process = identity;
    process->pid = system_call(getpid, 0);
    process->parent_pid = system_call(getppid, 0);
    process->uid = system_call(geteuid, 0);
    process->state = WIRE_RUNNING;
    process->forked = forked;
    process->pid_namespace = pid_namespace.st_ino;
    process->start_monotonic_ns = clock_restart();
    process->start_boottime_ns = clock_absolute_ns(CLOCK_BOOTTIME);
    process->start_realtime_ns = clock_absolute_ns(CLOCK_REALTIME);
}

void identity_read_host(char host[WIRE_HOST_BYTES])
{
    system_read_file("/proc/sys/kernel/hostname", host, WIRE_HOST_BYTES - 1, 0);
    host[strcspn(host, "\n")] = '\0';
}
