// In the PTX of this kernel, fix puts a barrier between the store and the inner loop.
__global__ void k(float *o, int n) {
  __shared__ float s[64]; int t = threadIdx.x; float a = 0;
#pragma unroll 1
  for (int i = 0; i < n; i++) {
    s[t] = o[i * 64 + t];
    // BUG: __syncthreads() missing
#pragma unroll 1
    for (int j = 0; j < 64; j++) a += s[j];
    __syncthreads();
  }
  o[t] = a;
}
