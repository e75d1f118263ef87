//! Numbers, strings, fills and alignment.

use gcnemu_object::relocation;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Single};

use super::Table;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::emit::{Field, FieldKind, fitting};
use crate::expression::{Expr, float_length, wide_integer};
use crate::problem::{Parsed, Problem};
use crate::sections::{Filler, Location, Pattern};
use crate::symbols::Definition;
use crate::{leb128, limits};

pub const DIRECTIVES: Table = &[
    (".byte", integers::<1>),
    (".dc.b", integers::<1>),
    (".short", integers::<2>),
    (".value", integers::<2>),
    (".2byte", integers::<2>),
    (".dc", integers::<2>),
    (".dc.w", integers::<2>),
    (".long", integers::<4>),
    (".int", integers::<4>),
    (".4byte", integers::<4>),
    (".dc.l", integers::<4>),
    (".quad", integers::<8>),
    (".8byte", integers::<8>),
    (".dc.a", integers::<8>),
    (".octa", wide_integers),
    (".float", floats::<Single>),
    (".single", floats::<Single>),
    (".dc.s", floats::<Single>),
    (".double", floats::<Double>),
    (".dc.d", floats::<Double>),
    (".ascii", |asm, cursor| strings(asm, cursor, false)),
    (".asciz", |asm, cursor| strings(asm, cursor, true)),
    (".string", |asm, cursor| strings(asm, cursor, true)),
    (".uleb128", |asm, cursor| leb128s(asm, cursor, false)),
    (".sleb128", |asm, cursor| leb128s(asm, cursor, true)),
    (".zero", space),
    (".space", space),
    (".skip", space),
    (".fill", fill),
    (".dcb", block::<2>),
    (".dcb.b", block::<1>),
    (".dcb.w", block::<2>),
    (".dcb.l", block::<4>),
    (".dcb.s", float_block::<Single>),
    (".dcb.d", float_block::<Double>),
    (".ds", storage::<2>),
    (".ds.b", storage::<1>),
    (".ds.w", storage::<2>),
    (".ds.l", storage::<4>),
    (".ds.s", storage::<4>),
    (".ds.d", storage::<8>),
    (".ds.p", storage::<12>),
    (".ds.x", storage::<12>),
    (".org", origin),
    (".align", align::<false, 1>),
    (".align32", align::<false, 4>),
    (".balign", align::<false, 1>),
    (".balignw", align::<false, 2>),
    (".balignl", align::<false, 4>),
    (".p2align", align::<true, 1>),
    (".p2alignw", align::<true, 2>),
    (".p2alignl", align::<true, 4>),
    (".reloc", relocate),
];

fn integers<const SIZE: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        let (value, span) = asm.expression(cursor)?;
        asm.emit_value(value, SIZE, span)
    })
}

fn wide_integers(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        asm.emit(&wide_integer(cursor)?.to_le_bytes())
    })
}

fn float<F: Float>(cursor: &mut Cursor) -> Parsed<Pattern> {
    let negative = cursor.eat("-");
    if !negative {
        cursor.eat("+");
    }
    let expected = cursor.expected("a floating-point number");
    let text = cursor.take(float_length(cursor.rest()).unwrap_or(cursor.run()));
    let magnitude = match &*text.to_ascii_lowercase() {
        "inf" | "infinity" => F::INFINITY.to_bits(),
        "nan" => (1 << (F::BITS - 1)) - 1,
        _ => text.parse::<F>().map_err(|_| expected)?.to_bits(),
    };
    Ok(Pattern {
        value: magnitude as u64 | u64::from(negative) << (F::BITS - 1),
        size: F::BITS as u8 / 8,
    })
}

fn floats<F: Float>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        asm.emit_repeated(1, float::<F>(cursor)?)
    })
}

fn strings(asm: &mut Assembler, cursor: &mut Cursor, terminated: bool) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        let mut bytes = cursor.string()?;
        while !terminated && cursor.peek() == Some(b'"') {
            bytes.extend(cursor.string()?);
        }
        bytes.extend(terminated.then_some(0));
        asm.emit(&bytes)
    })
}

fn leb128s(asm: &mut Assembler, cursor: &mut Cursor, signed: bool) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        let (value, span) = asm.expression(cursor)?;
        match asm.value_of(value, span) {
            Ok(known) => asm.emit(&leb128::encode(known, signed, 0)),
            Err(_) => asm.emit_gap(Filler::Leb128 { value, signed }),
        }
    })
}

/// The value after the next comma, if there is one.
fn optional(asm: &mut Assembler, cursor: &mut Cursor, default: i64) -> Parsed<i64> {
    match cursor.eat(",") {
        true => Ok(asm.integer(cursor)?.0),
        false => Ok(default),
    }
}

fn repeat(asm: &mut Assembler, count: Expr, pattern: Pattern) -> Parsed<()> {
    match asm.value_of(count, asm.statement).map(u64::try_from) {
        Ok(Ok(count)) => asm.emit_repeated(count, pattern),
        Ok(Err(_)) => {
            asm.warn(Problem::new(
                asm.statement,
                "a negative count has no effect",
            ));
            Ok(())
        }
        Err(_) => asm.emit_gap(Filler::Repeat { count, pattern }),
    }
}

fn space(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (count, span) = asm.expression(cursor)?;
    let value = optional(asm, cursor, 0)? as u64;
    if let Ok(negative @ ..0) = asm.value_of(count, span) {
        return Err(Problem::new(span, format!("cannot skip {negative} bytes")));
    }
    repeat(asm, count, Pattern { value, size: 1 })
}

/// As in GNU's assembler, only four bytes of the value count.
fn fill(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (count, _) = asm.expression(cursor)?;
    let (size, value) = (optional(asm, cursor, 1)?, optional(asm, cursor, 0)?);
    if !(0..=8).contains(&size) {
        let message = format!("a size of {size} counts as {}", size.clamp(0, 8));
        asm.warn(Problem::new(asm.statement, message));
    }
    if size > 4 && u32::try_from(value).is_err() {
        asm.warn(Problem::new(
            asm.statement,
            "only the low 32 bits of the value are used",
        ));
    }
    let (value, size) = (u64::from(value as u32), size.clamp(0, 8) as u8);
    repeat(asm, count, Pattern { value, size })
}

fn block<const SIZE: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (count, _) = asm.expression(cursor)?;
    cursor.expect(",")?;
    let (value, span) = asm.integer(cursor)?;
    let value = fitting(value, SIZE, span)? as u64;
    repeat(asm, count, Pattern { value, size: SIZE })
}

fn float_block<F: Float>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (count, _) = asm.expression(cursor)?;
    cursor.expect(",")?;
    repeat(asm, count, float::<F>(cursor)?)
}

fn storage<const SIZE: i64>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let bytes = asm.integer(cursor)?.0.saturating_mul(SIZE);
    repeat(asm, Expr::Integer(bytes), Pattern::ZERO)
}

fn origin(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (offset, _) = asm.expression(cursor)?;
    let byte = optional(asm, cursor, 0)? as u8;
    asm.advance_to(offset, byte)
}

/// The alignment, or its logarithm; then a value of `SIZE` bytes to pad with; then the most to pad.
fn align<const LOGARITHM: bool, const SIZE: u8>(
    asm: &mut Assembler,
    cursor: &mut Cursor,
) -> Parsed<()> {
    let to = asm.alignment(cursor, LOGARITHM)?;
    let (mut value, mut most) = (None, u64::MAX);
    if cursor.eat(",") {
        if cursor.peek() != Some(b',') {
            value = Some(asm.integer(cursor)?.0 as u64);
        }
        if cursor.eat(",") {
            most = asm.natural(cursor)?;
        }
    }
    if asm.sections.current().is_zeros() && value.take_if(|value| *value != 0).is_some() {
        asm.warn(Problem::new(
            asm.statement,
            "this section is padded with zeros",
        ));
    }
    asm.align_with(to, most, value.map(|value| Pattern { value, size: SIZE }))
}

impl Assembler<'_> {
    /// Reads a power of two, or its logarithm.
    pub fn alignment(&mut self, cursor: &mut Cursor, logarithm: bool) -> Parsed<u64> {
        let start = cursor.position();
        let alignment = match self.natural(cursor)? {
            power if logarithm => 1 << power.min(63),
            bytes => bytes.max(1),
        };
        if !alignment.is_power_of_two() || alignment > limits::ALIGNMENT {
            let limit = limits::ALIGNMENT >> 20;
            let message = format!("an alignment must be a power of two, up to {limit} MiB");
            return Err(Problem::new(cursor.since(start), message));
        }
        Ok(alignment)
    }
}

/// `.reloc place, R_AMDGPU_NAME[, value]`
fn relocate(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (place, span) = asm.expression(cursor)?;
    cursor.expect(",")?;
    let name_span = cursor.here();
    let name = cursor.name()?;
    let Some(kind) = relocation::Kind::all().find(|kind| kind.name() == name) else {
        let problem = Problem::new(name_span, format!("unknown relocation `{name}`"));
        return Err(problem.suggest(name, relocation::Kind::all().map(relocation::Kind::name)));
    };
    let value = match cursor.eat(",") {
        true => asm.expression(cursor)?.0,
        false => Expr::Integer(0),
    };
    let section = asm.sections.current;
    let field = Field {
        at: Location::start_of(section),
        kind: FieldKind::Relocation(kind),
        value,
        span,
    };
    asm.unplaced.push((place, field));
    Ok(())
}

impl Assembler<'_> {
    /// Gives each `.reloc` its place, once all labels have theirs.
    pub fn place_relocations(&mut self) -> Parsed<()> {
        for (place, mut field) in std::mem::take(&mut self.unplaced) {
            let refuse = |message| Problem::new(field.span, message);
            let place = self.address(place)?;
            let label = place.plus.map(|label| self.symbols[label].definition);
            let base = match (label, place.minus) {
                (Some(Definition::Label(at)), None) => at,
                (None, None) => field.at,
                _ => return Err(refuse("expected a label or an offset")),
            };
            let offset = self
                .sections
                .laid_out(base)
                .checked_add_signed(place.offset);
            field.at = Location {
                offset: offset.ok_or_else(|| refuse("this place is before its section"))?,
                ..Location::start_of(base.section)
            };
            self.fields.push(field);
        }
        Ok(())
    }
}
