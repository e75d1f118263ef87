//! Modifiers: bare words such as `glc`, and `name:value`.

use super::Parser;
use crate::Generation::*;
use crate::assemble::item::Kind;
use crate::assemble::item::Modifier::{self, *};
use crate::assemble::mnemonic::Mnemonic;
use crate::assemble::spelling::closest;
use crate::assemble::{Result, fail, suggest};
use crate::names::{SELECTS, UNUSED, cache_bits};
use crate::{Action, Format, Generation, Opcode, Trait, Type};

/// How the value after the colon is written.
#[derive(Clone, Copy)]
enum Syntax {
    /// The encoder checks the range.
    Integer,
    UpTo(i64),
    /// `[0,1,1]`.
    Bits,
    Names(&'static [&'static str]),
    /// A DPP control: the code for a count of zero, and the lowest and highest counts.
    Shift(i64, i64, i64),
    Own,
}

const VALUED: &[(&str, Modifier, Syntax)] = &[
    ("offset", Offset, Syntax::Own),
    ("offset0", Offset0, Syntax::UpTo(255)),
    ("offset1", Offset1, Syntax::UpTo(255)),
    ("op_sel", OpSel, Syntax::Bits),
    ("op_sel_hi", OpSelHi, Syntax::Bits),
    ("neg_lo", NegLo, Syntax::Bits),
    ("neg_hi", NegHi, Syntax::Bits),
    ("mul", Omod, Syntax::Own),
    ("div", Omod, Syntax::Own),
    ("dst_sel", DstSel, Syntax::Names(&SELECTS)),
    ("dst_unused", DstUnused, Syntax::Names(&UNUSED)),
    ("src0_sel", Src0Sel, Syntax::Names(&SELECTS)),
    ("src1_sel", Src1Sel, Syntax::Names(&SELECTS)),
    ("row_mask", RowMask, Syntax::Integer),
    ("bank_mask", BankMask, Syntax::Integer),
    ("bound_ctrl", BoundCtrl, Syntax::UpTo(1)),
    ("quad_perm", DppControl, Syntax::Own),
    ("row_shl", DppControl, Syntax::Shift(0x100, 1, 15)),
    ("row_shr", DppControl, Syntax::Shift(0x110, 1, 15)),
    ("row_ror", DppControl, Syntax::Shift(0x120, 1, 15)),
    ("wave_shl", DppControl, Syntax::Shift(0x12f, 1, 1)),
    ("wave_rol", DppControl, Syntax::Shift(0x133, 1, 1)),
    ("wave_shr", DppControl, Syntax::Shift(0x137, 1, 1)),
    ("wave_ror", DppControl, Syntax::Shift(0x13b, 1, 1)),
    ("row_bcast", DppControl, Syntax::Own),
    ("row_newbcast", DppControl, Syntax::Shift(0x150, 0, 15)),
    ("dmask", Dmask, Syntax::Integer),
    ("format", BufferFormat, Syntax::Own),
    ("dfmt", Dfmt, Syntax::UpTo(15)),
    ("nfmt", Nfmt, Syntax::UpTo(7)),
    ("cbsz", Cbsz, Syntax::UpTo(7)),
    ("abid", Abid, Syntax::UpTo(15)),
    ("blgp", Blgp, Syntax::UpTo(7)),
    ("neg", Neg, Syntax::Bits),
    ("bitop3", TruthTable, Syntax::Integer),
    ("fi", FetchInactive, Syntax::Integer),
    ("inst_offset", InstOffset, Syntax::Integer),
];

/// A bare word, its value, and whether `no` may stand before it.
type Flag = (&'static str, Modifier, i64, bool);

const VECTOR_FLAGS: &[Flag] = &[
    ("clamp", Clamp, 1, true),
    ("row_mirror", DppControl, 0x140, false),
    ("row_half_mirror", DppControl, 0x141, false),
];
const INTERPOLATION_FLAGS: &[Flag] = &[("clamp", Clamp, 1, true), ("high", High, 1, true)];
const BUFFER_FLAGS: &[Flag] = &[
    ("offen", Offen, 1, false),
    ("idxen", Idxen, 1, false),
    ("addr64", Addr64, 1, false),
    ("lds", Lds, 1, false),
    ("tfe", Tfe, 1, false),
];
const IMAGE_FLAGS: &[Flag] = &[
    ("unorm", Unorm, 1, true),
    ("r128", R128, 1, true),
    ("a16", A16, 1, true),
    ("tfe", Tfe, 1, true),
    ("lwe", Lwe, 1, true),
    ("da", Da, 1, true),
    ("d16", D16, 1, true),
];
const EXPORT_FLAGS: &[Flag] = &[
    ("done", Done, 1, false),
    ("compr", Compr, 1, true),
    ("vm", Vm, 1, true),
];

/// To other instructions these words are symbols.
fn flags(mnemonic: &Mnemonic) -> &'static [Flag] {
    use Format::*;
    match mnemonic.spelling.format {
        Vintrp | Vop3 if mnemonic.opcode.row().action == Action::Graphics => INTERPOLATION_FLAGS,
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p => VECTOR_FLAGS,
        Ds => &[("gds", Gds, 1, true)],
        Global | Scratch => &[("lds", Lds, 1, false)],
        Mubuf | Mtbuf => BUFFER_FLAGS,
        Mimg => IMAGE_FLAGS,
        Exp => EXPORT_FLAGS,
        _ => &[],
    }
}

/// GLC, SLC and SCC, as far as the instruction has words for them.
fn cache_words(generation: Generation, mnemonic: &Mnemonic) -> Option<[&'static str; 3]> {
    use Format::*;
    match mnemonic.spelling.format {
        Smem => Some(cache_bits(generation.min(Cdna2))),
        Flat | Global | Scratch | Mubuf | Mtbuf | Mimg => Some(cache_bits(generation)),
        _ => None,
    }
}

/// The words that start a modifier of this instruction's family.
pub fn modifier_names(
    generation: Generation,
    mnemonic: &Mnemonic,
) -> impl Iterator<Item = (&'static str, Modifier)> {
    let valued = VALUED.iter().map(|&(name, modifier, _)| (name, modifier));
    let bare = flags(mnemonic)
        .iter()
        .map(|&(name, modifier, ..)| (name, modifier));
    let cache = cache_words(generation, mnemonic).into_iter().flatten();
    valued.chain(bare).chain(cache.map(|name| (name, Cache)))
}

impl Parser<'_> {
    /// `word` is the next one. `off` is read here too, since it is a symbol to most instructions.
    pub(super) fn modifier(&mut self, mnemonic: &Mnemonic, word: &str) -> Result<Option<Kind>> {
        if word.is_empty() {
            return Ok(None);
        }
        if self.after(word.len()) == b':' {
            return self.valued(mnemonic, word).map(Some);
        }
        let format = mnemonic.spelling.format;
        if word == "off" && format >= Format::Flat {
            self.advance(word.len());
            return Ok(Some(Kind::Off));
        }
        let cleared = word.strip_prefix("no");
        let named = |&&(name, .., clears): &&Flag| name == word || clears && cleared == Some(name);
        if let Some(&(name, modifier, value, _)) = flags(mnemonic).iter().find(named) {
            let has_dst = mnemonic.opcode.row().dst != Type::None;
            let operands =
                mnemonic.opcode.encoded_sources().count_ones() as usize + usize::from(has_dst);
            // `a16` is a register among the operands, and `clamp` a symbol.
            let too_soon = modifier == A16 && self.count < 3
                || matches!(modifier, Clamp | DppControl) && self.count < operands;
            if !too_soon {
                self.advance(word.len());
                return Ok(Some(Kind::Modifier(
                    modifier,
                    if name == word { value } else { 0 },
                )));
            }
        }
        match cache_words(self.generation, mnemonic) {
            // `scc` is a source too.
            Some(_) if word == "scc" && self.is_operand_place(mnemonic) => Ok(None),
            Some(words) => self.cache(words, word),
            None => Ok(None),
        }
    }

    fn is_operand_place(&self, mnemonic: &Mnemonic) -> bool {
        let row = mnemonic.opcode.row();
        match mnemonic.spelling.format {
            Format::Smem => self.count < 2 + usize::from(row.has(Trait::Probe)),
            // Where a load to LDS would have its modifiers.
            Format::Mubuf if self.count == 3 && row.may_load_to_lds(self.generation) => false,
            Format::Mubuf | Format::Mtbuf => {
                let last = self
                    .items()
                    .iter()
                    .rev()
                    .find(|item| !matches!(item.kind, Kind::Modifier(..)));
                last.is_some_and(
                    |item| matches!(item.kind, Kind::Register(last) if last.dwords == 4),
                )
            }
            _ => false,
        }
    }

    fn cache<'w>(&mut self, words: [&str; 3], mut word: &'w str) -> Result<Option<Kind>>
    where
        Self: 'w,
    {
        let (mut seen, mut set) = (0, 0);
        loop {
            let name = word.strip_prefix("no").unwrap_or(word);
            let Some(bit) = words.iter().position(|&each| each == name) else {
                return Ok((seen != 0).then_some(Kind::Modifier(Cache, set)));
            };
            if seen >> bit & 1 != 0 {
                return fail(self.here(), format_args!("`{name}` is given twice"));
            }
            if name == "scc" && self.generation < Cdna2 {
                return fail(
                    self.here(),
                    format_args!("{} has no `scc` modifier", self.processor),
                );
            }
            seen |= 1 << bit;
            set |= i64::from(name == word) << bit;
            self.advance(word.len());
            word = self.word();
        }
    }

    fn valued(&mut self, mnemonic: &Mnemonic, word: &str) -> Result<Kind> {
        let span = self.here();
        let Some(&(name, modifier, syntax)) = VALUED.iter().find(|(name, ..)| *name == word) else {
            if modifier_names(self.generation, mnemonic).any(|(name, _)| name == word) {
                return fail(span, format_args!("`{word}` takes no value"));
            }
            let nearest = closest(word, VALUED.iter().map(|(name, ..)| name));
            return suggest(span, format_args!("unknown modifier `{word}`"), nearest);
        };
        if name == "row_newbcast" && self.generation < Cdna2 {
            return fail(span, format_args!("{} has no `{name}`", self.processor));
        }
        self.advance(word.len());
        self.advance(1);
        let value = match syntax {
            Syntax::Integer => self.integer()?,
            Syntax::UpTo(most) => self.within(name, 0..=most)?,
            Syntax::Bits => self.bits()?,
            Syntax::Names(names) if self.word().is_empty() => {
                self.within(name, 0..=names.len() as i64 - 1)?
            }
            Syntax::Names(names) => self.choice("one of these", names)? as i64,
            Syntax::Shift(zero, low, high) => zero + self.within(name, low..=high)?,
            Syntax::Own => match name {
                "offset" if mnemonic.opcode == Opcode::DsSwizzleB32 && self.call("swizzle") => {
                    self.swizzle()?
                }
                "offset" => self.integer()?,
                "mul" => self.coded(name, &[(1, 0), (2, 1), (4, 2)])?,
                "div" => self.coded(name, &[(1, 0), (2, 3)])?,
                "row_bcast" => self.coded(name, &[(15, 0x142), (31, 0x143)])?,
                "format" => self.buffer_format()?,
                _ => {
                    self.expect(b'[')?;
                    let lanes = self.quad()?;
                    self.expect(b']')?;
                    lanes
                }
            },
        };
        Ok(Kind::Modifier(modifier, value))
    }

    /// One of a few numbers, each with its code.
    fn coded(&mut self, name: &str, codes: &[(i64, i64)]) -> Result<i64> {
        let start = self.at;
        let value = self.integer()?;
        if let Some(&(_, code)) = codes.iter().find(|(number, _)| *number == value) {
            return Ok(code);
        }
        let numbers: Vec<String> = codes.iter().map(|(number, _)| number.to_string()).collect();
        fail(
            self.since(start),
            format_args!("{name} must be one of {}, not {value}", numbers.join(", ")),
        )
    }

    fn bits(&mut self) -> Result<i64> {
        self.expect(b'[')?;
        let mut bits = 0;
        for n in 0..4 {
            bits |= self.within("each element", 0..=1)? << n;
            if n == 3 || self.peek() != b',' {
                break;
            }
            self.advance(1);
        }
        self.expect(b']')?;
        Ok(bits)
    }

    /// Four lanes, with commas between them.
    pub(super) fn quad(&mut self) -> Result<i64> {
        let mut lanes = 0;
        for n in 0..4 {
            if n > 0 {
                self.expect(b',')?;
            }
            lanes |= self.within("a lane of a quad", 0..=3)? << (2 * n);
        }
        Ok(lanes)
    }
}
