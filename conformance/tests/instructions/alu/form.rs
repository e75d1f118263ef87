//! One way to write a vector instruction: its encoding, operands and modifiers, drawn at random.

use std::fmt::{self, Write};

use gcnemu_conformance::Random;
use gcnemu_isa_decode::{Format, Generation, Opcode, Processor, Row, Trait, Type};

use super::inputs::Constant;
use super::real::Real;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Short,
    Long,
    Sdwa,
    /// With neighbouring lanes exchanged.
    Dpp,
    Packed,
}

#[derive(Clone)]
pub enum Place {
    Vgpr(usize),
    Sgpr(usize),
    Vcc,
    Constant(Constant),
}

/// A part of a dword.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub offset: u32,
    pub width: u32,
}

/// What becomes of the rest of the destination.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Zeros,
    Sign,
    Kept,
}

#[derive(Clone)]
pub struct Source {
    pub ty: Type,
    pub place: Place,
    pub abs: bool,
    /// For the low result and for the high one, where there are two.
    pub neg: [bool; 2],
    /// `op_sel` and `op_sel_hi`.
    pub high: [bool; 2],
    pub part: Part,
    pub sign_extend: bool,
}

#[derive(Clone)]
pub struct Form {
    pub opcode: Opcode,
    pub mnemonic: &'static str,
    pub generation: Generation,
    pub encoding: Encoding,
    pub dst: usize,
    /// Where a comparison or a carry goes.
    pub mask: Option<Place>,
    pub sources: Vec<Source>,
    pub clamp: bool,
    /// `omod`, as a power of two.
    pub power: i32,
    pub dst_high: bool,
    pub dst_part: Part,
    pub rest: Rest,
}

impl Part {
    pub const DWORD: Part = Part::new(0, 32);

    pub const fn new(index: u32, width: u32) -> Part {
        let offset = index * width;
        Part { offset, width }
    }

    fn draw(random: &mut Random) -> Part {
        let width = *random.pick(&[8, 16, 16, 32]);
        Part::new(random.u32() % (32 / width), width)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width {
            8 => write!(f, "BYTE_{}", self.offset / 8),
            16 => write!(f, "WORD_{}", self.offset / 16),
            _ => write!(f, "DWORD"),
        }
    }
}

impl Place {
    pub fn text(&self, ty: Type) -> String {
        let (file, first) = match self {
            Place::Vgpr(first) => ('v', first),
            Place::Sgpr(first) => ('s', first),
            Place::Vcc => return "vcc".into(),
            Place::Constant(constant) => return constant.text.clone(),
        };
        format!("{file}[{first}:{}]", first + usize::from(ty.dwords()) - 1)
    }
}

fn is_half(ty: Type) -> bool {
    matches!(ty, Type::B16 | Type::F16)
}

/// The encodings in which LLVM assembles an instruction.
pub fn encodings(opcode: Opcode, processor: Processor) -> Vec<Encoding> {
    let (row, generation) = (opcode.row(), processor.generation());
    let format = opcode.spelling(processor).expect("it exists").format;
    let is_short = matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc);
    let extends = is_short && generation >= Generation::Gfx8;
    let is_narrow = row
        .src
        .iter()
        .chain([&row.dst])
        .all(|&ty| ty == Type::Mask || ty.dwords() < 2);
    let sdwa =
        row.has(Trait::Sdwa) && (generation == Generation::Gfx8 || !row.has(Trait::Accumulates));
    let all = [
        (Encoding::Short, is_short),
        (
            Encoding::Long,
            format != Format::Vop3p && !row.has(Trait::ShortOnly),
        ),
        (Encoding::Sdwa, extends && sdwa),
        (Encoding::Dpp, extends && row.has(Trait::Dpp) && is_narrow),
        (Encoding::Packed, format == Format::Vop3p),
    ];
    all.into_iter()
        .filter_map(|(encoding, has)| has.then_some(encoding))
        .collect()
}

impl Form {
    /// A `plain` form has no modifiers, and all its operands are distinct VGPRs where they can be.
    pub fn draw(
        opcode: Opcode,
        processor: Processor,
        encoding: Encoding,
        plain: bool,
        random: &mut Random,
    ) -> Form {
        let row = opcode.row();
        let types = row.src.into_iter().take_while(|&ty| ty != Type::None);
        let source = |(index, ty)| Source {
            ty,
            place: if ty == Type::Mask {
                Place::Vcc
            } else {
                Place::Vgpr(4 + 4 * index)
            },
            abs: false,
            neg: [false; 2],
            high: [false, !row.has(Trait::Mixed)],
            part: Part::DWORD,
            sign_extend: false,
        };
        let mut form = Form {
            opcode,
            mnemonic: opcode.mnemonic(processor).expect("it exists"),
            generation: processor.generation(),
            encoding,
            dst: 0,
            mask: (row.dst == Type::None || row.has(Trait::CarryOut)).then_some(Place::Vcc),
            sources: types.enumerate().map(source).collect(),
            clamp: false,
            power: 0,
            dst_high: false,
            dst_part: Part::DWORD,
            rest: Rest::Zeros,
        };
        if !plain {
            form.draw_places(random);
            match encoding {
                Encoding::Short => {}
                Encoding::Packed => form.draw_packed_modifiers(random),
                _ => form.draw_modifiers(random),
            }
        }
        for (index, fixed) in [(1, Trait::ConstantFactor), (2, Trait::ConstantAddend)] {
            if row.has(fixed) {
                form.sources[index].place = Place::Constant(Constant::literal(random, row.dst));
            }
        }
        if row.has(Trait::Accumulates) {
            form.sources[2].place = Place::Vgpr(form.dst);
        }
        form
    }

    pub fn row(&self) -> &'static Row {
        self.opcode.row()
    }

    /// How many sources the assembly names.
    fn named_sources(&self) -> usize {
        self.sources.len() - usize::from(self.row().has(Trait::Accumulates))
    }

    fn draw_places(&mut self, random: &mut Random) {
        let (row, encoding) = (self.row(), self.encoding);
        let modern_sdwa = encoding == Encoding::Sdwa && self.generation >= Generation::Gfx9;
        let is_long = matches!(encoding, Encoding::Long | Encoding::Packed);
        if self.mask.is_some() && (is_long || modern_sdwa && row.dst == Type::None) {
            self.mask = Some(Place::Sgpr(*random.pick(&[0, 4, 8, 12])));
        }
        // An instruction reads at most one SGPR or literal.
        let mut bus_is_free = !row.src.contains(&Type::Mask)
            && !row.has(Trait::ShortOnly)
            && !self.mnemonic.starts_with("v_div_fmas");
        let named = self.named_sources();
        for (index, source) in self.sources[..named].iter_mut().enumerate() {
            let (ty, own) = (source.ty, 4 + 4 * index);
            let can_be_scalar = is_long || modern_sdwa || encoding == Encoding::Short && index == 0;
            source.place = match random.below(8) {
                _ if ty == Type::Mask && is_long => Place::Sgpr(own),
                _ if ty == Type::Mask || ty.dwords() > 2 || !can_be_scalar => continue,
                0 | 1 if std::mem::take(&mut bus_is_free) => Place::Sgpr(own),
                // Before gfx8 there are no inline constants of 16 bits.
                2 if ty == Type::F16 && self.generation < Generation::Gfx8 => continue,
                2 => Place::Constant(Constant::inline(random, ty)),
                3 | 4 if encoding == Encoding::Short && bus_is_free => {
                    Place::Constant(Constant::literal(random, ty))
                }
                _ => continue,
            };
        }
        // The quad SADs must not overlap a source. From gfx90a on, pairs start at even registers.
        if random.chance(40) && !self.mnemonic.contains("qsad") {
            let shifts = self.generation < Generation::Cdna2 || row.dst.dwords() == 1;
            let shift = if shifts {
                *random.pick(&[0, 1, 1, 1, 2])
            } else {
                1
            };
            self.dst = 3 + 4 * random.below(named) + shift;
        }
    }

    fn draw_modifiers(&mut self, random: &mut Random) {
        let (row, encoding, generation) = (self.row(), self.encoding, self.generation);
        let (is_long, is_sdwa) = (encoding == Encoding::Long, encoding == Encoding::Sdwa);
        let selects = is_long && row.has(Trait::OpSel) && generation >= Generation::Gfx9;
        let (named, opcode) = (self.named_sources(), self.opcode);
        for (index, source) in self.sources[..named].iter_mut().enumerate() {
            if source.ty == Type::Mask {
                continue;
            }
            let is_signed = Real::of(source.ty, 0).is_some() || opcode == Opcode::VCndmaskB32;
            if is_signed && row.has(Trait::Signs) {
                (source.abs, source.neg[0]) = (random.chance(25), random.chance(30));
            }
            if is_sdwa {
                source.part = Part::draw(random);
                // LLVM cannot parse `sext` around a constant exponent.
                let is_refused =
                    opcode == Opcode::VLdexpF16 && matches!(source.place, Place::Constant(_));
                source.sign_extend =
                    !is_signed && !source.ty.is_float() && !is_refused && random.chance(50);
            }
            let is_shift = index == 2
                && generation >= Generation::Cdna2
                && matches!(opcode, Opcode::VAlignbitB32 | Opcode::VAlignbyteB32);
            source.high[0] = selects && (is_half(source.ty) || is_shift) && random.chance(50);
        }
        self.dst_high = selects && is_half(row.dst) && random.chance(50);
        if is_sdwa && row.dst != Type::None && !row.has(Trait::Accumulates) {
            self.dst_part = Part::draw(random);
            self.rest = *random.pick(&[Rest::Zeros, Rest::Sign, Rest::Kept]);
        }
        // Integers have had a clamp since gfx8. From gfx9 on, SDWA has omod but no clamp on compares.
        let clamps = match row.dst {
            _ if encoding == Encoding::Dpp => false,
            _ if self.mnemonic.starts_with("v_align") => selects,
            Type::None => {
                generation == Generation::Gfx8 || is_long && generation > Generation::Gfx8
            }
            ty => ty.is_float() || generation >= Generation::Gfx8,
        };
        self.clamp = clamps && row.has(Trait::Clamp) && random.chance(30);
        let scales = is_long || is_sdwa && generation >= Generation::Gfx9;
        if scales && row.has(Trait::Omod) && row.dst.is_float() && random.chance(30) {
            self.power = *random.pick(&[1, 2, -1]);
        }
    }

    fn draw_packed_modifiers(&mut self, random: &mut Random) {
        let (mixed, is_dot) = (self.row().has(Trait::Mixed), self.mnemonic.contains("dot"));
        for source in &mut self.sources {
            let has_halves = !matches!(source.ty, Type::B32 | Type::F32);
            if has_halves && !(is_dot && self.generation >= Generation::Cdna3) {
                source.high = [random.chance(40), random.chance(60)];
            }
            if source.ty.is_float() {
                source.neg = [random.chance(30), has_halves && !mixed && random.chance(30)];
            }
            source.abs = mixed && random.chance(25);
            if let Place::Constant(_) = source.place {
                if mixed && !source.high[1] {
                    source.place = Place::Constant(Constant::inline(random, Type::F32));
                } else if source.ty.dwords() == 2 {
                    // No manual says what the second dword of such a constant is.
                    source.high = [false; 2];
                }
            }
        }
        self.clamp = self.opcode != Opcode::VPkMovB32 && random.chance(30);
    }

    fn source_text(&self, source: &Source) -> String {
        let has_lists = self.encoding == Encoding::Packed && !self.row().has(Trait::Mixed);
        let functions = [
            ("sext", source.sign_extend),
            ("abs", source.abs),
            ("neg", source.neg[0] && !has_lists),
        ];
        let applied = functions.into_iter().filter(|&(_, applies)| applies);
        applied.fold(source.place.text(source.ty), |text, (name, _)| {
            format!("{name}({text})")
        })
    }

    fn write_list(
        &self,
        text: &mut String,
        name: &str,
        bit: fn(&Source) -> bool,
        last: Option<bool>,
    ) -> fmt::Result {
        let bits = self.sources.iter().map(bit).chain(last);
        let digits: Vec<&str> = bits.map(|bit| if bit { "1" } else { "0" }).collect();
        write!(text, " {name}:[{}]", digits.join(","))
    }

    pub fn text(&self, has_one_encoding: bool) -> Result<String, fmt::Error> {
        let row = self.row();
        let suffix = match self.encoding {
            Encoding::Short if !has_one_encoding => "_e32",
            Encoding::Long if !has_one_encoding => "_e64",
            Encoding::Sdwa => "_sdwa",
            Encoding::Dpp => "_dpp",
            _ => "",
        };
        let named = &self.sources[..self.named_sources()];
        let mut operands =
            Vec::from_iter((row.dst != Type::None).then(|| Place::Vgpr(self.dst).text(row.dst)));
        operands.extend(self.mask.iter().map(|mask| mask.text(Type::Mask)));
        operands.extend(named.iter().map(|source| self.source_text(source)));
        let mut text = format!("{}{suffix} {}", self.mnemonic, operands.join(", "));

        if self.encoding == Encoding::Packed {
            if named
                .iter()
                .any(|source| source.high != [false, !row.has(Trait::Mixed)])
            {
                self.write_list(&mut text, "op_sel", |source| source.high[0], None)?;
                self.write_list(&mut text, "op_sel_hi", |source| source.high[1], None)?;
            }
            if !row.has(Trait::Mixed) && named.iter().any(|source| source.neg != [false; 2]) {
                self.write_list(&mut text, "neg_lo", |source| source.neg[0], None)?;
                self.write_list(&mut text, "neg_hi", |source| source.neg[1], None)?;
            }
        } else if self.dst_high || named.iter().any(|source| source.high[0]) {
            self.write_list(
                &mut text,
                "op_sel",
                |source| source.high[0],
                Some(self.dst_high),
            )?;
        }
        text += if self.clamp { " clamp" } else { "" };
        text += [" div:2", "", " mul:2", " mul:4"][(self.power + 1) as usize];
        if self.encoding == Encoding::Dpp {
            text += " quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf";
        }
        if self.encoding == Encoding::Sdwa {
            if row.dst != Type::None {
                let rest = ["PAD", "SEXT", "PRESERVE"][self.rest as usize];
                write!(text, " dst_sel:{} dst_unused:UNUSED_{rest}", self.dst_part)?;
            }
            for (index, source) in named.iter().take(2).enumerate() {
                write!(text, " src{index}_sel:{}", source.part)?;
            }
        }
        Ok(text)
    }
}
