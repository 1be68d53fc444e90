; Code for `inflight as --into`: each thread of one workgroup stores its number.
; `inflight info` shows where a kernel gets its UAV table and its constant buffers.
    s_load_dwordx4 s[16:19], s[2:3], 0x58   ; the descriptor of UAV 11
    s_buffer_load_dword s0, s[8:11], 0      ; the first argument, an offset into it
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v0, v1, s[16:19], s0 offen
    s_endpgm
