//! A wave with known contents.

use std::collections::HashMap;

use gcnemu_diagnostic::Result;
use gcnemu_expression::{
    Apertures, Expression, Format, Frame, Ids, Place, Register, Space, State, Value, Write,
};
use gcnemu_isa_decode::{Processor, sgpr};
use gcnemu_object::source::Source;
use proptest::test_runner::{Config, RngSeed};

pub const BUFFER: u64 = 0x10000;
pub const FOCUS: usize = 2;

/// `sN` is N, and lane L of `vN` is 100 N + L. Dword D of the buffer is the float D, that of LDS
/// is 10 D, and that of lane L's private memory is 1000 L + D.
pub struct Wave {
    pub processor: Processor,
    pub ids: Ids,
    source: Source,
    registers: HashMap<Register, [u32; 64]>,
    memory: HashMap<(Space, usize), Vec<u8>>,
}

fn dwords(dword: impl Fn(u32) -> u32) -> Vec<u8> {
    (0..64)
        .flat_map(|index| dword(index).to_le_bytes())
        .collect()
}

impl Wave {
    pub fn new() -> Wave {
        let mut registers =
            HashMap::from_iter((0..128).map(|n| (Register::Scalar(n), [n.into(); 64])));
        for number in 0..8 {
            let lanes = std::array::from_fn(|lane| 100 * u32::from(number) + lane as u32);
            registers.insert(Register::Vector(number), lanes);
        }
        let others = [
            (Register::Accumulator(0), 9),
            (Register::Scc, 1),
            (Register::Mode, 0x3f0),
            (Register::VmCount, 3),
            (Register::LgkmCount, 2),
            (Register::ExpCount, 0),
        ];
        registers.extend(others.map(|(register, value)| (register, [value; 64])));
        let mut memory = HashMap::from([
            ((Space::Global, 0), dwords(|index| (index as f32).to_bits())),
            ((Space::Lds, 0), dwords(|index| 10 * index)),
        ]);
        for lane in 0..64 {
            memory.insert(
                (Space::Scratch, lane),
                dwords(|index| 1000 * lane as u32 + index),
            );
        }
        let ids = Ids {
            wave: 1,
            group: [2, 1, 0],
            group_size: [16, 4, 2],
            grid_size: [64, 8, 2],
            offset: [1000, 0, 0],
        };
        let processor = Processor::named("gfx90a").unwrap();
        let wave = Wave {
            processor,
            ids,
            source: Source::default(),
            registers,
            memory,
        };
        wave.with_exec(u64::MAX)
    }

    pub fn with_exec(mut self, exec: u64) -> Wave {
        self.registers
            .insert(Register::Scalar(sgpr::EXEC), [exec as u32; 64]);
        self.registers
            .insert(Register::Scalar(sgpr::EXEC + 1), [(exec >> 32) as u32; 64]);
        self
    }

    pub fn value(&self, text: &str) -> Result<Value> {
        Expression::parse(text)?.evaluate(self)
    }

    /// In the lane in focus, or else the error's message.
    pub fn show(&self, text: &str, format: Format) -> String {
        self.value(text).map_or_else(
            |error| error.message().into(),
            |value| value.text(FOCUS, format),
        )
    }

    pub fn set(&mut self, text: &str, lanes: u64) -> Result<()> {
        let writes = Expression::parse(text)?.writes(self, lanes)?;
        self.apply(writes);
        Ok(())
    }

    pub fn apply(&mut self, writes: Vec<Write>) {
        for Write { place, bytes: new } in writes {
            match place {
                Place::Bits {
                    register,
                    lane,
                    bytes,
                } => {
                    let dword = &mut self.registers.get_mut(&register).unwrap()
                        [usize::from(lane.unwrap_or(0))];
                    let mut all = dword.to_le_bytes();
                    all[bytes.start.into()..bytes.end.into()].copy_from_slice(&new);
                    *dword = u32::from_le_bytes(all);
                }
                Place::Memory {
                    space,
                    address,
                    lane,
                    len,
                } => {
                    let start = if space == Space::Global {
                        address - BUFFER
                    } else {
                        address
                    };
                    let memory = self.memory.get_mut(&(space, lane.into())).unwrap();
                    memory[start as usize..][..len as usize].copy_from_slice(&new);
                }
            }
        }
    }

    /// Each line is an expression, ` => ` and its text.
    #[track_caller]
    pub fn check(&self, cases: &str) {
        let cases = cases
            .trim()
            .lines()
            .map(|line| line.trim().split_once(" => ").unwrap());
        let results = cases.map(|(text, wanted)| (text, wanted, self.show(text, Format::Natural)));
        let wrong = Vec::from_iter(results.filter(|(_, wanted, got)| wanted != got));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

impl State for Wave {
    fn processor(&self) -> Processor {
        self.processor
    }

    fn source(&self) -> &Source {
        &self.source
    }

    fn frame(&self) -> Frame {
        Frame {
            offset: 0x100,
            scope: 0,
            base: 0x7000,
            lane: FOCUS,
            is_innermost_call: true,
        }
    }

    fn ids(&self) -> Ids {
        self.ids
    }

    fn scalar(&self, register: Register) -> Option<u32> {
        Some(self.registers.get(&register)?[0])
    }

    fn vector(&self, register: Register) -> Option<[u32; 64]> {
        self.registers.get(&register).copied()
    }

    fn read(&self, space: Space, address: u64, lane: usize, into: &mut [u8]) -> Option<()> {
        let start = address.checked_sub(if space == Space::Global { BUFFER } else { 0 })?;
        let memory = &self.memory[&(space, if space == Space::Scratch { lane } else { 0 })];
        into.copy_from_slice(memory.get(start as usize..)?.get(..into.len())?);
        Some(())
    }

    fn apertures(&self) -> Apertures {
        Apertures {
            lds: 1 << 48,
            scratch: 2 << 48,
        }
    }

    fn named(&self, name: &str) -> Option<Value> {
        match name {
            "data" => Some(Value::pointer(Space::Global, BUFFER, Some("f32"))),
            "start" => Some(Value::address_of_code(0x7000)),
            "$1" => Some(Value::uniform(11)),
            _ => None,
        }
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
