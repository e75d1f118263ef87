	.weak maybe
	.comm shared, 24, 3                     ; listed: .comm shared, 24, 3
	.p2align 8
k:	s_branch over                           ; listed: s_branch over
	.long 0xd2000000                        ; listed: .long 0xd2000000
over:	s_mov_b32 s7, lit(1)                    ; listed: s_mov_b32 s7, 0x1-.Lzero
	s_mov_b64 s[0:1], lit(2)                ; listed: ; s_mov_b64 s[0:1], lit(0x2)
	s_cbranch_scc0 1                        ; listed: .set .L20, .+4
inner:	s_mov_b32 s0, 0xbf810000
	s_branch 30000                          ; listed: s_branch 30000
	.reloc ., R_AMDGPU_REL16, maybe         ; listed: R_AMDGPU_REL16, maybe
	s_branch -1
	s_add_u32 s0, s0, .Lhidden@rel32@lo+4   ; listed: s_add_u32 s0, s0, .L4@rel32@lo+4
	s_add_u32 s0, s0, table@rel32@lo+12     ; listed: s_add_u32 s0, s0, table@rel32@lo+12
	s_endpgm
	.type constants,@object
	.size constants, 8
constants:
	.long 0xbf800000, 0xbf810000            ; listed: .long 0xbf800000, 0xbf810000
	.byte 1, 2, 3                           ; listed: .byte 0x01, 0x02, 0x03

	.data
	.long 1
.Lhidden:
	.long 2
	.size table, 24
table:	.quad shared+8, over                    ; listed: .quad shared+8
	.long maybe                             ; listed: R_AMDGPU_ABS32, maybe
	.long 5
	.bss
	.zero 100000                            ; listed: .zero 100000

	; No field of .amdhsa_kernel sets the priority.
	.rodata
k.kd:	.zero 16
	.quad k@rel64+16                        ; listed: R_AMDGPU_REL64, k+16
	.zero 24
	.long 0x00ac0c00, 0x80, 0, 0            ; listed: ; .amdhsa_ieee_mode 1
