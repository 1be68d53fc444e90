/* Which variable each address is derived from. emu/memory/tags.h says what a tag is. */
#pragma once

#include "emu/memory/tags.h"
#include "isa/nvidia/ptx/code.h"

/* The tag of a register for which only the run can tell. It has a row after the register's own. */
#define PTX_TAG_VARIES UINT32_MAX

typedef enum {
    PTX_TAG_NUMBER,     /* the result is no address */
    PTX_TAG_SUM,        /* of all the sources; with one, a copy */
    PTX_TAG_DIFFERENCE, /* of two */
    PTX_TAG_MASK,       /* the and of two */
    PTX_TAG_CHOICE,     /* one of two, as the third says */
    PTX_TAG_LOAD,       /* the source is the address */
    PTX_TAG_STORE,      /* likewise, and the subject is what is stored */
} ptx_tag_operation;

enum { PTX_MOST_TAG_SOURCES = 3 };

/* How an instruction makes or moves one tag. */
struct ptx_tag_rule {
    uint8_t operation;
    uint8_t scrambled; /* the set of a sum's sources that do not keep their variable */
    uint8_t offset;    /* of an element within its access, in bytes */
    const ptx_value *subject;
    const ptx_value *sources[PTX_MOST_TAG_SOURCES]; /* or NULL */
    const ptx_tag_rule *next;                       /* of the same instruction */
};

/* From tagged_variables.c. Lists the variables, and tags the values that name them. */
void ptx_tag_variables(ptx_code *code);

/* Gives the tag of the object that add.u64 %rd, %SP, N takes the address of; otherwise 0. */
uint32_t ptx_tag_of_local_object(const ptx_code *code, const ptx_insn *insn);

/* From tag_rules.c. For a plain instruction that is no load: how a register gets its tag. */
ptx_tag_rule ptx_tag_rule_for(const ptx_insn *insn, const ptx_value *result);

/* From tag_rows.c. Drops the rules that only copy a tag to a register of short life. */
void ptx_share_tag_rows(ptx_code *code);

/* Such a tag lacks the frame, which is that of the function that has the value. */
static inline bool ptx_tag_needs_frame(const ptx_code *code, uint32_t tag)
{
    return tag != PTX_TAG_VARIES && run_tag_has_variable(tag) &&
           code->variables.items[run_index_in_tag(tag)].is_of_callee;
}
