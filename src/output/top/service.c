#include "output/top/service.h"

#include "output/top/screen.h"

enum { MOST_FINDINGS = 3, TALL_ROWS = 20 };

static int draw_findings(const struct service *service, int row)
{
    screen_move(row++, 0);
    screen_print(service->health == HEALTH_PROBLEM ? INK_BAD : INK_HEADING, "%s  ",
                 health_name(service->health));
    screen_print(INK_PLAIN, "shared %s  private %s", BYTES(service->shared_bytes),
                 BYTES(service->private_bytes));
    if (service->headroom.last)
        screen_print(INK_PLAIN, "  limit %s, with %s left",
                     BYTES(service->headroom.last->limit_bytes),
                     BYTES(service->headroom.room_bytes));
    for (guint i = 0; i < MIN(service->findings->len, MOST_FINDINGS); i++) {
        const struct merged_finding *merged =
            &g_array_index(service->findings, struct merged_finding, i);
        if (merged->worst->severity == FINDING_NOTE)
            break;
        screen_move(row++, 0);
        screen_print(INK_BAD, "%s ", merged->worst->id);
        row +=
            screen_print_wrapped(INK_PLAIN, 2, screen_rows() >= TALL_ROWS, merged->worst->summary);
    }
    return row;
}

static void draw_status(bool paused, const char *trouble)
{
    screen_move(screen_rows() - 1, 0);
    screen_print(INK_BAR, "q quit  %s  %s%s%*s", paused ? "PAUSED: p goes on" : "p pause",
                 trouble ? "stale: " : "", trouble ? trouble : "", screen_columns(), "");
}

void top_service_draw(const struct service *service, bool paused, const char *trouble)
{
    screen_begin();
    screen_move(0, 0);
    screen_print(INK_BAR, "%s%*s", service->headline, screen_columns(), "");
    int row = draw_findings(service, 1) + 1;
    screen_move(row++, 0);
    screen_print(INK_HEADING, "%8s %9s %9s  %s", "PID", "private", "RSS", "TITLE");
    for (size_t i = 0; i < service->processes.count && row < screen_rows() - 1; i++) {
        const struct member *member = service->processes.items[i].member;
        screen_move(row++, 0);
        screen_print(INK_PLAIN, "%8d ", member->pid);
        screen_print(INK_LIVE, "%9s ", BYTES(member->private_bytes));
        screen_print(INK_PLAIN, "%9s  %s", BYTES(member->rss_bytes), member->title);
    }
    if (!screen_is_batch())
        draw_status(paused, trouble);
    screen_end();
}
