/* What the kernels need in place of an OpenCL library. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()
#define GLOBAL_ID (GROUP_ID * 256 + LOCAL_ID)
#define VECTOR(type, size) type __attribute__((ext_vector_type(size)))

typedef VECTOR(float, 4) float_4;
typedef VECTOR(float, 8) float_8;
typedef VECTOR(float, 16) float_16;
typedef VECTOR(float, 32) float_32;
typedef VECTOR(double, 4) double_4;
typedef VECTOR(half, 2) half_2;
typedef VECTOR(half, 4) half_4;
typedef VECTOR(half, 8) half_8;
typedef VECTOR(half, 16) half_16;
typedef VECTOR(int, 4) int_4;
typedef VECTOR(int, 8) int_8;
typedef VECTOR(int, 16) int_16;
typedef VECTOR(uchar, 4) uchar_4;

static inline void group_barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
