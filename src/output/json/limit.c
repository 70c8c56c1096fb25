#include "output/json/limit.h"

void json_memory_limit(json_object *root, const struct model_limits *limits,
                       const struct headroom *headroom)
{
    const struct model_limit *last = headroom->last;
    if (!last) {
        json_put_null(root, "memory_limit");
        return;
    }
    json_object *object = json_put_object(root, "memory_limit");
    json_put_text(object, "cgroup", limits->cgroup);
    json_put_count(object, "time_ns", last->time_ns);
    json_put_count(object, "limit_bytes", last->limit_bytes);
    json_put_count(object, "used_bytes", last->used_bytes);
    json_put_count(object, "anon_bytes", last->anon_bytes);
    json_put_count(object, "cache_bytes", last->cache_bytes);
    json_put_count(object, "swap_bytes", last->swap_bytes);
    json_put_whole(object, "room_bytes", headroom->room_bytes);
    json_put_count(object, "oom_kills",
                   MAX(last->oom_kills + limits->later_oom_kills, headroom->is_oom_kill));
    json_put_bool(object, "oom_killed", headroom->is_oom_kill);
}
