#include "isa/nvidia/ptx/run/pieces.h"

bool ptx_access_pieces(run_wave *wave, const run_insn *insn, const run_operation *operation,
                       ptx_pieces *pieces)
{
    _Alignas(64) uint32_t low[PTX_LANES] = {0}, high[PTX_LANES] = {0};
    bool loads = operation->kind == RUN_LOAD;
    run_taint taints[RUN_MOST_ROWS];
    run_access access = {operation,
                         insn,
                         pieces->lanes,
                         {loads ? NULL : pieces->rows},
                         loads ? pieces->rows : NULL,
                         !loads && pieces->is_tainted,
                         loads ? pieces->taints : memcpy(taints, pieces->taints, sizeof taints),
                         pieces->unresolved,
                         .signal = pieces->signal,
                         .issuer = pieces->issuer};
    EACH_LANE (lane, pieces->lanes) {
        low[lane] = (uint32_t)pieces->addresses[lane];
        high[lane] = (uint32_t)(pieces->addresses[lane] >> 32);
    }
    if (loads)
        memset(pieces->rows, 0, sizeof pieces->rows);
    if (!run_start_access(wave, insn))
        return false;
    run_access_anywhere(wave, &access, high, low);
    pieces->is_tainted = loads ? access.is_tainted : pieces->is_tainted;
    return true;
}

uint64_t ptx_peek(run_wave *wave, const run_insn *insn, unsigned lane, uint64_t address,
                  unsigned bytes)
{
    ptx_pieces piece = {BIT(lane)};
    piece.addresses[lane] = address;
    ptx_access_pieces(wave, insn, &(run_operation){RUN_LOAD, (uint8_t)bytes, .is_collective = true},
                      &piece);
    return piece.rows[lane] | (uint64_t)piece.rows[PTX_LANES + lane] << 32;
}
