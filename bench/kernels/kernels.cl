/* One source for clang, which has no OpenCL library here, and for Oclgrind. */
#ifdef __AMDGCN__
#define LOCAL_X __builtin_amdgcn_workitem_id_x()
#define LOCAL_Y __builtin_amdgcn_workitem_id_y()
#define GROUP_X __builtin_amdgcn_workgroup_id_x()
#define GROUP_Y __builtin_amdgcn_workgroup_id_y()
#define BARRIER()                                                                                  \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),          \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#elif defined __NVPTX__
#define LOCAL_X __nvvm_read_ptx_sreg_tid_x()
#define LOCAL_Y __nvvm_read_ptx_sreg_tid_y()
#define GROUP_X __nvvm_read_ptx_sreg_ctaid_x()
#define GROUP_Y __nvvm_read_ptx_sreg_ctaid_y()
#define BARRIER() __syncthreads()
#else
#define LOCAL_X (uint) get_local_id(0)
#define LOCAL_Y (uint) get_local_id(1)
#define GROUP_X (uint) get_group_id(0)
#define GROUP_Y (uint) get_group_id(1)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define TILE 16

kernel void sgemm(global const float *a, global const float *b, global float *c, uint n)
{
    local float left[TILE][TILE], right[TILE][TILE];
    uint x = LOCAL_X, y = LOCAL_Y, row = GROUP_Y * TILE + y, column = GROUP_X * TILE + x;
    float sum = 0;
    for (uint start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        BARRIER();
        for (uint k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        BARRIER();
    }
    c[row * n + column] = sum;
}

kernel void hash(global const uint *in, global uint *out, uint rounds)
{
    uint id = GROUP_X * 256 + LOCAL_X, value = in[id];
    for (uint round = 0; round < rounds; round++) {
        value = (value ^ value >> 16) * 0x85ebca6b + round;
        value = (value ^ value >> 13) * 0xc2b2ae35;
    }
    out[id] = value;
}
