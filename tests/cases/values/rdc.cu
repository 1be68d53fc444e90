// Compiled with -rdc=true -cubin, its shared memory is a section that the file does not hold.
__global__ void k(int *o) { __shared__ int s[4096]; s[threadIdx.x] = 1; __syncthreads(); *o = s[*o]; }
