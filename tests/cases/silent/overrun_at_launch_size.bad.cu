// The launch in this file reads s[64].
__global__ void k(int*o){__shared__ int s[64]; s[threadIdx.x]=o[0]; __syncthreads(); o[threadIdx.x]=s[threadIdx.x+1];}
void f(int*o){k<<<1,64>>>(o);}
