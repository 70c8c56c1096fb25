// The worker runs on the system's own glibc, so like the shim it must load on 2.28 wherever it was
// built. These functions got a new version when 2.34 moved them into libc, and kept their first.
#pragma once

#ifdef __aarch64__
#define FIRST_VERSION "GLIBC_2.17"
#else
#define FIRST_VERSION "GLIBC_2.2.5"
#endif

#define USE_FIRST_VERSION(function) __asm__(".symver " #function ", " #function "@" FIRST_VERSION)
