// With -D V=1,2,3 the kernel stores 3.
extern "C" __global__ void k(int *o){ int a[]={V}; *o=sizeof a/4; }
