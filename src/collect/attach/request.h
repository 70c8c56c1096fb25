// What the shim is told about the process and about the trace that is wanted.
#pragma once

#include "collect/attach/attach.h"
#include "inject/target.h"
#include "wire/attach.h"

// Fails for a directory that is missing, or that is another one to the process.
bool request_fill(struct wire_request *request, const struct inject_target *target,
                  struct attach_wish wish, GError **error);

// Just before the trace begins.
void request_read_counters(pid_t pid, struct wire_attachment *attachment);
