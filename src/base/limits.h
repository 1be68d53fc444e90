/* Input past these limits is refused. docs/limits.md lists them for users. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_SOURCE_MIB = 256, /* with its includes */
    LIMIT_INCLUDE_DEPTH = 64,
    LIMIT_INCLUDES = 100000,
    LIMIT_INCBIN_MIB = 32,
    LIMIT_STATEMENTS = 10000000,    /* of assembly, with its macros and repetitions expanded */
    LIMIT_CODE_OBJECT_MIB = 2048,   /* also a bundle after decompression */
    LIMIT_TOOL_MEMORY_MIB = 2048,   /* for each outside program */
    LIMIT_PREPROCESSOR_SECONDS = 5, /* of processor time, with one more for each MiB of input */
    LIMIT_LLVM_SECONDS = 30,
    LIMIT_CUDA_SECONDS = 300,
    LIMIT_DRY_RUN_MIB = 2,             /* of kernels in binaries, for one job, without --deep */
    LIMIT_CHECKED_LINK_MIB = 32,       /* of the units of one file that a check links */
    LIMIT_NESTING = 200,               /* of macros in C++, and of operands in assembly */
    LIMIT_VARIANTS = 256,              /* of one asm statement, by #if and by macro definitions */
    LIMIT_REGISTER_RANGE = 1000000000, /* in one declaration of virtual registers */
    LIMIT_ASM_OPERANDS = 1024,
    LIMIT_EXPANSION_TOKENS = 1000000, /* for one asm statement or macro call */
    LIMIT_EXPLAINED_KERNELS = 200,    /* without --kernel */
    LIMIT_ASSEMBLER_ERRORS = 50,      /* shown for one file */
};

#define MIB(count) ((uint64_t)(count) << 20)
