//! Registers and their names.

use std::fmt;

use gcnemu_isa_decode::{Generation, Processor, sgpr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// Numbered as in [`sgpr`].
    Scalar(u8),
    Scc,
    Mode,
    /// The operations that are outstanding, as `s_waitcnt` counts them.
    VmCount,
    LgkmCount,
    ExpCount,
    Vector(u8),
    Accumulator(u8),
}

const PAIRS: [(&str, u8); 4] = [
    ("vcc", sgpr::VCC),
    ("exec", sgpr::EXEC),
    ("flat_scratch", sgpr::FLAT_SCRATCH),
    ("xnack_mask", sgpr::XNACK_MASK),
];

const SINGLES: [(&str, Register); 6] = [
    ("m0", Register::Scalar(sgpr::M0)),
    ("scc", Register::Scc),
    ("mode", Register::Mode),
    ("vmcnt", Register::VmCount),
    ("lgkmcnt", Register::LgkmCount),
    ("expcnt", Register::ExpCount),
];

const MAX_RUN: u8 = 32;

impl Register {
    pub(crate) fn is_per_lane(self) -> bool {
        matches!(self, Register::Vector(_) | Register::Accumulator(_))
    }

    pub(crate) fn is_counter(self) -> bool {
        matches!(
            self,
            Register::VmCount | Register::LgkmCount | Register::ExpCount
        )
    }

    pub(crate) fn plus(self, count: u8) -> Register {
        match self {
            Register::Scalar(number) => Register::Scalar(number.wrapping_add(count)),
            Register::Vector(number) => Register::Vector(number.wrapping_add(count)),
            Register::Accumulator(number) => Register::Accumulator(number.wrapping_add(count)),
            _ => self,
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((name, _)) = SINGLES.iter().find(|single| single.1 == *self) {
            return f.write_str(name);
        }
        match *self {
            Register::Vector(number) => write!(f, "v{number}"),
            Register::Accumulator(number) => write!(f, "a{number}"),
            Register::Scalar(number) if sgpr::TRAP_REGISTERS.contains(&number) => {
                write!(f, "ttmp{}", number - sgpr::TRAP_REGISTERS.start)
            }
            Register::Scalar(number) => match PAIRS.iter().find(|pair| pair.1 == number & !1) {
                Some((name, _)) => write!(f, "{name}_{}", ["lo", "hi"][usize::from(number & 1)]),
                None => write!(f, "s{number}"),
            },
            other => write!(f, "{other:?}"),
        }
    }
}

/// Consecutive registers, as they were named.
#[derive(Clone, Copy)]
pub struct Run {
    first: Register,
    pub count: u8,
    /// Whether it has a name of its own and reads best in hexadecimal, as `exec` does.
    pub is_mask: bool,
}

impl Run {
    pub fn is_per_lane(self) -> bool {
        self.first.is_per_lane()
    }

    /// The first register in the numbering of [`sgpr`], if the processor has them all.
    pub fn first_on(self, processor: Processor) -> Option<Register> {
        let (Register::Scalar(first), generation) = (self.first, processor.generation()) else {
            return Some(self.first);
        };
        let (end, is_old) = (first + self.count, generation < Generation::Gfx8);
        let shift = match first & !1 {
            sgpr::XNACK_MASK if is_old => return None,
            sgpr::FLAT_SCRATCH if self.is_mask => (generation > Generation::Gfx6).then_some(0)?,
            sgpr::FLAT_SCRATCH => is_old.then_some(2)?,
            ..sgpr::FLAT_SCRATCH if end > sgpr::FLAT_SCRATCH => return None,
            _ if sgpr::TRAP_REGISTERS.contains(&first) && generation < Generation::Gfx9 => {
                (end + 4 <= sgpr::TRAP_REGISTERS.end).then_some(4)?
            }
            _ => 0,
        };
        Some(self.first.plus(shift))
    }
}

/// The registers that are not numbered.
pub fn special_names() -> impl Iterator<Item = &'static str> {
    PAIRS
        .map(|pair| pair.0)
        .into_iter()
        .chain(SINGLES.map(|single| single.0))
}

/// The registers that a name in lower case stands for, such as `v3`, `s[4:5]` or `vcc`. An error
/// means that it looks like such a name and is wrong.
pub fn named(name: &str) -> Option<Result<Run, String>> {
    let run = |first, count, is_mask| {
        Some(Ok(Run {
            first,
            count,
            is_mask,
        }))
    };
    for (pair, number) in PAIRS {
        match name.strip_prefix(pair) {
            Some("") => return run(Register::Scalar(number), 2, true),
            Some("_lo") => return run(Register::Scalar(number), 1, true),
            Some("_hi") => return run(Register::Scalar(number + 1), 1, true),
            _ => {}
        }
    }
    if let Some(&(_, register)) = SINGLES.iter().find(|single| single.0 == name) {
        return run(register, 1, register == Register::Mode);
    }
    let (file, numbers) = name.split_at(name.find(|c: char| !c.is_ascii_lowercase())?);
    let numbers = numbers.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (u64, u64) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    let (start, size) = match file {
        "s" => (Register::Scalar(0), 104),
        "v" => (Register::Vector(0), 256),
        "a" => (Register::Accumulator(0), 256),
        "ttmp" => (Register::Scalar(sgpr::TRAP_REGISTERS.start), 16),
        _ => return None,
    };
    if last < first || last - first >= u64::from(MAX_RUN) {
        return Some(Err(format!(
            "`${name}` must name 1 to {MAX_RUN} registers, the lowest first"
        )));
    }
    if last >= size {
        return Some(Err(format!("there is no register `${file}{last}`")));
    }
    run(start.plus(first as u8), (last - first + 1) as u8, false)
}
