// Reads 64 MiB of a file that it mapped privately, beside 30 MiB in rows and 16 MiB of initialised
// data of which it writes 4. Modes: read; written, which writes half of the mapping; and sealed,
// which makes it writable only for that.
#include "figures.h"

static char data[16 * MIB] = {1};

int main(int argc, char **argv)
{
    MUST(argc > 1);
    const size_t bytes = 64 * MIB;
    int fd = open(".", O_TMPFILE | O_RDWR, 0600);
    MUST(fd >= 0 && ftruncate(fd, bytes) == 0);
    bool is_sealed = is_mode(argv, "sealed");
    char *file = mmap(NULL, bytes, PROT_READ | (is_sealed ? 0 : PROT_WRITE), MAP_PRIVATE, fd, 0);
    MUST(file != MAP_FAILED);
    for (size_t at = 0; at < bytes; at += 4 * KIB)
        MUST(!((volatile char *)file)[at]);
    MUST(!is_sealed || mprotect(file, bytes, PROT_READ | PROT_WRITE) == 0);
    touch(file, is_mode(argv, "read") ? 0 : bytes / 2);
    MUST(!is_sealed || mprotect(file, bytes, PROT_READ) == 0);
    touch(data, 4 * MIB);
    load_table(30 * MIB);
}
