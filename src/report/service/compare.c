// The findings that only a look at several processes gives.
#include "findings/memory_limit.h"
#include "report/service/steps.h"

// One stands out when it has this many times what is usual, among at least this many others.
enum { OUTSTANDING_TIMES = 4, LEAST_SIBLINGS = 3 };

// Any fork child writes to a few MiB of what it inherited.
#define ORDINARY_COPY_BYTES (8.0 * 1024 * 1024)

static struct finding *add_finding(GArray *findings, const char *id, double bytes,
                                   double whole_bytes)
{
    struct finding finding;
    finding_init(&finding, id);
    finding.severity = FINDING_WARNING;
    finding_costs_memory(&finding, figure_exact(bytes), whole_bytes);
    g_array_prepend_val(findings, finding);
    return (struct finding *)findings->data;
}

static double whole_bytes(const struct service *service)
{
    double bytes = 0;
    for (size_t i = 0; i < service->processes.count; i++)
        bytes += fmax(service->processes.items[i].member->private_bytes, 0);
    return isnan(service->pss_bytes) ? bytes : service->pss_bytes;
}

static bool are_siblings(const struct member *a, const struct member *b)
{
    return a != b && a->parent_pid == b->parent_pid && g_str_equal(a->name, b->name) &&
           isnan(a->pss_bytes) == isnan(b->pss_bytes) && !isnan(b->private_bytes);
}

// The median, since they are in order. NAN if there are too few.
static double usual_bytes(const struct service *service, const struct member *member,
                          unsigned *count)
{
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();
    for (size_t i = 0; i < service->processes.count; i++)
        if (are_siblings(member, service->processes.items[i].member))
            g_ptr_array_add(siblings, (void *)service->processes.items[i].member);
    *count = siblings->len;
    return *count < LEAST_SIBLINGS ? NAN
                                   : ((struct member *)siblings->pdata[*count / 2])->private_bytes;
}

static void find_outstanding(const struct service *service, struct examined *examined, double whole)
{
    const struct member *member = examined->member;
    unsigned siblings;
    double usual = usual_bytes(service, member, &siblings), excess = member->private_bytes - usual;
    if (!(member->private_bytes >= OUTSTANDING_TIMES * usual && excess >= FINDING_MIN_BYTES))
        return;
    struct finding *finding = add_finding(examined->findings, "stands-out", excess, whole);
    if (finding->share < FINDING_MIN_SHARE)
        finding->severity = FINDING_NOTE;
    finding_summary(finding, "One process %s %s of its own, %s times the usual: pid %d (%s)%s%s.",
                    member->state == TRACE_RUNNING ? "holds" : "held", BYTES(member->private_bytes),
                    COUNT(member->private_bytes / fmax(usual, 1)), member->pid, member->title,
                    examined->holder ? ", most of all in " : "",
                    examined->holder ? examined->holder : "");
    finding_evidence(finding, "The median of its %s siblings is %s.", COUNT(siblings),
                     BYTES(usual));
    finding_measure(finding, "usual_private_bytes", UNIT_BYTES, figure_exact(usual));
    if (member->state != TRACE_RUNNING)
        return;
    g_autofree char *command = g_strdup_printf("malltrace report %d", member->pid);
    finding_cure(finding, CURE_ACTION, command, NOT_OBSERVED,
                 "Says what it holds. If it serves one connection, the memory goes when that "
                 "client reconnects.");
}

// What the child has to itself, of what the two once shared. Without a trace, what they shared is
// not known, so there must be a sign that it was not simply allocated twice after the fork: they
// still share a part, or the child has pages that it never faulted in.
static double copied_bytes(const struct examined *child, const struct member *parent)
{
    const struct member *member = child->member;
    double shared = member->anon_bytes - member->private_bytes;
    double copied =
        fmin(member->private_bytes, fmin(parent->anon_bytes, child->inherited_bytes) - shared);
    bool is_plausible = !isnan(child->inherited_bytes) || shared >= copied / 10 ||
                        member->faulted_bytes < copied / 2;
    return is_plausible && copied >= ORDINARY_COPY_BYTES ? copied : 0;
}

static void find_copies(const struct service *service, struct examined *parent, double whole)
{
    const struct member *member = parent->member, *largest = NULL;
    double bytes = 0;
    unsigned children = 0;
    for (size_t i = 0; i < service->processes.count; i++) {
        const struct examined *child = &service->processes.items[i];
        bool shares = child->member->parent_pid == member->pid && child->member->is_fork &&
                      !isnan(child->member->pss_bytes);
        double copied = shares ? copied_bytes(child, member) : 0;
        bytes += copied;
        children += copied > 0;
        largest = largest || copied == 0 ? largest : child->member;
    }
    if (!largest || !finding_is_worth_memory(bytes, whole))
        return;
    struct finding *finding = add_finding(parent->findings, "copy-on-write", bytes, whole);
    finding_summary(finding, "Copy-on-write has added %s since pid %d forked %s pid %d (%s).",
                    BYTES(bytes), member->pid,
                    children > 1 ? "its children, such as" : "its child,", largest->pid,
                    largest->title);
    finding_evidence(
        finding,
        "A page that either side writes to is copied, and no RSS shows it: the parent's is %s, "
        "as before. The copies last until the child exits.",
        BYTES(member->rss_bytes));
    finding_measure(finding, "children", UNIT_COUNT, figure_exact(children));
    finding_cure(finding, CURE_ACTION, "write less while a fork child lives", figure_bound(bytes),
                 "Take snapshots when writes are few, or on a replica, or leave room for a second "
                 "copy of the data. "
                 "Turn transparent huge pages off: with them, one write can copy 2 MiB.");
}

static void find_limit(struct service *service)
{
    service->headroom = headroom_of(&service->members.limits, &(struct window){0});
    struct finding finding;
    finding_init(&finding, "memory-limit");
    finding.severity = FINDING_WARNING;
    if (memory_limit_is_near(&finding, &service->members.limits, &service->headroom,
                             service->pss_bytes, false))
        g_array_append_val(service->own_findings, finding);
    else
        finding_clear(&finding);
}

void service_compare(struct service *service)
{
    double whole = whole_bytes(service);
    for (size_t i = 0; i < service->processes.count; i++) {
        struct examined *examined = &service->processes.items[i];
        if (examined->member->private_bytes >= FINDING_MIN_BYTES)
            find_outstanding(service, examined, whole);
        if (examined->member->anon_bytes >= ORDINARY_COPY_BYTES &&
            !isnan(examined->member->pss_bytes))
            find_copies(service, examined, whole);
    }
    find_limit(service);
}
