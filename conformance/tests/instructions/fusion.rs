//! Address arithmetic as compilers write it, with registers that overlap and instructions in between.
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
        let line = match self.random.below(40) {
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
        (0..3).for_each(|_| writer.address());
        let some = writer.random.u64();
        let exec = *writer.random.pick(&[u64::MAX, some]);
        Case::new(writer.lines.join("; "))
            .given(move |wave| wave.exec = exec)
            .may_do_anything()
    };
    (0..if full() { 5000 } else { 400 }).map(case).collect()
}
