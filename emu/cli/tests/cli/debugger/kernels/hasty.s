    ds_swizzle_b32 v3, v0 offset:swizzle(SWAP,1)
    v_add_u32 v4, v3, v3
    v_mov_b32 v5, v4 row_shr:1
    s_nop 0
