// Gives each fork child a trace of its own, which starts from its parent's live blocks. The child
// of a process that was attached to gets none.
#pragma once

// Registers the fork handlers. Being the first, they run closest to the fork on both sides.
void fork_start(void);
