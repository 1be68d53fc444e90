; A few lines with no kernel round them. They name no target, so give --target gfx900.
    v_cvt_f32_u32 v2, s4
    v_mul_f32 v2, v2, v1
