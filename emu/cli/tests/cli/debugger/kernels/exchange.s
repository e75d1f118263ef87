// Each work-item takes the number of the one 64 further on, through LDS, and adds it to out[0].
    s_load_dwordx2 s[4:5], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_xor_b32 v1, 256, v1
    ds_read_b32 v3, v1
    v_cmp_gt_u32 vcc, 3, v0
    s_and_b64 exec, exec, vcc
    v_mov_b32 v4, 0
    s_waitcnt lgkmcnt(0)
add:
    global_atomic_add v4, v3, s[4:5]
    s_endpgm
