// This compiles with and without -DX, and must still do so after fix.
__device__ int f(int *p)
{
    int z;
    asm("ld.global.u32 %0, [%1];" : "=r"(z) : "l"(p)
#ifdef X
        : "memory"
#endif
    );
    return z;
}
