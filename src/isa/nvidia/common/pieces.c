#include "isa/nvidia/common/pieces.h"

#include "emu/taint.h"

bool nv_access_pieces(run_wave *wave, const run_insn *insn, const run_operation *operation,
                      nv_pieces *pieces)
{
    _Alignas(64) uint32_t low[NV_LANES] = {0}, high[NV_LANES] = {0};
    bool loads = operation->kind == RUN_LOAD;
    run_taint taints[RUN_MOST_ROWS];
    run_access access = {.operation = operation,
                         .insn = insn,
                         .lanes = pieces->lanes,
                         .unresolved = pieces->unresolved,
                         .signal = pieces->signal,
                         .issuer = pieces->issuer};
    if (loads) {
        access.result = memset(pieces->rows, 0, sizeof pieces->rows);
        access.taints = pieces->taints;
    } else {
        access.data[0] = pieces->rows;
        access.is_tainted = pieces->is_tainted;
        access.taints = memcpy(taints, pieces->taints, sizeof taints);
    }

    EACH_LANE (lane, pieces->lanes) {
        low[lane] = (uint32_t)pieces->addresses[lane];
        high[lane] = (uint32_t)(pieces->addresses[lane] >> 32);
    }

    if (!run_start_access(wave, insn))
        return false;
    run_access_anywhere(wave, &access, high, low);
    if (loads)
        pieces->is_tainted = access.is_tainted;
    return true;
}

uint64_t nv_peek(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address,
                 unsigned bytes, const char *use)
{
    nv_pieces piece = {.lanes = BIT(lane)};
    piece.addresses[lane] = address;
    nv_access_pieces(wave, insn, &(run_operation){.kind = RUN_LOAD, .bytes = (uint8_t)bytes},
                     &piece);
    for (unsigned word = 0; use && piece.is_tainted && 4 * word < bytes; word++)
        run_taint_use(wave, insn, piece.taints[word], BIT(lane), use);
    return piece.rows[lane] | (uint64_t)piece.rows[NV_LANES + lane] << 32;
}
