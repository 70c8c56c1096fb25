// How the shim and the doctor tell a sanitizer's run time, whichever it is and however it is linked
// or stripped: it replaces all of these, which neither an allocator nor a server does.
#pragma once

static const char *const WIRE_SANITIZER_SYMBOLS[] = {"malloc", "pthread_create", "sigaction",
                                                     "signal"};
enum {
    WIRE_SANITIZER_SYMBOL_COUNT = sizeof WIRE_SANITIZER_SYMBOLS / sizeof *WIRE_SANITIZER_SYMBOLS
};
