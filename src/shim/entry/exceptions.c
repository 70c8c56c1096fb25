// The two functions of libgcc_s that the compiler calls for the shim's cleanups, when an exception
// from operator new or a thread's cancellation passes through. These hidden ones stand in for them,
// so that a C program does not have to load that library.
#include "shim/base/unlinked.h"

#include <stdint.h>
#include <unwind.h>

typedef _Unwind_Reason_Code personality(int, _Unwind_Action, uint64_t, struct _Unwind_Exception *,
                                        struct _Unwind_Context *);

__attribute__((used)) personality choose_cleanup __asm__("__gcc_personality_v0");
__attribute__((used)) void resume_unwinding(struct _Unwind_Exception *) __asm__("_Unwind_Resume");

// Without libgcc_s, the thrower has an unwinder built in, and the cleanup is left out.
_Unwind_Reason_Code choose_cleanup(int version, _Unwind_Action actions, uint64_t class,
                                   struct _Unwind_Exception *exception,
                                   struct _Unwind_Context *context)
{
    personality *real = unlinked_find("__gcc_personality_v0");
    return real ? real(version, actions, class, exception, context) : _URC_CONTINUE_UNWIND;
}

void resume_unwinding(struct _Unwind_Exception *exception)
{
    UNLINKED(_Unwind_Resume)(exception);
}
