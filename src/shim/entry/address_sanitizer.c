// AddressSanitizer ends a program in which any library is loaded before its own, lest that take
// malloc away. The shim passes every call on. A program's own definition of this comes first.
#include "shim/base/exports.h"

EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
