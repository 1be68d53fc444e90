// A lagged Fibonacci generator on 128 bits: x[n] = x[n-1] + x[n-3] + the carry of the last step.
//
//   inflight explain examples/add_with_carry.cu
//   inflight run examples/add_with_carry.cu --block 4 --arg 'u32[64]=0' --arg i32=4 --print 0

// The whole chain is one statement, so nothing can come between its parts and change the flag.
// The sums are written while inputs are still to be read, so they need "&".
__device__ uint4 add_with_carry(uint4 a, uint4 b, unsigned &carry)
{
    uint4 sum;
    asm("add.cc.u32  %4, %4, 0xffffffff;\n\t"
        "addc.cc.u32 %0, %5, %9;\n\t"
        "addc.cc.u32 %1, %6, %10;\n\t"
        "addc.cc.u32 %2, %7, %11;\n\t"
        "addc.cc.u32 %3, %8, %12;\n\t"
        "addc.u32    %4, 0, 0;"
        : "=&r"(sum.x), "=&r"(sum.y), "=&r"(sum.z), "=&r"(sum.w), "+&r"(carry)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w));
    return sum;
}

extern "C" __global__ void generate(uint4 *out, int count)
{
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, carry = 0;
    uint4 oldest = {thread, 0x9e3779b9, 0x7f4a7c15, 0xf39cc060};
    uint4 middle = {0x5cedc834, thread, 0x1082276b, 0xf3a27251};
    uint4 newest = {0xf86c6a11, 0xd0c18e95, ~thread, 0x2767f0b1};
    for (int i = 0; i < count; i++) {
        uint4 next = add_with_carry(newest, oldest, carry);
        oldest = middle;
        middle = newest;
        out[thread * count + i] = newest = next;
    }
}
