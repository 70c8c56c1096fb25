// Keeps finished traces within MALLTRACE_KEEP, since /dev/shm is RAM. For a process that exits.
#pragma once

void housekeeping_at_exit(void);
