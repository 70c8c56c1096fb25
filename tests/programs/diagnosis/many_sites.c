// 40 stacks, of which the nth holds n blocks of 100,000 bytes at the peak, and one more whose block
// is gone by then. Modes: kept; replaced, in which every block is replaced after the peak.
#include "figures.h"

enum { SITES = 40, BLOCK_BYTES = 100000 };

static void *blocks[SITES + 1][SITES];

static OWN_FRAME void hold(int site, int depth)
{
    if (depth)
        hold(site, depth - 1);
    for (int i = 0; !depth && i < site; i++) {
        free(blocks[site][i]);
        blocks[site][i] = filled_block(1, BLOCK_BYTES);
    }
}

static OWN_FRAME void start_up(void)
{
    free(filled_block(1, 1000));
}

int main(int argc, char **argv)
{
    MUST(argc > 1);
    start_up();
    for (volatile int round = 0; round < 1 + is_mode(argv, "replaced"); round++) {
        for (int site = 1; site <= SITES; site++)
            hold(site, site);
        if (round == 0) {
            char *peak = filled_block(1, 40 * MIB);
            serve(5);
            free(peak);
        }
    }
    raise(SIGKILL);
}
