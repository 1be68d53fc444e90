// What only the compiled code can settle is unchecked, and templates that are plainly safe are not.
__device__ void caveats(int &x, int &y, int *p, int n)
{
    asm volatile("v_add_u32 %0, %0, %1\n v_mov_b32 %1, %0 row_shr:1" : "+&v"(x), "+&v"(y)); // expect: unchecked/unmodelled
    asm volatile("v_add_u32 %0, %0, %1\n s_nop 1\n v_mov_b32 %1, %0 row_shr:1" : "+&v"(x), "+&v"(y));
    asm volatile("v_add_u32 %0, %0, %0\n v_mov_b32 %1, %1 row_shr:1" : "+&v"(x), "+&v"(y));
    asm volatile("v_add_u32 %0, %0, %1\n v_add_u32 %1, %0, %0" : "+&v"(x), "+&v"(y));

    asm volatile("v_readfirstlane_b32 %0, %1\n v_readlane_b32 %0, %1, %0" : "=&s"(n) : "v"(x)); // expect: unchecked/unmodelled
    asm volatile("v_readfirstlane_b32 %0, %1\n s_nop 3\n v_readlane_b32 %0, %1, %0" : "=&s"(n) : "v"(x));

    asm volatile("global_load_dword %0, %1, off\n s_cbranch_execz 1f\n s_waitcnt vmcnt(0)\n 1:" : "=&v"(x) : "v"(p) : "memory"); // expect: unchecked/unmodelled
    asm volatile("global_load_dword %0, %1, off\n s_cbranch_execz 1f\n s_nop 0\n 1: s_waitcnt vmcnt(0)" : "=&v"(x) : "v"(p) : "memory");
}
