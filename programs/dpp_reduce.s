; Adds up an array of 32-bit integers. Each lane loads four, DPP folds a wave's 64 sums into its
; last lane without touching LDS, and that lane adds the result to the total.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

; Adds to v1 the v1 of the lane that `route` names. A lane with no such lane keeps its value.
.macro fold route:vararg
    s_nop 1                             ; DPP reads a register two cycles after it was written
    v_add_u32_dpp v1, v1, v1 \route
.endm

.text
.globl dpp_reduce
.type dpp_reduce, @function
.p2align 8
dpp_reduce:                             ; s[0:1] arguments, s2 workgroup, v0 work-item
    s_load_dwordx4 s[4:7], s[0:1], 0    ; values, total
    v_lshl_add_u32 v0, s2, 8, v0
    v_lshlrev_b32 v0, 4, v0
    s_waitcnt lgkmcnt(0)
    global_load_dwordx4 v[2:5], v0, s[4:5]
    v_mov_b32 v0, 0
    s_waitcnt vmcnt(0)
    v_add3_u32 v1, v2, v3, v4
    v_add_u32 v1, v1, v5

.irp distance, 1, 2, 4, 8               ; the last lane of each row of 16 gets the row's sum
    fold row_shr:\distance
.endr
    fold row_bcast:15 row_mask:0b1010   ; rows 1 and 3 add the row before
    fold row_bcast:31 row_mask:0b1100   ; the upper half adds the lower

    s_lshl_b64 exec, 1, 63
    global_atomic_add v0, v1, s[6:7]
    s_endpgm
.size dpp_reduce, . - dpp_reduce

.rodata
.p2align 6
.amdhsa_kernel dpp_reduce
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 16
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: dpp_reduce
    .symbol: dpp_reduce.kd
    .args:
      - {.name: values, .type_name: uint*, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: total, .type_name: uint*, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .reqd_workgroup_size: [256, 1, 1]
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 6
.end_amdgpu_metadata
