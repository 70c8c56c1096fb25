// Whether the shim can be put into a process, beyond what borrowing a thread asks for. All of this
// is judged from outside.
#pragma once

#include "inject/target.h"
#include "wire/allocators.h"

// Also says which allocator the process is on.
bool fitness_check(const struct inject_target *target, enum wire_allocator *allocator,
                   GError **error);

// Waits briefly until no thread holds the loader's locks. One that does may be running a
// constructor that waits for the very thread that was borrowed.
bool fitness_await_loader(const struct inject_target *target, GError **error);

// Whether the process reaches the same file by this absolute path as the tool does.
bool fitness_shares_file(pid_t pid, const char *path);
