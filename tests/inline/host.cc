/* Assembly for other processors is left alone. */
int renamed(int) __asm__(PREFIX "renamed");
int other(int) asm(NAME);
void f(int x, int *p)
{
    register int r asm("r0");
    asm("rdtsc" : "=a"(x));
    asm("lock; xadd %0, %1" : "=r"(x), "+m"(*p));
    asm("mov %1, %0; add %1, %0;" : "=r"(x) : "r"(x));
    asm(LOCK_PREFIX "incl %0" : "=S"(x));
    asm("mrs %0, cntvct_el0" : "=r"(x));
    asm("vadd.f32 %0, %0, %1;" : "=w"(x) : "w"(x));
    asm("amoadd.w %0, %1, (%2);" : "=r"(x) : "r"(x), "r"(p));
    asm("ld.d %0, %1, 0;" : "=r"(x) : "r"(p));
    asm("fence.i;");
    asm("s_label: jmp s_label");
    __asm { mov eax, 1 }
}
