// The doctor's checks. One that finds its cause fills in the remark's texts and returns true.
#pragma once

#include "doctor/diagnosis.h"

// X(function, id, severity, remedy)
#define CHECK_TABLE(X)                                                      \
    X(not_loaded, "not-loaded", PROBLEM, RECIPE)                            \
    X(not_recording, "not-recording", PROBLEM, RECIPE)                      \
    X(not_restarted, "not-restarted", PROBLEM, RECIPE)                      \
    X(not_a_program, "not-a-program", PROBLEM, NONE)                        \
    X(static_binary, "static-binary", PROBLEM, NONE)                        \
    X(architecture, "architecture", PROBLEM, NONE)                          \
    X(other_libc, "other-libc", PROBLEM, NONE)                              \
    X(sanitizer, "sanitizer", PROBLEM, NONE)                                \
    X(own_malloc, "own-malloc", PROBLEM, NONE)                              \
    X(set_id, "setuid", PROBLEM, BY_HAND)                                   \
    X(capabilities, "file-capabilities", PROBLEM, BY_HAND)                  \
    X(preload_dropped, "preload-dropped", PROBLEM, RECIPE)                  \
    X(shim_missing, "shim-missing", PROBLEM, BY_HAND)                       \
    X(shim_unreadable, "shim-unreadable", PROBLEM, BY_HAND)                 \
    X(shim_needs, "shim-needs", PROBLEM, BY_HAND)                           \
    X(shim_sandboxed, "shim-sandboxed", PROBLEM, BY_HAND)                   \
    X(shim_not_executable, "shim-not-executable", PROBLEM, RECIPE)          \
    X(excluded, "excluded", PROBLEM, RECIPE)                                \
    X(preload_unset, "preload-unset", PROBLEM, BY_HAND)                     \
    X(environment_file, "environment-file", PROBLEM, BY_HAND)               \
    X(call_filter, "system-call-filter", PROBLEM, RECIPE)                   \
    X(file_size_limit, "file-size-limit", PROBLEM, RECIPE)                  \
    X(directory_unwritable, "directory-unwritable", PROBLEM, OWN_DIRECTORY) \
    X(directory_full, "directory-full", PROBLEM, OWN_DIRECTORY)             \
    X(directory_sandboxed, "directory-sandboxed", PROBLEM, OWN_DIRECTORY)   \
    X(trace_removed, "trace-removed", PROBLEM, OWN_DIRECTORY)               \
    X(option_file_refused, "option-file-refused", PROBLEM, BY_HAND)         \
    X(malloc_lib_refused, "malloc-lib-refused", PROBLEM, BY_HAND)           \
    X(malloc_lib_ignored, "malloc-lib-ignored", LIMIT, BY_HAND)             \
    X(malloc_lib_debug, "malloc-lib-debug", LIMIT, BY_HAND)                 \
    X(option_file_skipped, "option-file-skipped", LIMIT, BY_HAND)           \
    X(line_ignored, "line-ignored", LIMIT, BY_HAND)                         \
    X(private_allocator, "private-allocator", LIMIT, NONE)                  \
    X(no_libunwind, "no-libunwind", LIMIT, BY_HAND)                         \
    X(backend_refused, "backend-refused", LIMIT, BY_HAND)                   \
    X(bad_variable, "bad-variable", LIMIT, BY_HAND)                         \
    X(code_locked, "memory-deny-write-execute", LIMIT, BY_HAND)             \
    X(directory_on_disk, "directory-on-disk", LIMIT, BY_HAND)               \
    X(own_root, "own-root", NOTE, BY_HAND)                                  \
    X(linked_allocator, "linked-allocator", NOTE, NONE)                     \
    X(script, "script", NOTE, NONE)

#define X(function, id, severity, remedy) \
    bool check_##function(const struct diagnosis *diagnosis, struct remark *remark);
CHECK_TABLE(X)
#undef X

// Both return true.
bool remark_say(struct remark *remark, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool remark_cure(struct remark *remark, const char *format, ...) G_GNUC_PRINTF(2, 3);

// For a unit's setting in a remark: "ProtectHome=true (FILE:LINE)".
#define SETTING_FORMAT "%s=%s (%s)"
#define SETTING(setting) (setting)->key, (setting)->value, (setting)->place

#define INSTALL_CURE "Install malltrace under /usr or /usr/local, and use that copy."
