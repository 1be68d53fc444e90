#pragma once
#define TIMER "%%globaltimer"
#define BARE_ASM asm
#define READ_CLOCK(t) asm("mov.u32 %0, %%clock;" : "=r"(t))
