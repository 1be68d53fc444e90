.include "sizes.inc"
ds_read_b32 v1, v0 offset:ROW
v_add_f32 v2, v1, v1
s_endpgm
