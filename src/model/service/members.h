// The processes of a service, each as far as a glance at /proc or at its trace tells.
#pragma once

#include "model/limit.h"
#include "trace/state.h"

#include <sys/types.h>

enum selection_kind { SELECT_NONE, SELECT_TREE, SELECT_UNIT, SELECT_CGROUP, SELECT_DIRECTORY };

struct selection {
    enum selection_kind kind;
    const char *operand;
};

// As a command line gives it: "--unit mariadb", or a directory. The caller frees it.
char *selection_in_words(const struct selection *selection);

// Of one that has ended, only RSS and its private part are known, as of its peak; and the latter
// is what it had gained since it was forked. Figures that were not read are NAN.
struct member {
    pid_t pid, parent_pid;
    enum trace_state state;
    char *name;
    char *title;              // its command line, or what it has written over that; masked
    char *trace;              // or NULL
    char *host;               // of one that has ended: as its trace has it. Else NULL
    uint64_t end_realtime_ns; // likewise, or 0
    bool is_fork;             // it has not called exec
    double rss_bytes, pss_bytes;
    double anon_bytes;
    double private_bytes; // the anonymous memory that no other process shares
    double faulted_bytes; // a page for each of its faults
};

struct members {
    GArray *items;              // struct member, the most private bytes first
    unsigned unreadable;        // processes whose memory this user may not see, which are left out
    unsigned exited;            // traces that are left out, because other processes still run
    struct model_limits limits; // of now; none if no process runs
};

// Processes may come and go meanwhile. Fails if none is found, or none may be read.
bool members_read(const struct selection *selection, struct members *members, GError **error);
void members_clear(struct members *members);

// A glance at one trace's process, whether or not it runs. False if the trace does not open.
bool member_of_trace(const char *path, struct member *member);
void member_clear(struct member *member);
