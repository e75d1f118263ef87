//! Register counts that depend on an instruction's fields as well as on its row.

use crate::*;

impl Vector {
    /// The row's type, except that the 6- and 4-bit matrix formats take fewer registers.
    pub fn source_type(&self, row: &Row, n: usize) -> Type {
        match (row.action, self.encoding) {
            (Action::Matrix(shape), VectorEncoding::Matrix(controls))
                if shape.a == Element::F8F6F4 && n < 2 =>
            {
                match [controls.cbsz, controls.blgp][n] {
                    2 | 3 => Type::Dwords(6),
                    4 => Type::Dwords(4),
                    _ => row.src[n],
                }
            }
            _ => row.src[n],
        }
    }
}

impl Row {
    /// The size of a field that holds the data both ways, as in SMEM and MUBUF.
    pub fn data_dwords(&self) -> u8 {
        self.dst.dwords().max(self.src[0].dwords())
    }

    /// Whether a buffer load can do without its data registers.
    pub(crate) fn may_load_to_lds(&self, generation: Generation) -> bool {
        self.has(Trait::Lds) || self.has(Trait::WideLds) && generation >= Generation::Cdna4
    }

    pub fn base_dwords(&self) -> u8 {
        if self.has(Trait::Descriptor) { 4 } else { 2 }
    }
}

impl Flat {
    pub fn address_dwords(&self) -> u8 {
        if self.segment == Segment::Scratch || self.saddr != Operand::None {
            1
        } else {
            2
        }
    }

    pub fn saddr_dwords(&self) -> u8 {
        if self.segment == Segment::Scratch {
            1
        } else {
            2
        }
    }
}

impl Buffer {
    pub fn address_dwords(&self) -> u8 {
        u8::from(self.offen) + u8::from(self.idxen) + 2 * u8::from(self.addr64)
    }

    /// Includes the status register of `tfe`.
    pub fn data_dwords(&self, row: &Row, processor: Processor) -> u8 {
        let data = match row.action {
            Action::Load(transfer) | Action::Store(transfer) => match transfer.data {
                Data::Format(components) if processor.has(Feature::UnpackedD16) => components,
                _ => row.data_dwords(),
            },
            _ => row.data_dwords(),
        };
        data + u8::from(self.tfe)
    }
}

impl Image {
    /// Includes the status register of `tfe`.
    pub fn data_dwords(&self, row: &Row, processor: Processor) -> u8 {
        let gathers = row.dst == Type::Dwords(4);
        let components = if gathers {
            4
        } else {
            self.dmask.count_ones().max(1) as u8
        };
        let packed = self.d16 && !processor.has(Feature::UnpackedD16);
        components.div_ceil(if packed { 2 } else { 1 }) + u8::from(self.tfe)
    }
}
