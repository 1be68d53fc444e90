#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, noinline))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()

DEVICE unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

DEVICE unsigned square(unsigned n)
{
    return n * n;
}

__attribute__((device)) unsigned (*functions[])(unsigned) = {fibonacci, square};

KERNEL calls(unsigned *out)
{
    out[THREAD] = functions[THREAD % 2](THREAD + 6);
}

struct pair {
    char tag;
    const float *in;
    short count;
};

KERNEL scale(pair given, float factor, float *out)
{
    if (THREAD < given.count)
        out[THREAD] = given.in[THREAD] * factor + given.tag;
}

KERNEL shape(unsigned *out)
{
    if (THREAD + GROUP + __builtin_amdgcn_workgroup_id_y() + __builtin_amdgcn_workitem_id_y())
        return;
    out[0] = __builtin_amdgcn_workgroup_size_x();
    out[1] = __builtin_amdgcn_workgroup_size_y();
    out[2] = __builtin_amdgcn_grid_size_y();
}

/* The order of the groups shows in the result. */
KERNEL tickets(unsigned *next, float *sum, unsigned *out)
{
    unsigned id = GROUP * 64 + THREAD;
    out[__atomic_fetch_add(next, 1, __ATOMIC_RELAXED)] = id;
    __atomic_fetch_add(sum, 1.0F / (id + 1), __ATOMIC_RELAXED);
}

KERNEL overrun(unsigned *out)
{
    out[GROUP * 64 + THREAD] = 1;
}

KERNEL sample(float *out)
{
    *out = __builtin_amdgcn_cubeid(out[1], out[2], out[3]);
}
