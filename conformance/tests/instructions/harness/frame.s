; Loads a wave from a buffer, calls one case, and stores the wave behind what it loaded.
;
; The buffer holds rows of 64 dwords. Read: SGPRs, controls, LDS, AGPRs, VGPRs. Written: VGPRs, SGPRs,
; controls, AGPRs, LDS. VGPRS and AGPRS are the most that any case has.
;
; s[64:68]  scratch resource and wave offset      s[80:87]  exec, vcc, m0, mode, scc, 1
; s[72:75]  the buffer, a dword for each lane     s[88:91]  case, and rows of VGPRs, AGPRs and LDS
; s[76:77]  address of the buffer, then of code   s78, s79  offset of the next row, a count

.set GFX, .amdgcn.gfx_generation_number
.set DWORD, 1 + 3 * (GFX / 8)

.macro descriptor name, scratch, vgprs, a, b, c, d
    .amdhsa_kernel \name
        .amdhsa_private_segment_fixed_size \scratch
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_system_sgpr_workgroup_id_x 0
        .amdhsa_next_free_sgpr 100
        .amdhsa_next_free_vgpr \vgprs
        \a
        \b
        \c
        \d
    .end_amdhsa_kernel
.endm

.macro descriptor_with_scratch_sgprs name, scratch, vgprs, more
    descriptor \name, \scratch, \vgprs, "\more", ".amdhsa_user_sgpr_private_segment_buffer 1", ".amdhsa_user_sgpr_flat_scratch_init 1", ".amdhsa_system_sgpr_private_segment_wavefront_offset 1"
.endm

.macro kernel name, scratch
    .rodata
    .p2align 6
.if ARCHITECTED_SCRATCH
    descriptor \name, \scratch, 512, ".amdhsa_accum_offset 256", ".amdhsa_enable_private_segment 1"
.elseif ONE_REGISTER_FILE
    descriptor_with_scratch_sgprs \name, \scratch, 512, ".amdhsa_accum_offset 256"
.else
    descriptor_with_scratch_sgprs \name, \scratch, 256
.endif
    .text
    .p2align 8
    .globl \name
    .type \name, @function
\name:
    s_branch frame
.endm

.macro row instruction, register
    s_waitcnt 0
    \instruction v[\register], off, s[72:75], s78
    s_add_u32 s78, s78, 256
    s_waitcnt 0
.endm

; Runs `step` for registers 0 to `count` - 1.
.macro each step, count, most
    .set n, 0
    .rept \most
        s_cmp_eq_u32 \count, n
        s_cbranch_scc1 9f
        \step
        .set n, n + 1
    .endr
9:
.endm

; Runs `step` with the address of each row of LDS in v1.
.macro each_lds_row step
    s_mov_b32 m0, -1
    s_mov_b32 s79, 0
7:  s_cmp_eq_u32 s79, s91
    s_cbranch_scc1 8f
    v_mbcnt_lo_u32_b32 v1, -1, 0
    v_mbcnt_hi_u32_b32 v1, -1, v1
    v_mad_u32_u24 v1, s79, 64, v1
    v_lshlrev_b32 v1, 2, v1
    \step
    s_add_u32 s79, s79, 1
    s_branch 7b
8:
.endm

.macro load_vgpr
    row buffer_load_dword, n
.endm
.macro store_vgpr
    row buffer_store_dword, n
.endm
.macro load_agpr
    row buffer_load_dword, 0
    v_accvgpr_write_b32 a[n], v0
.endm
.macro store_agpr
    v_accvgpr_read_b32 v0, a[n]
    row buffer_store_dword, 0
.endm
.macro load_lds
    row buffer_load_dword, 0
    ds_write_b32 v1, v0
.endm
.macro store_lds
    ds_read_b32 v0, v1
    row buffer_store_dword, 0
.endm
.macro store_sgprs first, count
    .set n, 0
    .rept \count
        v_writelane_b32 v0, s[\first + n], n
        .set n, n + 1
    .endr
    row buffer_store_dword, 0
.endm

.text
frame:
.if ARCHITECTED_SCRATCH
    s_load_dwordx2 s[76:77], s[0:1], 0
.else
    s_load_dwordx2 s[76:77], s[4:5], 0
    s_mov_b64 s[64:65], s[0:1]
    s_mov_b64 s[66:67], s[2:3]
    s_mov_b32 s68, s8
    .if GFX >= 9
        s_add_u32 flat_scratch_lo, s6, s8
        s_addc_u32 flat_scratch_hi, s7, 0
    .elseif GFX >= 7
        s_mov_b32 flat_scratch_lo, s7
        s_add_u32 s6, s6, s8
        s_lshr_b32 flat_scratch_hi, s6, 8
    .endif
.endif
    s_waitcnt 0
    .irp first, 0, 16, 32, 48
        s_load_dwordx16 s[\first:\first + 15], s[76:77], \first * DWORD
    .endr
    s_load_dwordx8 s[80:87], s[76:77], 64 * DWORD
    s_load_dwordx4 s[88:91], s[76:77], 72 * DWORD
    s_mov_b32 s72, s76
    s_or_b32 s73, s77, 4 << 16
    s_mov_b32 s74, -1
    ; ADD_TID_ENABLE. From gfx8 on, a data format would extend the stride.
    s_mov_b32 s75, (1 << 23) + (4 << 15) * (1 - GFX / 8)
    s_movk_i32 s78, 512
    s_waitcnt 0
    each_lds_row load_lds
    each load_agpr, s90, AGPRS
    each load_vgpr, s89, VGPRS

    s_getpc_b64 s[76:77]
origin:
    s_add_u32 s88, s88, offsets - origin
    s_load_dword s79, s[76:77], s88
    s_waitcnt 0
    s_add_u32 s76, s76, s79
    s_addc_u32 s77, s77, 0
    s_mov_b64 exec, s[80:81]
    s_mov_b64 vcc, s[82:83]
    s_mov_b32 m0, s84
    s_setreg_b32 hwreg(HW_REG_MODE), s85
    s_cmp_lg_u32 s86, 0
    s_swappc_b64 s[76:77], s[76:77]

    s_waitcnt 0
    s_mov_b64 s[80:81], exec
    s_mov_b64 s[82:83], vcc
    s_mov_b32 s84, m0
    s_getreg_b32 s85, hwreg(HW_REG_MODE)
    s_cselect_b32 s86, 1, 0
    s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0
    s_mov_b64 exec, -1
    each store_vgpr, s89, VGPRS
    store_sgprs 0, 64
    store_sgprs 80, 8
    each store_agpr, s90, AGPRS
    each_lds_row store_lds
    s_endpgm
