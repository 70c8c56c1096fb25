// Checks of the program's own file.
#include "doctor/checks.h"

#include <sys/stat.h>
#include <unistd.h>

#include "wire/allocators.h"

#define FIRST_LOOK "'malltrace report PID' still shows where its RSS is."

static bool is_dynamic(const struct binary *program)
{
    return program->kind == BINARY_ELF && program->interpreter;
}

bool check_not_a_program(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    return program->kind != BINARY_ELF &&
           remark_say(remark,
                      "%s is neither a whole ELF program nor a script with a usable #! line.",
                      program->path);
}

// The loader itself has no interpreter either, and can be run with a program as its argument.
bool check_static_binary(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    return program->kind == BINARY_ELF && !program->interpreter &&
           !strstr(program->path, "/ld-linux") &&
           remark_say(remark, "%s is statically linked, so nothing reads LD_PRELOAD.",
                      program->path) &&
           remark_cure(remark, "Use a dynamically linked build. " FIRST_LOOK);
}

bool check_architecture(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program, *shim = diagnosis->start->shim;
    return is_dynamic(program) && shim && shim->kind == BINARY_ELF &&
           (program->machine != shim->machine || program->bits != shim->bits) &&
           remark_say(remark, "%s is built for %s, and %s for %s. The loader skips such a library.",
                      program->path, binary_machine_name(program), diagnosis->start->shim_path,
                      binary_machine_name(shim)) &&
           remark_cure(remark, "Use builds of the same architecture. malltrace runs on x86-64 and "
                               "aarch64.");
}

bool check_other_libc(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    return is_dynamic(program) && strstr(program->interpreter, "ld-musl") &&
           remark_say(remark, "%s is linked to musl, and the shim needs glibc.", program->path) &&
           remark_cure(remark,
                       "Use a build for glibc: in a container, an image that is not Alpine.");
}

bool check_sanitizer(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    return is_dynamic(program) && program->has_sanitizer &&
           remark_say(remark,
                      "%s is built with a sanitizer, which has a heap of its own. The shim steps "
                      "aside and records nothing.",
                      program->path) &&
           remark_cure(remark, "Use a build without -fsanitize.");
}

static const char *own_allocator(const struct binary *program)
{
    return program->signed_allocator >= 0 ? wire_allocator_info(program->signed_allocator)->name
                                          : NULL;
}

bool check_own_malloc(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    return is_dynamic(program) && program->exports_malloc && !program->has_sanitizer &&
           remark_say(remark,
                      "%s has %s built in as its malloc, which comes before every preloaded "
                      "library. A trace would show its kernel calls and RSS, and no allocation.",
                      program->path,
                      own_allocator(program) ? own_allocator(program) : "an allocator") &&
           remark_cure(remark, "Use a build that links its allocator as a shared library.");
}

bool check_private_allocator(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    const char *own = program->has_go_runtime ? "Go's runtime" : own_allocator(program);
    return is_dynamic(program) && own && !program->exports_malloc &&
           remark_say(remark,
                      "%s has %s built in, and calls it directly. That heap shows only as memory "
                      "that the program mapped.",
                      program->path, own);
}

bool check_linked_allocator(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct binary *program = diagnosis->start->program;
    const char *library = binary_linked_allocator(program);
    return library && remark_say(remark,
                                 "%s links %s. It is traced on that allocator, and "
                                 "MALLTRACE_BACKEND cannot choose another.",
                                 program->path, library);
}

bool check_set_id(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const struct binary *program = start->program;
    bool sets_user = (program->mode & S_ISUID) && program->owner != start->command.account.uid;
    bool sets_group = (program->mode & S_ISGID) && (program->mode & S_IXGRP) &&
                      program->group != start->command.account.gid;
    return (sets_user || sets_group) && !program->on_nosuid_mount &&
           !unit_enabled(start->unit, "NoNewPrivileges") &&
           remark_say(remark, "%s is %s, so for the user %s the loader ignores LD_PRELOAD.",
                      program->path, sets_user ? "setuid" : "setgid",
                      start->command.account.name) &&
           remark_cure(remark, "Start it as the file's own %s, or trace a copy without that bit.",
                       sets_user ? "user" : "group");
}

bool check_capabilities(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const struct binary *program = start->program;
    return program->has_capabilities && !program->on_nosuid_mount &&
           start->command.account.uid != 0 &&
           remark_say(remark,
                      "%s has file capabilities, so for the user %s the loader ignores LD_PRELOAD.",
                      program->path, start->command.account.name) &&
           remark_cure(
               remark,
               "List them with 'getcap %s'. Grant them with AmbientCapabilities= in a unit, "
               "or with setpriv, and take them off the file with 'setcap -r'.",
               program->path);
}

bool check_script(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    return start->command.script &&
           remark_say(remark,
                      "%s is a script, so what was checked is its interpreter, %s. Each program "
                      "that it starts gets its own trace; MALLTRACE_ONLY=NAME keeps to one.",
                      start->command.script, start->program->path);
}
