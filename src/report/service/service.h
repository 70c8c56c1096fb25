// One answer for a whole service: its shared memory counted once, and its processes' like findings
// merged. Text may quote a trace or a title, so outputs escape it.
#pragma once

#include "analysis/headroom.h"
#include "model/service/members.h"
#include "report/report.h"

// What was found of one member.
struct examined {
    const struct member *member;
    bool is_examined;       // its trace was analysed; else only the findings of the family apply
    char *doubt;            // its own report's first, or NULL
    char *holder;           // who holds the most of its heap, or NULL
    double inherited_bytes; // its anonymous memory when it was forked; NAN if not known
    GArray *findings;       // struct finding, the gravest first; none has a ledger
};

// All the findings of one id.
struct merged_finding {
    const struct finding *worst;
    const struct examined *whose; // NULL if it is the service's as a whole
    GArray *pids;                 // pid_t: those in which it is as grave, warning or note
    double bytes;                 // at stake in all of them; NAN for a note, which may be shared
};

struct service {
    char *selection; // as a command line gives it
    struct members members;
    const char *name; // the commonest one

    // Over those that run; NAN if none does. pss_bytes = shared_bytes + private_bytes.
    double pss_bytes, shared_bytes, private_bytes, summed_rss_bytes;
    unsigned running, traced, walked; // the last are not traced, and their heaps were read
    struct headroom headroom;

    MODEL_TABLE(struct examined) processes; // the most private bytes first
    GArray *own_findings;                   // struct finding: of the service as a whole
    GArray *findings;                       // struct merged_finding, the gravest first
    GArray *doubts;                         // struct doubt
    enum health health;

    char *headline;
    GPtrArray *verdict, *caveats; // of char *
};

typedef struct service Service; // for g_autoptr

struct service *service_new(const struct selection *selection, GError **error);
void service_free(struct service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_free)

// The first cure of each warning, each once. A process's own report has the others, with their
// prices. The caller frees the array.
GPtrArray *service_cures(const struct service *service);
