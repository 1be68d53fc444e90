/* Input past these limits is refused. docs/inputs.md lists them for users. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_SOURCE_MIB = 256, /* with its includes */
    LIMIT_INCLUDE_DEPTH = 64,
    LIMIT_INCLUDES = 100000,
    LIMIT_CODE_OBJECT_MIB = 2048, /* also a bundle after decompression */
    LIMIT_TOOL_MEMORY_MIB = 2048, /* for the assembler and the preprocessor */
    LIMIT_TOOL_SECONDS = 60,
    LIMIT_NESTING = 200,  /* of macros in C++, and of operands in PTX */
    LIMIT_VARIANTS = 256, /* of one asm statement, by #if and by macro definitions */
    LIMIT_ASM_OPERANDS = 1024,
    LIMIT_EXPANSION_TOKENS = 1000000, /* for one asm statement or macro call */
    LIMIT_EXPLAINED_KERNELS = 200,    /* without --kernel */
    LIMIT_ASSEMBLER_ERRORS = 50,      /* shown for one file */
};

#define MIB(count) ((uint64_t)(count) << 20)
