// asm statements that leave a register unwritten, and faults near them that are not theirs.
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

KERNEL own_register(int *o)
{
    int x;
    asm volatile( // expect: template/unset-register
        "{ .reg .b32 t;\n"
        "add.s32 %0, t, 1; }"
        : "=r"(x));
    o[T] = x;
}

__device__ __forceinline__ int if_odd(int a)
{
    int x;
    asm volatile( // expect: constraint/output-unset
        "{ .reg .pred p; setp.eq.s32 p, %1, 1; @p mov.s32 %0, 7; }"
        : "=r"(x)
        : "r"(a & 1));
    return x;
}

KERNEL guarded_output(int *o)
{
    o[T] = if_odd(T);
}

KERNEL output_not_named(int *o)
{
    int x, y;
    asm volatile("mov.s32 %0, 1;" : "=r"(x), "=r"(y)); // expect: constraint/output-unset
    o[T] = x + y;
}

KERNEL output_read(int *o)
{
    int x;
    asm volatile("add.s32 %0, %0, 1;" : "=r"(x)); // expect: constraint/output-read
    o[T] = x;
}

#define NEXT(x) asm volatile("add.s32 %0, %0, 1;" : "=r"(x)) // expect: constraint/output-read

KERNEL in_macro(int *o)
{
    int x;
    NEXT(x);
    o[T] = x;
}

KERNEL two_faults(int *o, int n)
{
    int x, sum;
    asm volatile("add.s32 %0, %0, 1;" : "=r"(x)); // expect: constraint/output-read
    o[T] = x;
    if (T < n) sum = o[T + 128];
    o[T + 256] = sum + o[T + 512]; // expect: uninitialized/some-paths
}
