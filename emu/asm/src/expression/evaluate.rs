//! The value of a waiting expression: a number, or an address that a relocation can express.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Expr, Node, Operator, Variant};
use crate::assembler::Assembler;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::source::Span;
use crate::symbols::{Definition, SymbolId};

/// `plus − minus + offset`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub offset: i64,
    pub variant: Option<Variant>,
}

impl Address {
    fn number(offset: i64) -> Self {
        Address {
            offset,
            ..Address::default()
        }
    }

    pub fn as_number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }
}

/// Whether the distance between two labels counts as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Labels {
    /// As when LLVM reads an operand: a distance takes a literal, however small it is.
    Opaque,
    Measured,
}

/// The value that each variable had in some epoch; `None` while it is being worked out.
pub type Memory = RefCell<HashMap<(SymbolId, Labels), (u64, Option<Parsed<Address>>)>>;

impl Assembler<'_> {
    /// The value of a variable that depends on no label and on nothing undefined.
    pub fn constant(&self, symbol: SymbolId) -> Option<i64> {
        match self.symbols[symbol].definition {
            Definition::Variable(Expr::Integer(value)) => Some(value),
            Definition::Variable(value) => {
                (self.variable(symbol, value, Labels::Opaque, 0).ok()?).as_number()
            }
            _ => None,
        }
    }

    /// The number that `value` stands for, given all that has been read so far.
    pub fn value_of(&self, value: Expr, span: Span) -> Parsed<i64> {
        self.number(self.address(value)?, span)
    }

    pub fn address(&self, value: Expr) -> Parsed<Address> {
        self.evaluate(value, Labels::Measured, 0)
    }

    /// What a variable stands for, or any other symbol itself.
    pub fn resolve(&self, symbol: SymbolId) -> Parsed<Address> {
        self.symbol(symbol, Labels::Measured, 0)
    }

    fn number(&self, address: Address, span: Span) -> Parsed<i64> {
        address.as_number().ok_or_else(|| {
            let symbols = [address.plus, address.minus].into_iter().flatten();
            match (symbols.map(|id| &self.symbols[id])).find(|symbol| !symbol.is_defined()) {
                Some(symbol) => Problem::new(span, format!("`{}` has no value here", symbol.name)),
                None => Problem::new(span, "expected a number, but this depends on an address"),
            }
        })
    }

    fn evaluate(&self, value: Expr, labels: Labels, depth: u32) -> Parsed<Address> {
        let (node, span) = match value {
            Expr::Integer(value) => return Ok(Address::number(value)),
            Expr::Waiting(index) => &self.trees.nodes[index as usize],
        };
        if depth > limits::DEPENDENCIES {
            let limit = limits::DEPENDENCIES;
            let message = format!("over {limit} operations and symbols wait on each other here");
            return Err(Problem::new(*span, message));
        }
        let inner = |value: &Expr| self.evaluate(*value, labels, depth + 1);
        match node {
            Node::Symbol(symbol, None) => self.symbol(*symbol, labels, depth),
            Node::Symbol(symbol, variant) => Ok(Address {
                plus: Some(*symbol),
                variant: *variant,
                ..Address::default()
            }),
            Node::Binary(operator, left, right) => {
                self.combine(inner(left)?, *operator, inner(right)?, labels, *span)
            }
            Node::Call(function, arguments) => {
                let values = (arguments.iter()).map(|value| self.number(inner(value)?, *span));
                function(self.target, &values.collect::<Parsed<Vec<i64>>>()?)
                    .map(Address::number)
                    .map_err(|message| Problem::new(*span, message))
            }
        }
    }

    fn symbol(&self, symbol: SymbolId, labels: Labels, depth: u32) -> Parsed<Address> {
        match self.symbols[symbol].definition {
            Definition::Variable(Expr::Integer(value)) => Ok(Address::number(value)),
            Definition::Variable(value) => self.variable(symbol, value, labels, depth),
            _ => Ok(Address {
                plus: Some(symbol),
                ..Address::default()
            }),
        }
    }

    /// Variables may share others many times over, so each is worked out once.
    fn variable(&self, id: SymbolId, value: Expr, labels: Labels, depth: u32) -> Parsed<Address> {
        let memory = &self.trees.memory;
        let epoch = match labels {
            Labels::Opaque => self.symbols.variables_epoch,
            Labels::Measured => self.symbols.epoch,
        };
        match memory.borrow().get(&(id, labels)) {
            Some((_, None)) => {
                let symbol = &self.symbols[id];
                let message = format!("`{}` is defined in terms of itself", symbol.name);
                return Err(Problem::new(symbol.span, message));
            }
            Some((then, Some(known))) if *then == epoch => return known.clone(),
            _ => {}
        }
        memory.borrow_mut().insert((id, labels), (epoch, None));
        let result = self.evaluate(value, labels, depth + 1);
        (memory.borrow_mut()).insert((id, labels), (epoch, Some(result.clone())));
        result
    }

    fn combine(
        &self,
        left: Address,
        operator: Operator,
        right: Address,
        labels: Labels,
        span: Span,
    ) -> Parsed<Address> {
        let (mut plus, mut minus) = match operator {
            Operator::Add => ([left.plus, right.plus], [left.minus, right.minus]),
            Operator::Subtract if right.variant.is_none() => {
                ([left.plus, right.minus], [left.minus, right.plus])
            }
            _ => {
                let (left, right) = (self.number(left, span)?, self.number(right, span)?);
                return operator.apply(left, right, span).map(Address::number);
            }
        };
        let mut offset = operator.apply(left.offset, right.offset, span)?;
        let variant = left.variant.or(right.variant);
        if labels == Labels::Measured && variant.is_none() {
            for (p, m) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                if let Some(distance) = plus[p].zip(minus[m]).and_then(|(p, m)| self.distance(m, p))
                {
                    offset = offset.wrapping_add(distance);
                    (plus[p], minus[m]) = (None, None);
                }
            }
        }
        let single = |pair: [Option<SymbolId>; 2]| match pair {
            [Some(_), Some(_)] => Err(Problem::new(span, "two addresses cannot be added")),
            [one, other] => Ok(one.or(other)),
        };
        Ok(Address {
            plus: single(plus)?,
            minus: single(minus)?,
            offset,
            variant,
        })
    }

    fn distance(&self, from: SymbolId, to: SymbolId) -> Option<i64> {
        let (Definition::Label(from), Definition::Label(to)) =
            (self.symbols[from].definition, self.symbols[to].definition)
        else {
            return None;
        };
        if from.section != to.section {
            return None;
        }
        let (from, to) = match from.gaps == to.gaps {
            true => (from.offset, to.offset),
            false => (self.sections.offset(from)?, self.sections.offset(to)?),
        };
        Some(to.wrapping_sub(from) as i64)
    }
}
