// unwind.h for a build without libunwind: every stack is empty.
#include "shim/sample/unwind.h"

void unwind_stack(struct stack *stack)
{
    stack->count = 0;
    stack->cut_short = true;
    stack->through_backend = false;
}

void unwind_forget(void)
{
}
