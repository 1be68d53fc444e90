ds_load_b32 v1, v0
v_add_f32 v2, v1, v1
s_endpgm
