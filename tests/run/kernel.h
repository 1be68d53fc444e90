/*
 * Lets one source be OpenCL C for the GPU and C for the host. Each kernel runs as 4 workgroups of
 * 128 threads, with 4096 words in and 8192 out.
 */
#define THREADS 128
#define GROUPS 4
#define WORDS 4096

#ifdef __AMDGCN__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL(name)                                                                               \
    kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void name(global const uint *in,   \
                                                                          global uint *out)
#define SHARED local
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define BARRIER()                                                                                  \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),          \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define FENCE(order) __builtin_amdgcn_fence(order, "agent")
#else
#define KERNEL(name) void name(const uint *in, uint *out)
#define SHARED static
#define global
#define local
#define constant const
#define THREAD host_thread
#define GROUP host_group
#define BARRIER() host_barrier()
#define FENCE(order)
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef _Float16 half;
extern uint host_thread, host_group;
void host_barrier(void);
#endif

#define ID (GROUP * THREADS + THREAD)
#define ALL (GROUPS * THREADS)
#define FUNCTION static __attribute__((unused))
#define VECTOR(type, count) __typeof__(type __attribute__((ext_vector_type(count))))
#define AS(type, value) __builtin_bit_cast(type, value)
#define ATOMIC(what, place, value)                                                                 \
    __scoped_atomic_fetch_##what(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

/* The nth input and output of this thread. */
#define IN(n) in[ID + ALL * (n)]
#define WIDE(n) ((ulong)IN(n) << 32 | IN((n) + 1))
#define OUT(n) out[ID + ALL * (n)]
#define OUT_WIDE(n) ((global ulong *)out)[ID + ALL * (n)]

/* Processors differ in which NaN they give. */
FUNCTION uint bits16(half x)
{
    return x != x ? 0x7e00 : AS(ushort, x);
}

FUNCTION uint bits32(float x)
{
    return x != x ? 0x7fc00000 : AS(uint, x);
}

FUNCTION ulong bits64(double x)
{
    return x != x ? 0x7ff8000000000000 : AS(ulong, x);
}

FUNCTION float moderate(uint word)
{
    return (float)(int)(word * 2654435761U) * 0x1p-28F;
}
