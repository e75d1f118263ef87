	.globl "k; a", "v0"
	.protected "v0"
	.p2align 8
"k; a":
	s_mov_b32 s0, "v0"@rel32@lo+4
	s_mov_b32 s0, "vcc"@gotpcrel32@lo+4
	s_mov_b32 s0, "1@x"@abs32@hi
	s_cbranch_scc0 "s1"
	s_cbranch_scc1 "v0"
"s1":	s_branch ".long"
".long":
"v0":	s_endpgm

	.rodata
	.amdhsa_kernel "k; a"
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 1
	.end_amdhsa_kernel
"1@x":	.asciz "it's \"text\" ; \\' // /* \n"

	.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.printf: ["1:0:\n.end_amdgpu_metadata\n; # ' \" \\ /* \x01 \u00e9", ".end_amdgpu_metadata"]
amdhsa.kernels:
  - .name: "k; a"
    .symbol: "k; a.kd"
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 1
    .vgpr_count: 1
    .max_flat_workgroup_size: 64
    .args:
      - { .name: y, .type_name: !str "", .offset: 0, .size: 2, .value_kind: by_value }
      - { .name: !str inf, .type_name: !str 0x1p3, .offset: 2, .size: 2, .value_kind: by_value }
      - { .name: "a: [b]", .type_name: " - ", .offset: 4, .size: 2, .value_kind: by_value }
".end_amdgpu_metadata": [[1, -2], [], {}]
	.end_amdgpu_metadata
