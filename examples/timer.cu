// Times a few multiplications. The statement lacks volatile, so both reads may become one.
__device__ unsigned now()
{
    unsigned cycles;
    asm("mov.u32 %0, %%clock;" : "=r"(cycles));
    return cycles;
}

__global__ void timed(float *values, unsigned *elapsed)
{
    unsigned start = now();
    float x = values[threadIdx.x];
    values[threadIdx.x] = x * x * x;
    *elapsed = now() - start;
}
