//! Setting variables, and the attributes of symbols.

use object::elf::*;

use super::Table;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::expression::Expr;
use crate::problem::{Parsed, Problem};
use crate::sections::Pattern;
use crate::source::Span;
use crate::symbols::{Definition, SymbolId};

pub const DIRECTIVES: Table = &[
    (".set", |asm, cursor| set(asm, cursor, true)),
    (".equ", |asm, cursor| set(asm, cursor, true)),
    (".equiv", |asm, cursor| set(asm, cursor, false)),
    (".globl", bind::<STB_GLOBAL>),
    (".global", bind::<STB_GLOBAL>),
    (".weak", bind::<STB_WEAK>),
    (".local", bind::<STB_LOCAL>),
    (".hidden", restrict::<STV_HIDDEN>),
    (".protected", restrict::<STV_PROTECTED>),
    (".internal", restrict::<STV_INTERNAL>),
    (".extern", |asm, cursor| {
        asm.each(cursor, |_, cursor| cursor.name().map(drop))
    }),
    (".type", kind),
    (".size", size),
    (".comm", |asm, cursor| common(asm, cursor, false)),
    (".common", |asm, cursor| common(asm, cursor, false)),
    (".lcomm", |asm, cursor| common(asm, cursor, true)),
    (".addrsig", |asm, _| {
        asm.symbols.lists_significant = true;
        Ok(())
    }),
    (".addrsig_sym", |asm, cursor| {
        let symbol = asm.symbol_named(cursor)?;
        asm.symbols.significant.push(symbol);
        Ok(())
    }),
];

const TYPES: &[(&str, u8)] = &[
    ("notype", STT_NOTYPE),
    ("STT_NOTYPE", STT_NOTYPE),
    ("object", STT_OBJECT),
    ("STT_OBJECT", STT_OBJECT),
    ("common", STT_OBJECT),
    ("STT_COMMON", STT_OBJECT),
    ("function", STT_FUNC),
    ("STT_FUNC", STT_FUNC),
    ("tls_object", STT_TLS),
    ("STT_TLS", STT_TLS),
];

impl Assembler<'_> {
    /// Reads a name.
    pub fn symbol_named(&mut self, cursor: &mut Cursor) -> Parsed<SymbolId> {
        let span = cursor.here();
        Ok(self.symbols.named(cursor.name()?, span))
    }

    /// Reads the value of `name = value`.
    pub fn assign(&mut self, name: &str, span: Span, cursor: &mut Cursor) -> Parsed<()> {
        let (value, _) = self.expression(cursor)?;
        if name == "." {
            return self.advance_to(value, 0);
        }
        let symbol = self.symbols.named(name, span);
        self.symbols.assign(symbol, value, span).map(drop)
    }
}

fn set(asm: &mut Assembler, cursor: &mut Cursor, redefinable: bool) -> Parsed<()> {
    let span = cursor.here();
    let name = cursor.name()?;
    cursor.expect(",")?;
    if redefinable {
        return asm.assign(name, span, cursor);
    }
    let (value, _) = asm.expression(cursor)?;
    let symbol = asm.symbols.named(name, span);
    asm.symbols
        .define(symbol, Definition::Variable(value), span)
}

fn bind<const BINDING: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        let span = cursor.here();
        let id = asm.symbol_named(cursor)?;
        let symbol = &mut asm.symbols[id];
        if symbol
            .binding
            .replace(BINDING)
            .is_some_and(|old| old != BINDING)
        {
            let problem = Problem::new(span, format!("`{}` had another binding", symbol.name));
            if BINDING != STB_WEAK {
                return Err(problem);
            }
            asm.warn(problem);
        }
        Ok(())
    })
}

fn restrict<const VISIBILITY: u8>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        let symbol = asm.symbol_named(cursor)?;
        asm.symbols[symbol].visibility = VISIBILITY;
        Ok(())
    })
}

fn kind(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let symbol = asm.symbol_named(cursor)?;
    cursor.eat(",");
    let _marked = cursor.eat("@") || cursor.eat("%") || cursor.eat("#");
    // Of two types the more specific stays, and that is the higher number.
    let kind = &mut asm.symbols[symbol].kind;
    *kind = cursor.one_of("symbol type", TYPES)?.max(*kind);
    Ok(())
}

fn size(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let symbol = asm.symbol_named(cursor)?;
    cursor.expect(",")?;
    asm.symbols[symbol].size = Some(asm.expression(cursor)?.into());
    Ok(())
}

fn common(asm: &mut Assembler, cursor: &mut Cursor, local: bool) -> Parsed<()> {
    let span = cursor.here();
    let id = asm.symbol_named(cursor)?;
    cursor.expect(",")?;
    let size = asm.natural(cursor)?;
    // Unlike on most targets, it is a logarithm.
    let alignment = match !local && cursor.eat(",") {
        true => asm.alignment(cursor, true)?,
        false => 1,
    };
    let symbol = &mut asm.symbols[id];
    symbol.kind = STT_OBJECT;
    symbol.size = Some((Expr::Integer(size as i64), span).into());
    if local {
        symbol.binding = Some(STB_LOCAL);
    }
    if *symbol.binding.get_or_insert(STB_GLOBAL) == STB_LOCAL {
        let zeros = asm.conventional_section(".bss");
        return asm.in_section(zeros, |asm| {
            asm.align(alignment)?;
            asm.define_label(id, span)?;
            asm.emit_repeated(size, Pattern::ZERO)
        });
    }
    let definition = Definition::Common {
        size,
        alignment,
        index: SHN_COMMON,
    };
    match symbol.definition == definition {
        true => Ok(()),
        false => asm.symbols.define(id, definition, span),
    }
}
