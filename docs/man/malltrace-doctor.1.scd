malltrace-doctor(1)

# NAME

malltrace-doctor - say why a preload would not work, and what to do

# SYNOPSIS

*malltrace doctor* [*--json*] [*--user*] _COMMAND_... | _PID_ | _UNIT_

# DESCRIPTION

Checks what stands between a program and its trace, then prints the systemd
drop-in, the my.cnf line or the command that traces its next start. It does not
run the program, and changes nothing.

_COMMAND_
	Checked as you would start it, with your user and variables. The doctor
	follows *env*, *sudo*, *nice* and their like, *sh -c*, #! lines and
	*mysqld_safe* to the program that runs in the end. The command that it
	prints has \*\*\* for each secret, so put those back before you run it.

_PID_
	Says whether the process is traced, and if it was meant to be, why it is
	not. If a systemd service started it, that unit is checked too.

_UNIT_
	A name that ends in .service, or a unit file's path. The suffix can be left
	out if no command has that name. Aliases, templates, drop-ins and
	environment files are read as systemd reads them, and systemd need not be
	running.

For MySQL and MariaDB, the option files that the command would read are searched
for *malloc-lib*.

# OPTIONS

*--json*
	Print one object with _program_, _user_, _unit_, _shim_, _trace_,
	_remarks_[]{_id_, _severity_, _text_, _cure_} and _recipe_{_kind_, _file_,
	_lines_, _then_, _directory_, _cures_all_}. The recipe is null if the
	program cannot be traced, or is traced already.

*--user*
	_UNIT_ belongs to your own service manager, as with *systemctl --user*.

# PROBLEMS

With one of these, no usable trace comes of a preload, or the program does not
start.

*not-loaded*
	The process has LD_PRELOAD, but the shim is not mapped.

*not-recording*
	The process has the shim, but no trace.

*not-restarted*
	The unit sets LD_PRELOAD, but the process did not get it.

*not-a-program*, *static-binary*, *architecture*, *other-libc*
	The shim needs a dynamically linked ELF program of its own architecture,
	on glibc.

*sanitizer*
	The program is built with a sanitizer, so the shim steps aside.

*own-malloc*
	The program defines *malloc* itself, which comes before any preload.

*setuid*, *file-capabilities*
	The loader ignores LD_PRELOAD for a program that gains privileges.

*preload-dropped*, *preload-unset*, *environment-file*
	*sudo*, *env -i* or UnsetEnvironment= removes LD_PRELOAD, or an
	EnvironmentFile= overrides it.

*shim-missing*, *shim-unreadable*, *shim-sandboxed*, *shim-not-executable*
	The loader cannot find or map the shim, for this user or inside the unit's
	ProtectHome=, PrivateTmp=, InaccessiblePaths= or NoExecPaths=.

*excluded*
	MALLTRACE_ONLY does not name the program.

*shim-needs*, *no-libunwind*
	Among the files that the program sees, a library that the shim links is
	missing or too old, so the program would not start; or libunwind is missing,
	which costs only the call stacks.

*system-call-filter*
	SystemCallFilter= denies a call that the shim makes. The groups are those
	of the installed *systemd-analyze*(1).

*file-size-limit*
	*ulimit -f* or LimitFSIZE= is below a trace's apparent size.

*directory-unwritable*, *directory-full*, *directory-sandboxed*
	No trace can be made in its directory, or none that outlasts the service:
	see ProtectSystem=, ReadWritePaths=, ProtectHome= and PrivateTmp=.

*trace-removed*
	RemoveIPC=, DynamicUser= or RuntimeDirectory= deletes the trace when the
	service stops or is killed.

*option-file-refused*, *malloc-lib-refused*
	The server or *mysqld_safe* would exit over an option file, or over
	*malloc-lib*.

# LIMITS

With one of these the trace lacks something, or a setting has no effect.

*malloc-lib-ignored*
	Only *mysqld_safe* reads the option, and only in its own group.

*malloc-lib-debug*
	*malloc-lib=tcmalloc* picks the debugging build of that library.

*option-file-skipped*, *line-ignored*
	The server or systemd passes over a file or a line, or you cannot read it.

*private-allocator*
	The program has a built-in allocator beside *malloc*, as Go programs have.

*backend-refused*, *bad-variable*
	A MALLTRACE\_ variable is misspelled, or cannot take effect.

*memory-deny-write-execute*
	The kernel calls that glibc's allocator makes will not be observed.

*directory-on-disk*
	Writeback can stall the program.

# NOTES

*own-root*
	The program has a file system of its own, which the shim has to be in.

*linked-allocator*
	The program is traced on the allocator that it links.

*script*
	The interpreter was checked, and not the programs that the script starts.

The doctor does not evaluate AppArmor or SELinux policies, access control lists,
or SupplementaryGroups=.

# ENVIRONMENT

*SYSTEMD_UNIT_PATH*
	Replaces the directories that are searched for units. If it ends in a
	colon, it comes before them.

# EXIT STATUS

0 if there is no problem, 1 if there is one or the check failed, 2 for wrong
usage.

# EXAMPLES

```
malltrace doctor mariadb.service
malltrace doctor mysqld_safe --defaults-file=/etc/my.cnf
malltrace doctor $(pidof mariadbd)
```

# SEE ALSO

*malltrace*(1), *libmalltrace*(7), *systemd.exec*(5), *ld.so*(8)
