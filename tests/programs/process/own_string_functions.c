// Defines functions of libc that the shim has a use for, and ends with the number of calls to them.
// build: -rdynamic
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int calls;

size_t strlen(const char *text)
{
    size_t length = 0;
    for (calls++; text[length]; length++)
        continue;
    return length;
}

int snprintf(char *text, size_t room, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(text, room, format, rest);
    va_end(rest);
    calls++;
    return length;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){.tv_sec = ++calls};
    return 0;
}

int main(void)
{
    free(malloc(1 << 20));
    return calls < 100 ? calls : 100;
}
