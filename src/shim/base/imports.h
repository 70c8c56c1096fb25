// Binds the shim's own calls to libc itself, past whatever else defines strlen, snprintf or
// clock_gettime. Such a definition may not work before its constructor has run, may allocate, or
// may fake its answer, and the host would see calls that it never made.
#pragma once

// The first step of start-up. Also sets page_bytes.
void imports_bind(void);
