/*
 * About how many bytes of addresses each step takes at most, for guest_can_take. They are the peaks
 * of the generated inputs in bench/scale.py, with room for lists that double. The memory sweep in
 * tests/install/memory.py finds those that are too small.
 */
#pragma once

enum {
    BUDGET_JOB = 8 << 20,                /* to start a job or prepare a kernel, whatever its size */
    BUDGET_TEXT_BYTE = 3,                /* to hold and copy text */
    BUDGET_LINE = 768,                   /* of assembly or of a listing */
    BUDGET_CXX_BYTE = 32,                /* of C++ with asm statements */
    BUDGET_ASM_STATEMENT = 8192,         /* to check it */
    BUDGET_PART_BYTE = 2,                /* of a code object, for its symbols and its line table */
    BUDGET_TOOL_OUTPUT_BYTE = 8,         /* of what a compiler or an assembler has made */
    BUDGET_CODE_BYTE = 320,              /* of one function, for its graph and its analyses */
    BUDGET_PARSED_STATEMENT = 1536,      /* of portable code */
    BUDGET_LINKED_STATEMENT = 2048,      /* likewise, to link, analyse and translate it */
    BUDGET_EXPLAINED_INSTRUCTION = 4096, /* mostly for its JSON */
    BUDGET_FINDING = 1536,
};
