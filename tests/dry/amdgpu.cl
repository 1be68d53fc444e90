/* Each kernel whose name ends in _bad has a race, and the others have none. */
#include "../kernels/common.h"

kernel void reverse_bad(global int *o)
{
    local int s[256];
    s[LOCAL_ID] = o[LOCAL_ID];
    o[LOCAL_ID] = s[255 - LOCAL_ID];
}

kernel void argument_bad(global int *o, local int *s)
{
    s[LOCAL_ID] = o[LOCAL_ID];
    o[LOCAL_ID] = s[LOCAL_ID % 32];
}

__attribute__((noinline)) int exchange(local int *s, int id, int value)
{
    s[id] = value;
    return s[127 - id];
}

kernel void in_callee_bad(global int *o)
{
    local int s[128];
    o[LOCAL_ID] = exchange(s, LOCAL_ID, o[LOCAL_ID]);
}

kernel void after_loop_bad(global const float *in, global float *out)
{
    local float s[128];
    float sum = 0;
    for (int i = LOCAL_ID; i < 100000000; i += 128)
        sum += in[i];
    s[LOCAL_ID] = sum;
    out[LOCAL_ID] = s[127 - LOCAL_ID];
}

kernel void transpose_bad(global float *o)
{
    local float tile[16][17];
    int y = __builtin_amdgcn_workitem_id_y();
    tile[y][LOCAL_ID] = o[y * 16 + LOCAL_ID];
    o[256 + y * 16 + LOCAL_ID] = tile[LOCAL_ID][y];
}

kernel void second_argument_bad(global int *o, local int *first, local int *second)
{
    first[LOCAL_ID] = o[LOCAL_ID];
    group_barrier();
    second[LOCAL_ID] = first[0];
    o[LOCAL_ID] = second[LOCAL_ID % 32];
}

kernel void two_arguments(global int *o, local int *large, local int *small)
{
    large[LOCAL_ID + 8192] = o[LOCAL_ID];
    small[LOCAL_ID + 1] = o[LOCAL_ID + 256];
    group_barrier();
    o[LOCAL_ID] = large[8192] + small[1];
}

/* Its rows hold 16 threads, and no size overruns an argument. */
kernel void part_of_wave(global int *o, local int *s)
{
    for (int row = 0; row < 4; row++)
        s[16 * row + LOCAL_ID] = o[1024 * row + LOCAL_ID];
    group_barrier();
    o[LOCAL_ID] = s[4 * LOCAL_ID];
}

/* Machine code does not show where a ends. With 256 threads it would run into b. */
kernel void two_arrays(global int *o)
{
    local struct {
        int a[128], b[256];
    } s;
    s.a[LOCAL_ID] = o[LOCAL_ID];
    s.b[LOCAL_ID] = o[LOCAL_ID + 256];
    group_barrier();
    o[1024 + LOCAL_ID] = s.a[127 - LOCAL_ID % 128] + s.b[127 - LOCAL_ID % 128];
}

kernel void one_wave(global int *o)
{
    local int s[32];
    s[LOCAL_ID % 32] = o[LOCAL_ID];
    o[LOCAL_ID] = s[31 - LOCAL_ID % 32];
}

/* The last group of a grid may be cut short, so OpenCL works its size out from the grid's. */
kernel void local_size_bad(global int *o)
{
    local int s[256];
    constant unsigned short *packet = (constant unsigned short *)__builtin_amdgcn_dispatch_ptr();
    unsigned whole = packet[2], left = ((constant unsigned *)packet)[3] - GROUP_ID * whole;
    unsigned size = left < whole ? left : whole;
    s[LOCAL_ID] = o[LOCAL_ID];
    o[LOCAL_ID] = s[size - 1 - LOCAL_ID];
}

/* In the smallest shapes, one wave uses the same span of addresses as a row does. */
kernel void open_transpose_bad(global int *o, local int *s)
{
    constant unsigned short *packet = (constant unsigned short *)__builtin_amdgcn_dispatch_ptr();
    unsigned x = LOCAL_ID, y = __builtin_amdgcn_workitem_id_y(), width = packet[2];
    s[y * width + x] = o[y * width + x];
    o[y * width + x] = s[x * packet[3] + y];
}
