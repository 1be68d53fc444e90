// The race lies behind a loop that is too long for a dry run.
#ifndef N
#define N 4096
#endif
__global__ void k(const float *in, float *out)
{
    __shared__ float s[256];
    float sum = 0;
    for (int i = 0; i < N; i++)
        sum += expf(in[i * 256 + threadIdx.x]);
    s[threadIdx.x] = sum;
    // __syncthreads() is missing
    out[threadIdx.x] = s[255 - threadIdx.x];
}
