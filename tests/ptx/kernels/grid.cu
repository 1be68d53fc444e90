// Each round, every block takes the values of the next, so the grid barrier is needed twice.
#include <cooperative_groups.h>

extern "C" __global__ void rotate(unsigned *values, int rounds)
{
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    unsigned own = grid.thread_rank(), next = (own + blockDim.x) % grid.size();
    for (int round = 0; round < rounds; round++) {
        unsigned taken = values[next];
        grid.sync();
        values[own] = taken;
        grid.sync();
    }
}
