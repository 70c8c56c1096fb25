// Exits with status 3, past libc's exit. Modes: syscall, through that function of libc;
// instruction, past all of libc; and orphan, which does the latter in a child that outlives it.
#include "figures.h"
#include "shim/arch/arch.h"

#include <sys/syscall.h>

int main(int argc, char **argv)
{
    MUST(argc > 1);
    pid_t parent = getpid();
    if (is_mode(argv, "orphan") && must_fork())
        return 3;
    while (getppid() == parent)
        usleep(1000);
    load_table(MIB);
    if (is_mode(argv, "syscall"))
        syscall(SYS_exit_group, 3);
    arch_system_call(SYS_exit_group, (const long[6]){3});
}
