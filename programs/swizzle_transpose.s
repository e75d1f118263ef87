; Transposes 4×4 matrices of dwords in place. Four neighbouring lanes hold the rows of one matrix,
; and trade elements in two butterfly steps through ds_swizzle, which needs no LDS memory.
; The kernel has no metadata, so it takes its arguments in order. A workgroup is one wave.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

; Of two lanes `distance` apart, the lower gives its `right` for the upper one's `left`.
.macro trade distance, left, right
    v_and_b32 v6, \distance, v0
    v_cmp_ne_u32 vcc, 0, v6             ; the upper lanes
    v_cndmask_b32 v6, \right, \left, vcc
    ds_swizzle_b32 v6, v6 offset:swizzle(SWAP, \distance)
    s_waitcnt lgkmcnt(0)
    v_cndmask_b32 \left, \left, v6, vcc
    v_cndmask_b32 \right, v6, \right, vcc
.endm

.text
.globl swizzle_transpose
.type swizzle_transpose, @function
.p2align 8
swizzle_transpose:                      ; s[0:1] arguments, s2 workgroup, v0 work-item
    s_load_dwordx2 s[0:1], s[0:1], 0    ; matrices
    v_lshl_add_u32 v1, s2, 6, v0
    v_lshlrev_b32 v1, 4, v1
    s_waitcnt lgkmcnt(0)
    global_load_dwordx4 v[2:5], v1, s[0:1]
    s_waitcnt vmcnt(0)

    trade 1, v2, v3                     ; within each 2×2 block
    trade 1, v4, v5
    trade 2, v2, v4                     ; and then the blocks themselves
    trade 2, v3, v5

    global_store_dwordx4 v1, v[2:5], s[0:1]
    s_endpgm
.size swizzle_transpose, . - swizzle_transpose

.rodata
.p2align 6
.amdhsa_kernel swizzle_transpose
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 8
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
.end_amdhsa_kernel
