//! Walks the syntax tree.

use gcnemu_diagnostic::{Error, Result};
use gcnemu_object::source::{Kind, Space, Type};

use smallvec::smallvec;

use crate::cell::{Cell, Data};
use crate::ids::Id;
use crate::number::Number;
use crate::tree::{BaseType, Binary, Form, Node, TypeName, Unary};
use crate::value::{Value, in_lane};
use crate::{Column, State, arithmetic, error_at, lanes_in, names, state, types};

const MAX_REPEAT: i128 = 1 << 28;

/// The value of a node. What lies in memory has not been read yet.
pub fn evaluate(node: &Node, state: &dyn State) -> Result<Value> {
    let at = Evaluator {
        state,
        column: node.column,
    };
    match &node.form {
        Form::Literal(value) => Ok(Value::clone(value)),
        Form::Name(name) => names::bare(name, state, node.column),
        Form::Registers(run, name) => names::registers(*run, name, None, state, node.column),
        Form::Id(id) => Ok(state.ids().value(*id, None)),
        Form::Pc => Ok(Value::address_of_code(
            state.frame().base.wrapping_add(state.frame().offset),
        )),
        Form::List(items) => {
            let items = items.iter().map(|item| operand(item, state));
            arithmetic::list(&items.collect::<Result<Vec<_>>>()?, node.column)
        }
        Form::Dollar(name) => names::dollar(name, state, node.column),
        Form::Unary(Unary::SizeOf, inner) => at.size_of(inner),
        Form::Unary(operator, inner) => at.unary(*operator, evaluate(inner, state)?),
        Form::Binary(operator, left, right) => at.binary(*operator, left, right),
        Form::Choice(parts) => at.choice(parts),
        Form::Cast(name, inner) => at.cast(name, inner),
        Form::SizeOfType(name) => at.type_named(name, None).map(|ty| size_value(&ty)),
        Form::Member(inner, name) => at.member(inner, name),
        Form::Assign(..) => Err(error_at(node.column, "`=` assigns; `==` compares")),
    }
}

/// The value of a node as an operator takes it: read, or if it is an array, its address.
pub fn operand(node: &Node, state: &dyn State) -> Result<Value> {
    Ok(Evaluator {
        state,
        column: node.column,
    }
    .operand(evaluate(node, state)?))
}

fn size_value(ty: &Type) -> Value {
    Value::constant(types::ULONG, ty.size.into())
}

struct Evaluator<'a> {
    state: &'a dyn State,
    column: Column,
}

impl Evaluator<'_> {
    fn error(&self, cause: impl std::fmt::Display) -> Error {
        error_at(self.column, cause)
    }

    fn operand(&self, value: Value) -> Value {
        let pointer = match &value.ty.kind {
            Kind::Array {
                element,
                is_vector: false,
                ..
            } => self.address(&value, element),
            _ => None,
        };
        pointer.unwrap_or_else(|| value.read(self.state, self.column))
    }

    /// None if the value is somewhere other than in memory.
    fn address(&self, value: &Value, ty: &Type) -> Option<Value> {
        value.address_as(ty, self.column).or_else(|| {
            let cell = Cell::missing(value.total_fault()?.needed_at(self.column));
            Some(Value::new(
                ty.clone().pointer_to(Space::Global),
                smallvec![cell],
            ))
        })
    }

    fn target(&self, pointer: &Value) -> Result<Value> {
        let mut target = pointer.target(self.state).ok_or_else(|| {
            let name = &pointer.ty.name;
            self.error(format!(
                "`{name}` points at no known type; cast it, as in *(float *)ADDRESS"
            ))
        })?;
        for cell in &mut target.cells {
            if let Data::Missing(fault) = &mut cell.data {
                *fault = fault.needed_at(self.column);
            }
        }
        Ok(target)
    }

    fn size_of(&self, inner: &Node) -> Result<Value> {
        let ty = evaluate(inner, self.state)
            .map(|value| value.ty)
            .or_else(|error| match &inner.form {
                Form::Name(name) => self.state.source().type_named(name).ok_or(error),
                _ => Err(error),
            });
        Ok(size_value(&ty?))
    }

    fn unary(&self, operator: Unary, value: Value) -> Result<Value> {
        if operator == Unary::Address {
            let pointer = self
                .address(&value, &value.ty)
                .filter(|_| !matches!(value.ty.kind, Kind::Bits { .. }));
            return pointer
                .ok_or_else(|| self.error("`&` needs a value that has an address in memory"));
        }
        let value = self.operand(value);
        match operator {
            Unary::Target if is_bare_address(&value.ty) => {
                let space = types::space_of(&value.ty).unwrap_or(Space::Global);
                self.target(&arithmetic::cast(
                    &value,
                    types::U32.pointer_to(space),
                    self.column,
                )?)
            }
            Unary::Target => self.target(&value),
            Unary::InSpace(space) => {
                let target = match &value.ty.kind {
                    Kind::Pointer { target, .. } => target.get(),
                    _ => Type::VOID,
                };
                self.converted(&value, target.pointer_to(space))
            }
            Unary::Any | Unary::All => {
                let truths = arithmetic::truths(&value, self.column)?;
                let active = lanes_in(state::active_lanes(self.state));
                let is_all = operator == Unary::All;
                let truth =
                    active
                        .map(|lane| *in_lane(&truths, lane))
                        .try_fold(is_all, |so_far, truth| {
                            Ok(if is_all {
                                so_far & truth?
                            } else {
                                so_far | truth?
                            })
                        });
                Ok(arithmetic::of_truths([truth]))
            }
            _ => arithmetic::unary(operator, &value, self.column),
        }
    }

    fn binary(&self, operator: Binary, left: &Node, right: &Node) -> Result<Value> {
        if let (Binary::Index, Form::Registers(run, name), Form::Literal(index)) =
            (operator, &left.form, &right.form)
            && run.is_per_lane()
            && let Ok([Ok(Number::Integer(lane @ 0..64))]) = index.integers(self.column).as_deref()
        {
            // Common in conditions, and far cheaper than fetching every lane.
            return names::registers(*run, name, Some(*lane as u8), self.state, left.column);
        }
        let is_register = matches!(left.form, Form::Registers(..));
        let mut left = evaluate(left, self.state)?;
        if let Binary::And | Binary::Or = operator {
            left = self.operand(left);
            if arithmetic::truths(&left, self.column)?
                .iter()
                .all(|truth| truth.is_ok_and(|truth| truth == (operator == Binary::Or)))
            {
                return Ok(arithmetic::of_truths([Ok(operator == Binary::Or)]));
            }
        }
        self.apply(operator, left, &operand(right, self.state)?, is_register)
    }

    fn apply(
        &self,
        operator: Binary,
        left: Value,
        right: &Value,
        is_register: bool,
    ) -> Result<Value> {
        let column = self.column;
        let has_elements = matches!(left.ty.kind, Kind::Array { .. } | Kind::Pointer { .. });
        let has_lanes = left.is_per_lane() || left.total_fault().is_some();
        let picks_lane = has_lanes && (is_register || !has_elements);
        match (operator, &left.ty.kind) {
            (Binary::Lane, _) => left.in_lanes(right, column),
            (Binary::Index, _) if picks_lane => left.in_lanes(right, column),
            (
                Binary::Index,
                Kind::Array {
                    element,
                    count,
                    is_vector,
                },
            ) if *is_vector || left.address_as(element, column).is_none() => {
                left.element_at(element, *count, right, column)
            }
            (Binary::Index, Kind::Array { .. } | Kind::Pointer { .. }) => self.target(
                &arithmetic::binary(Binary::Add, &self.operand(left), right, column)?,
            ),
            (Binary::Index, _) => {
                let name = &left.ty.name;
                Err(self.error(format!(
                    "`{name}` has no elements, and is the same in all lanes"
                )))
            }
            (Binary::Repeat, _) => self.repeated(&left, right),
            _ => {
                let left = self.operand(left);
                match types::space_of(&left.ty).zip(types::space_of(&right.ty)) {
                    Some((a, b)) if a != b => {
                        let (left, right) =
                            (left.as_generic(self.state), right.as_generic(self.state));
                        arithmetic::binary(operator, &left, &right, column)
                    }
                    _ => arithmetic::binary(operator, &left, right, column),
                }
            }
        }
    }

    fn repeated(&self, first: &Value, count: &Value) -> Result<Value> {
        if self.address(first, &first.ty).is_none() || matches!(first.ty.kind, Kind::Bits { .. }) {
            return Err(self.error("`@` needs a value in memory on its left"));
        }
        let mut counts = count.integers(self.column)?.into_iter();
        let count = counts.nth(self.state.frame().lane % counts.len());
        match count
            .transpose()
            .map_err(|fault| fault.error(None))?
            .map(|count| count.integer())
        {
            Some(count @ 1..=MAX_REPEAT) => {
                let mut array = first.clone();
                array.ty = array.ty.array_of(count as u64, false);
                for cell in array
                    .cells
                    .iter_mut()
                    .filter(|cell| cell.data.bytes().is_ok())
                {
                    cell.data = Data::Unread;
                }
                Ok(array)
            }
            _ => Err(self.error(format!("`@` needs a count from 1 to {MAX_REPEAT}"))),
        }
    }

    fn choice(&self, [condition, yes, no]: &[Node; 3]) -> Result<Value> {
        let condition = operand(condition, self.state)?;
        arithmetic::choice(
            &condition,
            operand(yes, self.state)?,
            operand(no, self.state)?,
            self.column,
        )
    }

    fn cast(&self, name: &TypeName, inner: &Node) -> Result<Value> {
        let value = operand(inner, self.state)?;
        self.converted(&value, self.type_named(name, types::space_of(&value.ty))?)
    }

    fn converted(&self, value: &Value, ty: Type) -> Result<Value> {
        match types::space_of(&ty) {
            Some(Space::Global) => arithmetic::cast(&value.as_generic(self.state), ty, self.column),
            _ => arithmetic::cast(value, ty, self.column),
        }
    }

    /// If the outermost pointer names no address space, it is in `space`.
    fn type_named(&self, name: &TypeName, space: Option<Space>) -> Result<Type> {
        let mut ty = match &name.base {
            BaseType::BuiltIn(ty) => ty.clone(),
            BaseType::Declared(name) => {
                let ty = self.state.source().type_named(name);
                ty.ok_or_else(|| self.error(format!("unknown type `{name}`")))?
            }
        };
        for (level, named) in name.pointers.iter().enumerate() {
            let implied = space.filter(|_| level + 1 == name.pointers.len());
            ty = ty.pointer_to(named.or(implied).unwrap_or(Space::Global));
        }
        Ok(ty)
    }

    /// As in gdb, `.` and `->` both look through a pointer.
    fn member(&self, inner: &Node, name: &str) -> Result<Value> {
        if let Form::Id(id @ (Id::Group | Id::Local | Id::Global)) = inner.form
            && let Some(axis) = ["x", "y", "z"]
                .iter()
                .position(|axis| axis.eq_ignore_ascii_case(name))
        {
            return Ok(self.state.ids().value(id, Some(axis)));
        }
        let mut value = evaluate(inner, self.state)?;
        if let Kind::Pointer { .. }
        | Kind::Array {
            is_vector: false, ..
        } = value.ty.kind
            && types::short_named(&name.to_ascii_lowercase())
                .is_none_or(|_| has_member(&value.ty, name))
        {
            value = self.target(&self.operand(value))?;
        }
        value.member(name, self.state, self.column)
    }
}

/// Whether it is an integer or a pointer to `void`, at which `*` reads one dword.
fn is_bare_address(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Integer { .. } => true,
        Kind::Pointer { target, .. } => target.get().name.ends_with("void"),
        _ => false,
    }
}

fn has_member(pointer: &Type, name: &str) -> bool {
    let Kind::Pointer { target, .. } = &pointer.kind else {
        return false;
    };
    crate::parts::members_of(&target.get())
        .iter()
        .any(|member| member.0 == name)
}
