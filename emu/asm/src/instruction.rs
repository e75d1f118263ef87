//! Handing one instruction to the encoder, and lending it this assembler's expressions.

use gcnemu_isa_decode::{Expressions, FixupKind, SyntaxError, Value};

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::emit::{Field, FieldKind};
use crate::expression::Expr;
use crate::problem::{Parsed, Problem};
use crate::source::Span;
use crate::{amdgpu, hints};

struct Operands<'a, 'b> {
    asm: &'a mut Assembler<'b>,
    line: &'a str,
    position: u32,
    /// The last expression that had no value yet.
    waiting: Option<(Expr, Span)>,
    /// The last expression whose value needs over 32 bits.
    wide: Option<(i64, Span)>,
    /// The last error, which has more to say than a `SyntaxError` can hold.
    problem: Option<Problem>,
}

impl Expressions for Operands<'_, '_> {
    fn evaluate(&mut self, text: &str, stop_at_bar: bool) -> Result<(Value, usize), SyntaxError> {
        // `text` is a part of the line.
        let start = self.position + (text.as_ptr().addr() - self.line.as_ptr().addr()) as u32;
        let mut cursor = Cursor::new(text, start);
        let value = self
            .asm
            .operand(&mut cursor, stop_at_bar)
            .map_err(|problem| {
                let span = problem.span();
                let range = (span.start - start) as usize..(span.end - start) as usize;
                SyntaxError::new(range, self.problem.insert(problem).message())
            })?;
        let span = cursor.since(start);
        let value = match value {
            Expr::Integer(value) => {
                if value.unsigned_abs() > u32::MAX.into() {
                    self.wide = Some((value, span));
                }
                Value::Integer(value)
            }
            Expr::Waiting(handle) => {
                self.waiting = Some((value, span));
                Value::Deferred(handle)
            }
        };
        Ok((value, (span.end - start) as usize))
    }
}

impl Operands<'_, '_> {
    #[cold]
    fn explain(mut self, error: SyntaxError) -> Problem {
        if let Some(own) = self.problem.take_if(|own| own.message() == error.message) {
            return own;
        }
        let span = Span {
            start: self.position + error.span.start as u32,
            end: self.position + error.span.end as u32,
        };
        let mut problem = Problem::new(span, error.message);
        if span == self.asm.statement {
            let word = &self.line[error.span];
            let known = self.asm.macro_names().chain(error.suggestion.as_deref());
            if let Some(name) = crate::problem::closest(word, known) {
                return problem.did_you_mean(name);
            }
        }
        if let Some((value, _)) = self.waiting.filter(|(_, at)| at.start == span.start) {
            problem = match self.asm.value_of(value, span) {
                Err(why) if problem.message().contains(why.message()) => problem,
                Err(why) => problem.because(why),
                Ok(_) => problem.note("a distance between labels can only be a 32-bit literal"),
            };
        }
        if let Some((value, _)) = self.wide.filter(|(_, at)| at.start == span.start) {
            problem = problem.perhaps_float(value, "write the float itself, or its 32 bits");
        }
        // The message for a mnemonic already says where it exists.
        if span.start != self.position
            && self.asm.tries_other_targets
            && let Some(other) = hints::taken_elsewhere(self.asm.target, self.line, &mut self)
        {
            let own = self.asm.target.processor;
            problem = problem.note(format!("{other} takes this line, but the target is {own}"));
        }
        match error.suggestion {
            Some(suggestion) => problem.did_you_mean(&suggestion),
            None => problem,
        }
    }
}

impl Assembler<'_> {
    pub fn instruction(&mut self, mut cursor: Cursor) -> Parsed<()> {
        let (target, position) = (self.target, cursor.position());
        let line = cursor.take_rest();
        let mut operands = Operands {
            asm: self,
            line,
            position,
            waiting: None,
            wide: None,
            problem: None,
        };
        let assembled = match gcnemu_isa_decode::assemble(target, line, &mut operands) {
            Ok(assembled) => assembled,
            Err(error) => return Err(operands.explain(error)),
        };
        let waiting = operands.waiting;
        if let Some(warning) = assembled.warning {
            let span = Span {
                start: position + warning.start as u32,
                end: position + warning.end as u32,
            };
            self.warn(Problem::new(span, warning.message));
        }
        let mut at = self.sections.here();
        if self.options.source_lines {
            self.lines.instructions.push((at, self.statement));
        }
        self.emit(assembled.as_bytes())?;
        if let Some(fixup) = assembled.fixup {
            at.offset += u64::from(fixup.offset);
            let kind = match fixup.kind {
                FixupKind::Branch => FieldKind::Branch,
                FixupKind::Literal => FieldKind::Literal,
            };
            self.fields.push(Field {
                at,
                kind,
                value: Expr::Waiting(fixup.handle),
                span: waiting.map_or(self.statement, |(_, span)| span),
            });
        }
        amdgpu::instruction(self, &assembled)
    }
}
