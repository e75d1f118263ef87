//! What the model is asked for one lane, and what it answers.

use gcnemu_isa_decode::{Generation, Opcode};

use super::{compare, float, integer};

#[derive(Clone, Copy)]
pub struct Lane {
    /// After all source modifiers. A lane mask is this lane's bit.
    pub src: [u64; 3],
    /// The upper half of a third source of four registers.
    pub src2_high: u64,
    pub old: u64,
    pub vcc: bool,
    pub index: usize,
    pub clamp: bool,
    pub mode: u32,
    pub generation: Generation,
}

pub struct Answer {
    /// Every result within the documented error. Bits beyond the destination's width are ignored.
    pub options: Vec<u128>,
    /// The carry, or the result of a comparison.
    pub bit: bool,
}

impl From<u64> for Answer {
    fn from(value: u64) -> Answer {
        Answer::any_of([value])
    }
}

impl Answer {
    pub fn any_of(options: impl IntoIterator<Item = u64>) -> Answer {
        Answer {
            options: options.into_iter().map(u128::from).collect(),
            bit: false,
        }
    }

    pub fn with(self, bit: bool) -> Answer {
        Answer { bit, ..self }
    }
}

impl Lane {
    pub fn zeros(generation: Generation) -> Lane {
        Lane {
            src: [0; 3],
            src2_high: 0,
            old: 0,
            vcc: false,
            index: 0,
            clamp: false,
            mode: 0,
            generation,
        }
    }

    /// `None` for an instruction that the model leaves to other tests.
    pub fn answer(&self, opcode: Opcode, mnemonic: &str) -> Option<Answer> {
        if mnemonic.starts_with("v_cmp") {
            return Some(Answer::from(0).with(compare::holds(mnemonic, self)));
        }
        integer::answer(opcode, self).or_else(|| float::answer(opcode, self))
    }
}
