// The race exists at every block size above 32, and the file launches 256 threads.
__global__ void sum(const float *in, float *out)
{
    __shared__ float part[32];
    float x = in[threadIdx.x];
    for (int d = 16; d; d /= 2) x += __shfl_down_sync(~0u, x, d);
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = x;
    // __syncthreads() is missing
    if (threadIdx.x == 0) {
        for (int w = 1; w < blockDim.x / 32; w++) x += part[w];
        *out = x;
    }
}
void launch(float *a, float *b) { sum<<<1, 256>>>(a, b); }
