//! The state that waves start in, as "Initial Kernel Execution State" in LLVM's AMDGPUUsage has it.

use gcnemu::Launch;
use gcnemu_conformance::{Failed, Random};
use gcnemu_isa_decode::Generation::*;
use pretty_assertions::assert_eq;

use super::{Bench, one_wave};
use crate::harness::{LANES, Row};
use crate::memory::{PRIVATE_BASE, SHARED_BASE};

/// Partial workgroups in every dimension. A whole one has two waves, and the second is partial.
const GRID: [u32; 3] = [11, 4, 7];
const BLOCK: [u32; 3] = [7, 3, 4];
const SCRATCH_BYTES: u32 = 48;
const ARGUMENTS: u32 = 20;

/// Each wave takes the next four rows of the output for v0 to v2, and for s0 to s23 with EXEC and MODE.
const DUMP: &str = "dump: s_waitcnt 0
    .set n, 0; .rept 24; v_writelane_b32 v3, s[n], n; .set n, n + 1; .endr
    s_mov_b64 s[0:1], exec; s_getreg_b32 s2, hwreg(HW_REG_MODE)
    v_writelane_b32 v3, s0, 24; v_writelane_b32 v3, s1, 25; v_writelane_b32 v3, s2, 26
    output; s_mov_b64 exec, 1; v_mov_b32 v4, 1024
    returning buffer_atomic_add v4, off, s[32:35], 0
    v_readfirstlane_b32 s36, v4; s_mov_b64 exec, -1
    v_mbcnt_lo_u32_b32 v4, -1, 0; v_mbcnt_hi_u32_b32 v4, -1, v4; v_lshlrev_b32 v4, 2, v4
    .irp n, 0, 1, 2, 3; buffer_store_dword v\\n, v4, s[32:35], s36 offen offset:256 + 256 * \\n; .endr
    s_endpgm;";

fn dumped(output: &[u32]) -> &[[Row; 4]] {
    let waves = output[0] as usize / 1024;
    bytemuck::cast_slice(&output[LANES..][..4 * LANES * waves])
}

fn with_arguments(launch: Launch) -> Launch {
    (0..ARGUMENTS).fold(launch, |launch, index| launch.arg(1000 + index))
}

/// A descriptor, and what the SGPRs that are the same in all waves must hold.
#[derive(Default)]
struct Request {
    directives: String,
    code: String,
    /// `None` for the address of scratch, which is tested by using it.
    user: Vec<Option<u32>>,
    /// Workgroup ids x, y and z, workgroup info, and the scratch offset.
    system: [bool; 5],
    dimensions: usize,
    mode: u32,
}

impl Request {
    fn enable(&mut self, name: &str, values: &[Option<u32>]) {
        self.directives += &format!("user_sgpr_{name} 1;");
        self.user.extend(values);
    }

    /// The kernel replaces the pointer by the two dwords at `offset` from it.
    fn enable_pointer(&mut self, name: &str, offset: u32, values: [u32; 2]) {
        let pair = format!("s[{}:{}]", self.user.len(), self.user.len() + 1);
        self.code += &format!("s_mov_b32 s40, {offset}; s_load_dwordx2 {pair}, {pair}, s40;");
        self.enable(name, &values.map(Some));
    }

    /// Request `number` is also that launch of its GPU, and its bits choose the user SGPRs.
    fn new(bench: &Bench, number: u32, random: &mut Random) -> Request {
        let mut request = Request::default();
        let (wants, architected) = (|bit: u32| number >> bit & 1 != 0, bench.since(Cdna3));
        if wants(0) && !architected {
            request.enable("private_segment_buffer", &[None; 4]);
        }
        if wants(1) {
            request.enable_pointer("dispatch_ptr", 12, [GRID[0], GRID[1]]);
        }
        if wants(2) {
            let apertures = [SHARED_BASE, PRIVATE_BASE].map(|base| (base >> 32) as u32);
            request.enable_pointer("queue_ptr", 64, apertures);
        }
        if wants(3) {
            request.enable_pointer("kernarg_segment_ptr", 4, [1001, 1002]);
        }
        if wants(4) {
            request.enable("dispatch_id", &[Some(number), Some(0)]);
        }
        if wants(5) && !architected {
            let size = Some(SCRATCH_BYTES).filter(|_| !bench.since(Gfx9));
            request.enable("flat_scratch_init", &[None, size]);
        }
        if wants(6) {
            request.enable("private_segment_size", &[Some(SCRATCH_BYTES)]);
        }
        if bench.since(Cdna2) && random.chance(60) {
            let (length, offset) = (
                1 + random.below(16 - request.user.len()) as u32,
                random.below(4) as u32,
            );
            request.directives += &format!(
                "user_sgpr_kernarg_preload_length {length}; user_sgpr_kernarg_preload_offset {offset};"
            );
            request
                .user
                .extend((offset..offset + length).map(|index| Some(1000 + index)));
            // Firmware that preloads skips the first 256 bytes.
            request.code.insert_str(0, ".rept 64; s_trap 2; .endr;");
        }
        request.choose_the_rest(architected, random);
        request
    }

    fn choose_the_rest(&mut self, architected: bool, random: &mut Random) {
        self.system = [0; 5].map(|_| random.chance(50));
        self.dimensions = 1 + random.below(3);
        self.mode = random.u32() & 0x3ff;
        let ([x, y, z, info, scratch], mode) = (self.system.map(u32::from), self.mode);
        let scratch_name = if architected {
            "enable_private_segment"
        } else {
            "system_sgpr_private_segment_wavefront_offset"
        };
        for (name, value) in [
            ("system_sgpr_workgroup_id_x", x),
            ("system_sgpr_workgroup_id_y", y),
            ("system_sgpr_workgroup_id_z", z),
            ("system_sgpr_workgroup_info", info),
            (scratch_name, scratch),
            ("system_vgpr_workitem_id", self.dimensions as u32 - 1),
            ("private_segment_fixed_size", SCRATCH_BYTES),
            ("kernarg_size", 4 * ARGUMENTS),
            ("float_round_mode_32", mode & 3),
            ("float_round_mode_16_64", mode >> 2 & 3),
            ("float_denorm_mode_32", mode >> 4 & 3),
            ("float_denorm_mode_16_64", mode >> 6 & 3),
            ("dx10_clamp", mode >> 8 & 1),
            ("ieee_mode", mode >> 9),
        ] {
            self.directives += &format!("{name} {value};");
        }
    }

    /// Work-items fill waves with x running fastest, and the ids that were not asked for are 0.
    fn check(&self, bench: &Bench, waves: &[[Row; 4]]) {
        let mut waves = waves.iter();
        for group in (0..8).map(|number| [number % 2, number / 2 % 2, number / 4]) {
            let shape =
                [0, 1, 2].map(|axis| [BLOCK[axis], GRID[axis] - BLOCK[axis]][group[axis] as usize]);
            let id = |item: u32| {
                [
                    item % shape[0],
                    item / shape[0] % shape[1],
                    item / shape[0] / shape[1],
                ]
            };
            let mut items: Vec<[u32; 3]> = (0..shape.iter().product()).map(id).collect();
            items
                .iter_mut()
                .for_each(|id| id[self.dimensions..].fill(0));
            let count = items.len().div_ceil(LANES) as u32;
            for (index, items) in (0..count).zip(items.chunks(LANES)) {
                let [x, y, z, scalars] = waves.next().expect("every wave has run");
                for (lane, &id) in items.iter().enumerate() {
                    if bench.since(Cdna2) {
                        assert_eq!(
                            x[lane],
                            id[2] << 20 | id[1] << 10 | id[0],
                            "{}",
                            self.directives
                        );
                    } else {
                        let got = [x[lane], y[lane], z[lane]];
                        assert_eq!(
                            got[..self.dimensions],
                            id[..self.dimensions],
                            "{}",
                            self.directives
                        );
                    }
                }
                // Mesa reads the wave's index from the field for ordered appends.
                let place = if bench.since(Cdna3) { 20 } else { 6 };
                let info = u32::from(index == 0) << 31 | index << place | count;
                let system = [
                    group[0],
                    group[1],
                    group[2],
                    info,
                    index * 64 * SCRATCH_BYTES,
                ];
                let enabled = (0..5 - usize::from(bench.since(Cdna3))).filter(|&n| self.system[n]);
                let user = self
                    .user
                    .iter()
                    .zip(scalars)
                    .map(|(value, &got)| value.unwrap_or(got));
                let wanted: Vec<u32> = user.chain(enabled.map(|n| system[n])).collect();
                assert_eq!(scalars[..wanted.len()], wanted, "{}", self.directives);
                let exec = u64::MAX >> (LANES - items.len());
                assert_eq!(
                    scalars[24..27],
                    [exec as u32, (exec >> 32) as u32, self.mode]
                );
            }
        }
        assert!(waves.next().is_none());
    }
}

pub fn first_registers(bench: &mut Bench) -> Result<(), Failed> {
    let mut random = Random::new(bench.processor.elf_machine().into());
    let requests: Vec<_> = (0..128)
        .map(|number| Request::new(bench, number, &mut random))
        .collect();
    let kernel = |(number, request): (usize, &Request)| {
        let code = format!("{} s_branch dump", request.code);
        bench.kernel(&format!("k{number}"), &request.directives, &code)
    };
    let source: String = requests.iter().enumerate().map(kernel).collect();
    let module = bench.load(&(source + DUMP), &[])?;
    for (number, request) in requests.iter().enumerate() {
        let launch = with_arguments(Launch::work_items(&GRID, &BLOCK));
        let output = bench.run(&module, &format!("k{number}"), launch)?;
        request.check(bench, dumped(&output));
    }
    Ok(())
}

/// Version 5's, with their offsets and sizes, and their values in this launch.
#[rustfmt::skip]
const HIDDEN: &[(&str, usize, usize, u64)] = &[
    ("block_count_x",    0,  4, 1), ("block_count_y",   4,  4, 3), ("block_count_z",   8,  4, 1),
    ("group_size_x",     12, 2, 7), ("group_size_y",    14, 2, 3), ("group_size_z",    16, 2, 1),
    ("remainder_x",      18, 2, 4), ("remainder_y",     20, 2, 0), ("remainder_z",     22, 2, 0),
    ("global_offset_x",  40, 8, 0), ("global_offset_y", 48, 8, 0), ("global_offset_z", 56, 8, 0),
    ("grid_dims",        64, 2, 2),
    ("dynamic_lds_size", 120, 4, 300),
    ("private_base",     192, 4, PRIVATE_BASE >> 32),
    ("shared_base",      196, 4, SHARED_BASE >> 32),
];

pub fn packet_and_hidden_arguments(bench: &mut Bench) -> Result<(), Failed> {
    let argument = |(name, offset, size, _): &(&str, usize, usize, u64)| {
        format!("{{.value_kind: hidden_{name}, .offset: {offset}, .size: {size}}}")
    };
    let arguments: Vec<String> = HIDDEN.iter().map(argument).collect();
    let metadata = format!(
        ".amdgpu_metadata;{{amdhsa.version: [1, 2], amdhsa.kernels: [{{.name: only, .symbol: only.kd,
        .kernarg_segment_size: 256, .kernarg_segment_align: 8, .group_segment_fixed_size: 100,
        .private_segment_fixed_size: 48, .wavefront_size: 64, .sgpr_count: 48, .vgpr_count: 16,
        .max_flat_workgroup_size: 64, .args: [{}]}}]}};.end_amdgpu_metadata;",
        arguments.join(", ")
    );
    let directives = "user_sgpr_dispatch_ptr 1; user_sgpr_kernarg_segment_ptr 1; kernarg_size 256;
        group_segment_fixed_size 100; private_segment_fixed_size 48";
    let copy = |pointer: &str, dwords: usize, to: usize| {
        format!(
            ".set n, 0; .rept {dwords}; s_movk_i32 s8, n; s_load_dword s9, {pointer}, s8; s_waitcnt 0
            v_mov_b32 v0, s9; buffer_store_dword v0, off, s[32:35], s8 offset:{to}; .set n, n + 4; .endr;"
        )
    };
    let code = format!(
        "output; {} {} v_mov_b32 v0, s2; buffer_store_dword v0, off, s[32:35], 0 offset:320
        v_mov_b32 v0, s3; buffer_store_dword v0, off, s[32:35], 0 offset:324",
        copy("s[2:3]", 64, 0),
        copy("s[0:1]", 16, 256)
    );
    let module = bench.load(&(bench.kernel("only", directives, &code) + &metadata), &[])?;
    let output = bench.run(
        &module,
        "only",
        Launch::work_items(&[11, 9], &[7, 3]).shared(300),
    )?;
    let bytes: &[u8] = bytemuck::cast_slice(&output);
    for &(name, offset, size, value) in HIDDEN {
        assert_eq!(
            bytes[offset..][..size],
            value.to_le_bytes()[..size],
            "{name}"
        );
    }
    // `hsa_kernel_dispatch_packet_t`: type and dimensions, workgroup, grid, segments, arguments.
    let packet = &output[64..80];
    assert_eq!(packet[0] & 0xffff_00ff, 2 << 16 | 2);
    assert_eq!(packet[1..8], [3 << 16 | 7, 1, 11, 9, 1, 48, 400]);
    assert_eq!(packet[10..12], output[80..82]);
    Ok(())
}

/// A version 2 kernel starts with a header, whose first dwords are 1 and a small number.
pub fn code_that_resembles_a_header(bench: &mut Bench) -> Result<(), Failed> {
    let code = ".long 1, 2; output; v_mov_b32 v0, 7; buffer_store_dword v0, off, s[32:35], 0
        s_endpgm; .rept 80; s_trap 2; .endr";
    assert_eq!(bench.run_once("", code, one_wave())?[0], 7);
    Ok(())
}
