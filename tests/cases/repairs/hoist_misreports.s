; For gfx1100. --tighten splits the LDS wait, and --hoist lists that edit as well as the load it moves.
	v_mul_f32 v6, v6, v6
	v_mul_f32 v6, v6, v6
	v_mul_f32 v6, v6, v6
	global_load_b32 v7, v0, s[0:1]
	s_waitcnt vmcnt(0)
	v_mul_f32 v3, v7, v6
	s_cbranch_scc1 .Lnext
.Lnext:
	ds_load_b64 v[10:11], v1
	ds_load_b64 v[12:13], v1 offset:256
	ds_load_b64 v[14:15], v1 offset:512
	s_waitcnt lgkmcnt(0)
	v_fmac_f32 v2, v10, v3
	v_fmac_f32 v2, v11, v3
	v_fmac_f32 v2, v12, v3
	v_fmac_f32 v2, v13, v3
	v_fmac_f32 v2, v14, v3
	v_fmac_f32 v2, v15, v3
	s_endpgm
