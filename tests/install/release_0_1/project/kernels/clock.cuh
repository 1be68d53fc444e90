__device__ unsigned now()
{
    unsigned cycles;
    asm("mov.u32 %0, %%clock;" : "=r"(cycles));
    return cycles;
}
