//! The directives that describe a kernel to the hardware.

use object::elf;

use gcnemu_object::relocation;

use super::descriptor::{self, ENTRY_OFFSET, FIELDS, Field};
use super::{STT_AMDGPU_HSA_KERNEL, block, counters, kernel_code, target};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::emit::{self, FieldKind};
use crate::expression::{Expr, Operator};
use crate::problem::{Parsed, Problem};
use crate::sections::Location;
use crate::source::{Span, Text};

/// A descriptor that gets its bytes at the end, since clang defines its figures further on.
pub struct Descriptor {
    at: Location,
    span: Span,
    settings: Vec<Setting>,
}

struct Setting {
    field: &'static Field,
    value: Expr,
    span: Span,
}

/// The field that a directive such as `.amdhsa_ieee_mode` sets.
pub fn field(directive: &str) -> Option<&'static Field> {
    Field::named(directive.to_ascii_lowercase().strip_prefix(".amdhsa_")?)
}

/// Calls `read` until each line is used up, and says whether all went well.
fn read_fields(
    asm: &mut Assembler,
    lines: &[Text],
    mut read: impl FnMut(&mut Assembler, &mut Cursor) -> Parsed<()>,
) -> bool {
    let mut sound = true;
    for line in lines {
        let (mut cursor, mut result) = (line.cursor(), Ok(()));
        while result.is_ok() && !cursor.at_end() {
            result = read(asm, &mut cursor);
        }
        sound &= result.is_ok();
        asm.check(result);
    }
    sound
}

pub fn amdhsa_kernel(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (opener, span) = (asm.statement, cursor.here());
    let lines = block(asm, ".end_amdhsa_kernel")?;
    let name = cursor.name()?;
    target::require_later_version(asm, opener)?;
    asm.amdgpu.choices.settle_processor();
    let mut settings = Vec::new();
    let sound = read_fields(asm, &lines, |asm, cursor| {
        read_setting(asm, cursor, &settings).map(|setting| settings.push(setting))
    });
    let at = asm.sections.here();
    if asm.sections.current().is_zeros() {
        return Err(Problem::new(opener, "this section can hold only zeros"));
    }
    place_descriptor(asm, name, span)?;
    if sound {
        (asm.amdgpu.descriptors).push(Descriptor { at, span, settings });
    }
    Ok(())
}

fn read_setting(asm: &mut Assembler, cursor: &mut Cursor, earlier: &[Setting]) -> Parsed<Setting> {
    let at = cursor.here();
    let name = (cursor.word())
        .ok_or_else(|| cursor.expected("an `.amdhsa_` field or `.end_amdhsa_kernel`"))?;
    let Some(field) = field(name) else {
        let known = Vec::from_iter(FIELDS.iter().map(|it| format!(".amdhsa_{}", it.name)));
        let message = format!("`{name}` is no field of `.amdhsa_kernel` on gfx6 to gfx9");
        return Err(Problem::new(at, message).suggest(name, known.iter().map(String::as_str)));
    };
    let processor = asm.target.processor;
    if !field.exists_on(processor) {
        let message = format!("`{name}` is for {}, not {processor}", field.availability());
        return Err(Problem::new(at, message));
    }
    if let Some(first) = earlier.iter().find(|it| it.field.name == field.name) {
        return Err(Problem::new(at, format!("`{name}` is repeated")).first_defined(first.span));
    }
    let (mut value, span) = asm.expression(cursor)?;
    if !field.may_wait() {
        value = Expr::Integer(asm.value_of(value, span)?);
    }
    Ok(Setting { field, value, span })
}

/// Defines `name.kd`, with room for the descriptor and the relocation that leads it to `name`.
fn place_descriptor(asm: &mut Assembler, name: &str, span: Span) -> Parsed<()> {
    let entry = asm.symbols.named(name, span);
    let own = asm.symbols.named(&format!("{name}.kd"), span);
    asm.define_label(own, span)?;
    let code = &mut asm.symbols[entry];
    let undefined = (!code.is_defined()).then_some(elf::STB_GLOBAL);
    let (binding, visibility) = (code.binding.or(undefined), code.visibility);
    // The distance must be known when linking, so nothing may take the entry's place.
    if visibility == elf::STV_DEFAULT {
        code.visibility = elf::STV_PROTECTED;
    }
    let symbol = &mut asm.symbols[own];
    (symbol.binding, symbol.visibility) = (binding, visibility);
    symbol.kind = elf::STT_OBJECT;
    symbol.size = Some((Expr::Integer(descriptor::SIZE as i64), span).into());

    asm.emit(&[0; ENTRY_OFFSET])?;
    let entry = asm.reference(entry, None, span);
    let bias = Expr::Integer(ENTRY_OFFSET as i64);
    let field = emit::Field {
        at: asm.sections.here(),
        kind: FieldKind::Relocation(relocation::Kind::Rel64),
        value: asm.binary(entry, Operator::Add, bias, span)?,
        span,
    };
    asm.fields.push(field);
    asm.emit(&[0; descriptor::SIZE - ENTRY_OFFSET])
}

pub fn finish(asm: &mut Assembler) {
    for descriptor in std::mem::take(&mut asm.amdgpu.descriptors) {
        let result = descriptor.write(asm);
        asm.check(result);
    }
}

impl Descriptor {
    fn write(&self, asm: &mut Assembler) -> Parsed<()> {
        let value = |it: &Setting| Ok((it.field, asm.value_of(it.value, it.span)?));
        let values: Vec<_> = self.settings.iter().map(value).collect::<Parsed<_>>()?;
        let bytes = descriptor::encode(asm.target, &values).map_err(|refusal| {
            let blamed = (self.settings.iter()).find(|it| it.field.name == refusal.field);
            Problem::new(blamed.map_or(self.span, |it| it.span), refusal.message)
        })?;
        asm.sections.patch(self.at, &bytes);
        Ok(())
    }
}

pub fn amdgpu_hsa_kernel(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let span = cursor.here();
    let symbol = asm.symbols.named(cursor.name()?, span);
    target::require_version_2(asm, asm.statement)?;
    asm.symbols[symbol].kind = STT_AMDGPU_HSA_KERNEL;
    counters::restart(asm)
}

pub fn amd_kernel_code_t(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    let opener = asm.statement;
    let lines = block(asm, ".end_amd_kernel_code_t")?;
    target::require_version_2(asm, opener)?;
    asm.amdgpu.choices.settle_processor();
    let mut header = kernel_code::defaults(asm.target.processor);
    read_fields(asm, &lines, |asm, cursor| {
        read_header_field(asm, cursor, &mut header)
    });
    asm.emit(&header)
}

fn read_header_field(asm: &mut Assembler, cursor: &mut Cursor, header: &mut [u8]) -> Parsed<()> {
    let at = cursor.here();
    let name = cursor.word();
    let name = name.ok_or_else(|| cursor.expected("a field or `.end_amd_kernel_code_t`"))?;
    let name = &*name.to_ascii_lowercase();
    if name == kernel_code::IGNORED {
        cursor.take_rest();
        return Ok(());
    }
    let Some(bits) = kernel_code::field(name) else {
        let known = kernel_code::FIELDS.iter().flat_map(|it| [it.0, it.1]);
        let message = format!("`{name}` is no field of `.amd_kernel_code_t`");
        return Err(Problem::new(at, message).suggest(name, known));
    };
    cursor.expect("=")?;
    let (value, span) = asm.integer(cursor)?;
    bits.set(header, value as u64);
    let stored = bits.get(header);
    if kernel_code::needs_gfx10(name, stored) {
        return Err(Problem::new(at, format!("`{name} = {value}` needs gfx10")));
    }
    if stored != value as u64 && value >> (bits.width - 1) != -1 {
        let message = format!("`{name}` has {} bits, and keeps {stored}", bits.width);
        asm.warn(Problem::new(span, message));
    }
    Ok(())
}
