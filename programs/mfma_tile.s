; One wave computes the 16×16 tile c = a × bᵀ on the matrix cores. a and b are 16×k in half
; precision, with k a multiple of 16. The arguments are a, b, c and k.
;
; Lane l works on row l % 16 of both factors, and in each step on the four columns from
; 4 × (l / 16) on. It ends with four rows of the result from that number on, in column l % 16.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

.text
.globl mfma_tile
.type mfma_tile, @function
.p2align 8
mfma_tile:                              ; s[0:1] arguments, v0 work-item
    s_load_dwordx4 s[4:7], s[0:1], 0    ; a, b
    s_load_dwordx2 s[8:9], s[0:1], 16   ; c
    s_load_dword s2, s[0:1], 24         ; k
    v_and_b32 v6, 15, v0
    v_lshrrev_b32 v7, 4, v0
.irp n, 0, 1, 2, 3
    v_accvgpr_write_b32 a\n, 0
.endr
    s_waitcnt lgkmcnt(0)
    v_mul_u32_u24 v1, s2, v6
    v_lshl_add_u32 v1, v7, 2, v1
    v_lshlrev_b32 v1, 1, v1             ; the byte offset in both factors

.Lstep:
    global_load_dwordx2 v[2:3], v1, s[4:5]
    global_load_dwordx2 v[4:5], v1, s[6:7]
    v_add_u32 v1, 16 * 2, v1
    s_sub_i32 s2, s2, 16
    s_cmp_gt_i32 s2, 0
    s_waitcnt vmcnt(0)
    v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[4:5], a[0:3]
    s_cbranch_scc1 .Lstep

    v_lshl_add_u32 v1, v7, 6, v6
    v_lshlrev_b32 v1, 2, v1
    s_nop 7                             ; nothing else waits for the matrix core
.irp n, 0, 1, 2, 3
    global_store_dword v1, a\n, s[8:9] offset:\n * 16 * 4
.endr
    s_endpgm
.size mfma_tile, . - mfma_tile

.rodata
.p2align 6
.amdhsa_kernel mfma_tile
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 28
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
    .amdhsa_accum_offset 8
    .amdhsa_next_free_vgpr 12
.end_amdhsa_kernel
