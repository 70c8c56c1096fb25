// Threads that are all alive at the same moment.
#pragma once

#include "host.h"

struct meeting {
    pthread_barrier_t all_alive;
    int rounds;
};

static inline void *meet(void *argument)
{
    struct meeting *meeting = argument;
    churn(meeting->rounds);
    pthread_barrier_wait(&meeting->all_alive);
    return NULL;
}

static inline void run_threads(int count, int rounds, size_t stack_bytes)
{
    pthread_t threads[count];
    struct meeting meeting = {.rounds = rounds};
    MUST(pthread_barrier_init(&meeting.all_alive, NULL, count) == 0);
    for (int i = 0; i < count; i++)
        threads[i] = start_with_stack(meet, &meeting, stack_bytes);
    for (int i = 0; i < count; i++)
        join(threads[i]);
}
