// Compiled with -fgpu-rdc, the object holds only bitcode, and so counts as unchecked.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3{unsigned x,y,z;}; typedef struct S* hipStream_t;
extern "C" int hipLaunchKernel(const void*,dim3,dim3,void**,unsigned long,hipStream_t);
extern "C" __global__ void k(int *o) {
  int v; int *p=o+__builtin_amdgcn_workitem_id_x();
  asm volatile("global_load_dword %0, %1, off" : "=v"(v) : "v"(p));
  *p = v+1;
}
