/*
 * Compilers use each of thousands of registers once. Those that live between two labels share rows,
 * which keeps a warp in the host's cache.
 */
#include "isa/nvidia/ptx/code.h"

typedef struct {
    uint32_t stretch; /* between labels, from 1; where it was first seen */
    uint32_t last;    /* instruction */
    bool has_rows;
} life;

typedef struct {
    ptx_code *code;
    life *lives;
    const ptx_insn *insn;
    uint32_t index, stretch;
    bool keeps_all;   /* of this instruction */
    GArray *spare[6]; /* by size */
} allocator;

static void see(void *context, ptx_value *reg)
{
    allocator *self = context;
    life *own = &self->lives[reg->reg];
    bool is_fresh = reg->is_written && !self->insn->guard;
    if (self->keeps_all || (own->stretch ? own->stretch != self->stretch : !is_fresh))
        self->code->registers.items[reg->reg].is_kept = true;
    own->stretch = own->stretch ? own->stretch : self->stretch;
    own->last = self->index;
}

static void take_rows(void *context, ptx_value *reg)
{
    allocator *self = context;
    ptx_register *declared = &self->code->registers.items[reg->reg];
    unsigned rows = ptx_rows_in(reg) + declared->has_tag_row;
    GArray *spare = self->spare[rows];
    if (self->lives[reg->reg].has_rows)
        return;
    self->lives[reg->reg].has_rows = true;
    if (declared->is_kept || !spare->len) {
        declared->reg = self->code->row_count;
        self->code->row_count += rows;
    } else {
        declared->reg = g_array_index(spare, uint32_t, spare->len - 1);
        g_array_set_size(spare, spare->len - 1);
    }
}

static void give_rows_back(void *context, ptx_value *reg)
{
    allocator *self = context;
    const ptx_register *declared = &self->code->registers.items[reg->reg];
    life *own = &self->lives[reg->reg];
    if (!declared->is_kept && own->last == self->index) {
        g_array_append_val(self->spare[ptx_rows_in(reg) + declared->has_tag_row], declared->reg);
        own->last = UINT32_MAX;
    }
    reg->reg = declared->reg;
}

static void allocate_routine(allocator *self, ptx_routine *routine)
{
    const ptx_insn *insns = self->code->insns.items;
    uint32_t end = routine->first + routine->count;
    bool has_wgmma_in_flight = false;
    for (uint32_t i = routine->first; i < end; i++)
        has_wgmma_in_flight |= ptx_is(&insns[i], "wgmma");
    for (self->index = routine->first; self->index < end; self->index++) {
        self->insn = &insns[self->index];
        self->stretch += self->insn->is_target || self->insn->kind == PTX_ENTERS;
        /* A register that is in flight may be dead, and a move passes that state on. */
        self->keeps_all =
            has_wgmma_in_flight && (ptx_is(self->insn, "wgmma") || ptx_is(self->insn, "mov"));
        ptx_each_register(self->insn, see, self);
    }
    routine->first_row = self->code->row_count;
    for (self->index = routine->first; self->index < end; self->index++) {
        ptx_each_register(&insns[self->index], take_rows, self);
        ptx_each_register(&insns[self->index], give_rows_back, self);
    }
    routine->row_count = self->code->row_count - routine->first_row;
}

void ptx_allocate_registers(ptx_code *self)
{
    g_autofree life *lives = g_new0(life, self->registers.count);
    allocator state = {.code = self, .lives = lives};
    for (size_t i = 0; i < self->routines.count; i++) {
        for (size_t size = 0; size < G_N_ELEMENTS(state.spare); size++)
            state.spare[size] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        allocate_routine(&state, self->routines.items[i]);
        for (size_t size = 0; size < G_N_ELEMENTS(state.spare); size++)
            g_array_unref(state.spare[size]);
    }
    ptx_size_stack(self);
}
