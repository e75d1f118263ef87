//! Expressions. One whose value is known is just that number; any other waits as a tree.

mod evaluate;
mod functions;
mod number;
mod operator;
mod parse;

use gcnemu_isa_decode::Target;

use crate::assembler::Assembler;
use crate::problem::{Parsed, Problem};
use crate::source::Span;
use crate::symbols::SymbolId;

pub use evaluate::Address;
pub use number::{float_length, integer, wide_integer};
pub use operator::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expr {
    Integer(i64),
    /// It involves a label, or a symbol that has no value yet.
    Waiting(u32),
}

/// A function of numbers, which is called once they are all known.
pub type Function = fn(Target, &[i64]) -> Result<i64, String>;

/// The `@rel32@lo` of `name@rel32@lo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
    Rel32Lo,
    Rel32Hi,
    Rel64,
    Abs32Lo,
    Abs32Hi,
    Abs64,
}

#[derive(Clone, Debug)]
enum Node {
    Symbol(SymbolId, Option<Variant>),
    Binary(Operator, Expr, Expr),
    Call(Function, Box<[Expr]>),
}

/// The trees of all waiting expressions.
#[derive(Default)]
pub struct Trees {
    nodes: Vec<(Node, Span)>,
    memory: evaluate::Memory,
}

impl Trees {
    fn node(&self, value: Expr) -> Option<&Node> {
        match value {
            Expr::Integer(_) => None,
            Expr::Waiting(index) => Some(&self.nodes[index as usize].0),
        }
    }
}

impl Assembler<'_> {
    fn waiting(&mut self, node: Node, span: Span) -> Expr {
        self.trees.nodes.push((node, span));
        Expr::Waiting(self.trees.nodes.len() as u32 - 1)
    }

    pub fn reference(&mut self, symbol: SymbolId, variant: Option<Variant>, span: Span) -> Expr {
        if let Some(value) = self.constant(symbol).filter(|_| variant.is_none()) {
            return Expr::Integer(value);
        }
        self.symbols[symbol].awaited = true;
        self.waiting(Node::Symbol(symbol, variant), span)
    }

    pub fn binary(&mut self, left: Expr, op: Operator, right: Expr, span: Span) -> Parsed<Expr> {
        Ok(match (left, right) {
            (Expr::Integer(left), Expr::Integer(right)) => {
                Expr::Integer(op.apply(left, right, span)?)
            }
            _ => self.waiting(Node::Binary(op, left, right), span),
        })
    }

    /// Whether, as an instruction's literal, this is measured from the literal's own address.
    /// LLVM decides that by its form: so it is if it names a symbol outside any subtraction.
    pub fn counts_from_here(&self, value: Expr) -> bool {
        match self.trees.node(value) {
            Some(Node::Symbol(_, variant)) => !matches!(
                variant,
                Some(Variant::Abs32Lo | Variant::Abs32Hi | Variant::Abs64)
            ),
            Some(Node::Binary(Operator::Subtract, ..) | Node::Call(..)) | None => false,
            Some(Node::Binary(_, left, right)) => {
                self.counts_from_here(*left) || self.counts_from_here(*right)
            }
        }
    }

    /// The first symbol that `value` names.
    pub fn leading_symbol(&self, value: Expr) -> Option<SymbolId> {
        match self.trees.node(value)? {
            Node::Symbol(symbol, _) => Some(*symbol),
            Node::Binary(_, left, right) => {
                (self.leading_symbol(*left)).or_else(|| self.leading_symbol(*right))
            }
            Node::Call(..) => None,
        }
    }

    /// Calls `function` now if it can be, or else when the result is needed.
    pub fn call(&mut self, function: Function, arguments: &[Expr], span: Span) -> Parsed<Expr> {
        let known = arguments.iter().map(|argument| match argument {
            Expr::Integer(value) => Some(*value),
            Expr::Waiting(_) => None,
        });
        match known.collect::<Option<Vec<i64>>>() {
            Some(values) => function(self.target, &values)
                .map(Expr::Integer)
                .map_err(|message| Problem::new(span, message)),
            None => Ok(self.waiting(Node::Call(function, arguments.into()), span)),
        }
    }
}
