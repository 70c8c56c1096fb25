// Keeps a child that skips the fork handlers out of its parent's trace. MADV_WIPEONFORK does that
// for any such child, but emulators accept it and do nothing, so libc's ways are wrapped as well.
#pragma once

// syscall(SYS_clone, ...) for a child with its own memory and no new stack.
long bare_fork_numbered(long flags, long third, long fourth, long fifth);
