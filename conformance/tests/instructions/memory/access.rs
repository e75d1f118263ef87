//! One vector memory instruction with a place for each lane, and what must come of it.

use std::ops::Range;

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Processor};

use super::form::{Form, Space};
use super::updates::{Operands, Update};
use super::{SOME_LANES, registers, returning};
use crate::harness::{Case, LANES, Row, Wave, has, is_mnemonic, lanes};

/// The first register that supplies data, and the first that receives it.
const DATA: usize = 4;
const DST: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    LowHalf,
    HighHalf,
}

/// What a load or a store moves, and how its name ends in memory and in DS instructions.
#[derive(Clone, Copy)]
pub struct Width {
    pub stores: bool,
    pub names: [&'static str; 2],
    pub bytes: usize,
    pub signed: bool,
    pub part: Part,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub processor: Processor,
    pub form: Form,
    /// `v` or `a`.
    pub file: char,
    pub offset: i64,
    pub exec: u64,
    /// The byte of the memory at which each lane starts.
    pub positions: [i64; LANES],
    /// A lane that runs the instruction alone first.
    pub rehearsal: Option<usize>,
    /// For a load from memory.
    pub is_coherent: bool,
}

impl Access {
    pub fn new(processor: Processor, form: Form, position: impl FnMut(usize) -> i64) -> Access {
        let positions = lanes(position);
        Access {
            processor,
            form,
            file: 'v',
            offset: form.offset(processor),
            exec: SOME_LANES,
            rehearsal: None,
            is_coherent: false,
            positions: match form {
                Form::ScratchBySgpr => [positions[0]; LANES],
                _ => positions,
            },
        }
    }

    /// The quickest paths are taken only in the allocation that the instruction used before.
    pub fn rehearsed(self, bytes: usize) -> Access {
        let is_inside =
            |&lane: &usize| self.exec >> lane & 1 != 0 && self.reach(lane, bytes).len() == bytes;
        let rehearsal = (0..LANES).find(is_inside);
        Access { rehearsal, ..self }
    }

    /// `None` if the processor has no such instruction.
    pub fn transfer(self, width: Width) -> Option<Case> {
        let mnemonic = self.mnemonic(width.names.map(String::from))?;
        let dwords = width.bytes.div_ceil(4);
        if width.stores {
            let data = vec![registers(self.file, DATA, dwords)];
            let case = self.case(&mnemonic, None, data, "");
            return Some(self.outcome(case, width.bytes, move |wave| {
                self.store(wave, width, DATA);
            }));
        }
        let dst = Some(registers(self.file, DST, dwords));
        let is_coherent = self.is_coherent && !matches!(self.form, Form::Share(_));
        let modifier = if is_coherent {
            returning(self.processor)
        } else {
            ""
        };
        let case = self.case(&mnemonic, dst, vec![], modifier);
        Some(self.outcome(case, width.bytes, move |wave| self.load(wave, width, DST)))
    }

    /// Lanes take their turns in order, with values that `seed` picks among those of `update`.
    pub fn atomic(self, update: Update, returns: bool, seed: u64) -> Option<Case> {
        let is_share = matches!(self.form, Form::Share(_));
        let share_name = update.share_name(if returns { "_rtn" } else { "" });
        let mnemonic = self.mnemonic([update.memory_name(), share_name])?;
        let generation = self.processor.generation();
        if returns && !is_share && update.is_float() && generation == Generation::Cdna1 {
            return None;
        }
        let (bytes, dwords) = (update.bytes(), update.bytes() / 4);
        let operand = |index: usize| registers(self.file, DATA + index * dwords, dwords);
        let data = match update.operands() {
            // DS instructions name the value to compare with first.
            2 if is_share && update.compares() => vec![operand(1), operand(0)],
            2 if is_share => vec![operand(0), operand(1)],
            count => vec![registers(self.file, DATA, count * dwords)],
        };
        let dst = if self.form.prefix() == "buffer" {
            DATA
        } else {
            DST
        };
        let modifier = if returns && !is_share {
            returning(self.processor)
        } else {
            ""
        };
        let result = returns.then(|| registers(self.file, dst, dwords));
        let case = self.case(&mnemonic, result, data, modifier);
        let case = case.given(move |wave| {
            let mut samples = update.samples(seed);
            for lane in 0..LANES {
                self.write(wave, lane, bytes, samples().into());
                self.set(wave, DATA, lane, dwords, samples().into());
                self.set(wave, DATA + dwords, lane, dwords, samples().into());
            }
        });
        Some(self.outcome(case, bytes, move |wave| {
            for lane in wave.active() {
                let whole = self.reach(lane, bytes).len() == bytes;
                let old = if whole {
                    self.read(wave, lane, bytes)
                } else {
                    0
                };
                let operands = Operands {
                    old: old as u64,
                    data: self.get(wave, DATA, lane, dwords) as u64,
                    second: self.get(wave, DATA + dwords, lane, dwords) as u64,
                };
                let new = if is_share {
                    update.in_share(operands, wave.mode)
                } else {
                    update.in_cache(operands, generation)
                };
                if whole {
                    self.write(wave, lane, bytes, new.into());
                }
                if returns {
                    self.set(wave, dst, lane, dwords, old);
                }
            }
        }))
    }

    fn mnemonic(self, [memory, share]: [String; 2]) -> Option<String> {
        let name = match self.form {
            Form::Share(_) => share,
            _ => memory,
        };
        let mnemonic = format!("{}_{name}", self.form.prefix());
        (is_mnemonic(&mnemonic) && has(self.processor, &mnemonic)).then_some(mnemonic)
    }

    fn case(self, mnemonic: &str, dst: Option<String>, data: Vec<String>, modifier: &str) -> Case {
        let operands = self.form.operands(dst, data);
        let offset = match self.offset {
            0 => String::new(),
            offset => format!("offset:{offset}"),
        };
        self.around(&format!("{mnemonic} {operands} {offset} {modifier}"))
    }

    /// A case that runs this instruction with the lanes pointed at their places.
    pub fn around(self, instruction: &str) -> Case {
        let space = self.form.space();
        let gds = if space == Space::Gds { "gds" } else { "" };
        let code = match self.rehearsal {
            None => format!("{instruction} {gds}"),
            Some(lane) => format!(
                "s_mov_b64 s[92:93], exec; s_mov_b64 s[94:95], exec; s_bfm_b64 exec, 1, {lane}; s_branch 8f
                8: {instruction} {gds}
                s_mov_b64 exec, s[94:95]; s_mov_b64 s[94:95], 0; s_cbranch_execnz 8b; s_mov_b64 exec, s[92:93]"
            ),
        };
        let case = space.case(self.processor, &code);
        case.named(format!("{:?}", self.form))
            .agprs(if self.file == 'a' { 16 } else { 0 })
            .given(move |wave| {
                wave.exec = self.exec;
                for (lane, at) in self.positions.into_iter().enumerate() {
                    self.form.point(wave, lane, at - self.offset);
                }
            })
    }

    /// The first lane to leave a memory that has no range check is reported.
    fn outcome(
        self,
        case: Case,
        bytes: usize,
        change: impl Fn(&mut Wave) + Send + 'static,
    ) -> Case {
        let strays =
            |&lane: &usize| self.exec >> lane & 1 != 0 && self.reach(lane, bytes).len() < bytes;
        match (0..LANES).find(strays) {
            Some(lane) if !self.form.is_range_checked() => case
                .finds(FindingKind::OutOfBounds)
                .reports(format!("lane {lane},")),
            _ => case.expect(change),
        }
    }

    /// The bytes that a lane moves: those of each dword that lies wholly inside the memory.
    fn reach(self, lane: usize, bytes: usize) -> Range<usize> {
        let Ok(mut start) = usize::try_from(self.positions[lane]) else {
            return 0..0;
        };
        if matches!(self.form, Form::Share(_)) && self.processor.generation() < Generation::Gfx9 {
            start -= start % bytes.next_power_of_two();
        }
        let (unit, room) = (bytes.min(4), self.form.space().size().saturating_sub(start));
        start..start + bytes.min(room - room % unit)
    }

    pub fn read(self, wave: &mut Wave, lane: usize, bytes: usize) -> u128 {
        let byte = |value, at| value << 8 | u128::from(*self.form.space().byte(wave, lane, at));
        self.reach(lane, bytes).rev().fold(0, byte)
    }

    pub fn write(self, wave: &mut Wave, lane: usize, bytes: usize, value: u128) {
        for (at, byte) in self.reach(lane, bytes).zip(value.to_le_bytes()) {
            *self.form.space().byte(wave, lane, at) = byte;
        }
    }

    fn rows(self, wave: &mut Wave, first: usize, count: usize) -> &mut [Row] {
        let file = if self.file == 'a' {
            &mut wave.a
        } else {
            &mut wave.v
        };
        &mut file[first..first + count]
    }

    pub fn get(self, wave: &mut Wave, first: usize, lane: usize, dwords: usize) -> u128 {
        let rows = self.rows(wave, first, dwords).iter().rev();
        rows.fold(0, |value, row| value << 32 | u128::from(row[lane]))
    }

    pub fn set(self, wave: &mut Wave, first: usize, lane: usize, dwords: usize, value: u128) {
        for (index, row) in self.rows(wave, first, dwords).iter_mut().enumerate() {
            row[lane] = (value >> (32 * index)) as u32;
        }
    }

    pub fn load(self, wave: &mut Wave, width: Width, dst: usize) {
        // CDNA cards correct errors in registers, and so memory cannot write half of one.
        let keeps_other_half = self.processor.generation() < Generation::Cdna1;
        for lane in wave.active() {
            let mut value = self.read(wave, lane, width.bytes);
            if width.signed && value >> (8 * width.bytes - 1) != 0 {
                value |= u128::MAX << (8 * width.bytes);
            }
            let old = self.get(wave, dst, lane, 1) * u128::from(keeps_other_half);
            let value = match width.part {
                Part::Whole => value,
                Part::LowHalf => old & 0xffff_0000 | value & 0xffff,
                Part::HighHalf => old & 0xffff | value << 16,
            };
            self.set(wave, dst, lane, width.bytes.div_ceil(4), value);
        }
    }

    /// Where lanes overlap, the highest wins.
    pub fn store(self, wave: &mut Wave, width: Width, data: usize) {
        let shift = if width.part == Part::HighHalf { 16 } else { 0 };
        for lane in wave.active() {
            let value = self.get(wave, data, lane, width.bytes.div_ceil(4));
            self.write(wave, lane, width.bytes, value >> shift);
        }
    }
}
