s_mov_b32 s0, v1@abs32@lo
s_mov_b32 s0, 1e
s_mov_b32 s0, 1.e2
s_mov_b32 s0, 1.
s_mov_b32 s0, 0.
s_mov_b32 s0, 00.5
s_mov_b32 s0, 0e1
s_mov_b32 s0, 0x1.8p-3
s_mov_b32 s0, -0x.1p4
s_mov_b32 s0, 0x1.p0
s_mov_b32 s0, 0x1.8
s_mov_b32 s0, 0X1P+3
s_mov_b32 s0, 1.5f
s_mov_b32 s0, 1e400
s_mov_b32 s0, 1e-400
s_mov_b32 s0, -0.0
s_mov_b32 s0, 1.17549435e-38
s_mov_b32 s0, 1.17549430e-38
s_mov_b32 s0, 1.401298464324817e-45
s_mov_b32 s0, 3.4028235e38
s_mov_b32 s0, 3.40282357e38
v_add_f16 v0, 6.1035e-5, v0
v_add_f16 v0, 6.102e-5, v0
v_add_f16 v0, 65519.0, v0
v_add_f16 v0, 5.9604644775390625e-8, v0
s_mov_b32 s0, 09
s_mov_b32 s0, 010
s_mov_b32 s0, inf
s_mov_b32 s0, [[s1]]
s_mov_b32 s0, [s[1]]
s_mov_b32 s0, [m0]
s_mov_b32 s0, [scc]
s_mov_b64 s[0:1], [vcc]
s_mov_b64 s[0:1], [tba_lo,tba_hi]
s_mov_b64 s[0:1], [flat_scratch_lo,flat_scratch_hi]
s_mov_b64 s[0:1], [xnack_mask_lo,xnack_mask_hi]
s_mov_b64 s[0:1], [ttmp0,ttmp1]
s_mov_b64 s[0:1], [s2 s3]
s_mov_b64 s[0:1], [s2,s3,]
s_mov_b32 s0, src_shared_base_lo
s_mov_b32 s0, src_m0
s_mov_b32 s0, v
s_mov_b32 s0, s
s_mov_b32 s0, ttmp
s_mov_b32 s0, s1x
s_mov_b32 s0, s1.l
s_mov_b32 s0, a0
s_mov_b32 s0, VCC_LO
s_mov_b32 s0, off
s_mov_b32 s0, glc
s_mov_b32 s0, clamp
v_mov_b32 v0, clamp
v_mov_b32 v0, row_mirror
v_add_f32 v0, clamp, v1
v_add_f32 v0, high, v1
v_add_f32 v0, offset, v1
v_add_f32 v0, abs, v1
v_add_f32 v0, neg, v1
v_add_u32 v0, sext, v1
v_mov_b32 v0, lit
v_mov_b32 v0, abs
v_add_f32 v0, abs (v1), v1
v_add_f32 v0, - v1, v1
v_add_f32 v0, - | v1 |, v1
v_add_f32 v0, -[v1], v1
v_add_f32 v0, -neg(1), v1
v_add_f32 v0, neg(-v1), v1
v_add_f32 v0, neg(abs(v1)), v1
v_add_f32 v0, abs(neg(v1)), v1
v_add_f32 v0, abs(-1.0), v1
v_add_f32 v0, -abs(lit(1.0)), v1
v_add_f32 v0, lit(-1.0), v1
v_add_f32 v0, lit(lit(1.0)), v1
v_mov_b32 v0, lit(1.0)
v_mov_b32 v0, lit(sym)
v_add_u32 v0, sext(lit(1)), v1
v_add_u32 v0, sext(sym), v1
v_add_f32 v0, v1, v2 mul : 2
v_add_f32 v0, v1, v2 div:1
v_add_f32 v0, v1, v2 mul:0
v_add_f32 v0, v1, v2 CLAMP
v_add_f32 v0, v1, v2 dst_sel:word_0
v_add_f32 v0, v1, v2 clamp row_shl:1
v_add_f32 v0, v1, v2 row_shl:1 bound_ctrl:1 row_mask:1
v_madak_f32 v0, v1, v2, lit(1)
v_madak_f32 v0, lit(1), v2, 1
v_madak_f32 v0, 1, v2, 1
v_madak_f32 v0, 1.5, v2, 0x3fc00000
v_madak_f32 v0, -100, v2, 0xffffff9c
v_madak_f32 v0, sym, v2, 1
v_madak_f16 v0, -100, v2, -100
v_madak_f16 v0, 0xff9c, v2, -100
v_madak_f16 v0, -100, v2, 0xff9c
v_madak_f16 v0, 1.5, v2, 0x3e00
v_madak_f16 v0, v1, v2, -1.5
v_madak_f32 v0, neg(1.0), v2, 1
s_add_u32 s0, -100, 0xffffff9c
s_add_u32 s0, 1.5, 0x3fc00000
s_add_u32 s0, -1.5, 0xbfc00000
s_add_u32 s0, -1.5, -0x40400000
s_and_b64 s[0:1], -100, 0xffffff9c
s_lshl_b64 s[0:1], -100, -100
s_lshl_b64 s[0:1], 100, 100
s_lshl_b64 s[0:1], 0xffffffff, -1
s_add_u32 s0, sym, 100
s_add_u32 s0, sym, 1
s_add_u32 s0, lit(100), 100
s_add_u32 s0, lit(100), lit(100)
s_waitcnt vmcnt(0) & lgkmcnt(0), expcnt(1)
s_waitcnt vmcnt(0) && lgkmcnt(0)
s_waitcnt vmcnt(0)lgkmcnt(0)
s_waitcnt vmcnt_sat(-1)
s_waitcnt vmcnt (1)
s_waitcnt vmcnt(0),
s_waitcnt vmcnt(0) 1
s_waitcnt 0,
s_waitcnt
s_waitcnt 0.0
s_sendmsg 0.0
s_branch 0.0
s_branch 1.0
s_endpgm 0.0
s_movk_i32 s0, 0.0
s_getreg_b32 s0, 0.0
s_set_gpr_idx_mode 0.0
s_set_gpr_idx_mode lit(1)
s_load_dword s0, s[0:1], 0.0
s_branch (sym)
s_branch s0
s_branch -sym
s_getreg_b32 s0, hwreg(HW_REG_HW_ID1)
s_getreg_b32 s0, hwreg(1,2)
s_getreg_b32 s0, hwreg (1 , 2 , 3)
s_getreg_b32 s0, hwreg(1,31,32)
s_getreg_b32 s0, {}
s_getreg_b32 s0, {size:2}
s_getreg_b32 s0, {id:1,}
s_getreg_b32 s0, {id:HW_REG_MODE}
s_getreg_b32 s0, {offset:1, id:6}
s_sendmsg sendmsg(MSG_INTERRUPT, 0)
s_sendmsg sendmsg(1, 0, 0)
s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP, 0)
s_sendmsg sendmsg(MSG_GS, GS_OP_NOP)
s_sendmsg sendmsg(2, GS_OP_NOP)
s_sendmsg sendmsg(2, GS_OP_NOP, 1)
s_sendmsg sendmsg(MSG_GS, 0)
s_sendmsg sendmsg(15, GS_OP_CUT)
s_sendmsg sendmsg(1, GS_OP_CUT)
s_sendmsg sendmsg(15, SYSMSG_OP_HOST_TRAP_ACK)
s_sendmsg sendmsg(15, 7, 3)
s_sendmsg sendmsg(16)
s_sendmsg sendmsg(MSG_GET_DDID)
s_set_gpr_idx_on s0, gpr_idx(SRC0,)
s_set_gpr_idx_on s0, gpr_idx(DST , SRC0)
s_set_gpr_idx_on gpr_idx(DST), 1
s_setreg_imm32_b32 hwreg(1), hwreg(1)
s_setreg_imm32_b32 hwreg(1), lit(1)
s_setreg_b32 hwreg(1) s0
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01pip")
ds_swizzle_b32 v0, v1 offset:swizzle (SWAP , 1)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01PIP")
ds_swizzle_b32 v0, v1 offset:swizzle(FFT, 1)
ds_swizzle_b32 v0, v1, offset:1, gds
ds_read_b32 v0, v1 offset:1.0
ds_gws_sema_v gds
ds_gws_sema_v offset:1 gds
ds_gws_sema_v
ds_gws_init v1 offset:1
ds_ordered_count v1, v2
ds_nop offset:0
tbuffer_load_format_x v0, off, s[0:3], dfmt:1, 0 format:1
tbuffer_load_format_x v0, off, s[0:3], dfmt:1, dfmt:1, 0
tbuffer_load_format_x v0, off, s[0:3], nfmt:1,, 0
tbuffer_load_format_x v0, off, s[0:3], dfmt:1,, nfmt:1, 0
tbuffer_load_format_x v0, off, s[0:3], dfmt:1 nfmt:1 s0, offset:4
tbuffer_load_format_x v0, off, s[0:3], s0, format:[BUF_NUM_FORMAT_SNORM_OGL]
tbuffer_load_format_x v0, off, s[0:3], s0, format:[BUF_NUM_FORMAT_RESERVED_6]
tbuffer_load_format_x v0, off, s[0:3], s0, format:[BUF_NUM_FORMAT_UINT, BUF_DATA_FORMAT_32]
tbuffer_load_format_x v0, off, s[0:3], s0, format:[]
tbuffer_load_format_x v0, off, s[0:3], format:[BUF_DATA_FORMAT_32], s0
tbuffer_load_format_x v0, off, s[0:3], format:1, s0
buffer_load_dword v0, off, s[0:3], 0 offset:4, glc
buffer_load_dword v0, v1, s[0:3], 0, offen, offset:4
buffer_load_dword v0, off, s[0:3], 0 lds tfe
buffer_load_dword v0, off, s[0:3], 0 inst_offset:4
buffer_load_dword v0, v1, s[0:3], 0 offen lds
buffer_load_dword v1, s[0:3], 0 offen lds
buffer_wbinvl1 glc
flat_load_dword v0, v[0:1] offset:0 inst_offset:0
flat_load_dword v0, v[0:1], glc
flat_atomic_add v0, v[0:1], v2 offset:0 slc glc
image_load v0, v0, s[0:7], dmask:1, unorm, glc
image_load v0, v0, s[0:7] dmask:1 nounorm noglc notfe nolwe noda
image_load v0, v0, s[0:7] a16
image_store v[0:1], v0, s[0:7] dmask:1 tfe
image_load v[0:4], v0, s[0:7] dmask:15 tfe
image_load v[0:2], v0, s[0:7] dmask:15 tfe d16
image_load v[0:1], v0, s[0:7] dmask:7 d16
image_gather4 v[0:4], v[0:1], s[0:7], s[0:3] dmask:1 tfe
image_gather4 v[0:2], v[0:1], s[0:7], s[0:3] dmask:1 tfe d16
image_gather4 v[0:1], v[0:1], s[0:7], s[0:3] dmask:1 d16
image_atomic_cmpswap v[0:1], v0, s[0:7] dmask:1 tfe
image_atomic_cmpswap v[0:2], v0, s[0:7] dmask:3 tfe
image_atomic_cmpswap v[0:4], v0, s[0:7] dmask:15 tfe
image_atomic_add v[0:2], v0, s[0:7] dmask:3 tfe
image_atomic_add v[0:3], v0, s[0:7] dmask:15
image_atomic_add v[0:4], v0, s[0:7] dmask:15 tfe
image_atomic_cmpswap v0, v0, s[0:7] dmask:1
exp mrt0 off, v1, off, v2 compr
exp mrt0 v1, off, v2, off compr
exp mrt0 v1, v2, v3, v4 compr
exp mrt0 off, off, v3, v3 compr
exp mrt0, v1, v2, v3, v4 done nocompr novm
exp null off, off, off, off
exp param31 v0 v0 v0 v0
exp pos4 v0 v0 v0 v0
exp 0 v0 v0 v0 v0
v_interp_p1_f32 v0, v1, attr00.x
v_interp_p1_f32 v0, v1, attr33.x
v_interp_p1_f32 v0, v1, attr63.x
v_interp_p1_f32 v0, v1, attr0.X
v_interp_mov_f32 v0, p0, attr0.x clamp
v_nop ,
s_endpgm ,
s_barrier 0
v_fract_f64_e64 v[0:1], -|0xc0000000|
v_fract_f64_e64 v[0:1], 0xc0000000
v_fract_f64 v[0:1], neg(1)
v_pk_add_f16 v0, v1, v2 op_sel_hi:[0,1,1]
s_cbranch_join src_shared_base
s_movrels_b32 s0, private_limit
s_movrels_b32 s0, src_pops_exiting_wave_id
v_readfirstlane_b32 src_private_limit, v0
s_xor_b32 s0, --[s5], s49
v_pk_fmac_f16 v0, v1, 0x3f800000
v_pk_fmac_f16 v0, v1, 0x3c00
v_smfmac_f32_32x32x32bf8fp8 a[0:15], v[6:7], v[8:11], v5
v_smfmac_f32_32x32x32bf8_fp8 a[0:15], v[6:7], v[8:11], v5
v_mfma_f32_32x32x16bf8fp8 a[0:15], v[6:7], v[8:9], a[0:15]
v_mfma_f32_32x32x16bf8_fp8 a[0:15], v[6:7], v[8:9], a[0:15]
v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[0:1], src_shared_base
