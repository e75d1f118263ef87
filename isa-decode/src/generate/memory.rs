//! Data-share and vector memory instructions.

use super::writer::Writer;
use crate::Generation::*;
use crate::*;

const DATA_FORMATS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];

impl Writer {
    fn data_in_agprs(&mut self) -> bool {
        self.generation >= Cdna2 && self.random.percent(25)
    }

    pub fn data_share(&mut self) {
        let (row, agprs) = (self.row, self.data_in_agprs());
        self.vector_operand(row.dst.dwords(), agprs);
        self.vector_operand((!self.has(Trait::NoAddress)).into(), false);
        if self.has(Trait::GdsOnly) && row.src[0] != Type::None {
            let (file, even) = (self.vector_file(agprs), 2 * self.random.within(0..=127));
            let odd = self.generation < Cdna2 && self.random.percent(50);
            let value = self.spell(file, even + i64::from(odd), 1);
            self.operand(value, 1);
        } else {
            self.vector_operand(row.src[0].dwords(), agprs);
            self.vector_operand(row.src[1].dwords(), agprs);
        }
        if self.form.opcode == Opcode::DsNop {
            return;
        }
        let addressing = match row.action {
            Action::Load(transfer) | Action::Store(transfer) => transfer.addressing,
            Action::Atomic(atomic) => atomic.addressing,
            _ => Addressing::Plain,
        };
        if matches!(addressing, Addressing::Pair | Addressing::PairStride64) {
            self.setting("offset0", 0..=255);
            self.setting("offset1", 0..=255);
        } else if self.form.opcode == Opcode::DsSwizzleB32 && self.random.percent(85) {
            let pattern = self.swizzle();
            self.modifier(format!("offset:swizzle({pattern})"));
        } else {
            self.setting("offset", 0..=0xffff);
        }
        if self.has(Trait::GdsOnly) {
            self.modifier("gds");
        } else {
            self.flag("gds", self.generation < Cdna2 && !self.has(Trait::LdsOnly));
        }
    }

    fn swizzle(&mut self) -> String {
        let group = 2 << self.random.below(5);
        let (mode, arguments) = match self
            .random
            .below(if self.generation < Gfx9 { 5 } else { 7 })
        {
            0 => (
                "QUAD_PERM",
                [(); 4].map(|()| self.random.within(0..=3)).to_vec(),
            ),
            1 => {
                let mask: String = (0..5)
                    .map(|_| self.random.pick(&['0', '1', 'p', 'i']))
                    .collect();
                return format!("BITMASK_PERM, \"{mask}\"");
            }
            2 => ("BROADCAST", vec![group, self.random.within(0..=group - 1)]),
            3 => ("SWAP", vec![group / 2]),
            4 => ("REVERSE", vec![group]),
            5 => ("FFT", vec![self.random.within(0..=31)]),
            _ => (
                "ROTATE",
                vec![self.random.within(0..=1), self.random.within(0..=31)],
            ),
        };
        let mut parts = vec![mode.to_owned()];
        parts.extend(arguments.into_iter().map(|value| self.number(value)));
        self.list(&parts)
    }

    fn is_float_atomic(&self) -> bool {
        use Number::*;
        matches!(self.row.action, Action::Atomic(atomic) if matches!(atomic.number, F32 | F64 | PackedF16))
    }

    /// gfx908's floating-point atomics cannot return the old value.
    fn wants_glc(&mut self) -> bool {
        self.random.percent(40) && !(self.generation == Cdna1 && self.is_float_atomic())
    }

    fn cache_bits(&mut self, glc: bool) {
        let names = match self.generation >= Cdna3 {
            true => ["sc0", "nt", "sc1"],
            false => ["glc", "slc", "scc"],
        };
        let has_third =
            self.generation >= Cdna3 || self.generation == Cdna2 && !self.is_float_atomic();
        let first = self.modifiers.len();
        if glc {
            self.modifier(names[0]);
        }
        if !self.flag(names[1], true) && self.random.percent(3) {
            self.modifier(format!("no{}", names[1]));
        }
        self.flag(names[2], has_third);
        self.random.shuffle(&mut self.modifiers[first..]);
    }

    pub fn flat(&mut self) {
        let (row, agprs, glc) = (self.row, self.data_in_agprs(), self.wants_glc());
        let (flat, scratch) = (self.is(Format::Flat), self.is(Format::Scratch));
        let lds = self.has(Trait::Lds) && self.generation < Cdna3 && self.random.percent(15);
        if !lds && (glc || !matches!(row.action, Action::Atomic(_))) {
            self.vector_operand(row.dst.dwords(), agprs);
        }
        let has_base = !flat && self.random.percent(50);
        let has_address = match self.generation {
            _ if !scratch => true,
            Cdna3 | Cdna4 => self.random.percent(50),
            _ => !has_base,
        };
        self.address(if scratch || has_base {
            has_address.into()
        } else {
            2
        });
        self.vector_operand(row.src[0].dwords(), agprs);
        if has_base {
            self.scalar_operand(if scratch { 1 } else { 2 }, Self::plain_scalars);
        } else if !flat {
            self.operand("off", 2);
        }
        if self.generation >= Gfx9 {
            self.setting("offset", if flat { 0 } else { -4096 }..=4095);
        }
        self.cache_bits(glc);
        if lds {
            self.modifier("lds");
        }
    }

    fn address(&mut self, dwords: u8) {
        match dwords {
            0 => self.operand("off", 1),
            _ => self.vector_operand(dwords, false),
        }
    }

    pub fn buffer(&mut self) {
        if self.has(Trait::NoAddress) {
            let scoped = self.has(Trait::Scope) && self.generation >= Cdna3;
            self.flag("sc0", scoped);
            self.flag("sc1", scoped);
            return;
        }
        let (row, typed, from_lds) = (self.row, self.is(Format::Mtbuf), self.has(Trait::LdsOnly));
        let has_lds = self.has(Trait::Lds) || self.has(Trait::WideLds) && self.generation >= Cdna4;
        let lds = has_lds && self.random.percent(20);
        let loads = matches!(row.action, Action::Load(_));
        let tfe = loads && !lds && !typed && self.generation < Cdna2 && self.random.percent(15);
        let (modes, address): (&[&str], u8) = match self.random.below(5) {
            _ if from_lds => (&[], 0),
            0 => (&["offen"], 1),
            1 => (&["idxen"], 1),
            2 => (&["idxen", "offen"], 2),
            3 if self.generation < Gfx8 => (&["addr64"], 2),
            _ => (&[], 0),
        };
        if !lds && !from_lds {
            let access = Buffer {
                tfe,
                ..Buffer::default()
            };
            let agprs = self.data_in_agprs();
            self.vector_operand(access.data_dwords(row, self.form.processor), agprs);
        }
        if !from_lds {
            self.address(address);
        }
        self.scalar_operand(4, Self::scalars);
        if typed {
            self.buffer_format();
        }
        let offset = match self.random.percent(40) {
            true => self.inline_constant(Type::B32),
            false => self.readable_scalars(1),
        };
        self.operand(offset, 1);
        modes.iter().for_each(|&mode| self.modifier(mode));
        self.setting("offset", 0..=4095);
        if from_lds {
            self.modifier("lds");
        }
        let glc = self.wants_glc();
        self.cache_bits(glc);
        self.modifiers.extend(lds.then(|| "lds".to_owned()));
        self.modifiers.extend(tfe.then(|| "tfe".to_owned()));
    }

    /// The numeric spellings can stand before the scalar offset; the symbolic one follows it.
    fn buffer_format(&mut self) {
        let sixth = if self.generation < Gfx8 {
            "SNORM_OGL"
        } else {
            "RESERVED_6"
        };
        let numbers = [
            "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT",
        ];
        let (data, number) = (self.random.below(16), self.random.below(8));
        let style = self.random.below(8);
        let mut halves = match style {
            0 | 1 => [format!("dfmt:{data}"), format!("nfmt:{number}")],
            _ => [
                format!("BUF_DATA_FORMAT_{}", DATA_FORMATS[data]),
                format!("BUF_NUM_FORMAT_{}", numbers[number]),
            ],
        };
        self.random.shuffle(&mut halves);
        let halves = &halves[..self.random.pick(&[1, 2, 2])];
        match style {
            0 | 1 => halves.iter().for_each(|half| self.operand(half, 0)),
            2 | 3 => self.setting("format", 0..=127),
            _ => {
                let list = self.list(halves);
                self.modifier(format!("format:[{list}]"));
            }
        }
    }

    pub fn image(&mut self) {
        let (row, generation) = (self.row, self.generation);
        let gathers = row.dst == Type::Dwords(4);
        let dmask = match row.action {
            Action::Image(ImageAction::Atomic(AtomicOperation::CompareSwap, _)) => {
                self.random.pick(&[3, 15])
            }
            Action::Image(ImageAction::Atomic(..)) => self.random.pick(&[1, 3]),
            _ if gathers => 1 << self.random.below(4),
            _ => self.random.within(0..=15) as u8,
        };
        if dmask != 0 || self.random.percent(50) {
            let dmask = self.number(dmask.into());
            self.modifier(format!("dmask:{dmask}"));
        }
        self.flag("unorm", true);
        let glc = self.wants_glc();
        self.cache_bits(glc);
        self.flag(if generation < Gfx9 { "r128" } else { "a16" }, true);
        let d16 = generation >= Gfx8 && self.has(Trait::D16) && self.random.percent(25);
        let atomic = matches!(row.action, Action::Image(ImageAction::Atomic(..)));
        let tfe = self.flag("tfe", generation < Cdna2 && !atomic && !(gathers && d16));
        self.flag("lwe", true);
        self.flag("da", true);
        self.modifiers.extend(d16.then(|| "d16".to_owned()));
        let image = Image {
            dmask,
            d16,
            tfe,
            ..Image::default()
        };
        let agprs = self.data_in_agprs();
        self.vector_operand(image.data_dwords(row, self.form.processor), agprs);
        let fewest = row.src[1].dwords();
        let address = self.random.pick(&[fewest, fewest + 1, 4.max(fewest)]);
        self.vector_operand(address, false);
        self.scalar_operand(8, Self::scalars);
        if self.has(Trait::Sampler) {
            self.scalar_operand(4, Self::scalars);
        }
    }
}
