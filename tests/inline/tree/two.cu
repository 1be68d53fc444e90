#include "lib/macros.h"
__device__ void two(unsigned &t) { READ_CLOCK(t); }
