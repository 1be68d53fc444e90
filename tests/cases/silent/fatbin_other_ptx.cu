// In a fat binary with PTX for sm_80 and for sm_90, the first has barrier/lds-race.
extern "C" __global__ void __launch_bounds__(64) k(int *o) {
  __shared__ int s[64];
  s[threadIdx.x] = threadIdx.x;
#if __CUDA_ARCH__ >= 900
  __syncthreads();
#endif
  o[threadIdx.x] = s[63 - threadIdx.x];
}
