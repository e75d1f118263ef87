//! Address arithmetic and other sequences as compilers write them, with registers that overlap and instructions in between.
//! `reference` fuses nothing, and every other level must come to the same state.

use gcnemu_conformance::{Random, full};
use gcnemu_isa_decode::{Generation, Processor};

use crate::harness::Case;

struct Writer {
    generation: Generation,
    random: Random,
    lines: Vec<String>,
}

fn pair(first: usize) -> String {
    format!("v[{first}:{}]", first + 1)
}

impl Writer {
    fn vgpr(&mut self) -> usize {
        self.random.below(7)
    }

    fn vgpr_pair(&mut self) -> usize {
        match self.generation >= Generation::Cdna2 {
            true => self.vgpr() & !1,
            false => self.vgpr(),
        }
    }

    /// Mostly `usual`, so that most sequences can be fused and many only nearly.
    fn mostly(&mut self, usual: usize) -> usize {
        match self.random.chance(88) {
            true => usual,
            false => self.vgpr(),
        }
    }

    fn carry(&mut self) -> &'static str {
        self.random.pick::<&str>(&["vcc", "vcc", "s[2:3]"])
    }

    fn with_carry(&self, name: &str) -> String {
        match self.generation {
            Generation::Gfx6 | Generation::Gfx7 if name != "addc" => format!("v_{name}_i32"),
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => format!("v_{name}_u32"),
            _ => format!("v_{name}_co_u32"),
        }
    }

    fn interruption(&mut self) {
        let (dst, source, carry) = (self.vgpr(), self.vgpr(), self.carry());
        let name = *self.random.pick(&["add", "sub", "subrev"]);
        let name = self.with_carry(name);
        let line = match self.random.below(44) {
            0..3 => format!("v_xor_b32 v{dst}, v{source}, v8"),
            3 => format!("v_xor_b32 v8, v{source}, v8"),
            4 => format!("{name} v{dst}, {carry}, v{source}, v9"),
            5 => format!("v_cndmask_b32 v8, v8, v9, {carry}"),
            6 => format!("v_cmp_lt_u32 {carry}, v8, v9"),
            7 => format!("s_xor_b64 s[8:9], s[8:9], {carry}"),
            8 => format!("s_xor_b64 exec, exec, {carry}"),
            9 => format!("v_cmpx_ne_u32 {carry}, v8, v{source}"),
            10 => format!("v_readfirstlane_b32 s4, v{source}"),
            11 => format!("v_writelane_b32 v{dst}, s4, 5"),
            12 => "s_cbranch_vccz 1; s_not_b32 s10, s10".into(),
            13 => "s_addc_u32 s10, s10, vcc_hi".into(),
            14 => "s_mov_b32 s11, src_vccz".into(),
            15 => "s_waitcnt 0".into(),
            16 => format!(
                "s_mov_b32 {}, s10",
                self.random.pick(&["s2", "s3", "vcc_lo", "vcc_hi"])
            ),
            17 => format!("s_cmov_b64 {carry}, s[8:9]"),
            18 => format!("s_not_b64 {carry}, s[8:9]"),
            19 => "s_addk_i32 s2, 3; s_bitset1_b32 s3, 5".into(),
            _ => return,
        };
        self.lines.push(line);
    }

    fn put(&mut self, line: String) {
        self.lines.push(line);
        self.interruption();
    }

    fn add_in_halves(&mut self, to: usize) {
        let (carry, base) = (self.carry(), self.vgpr());
        let halves = [("add", String::new()), ("addc", format!(", {carry}"))];
        for (half, (name, carry_in)) in halves.into_iter().enumerate() {
            let (dst, own) = (self.mostly(to + half), self.mostly(to + half));
            let other = match self.random.below(6) {
                0 | 1 if half == 0 => format!("s{}", self.random.below(6)),
                0 => "-3".into(),
                2 => format!("v{}", base + half),
                _ => format!("v{}", 10 + half),
            };
            let sources = match self.random.chance(50) {
                true => format!("{other}, v{own}"),
                false => format!("v{own}, {other}"),
            };
            let name = self.with_carry(name);
            self.put(format!("{name} v{dst}, {carry}, {sources}{carry_in}"));
        }
    }

    fn address(&mut self) {
        let index = self.vgpr_pair();
        let (high, low) = (self.mostly(index + 1), self.mostly(index));
        // Offsets that only just do or do not carry into the high half of a scalar base.
        if self.random.chance(60) {
            let bits = *self.random.pick(&[0, 1, 2, 3, 4, 6, 16, 31]);
            self.put(format!("v_lshrrev_b32 v{index}, {bits}, v8"));
            self.put(format!("v_mov_b32 v{}, 0", index + 1));
        }
        if self.random.chance(70) {
            self.put(format!("v_ashrrev_i32 v{high}, 31, v{low}"));
        }
        let other = self.vgpr_pair();
        let dst = *self.random.pick(&[index, index, other]);
        let (to, from) = (pair(dst), pair(index));
        if self.generation >= Generation::Cdna3 && self.random.chance(50) {
            let bases = [pair(self.vgpr_pair()), "s[4:5]".into(), "-1".into()];
            let (count, base) = (self.random.below(5), self.random.pick(&bases));
            return self.put(format!("v_lshl_add_u64 {to}, {from}, {count}, {base}"));
        }
        let count = *self.random.pick(&[0, 1, 2, 2, 4, 31, 32, 40]);
        if self.random.chance(85) {
            self.put(match self.generation >= Generation::Gfx8 {
                true => format!("v_lshlrev_b64 {to}, {count}, {from}"),
                false => format!("v_lshl_b64 {to}, {from}, {count}"),
            });
        }
        self.add_in_halves(dst);
    }

    /// An instruction with operands that make it simpler, or nearly do.
    fn special_case(&mut self) {
        let (dst, a, b) = (self.vgpr(), self.vgpr(), self.vgpr());
        let (to, from, carry) = (pair(self.vgpr_pair()), pair(self.vgpr_pair()), self.carry());
        let source = *self.random.pick(&["v8", "v2", "v3", "0", "-7"]);
        let line = match self.random.below(4) {
            _ if self.generation < Generation::Gfx8 => return,
            0 => {
                let name = self.random.pick(&["v_lshrrev_b64", "v_ashrrev_i64"]);
                let count = self.random.pick(&[0, 1, 17, 31, 32, 33, 63, 64, -1]);
                format!("{name} {to}, {count}, {from}")
            }
            1 => format!(
                "v_mad_u64_u32 {to}, {carry}, {source}, v{b}, {}",
                self.random.pick(&["0", "-1", &from])
            ),
            2 => {
                let selectors = [0; 4].map(|_| match self.random.below(12) {
                    0 => self.random.u32() as u8 >> self.random.below(5),
                    1 | 2 => 12,
                    _ => self.random.below(8) as u8,
                });
                let selectors = u32::from_le_bytes(selectors);
                format!("s_mov_b32 s13, {selectors}; v_perm_b32 v{dst}, {source}, v{b}, s13")
            }
            _ => {
                let (index, enables) = (self.random.below(9) + 0x300, self.random.below(16));
                format!(
                    "s_mov_b32 s13, {index}; s_set_gpr_idx_on s13, {enables}; v_mov_b32 v{dst}, v{a}; s_set_gpr_idx_off"
                )
            }
        };
        self.put(line);
    }
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut writer = Writer {
        generation: processor.generation(),
        random: Random::new(processor.elf_machine().into()),
        lines: Vec::new(),
    };
    let case = |number: usize| {
        // A block has a longest length, which some sequences must straddle.
        let padding = if number.is_multiple_of(4) {
            128 - number / 4 % 32
        } else {
            0
        };
        writer.lines = vec!["s_not_b32 s12, s12".into(); padding];
        for _ in 0..3 {
            writer.address();
            writer.special_case();
        }
        let some = writer.random.u64();
        let exec = *writer.random.pick(&[u64::MAX, some]);
        Case::new(writer.lines.join("; "))
            .given(move |wave| wave.exec = exec)
            .may_do_anything()
    };
    (0..if full() { 5000 } else { 400 }).map(case).collect()
}
