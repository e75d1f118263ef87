//! The directives that every target has.

mod data;
mod sections;
mod symbols;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::problem::{Parsed, Problem};
use crate::{amdgpu, dwarf, input};

/// Reads what follows the directive's name. The caller checks that nothing is left.
pub type Handler = fn(&mut Assembler, &mut Cursor) -> Parsed<()>;
pub type Table = &'static [(&'static str, Handler)];

static HANDLERS: LazyLock<HashMap<&str, Handler>> = LazyLock::new(|| {
    let own = [
        MESSAGES,
        data::DIRECTIVES,
        sections::DIRECTIVES,
        symbols::DIRECTIVES,
    ];
    let tables = own.into_iter().chain(input::TABLES).chain(dwarf::TABLES);
    tables.flatten().copied().collect()
});

/// How the directives start that LLVM knows, but that mean nothing to a GPU's loader.
const UNSUPPORTED: &[&str] = &[
    ".bundle_",
    ".cfi_label",
    ".cfi_lsda",
    ".cfi_personality",
    ".cg_profile",
    ".cv_",
    ".loc_label",
    ".macros_o",
    ".pseudoprobe",
    ".symver",
    ".weakref",
];

const MESSAGES: Table = &[
    (".err", |asm, _| {
        Err(Problem::new(asm.statement, "reached `.err`"))
    }),
    (".error", |asm, cursor| Err(message(asm, cursor, ".error")?)),
    (".abort", |asm, _| {
        Err(Problem::new(asm.statement, "reached `.abort`").fatal())
    }),
    (".warning", |asm, cursor| {
        let warning = message(asm, cursor, ".warning")?;
        asm.warn(warning);
        Ok(())
    }),
    (".print", |asm, cursor| {
        asm.report.print(cursor.quoted()?);
        Ok(())
    }),
];

pub fn is_data(name: &str) -> bool {
    data::DIRECTIVES.iter().any(|(known, _)| *known == name)
}

fn message(asm: &Assembler, cursor: &mut Cursor, name: &str) -> Parsed<Problem> {
    Ok(match cursor.at_end() {
        true => Problem::new(asm.statement, format!("reached `{name}`")),
        false => Problem::new(asm.statement, cursor.quoted()?),
    })
}

impl Assembler<'_> {
    pub fn directive(&mut self, written: &str, cursor: &mut Cursor) -> Parsed<()> {
        let name = match written.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => Cow::Owned(written.to_ascii_lowercase()),
            false => Cow::Borrowed(written),
        };
        if let Some(handler) = HANDLERS.get(&*name) {
            handler(self, cursor)?;
        } else if !amdgpu::directive(self, &name, cursor)? {
            if UNSUPPORTED.iter().any(|start| name.starts_with(start)) {
                let message = format!("the directive `{written}`");
                return Err(Problem::new(self.statement, message).unsupported());
            }
            let known = HANDLERS.keys().chain(amdgpu::DIRECTIVES).copied();
            let problem = Problem::new(self.statement, format!("unknown directive `{written}`"));
            return Err(problem.suggest(written, known.chain(self.macro_names())));
        }
        cursor.end()
    }

    /// Reads an expression whose value must be known here, and not negative.
    pub fn natural(&mut self, cursor: &mut Cursor) -> Parsed<u64> {
        let (value, span) = self.integer(cursor)?;
        let negative = |_| Problem::new(span, format!("this is {value}, but cannot be negative"));
        u64::try_from(value).map_err(negative)
    }

    /// Reads any number of items with commas between them.
    pub fn each(
        &mut self,
        cursor: &mut Cursor,
        mut item: impl FnMut(&mut Self, &mut Cursor) -> Parsed<()>,
    ) -> Parsed<()> {
        let mut more = !cursor.at_end();
        while more {
            item(self, cursor)?;
            more = cursor.eat(",");
        }
        Ok(())
    }
}
