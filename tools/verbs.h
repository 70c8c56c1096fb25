// The verbs of the malltrace command. Each is in the file of its name, takes its arguments with its
// own name in argv[0], and returns the exit status.
#pragma once

// X(name, arguments, what it does)
#define VERB_TABLE(X)                                                                      \
    X(run, "-- COMMAND...", "run a command under the tracer")                              \
    X(report, "[TRACE|PID]", "say where the memory is, why, and what to change")           \
    X(top, "PID", "show a running process live")                                           \
    X(watch, "PID", "add measurements from outside to a running process's trace")          \
    X(trim, "PID", "have a running process give its freed memory back")                    \
    X(attach, "PID", "start the tracer in a running process")                              \
    X(detach, "PID", "stop the tracer that attach started")                                \
    X(diff, "A B", "show what changed between two traces")                                 \
    X(compare, "-- COMMAND...", "measure a command on several allocators")                 \
    X(replay, "TRACE", "predict other allocators' RSS from a trace")                       \
    X(export, "[TRACE|PID]", "write pprof, folded stacks, CSV or Prometheus metrics")      \
    X(pack, "[TRACE|PID]", "make one small file, with symbols, that reads on any machine") \
    X(dump, "[TRACE|PID]", "print every record of a trace")                                \
    X(list, "[DIRECTORY...]", "list the traces")                                           \
    X(clean, "[DIRECTORY...]", "remove the traces of finished processes")                  \
    X(tune, "PID", "change a running process's sampling interval")                         \
    X(doctor, "COMMAND|PID|UNIT", "say why a preload would not work, and what to do")

#define X(name, arguments, summary) int verb_##name(int argc, char **argv);
VERB_TABLE(X)
#undef X
