// Where the shim looks for libunwind, which it needs for call stacks alone. `doctor` looks there
// too.
#pragma once

#if defined(__x86_64__)
#define WIRE_CPU "x86_64"
#elif defined(__aarch64__)
#define WIRE_CPU "aarch64"
#endif

#define WIRE_UNWINDER "libunwind-" WIRE_CPU ".so.8"

// After LD_LIBRARY_PATH, and before the shim's own directory.
#define WIRE_UNWINDER_PATH                                                \
    "/usr/lib/" WIRE_CPU "-linux-gnu:/usr/lib64:/usr/lib:/usr/local/lib:" \
    "/usr/local/lib64"
