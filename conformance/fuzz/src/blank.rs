//! A stopped wave that never ran, whose registers and memory all hold small numbers.

use gcnemu_expression::{Apertures, Format, Frame, Ids, Register, Space, State, Value};
use gcnemu_isa_decode::Processor;
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;

pub struct Blank<'a> {
    source: &'a Source,
    processor: Processor,
    offset: u64,
    scope: usize,
}

impl<'a> Blank<'a> {
    pub fn new(object: &CodeObject, source: &'a Source, offset: u64, scope: usize) -> Self {
        Blank {
            source,
            processor: object.target().processor,
            offset,
            scope,
        }
    }

    /// Does what an editor does with a value, and with its first parts to some depth.
    pub fn show(&self, value: &Value, depth: u32) {
        let value = value.in_lane(1);
        assert!(!value.text(1, Format::Natural).is_empty());
        value.type_name();
        value.places(self);
        if depth != 0 {
            for (_, child) in value.children(self, 1).iter().take(3) {
                self.show(child, depth - 1);
            }
        }
    }
}

impl State for Blank<'_> {
    fn processor(&self) -> Processor {
        self.processor
    }

    fn source(&self) -> &Source {
        self.source
    }

    fn frame(&self) -> Frame {
        Frame {
            offset: self.offset,
            scope: self.scope,
            base: 1 << 40,
            lane: 1,
            is_innermost_call: true,
        }
    }

    fn ids(&self) -> Ids {
        Ids {
            wave: 0,
            group: [0; 3],
            group_size: [64, 1, 1],
            grid_size: [64, 1, 1],
            offset: [0; 3],
        }
    }

    fn scalar(&self, _: Register) -> Option<u32> {
        Some(2)
    }

    fn vector(&self, _: Register) -> Option<[u32; 64]> {
        Some([4; 64])
    }

    fn read(&self, _: Space, address: u64, _: usize, into: &mut [u8]) -> Option<()> {
        into.fill(address as u8 & 3);
        Some(())
    }

    fn apertures(&self) -> Apertures {
        Apertures {
            lds: 1 << 48,
            scratch: 2 << 48,
        }
    }

    fn named(&self, _: &str) -> Option<Value> {
        None
    }
}
