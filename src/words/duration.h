// Reads a length of time as people type it. A pure function.
#pragma once

// "90", "1.5 s", "1h 30m". NAN if it is no length of time.
double duration_parse_ns(const char *given);
