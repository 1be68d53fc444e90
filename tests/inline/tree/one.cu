#include <lib/macros.h>
__device__ void one(unsigned &t, unsigned long long &n) {
  READ_CLOCK(t);
  BARE_ASM("mov.u64 %0, " TIMER ";" : "=l"(n));
}
