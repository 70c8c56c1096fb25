// Whether the seccomp filters that this process hands on allow the shim's surveys. The shim cannot
// find that out, since a filter may kill whoever tries. A child of the tool can be spared.
#pragma once

#define SAFE_FILTERS_VARIABLE "MALLTRACE_SAFE_FILTERS"

// The value for that variable, or NULL if there is no filter, or one that does not allow them.
char *filter_trial(void);
