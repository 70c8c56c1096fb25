// Checks an invariant, in the build of the shim that the tests use. The shim that is installed
// never aborts, and does not evaluate the condition.
#pragma once

#include "shim/base/system.h"

#ifdef SHIM_CHECKS_INVARIANTS
#define invariant(condition)                                                           \
    do {                                                                               \
        if (unlikely(!(condition))) {                                                  \
            system_say("%s:%d: broken invariant: %s", __FILE__, __LINE__, #condition); \
            __builtin_trap();                                                          \
        }                                                                              \
    } while (0)
#else
#define invariant(condition) ((void)(0 && (condition)))
#endif
