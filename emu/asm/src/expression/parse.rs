//! Reading an expression, and folding what is known on the way.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::{Expr, Operator, Variant, functions, number};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::source::Span;

const VARIANTS: [(&str, Variant); 9] = [
    ("gotpcrel", Variant::GotPcRel),
    ("gotpcrel32@lo", Variant::GotPcRel32Lo),
    ("gotpcrel32@hi", Variant::GotPcRel32Hi),
    ("rel32@lo", Variant::Rel32Lo),
    ("rel32@hi", Variant::Rel32Hi),
    ("rel64", Variant::Rel64),
    ("abs32@lo", Variant::Abs32Lo),
    ("abs32@hi", Variant::Abs32Hi),
    ("abs64", Variant::Abs64),
];

impl Assembler<'_> {
    /// Reads an expression, whose value need not be known before the end of the file.
    pub fn expression(&mut self, cursor: &mut Cursor) -> Parsed<(Expr, Span)> {
        let start = cursor.position();
        let value = self.operations(cursor, 1, 0, false)?;
        Ok((value, cursor.since(start)))
    }

    /// Reads an expression whose value must be known here.
    pub fn integer(&mut self, cursor: &mut Cursor) -> Parsed<(i64, Span)> {
        let (value, span) = self.expression(cursor)?;
        Ok((self.value_of(value, span)?, span))
    }

    /// Reads an instruction's operand, which between bars ends at the next bar.
    pub fn operand(&mut self, cursor: &mut Cursor, in_bars: bool) -> Parsed<Expr> {
        self.operations(cursor, 1, 0, in_bars)
    }

    fn operations(&mut self, c: &mut Cursor, lowest: u8, depth: u32, bars: bool) -> Parsed<Expr> {
        let start = c.position();
        let mut left = self.term(c, depth)?;
        while let Some((operator, length)) = Operator::starting(c.rest()) {
            if operator.precedence() < lowest || (bars && c.peek() == Some(b'|')) {
                break;
            }
            c.take(length);
            let right = self.operations(c, operator.precedence() + 1, depth + 1, bars)?;
            left = self.binary(left, operator, right, c.since(start))?;
        }
        Ok(left)
    }

    fn term(&mut self, cursor: &mut Cursor, depth: u32) -> Parsed<Expr> {
        if depth > limits::BRACKETS {
            let message = format!("this expression is nested over {} deep", limits::BRACKETS);
            return Err(Problem::new(cursor.here(), message));
        }
        let start = cursor.position();
        match cursor.peek() {
            Some(open @ (b'(' | b'[')) => {
                cursor.take(1);
                let inner = self.operations(cursor, 1, depth + 1, false)?;
                cursor.expect(if open == b'(' { ")" } else { "]" })?;
                Ok(inner)
            }
            Some(sign @ (b'+' | b'-' | b'~' | b'!')) => {
                cursor.take(1);
                let is_float = number::float_length(cursor.rest()).is_some();
                let operand = self.term(cursor, depth + 1)?;
                if let (b'-', true, Expr::Integer(bits)) = (sign, is_float, operand) {
                    self.check_negated_float(bits as u64, cursor.since(start));
                }
                self.unary(sign, operand, cursor.since(start))
            }
            Some(b'\'') => number::character(cursor).map(Expr::Integer),
            _ => match number::float_length(cursor.rest()) {
                // A float stands for its bits, as a double.
                Some(length) => (cursor.take(length).parse::<Double>())
                    .map(|float| Expr::Integer(float.to_bits() as i64))
                    .map_err(|_| Problem::new(cursor.since(start), "invalid number")),
                None if matches!(cursor.peek(), Some(b'0'..=b'9')) => self.numeral(cursor),
                None => self.named(cursor, depth),
            },
        }
    }

    /// As in LLVM, the bits are negated as an integer, which seldom negates the float.
    fn check_negated_float(&mut self, bits: u64, span: Span) {
        let result = f64::from_bits(bits.wrapping_neg());
        if result != -f64::from_bits(bits) {
            let message = format!("in an expression, this gives the bits of {result:?}");
            let problem = Problem::new(span, message);
            self.warn(problem.note("write the bits themselves, or use `.double`"));
        }
    }

    fn unary(&mut self, sign: u8, operand: Expr, span: Span) -> Parsed<Expr> {
        let zero = Expr::Integer(0);
        match sign {
            b'-' => self.binary(zero, Operator::Subtract, operand, span),
            b'~' => self.binary(zero, Operator::OrNot, operand, span),
            b'!' => self.call(|_, values| Ok((values[0] == 0).into()), &[operand], span),
            _ => Ok(operand),
        }
    }

    /// An integer, or `1b` or `1f`.
    fn numeral(&mut self, cursor: &mut Cursor) -> Parsed<Expr> {
        let written = &cursor.rest()[..cursor.run()];
        let label = written.strip_suffix(['b', 'f']);
        let Some(label) = label.and_then(|digits| digits.parse().ok()) else {
            return number::integer(cursor).map(Expr::Integer);
        };
        let span = cursor.here();
        let symbol = match cursor.take(written.len()).ends_with('f') {
            true => self.symbols.forward(label, span),
            false => (self.symbols.backward(label))
                .ok_or_else(|| Problem::new(span, format!("no label `{label}:` comes before")))?,
        };
        Ok(self.reference(symbol, variant(cursor)?, span))
    }

    /// A symbol, a call, or `.`.
    fn named(&mut self, cursor: &mut Cursor, depth: u32) -> Parsed<Expr> {
        let start = cursor.position();
        let name = match cursor.peek() {
            Some(b'"') => cursor.quoted()?,
            _ => (cursor.word()).ok_or_else(|| cursor.expected("an expression"))?,
        };
        let span = cursor.since(start);
        if name == "." {
            return Ok(self.address_of(self.sections.here()));
        }
        if cursor.peek() == Some(b'(')
            && let Some(function) = functions::named(name)
        {
            cursor.take(1);
            let mut arguments = vec![self.operations(cursor, 1, depth + 1, false)?];
            while cursor.eat(",") {
                arguments.push(self.operations(cursor, 1, depth + 1, false)?);
            }
            cursor.expect(")")?;
            return self.call(function, &arguments, cursor.since(start));
        }
        let symbol = self.symbols.named(name, span);
        Ok(self.reference(symbol, variant(cursor)?, span))
    }
}

fn variant(cursor: &mut Cursor) -> Parsed<Option<Variant>> {
    if !cursor.eat("@") {
        return Ok(None);
    }
    let start = cursor.position();
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'@';
    let name = cursor.take(cursor.rest().bytes().take_while(is_part).count());
    match (VARIANTS.iter()).find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((_, variant)) => Ok(Some(*variant)),
        None => {
            let problem = Problem::new(cursor.since(start), format!("unknown variant `@{name}`"));
            Err(problem.suggest(name, VARIANTS.map(|(known, _)| known)))
        }
    }
}
