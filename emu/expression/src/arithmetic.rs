//! C's operators on numbers and pointers, lane by lane.

use std::cmp::Ordering;

use gcnemu_diagnostic::Result;
use gcnemu_object::source::{Kind, Type};

use crate::cell::{Cause, Cell, Fault};
use crate::number::Number::{self, Float, Integer};
use crate::tree::{Binary, Unary};
use crate::types::{self, Scalar};
use crate::value::{PerLane, Value, in_lane, paired};
use crate::{Column, error_at};

pub type Truth = std::result::Result<bool, Fault>;

pub fn truths(value: &Value, column: Column) -> Result<PerLane<Truth>> {
    let numbers = value.numbers(column)?.into_iter();
    Ok(numbers.map(|number| number.map(Number::is_true)).collect())
}

pub fn of_truths(truths: impl IntoIterator<Item = Truth>) -> Value {
    let numbers = truths
        .into_iter()
        .map(|truth| truth.map(|truth| Integer(truth.into())));
    Value::of_numbers(types::INT, numbers)
}

pub fn unary(operator: Unary, value: &Value, column: Column) -> Result<Value> {
    let numbers = match operator {
        Unary::Complement => value.integers(column)?,
        _ => value.numbers(column)?,
    };
    let apply = |number| match (operator, number) {
        (Unary::Not, _) => Integer((!Number::is_true(number)).into()),
        (Unary::Complement, Integer(number)) => Integer(!number),
        (Unary::Minus, Integer(number)) => Integer(-number),
        (Unary::Minus, Float(number)) => Float(-number),
        _ => number,
    };
    let ty = if operator == Unary::Not {
        types::INT
    } else {
        types::promoted(&value.ty)
    };
    Ok(Value::of_numbers(
        ty,
        numbers.into_iter().map(|number| number.map(apply)),
    ))
}

pub fn binary(operator: Binary, left: &Value, right: &Value, column: Column) -> Result<Value> {
    use Binary::*;
    let spaces = (types::space_of(&left.ty), types::space_of(&right.ty));
    match (operator, spaces) {
        (And | Or, _) => {
            let (left, right) = (truths(left, column)?, truths(right, column)?);
            let decided = |left: bool| left == (operator == Or);
            let truths = paired(&left, &right)
                .map(|(&a, &b)| if a.is_ok_and(|a| !decided(a)) { b } else { a });
            return Ok(of_truths(truths));
        }
        (Add, (Some(_), None)) => return stepped(left, right, 1, column),
        (Add, (None, Some(_))) => return stepped(right, left, 1, column),
        (Subtract, (Some(_), None)) => return stepped(left, right, -1, column),
        (Subtract, (Some(_), Some(_))) => return distance(left, right, column),
        _ => {}
    }
    let (lefts, rights) = match operator {
        BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight | Remainder => {
            (left.integers(column)?, right.integers(column)?)
        }
        _ => (left.numbers(column)?, right.numbers(column)?),
    };
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let ty = if is_shift {
        types::promoted(&left.ty)
    } else {
        types::common(&left.ty, &right.ty)
    };
    let (scalar, width) = (
        types::scalar_of(&ty).unwrap_or(Scalar::Bool),
        8 * ty.size as u8,
    );
    let results = paired(&lefts, &rights).map(|(&a, &b)| {
        let (a, b) = (
            scalar.convert(a?),
            if is_shift { b? } else { scalar.convert(b?) },
        );
        compute(operator, a, b, width).map_err(|cause| cause.at(column))
    });
    let is_comparison = comparison(operator, None).is_some();
    Ok(Value::of_numbers(
        if is_comparison { types::INT } else { ty },
        results,
    ))
}

fn comparison(operator: Binary, order: Option<Ordering>) -> Option<bool> {
    Some(match operator {
        Binary::Equal => order.is_some_and(Ordering::is_eq),
        Binary::Unequal => order.is_none_or(Ordering::is_ne),
        Binary::Less => order.is_some_and(Ordering::is_lt),
        Binary::Greater => order.is_some_and(Ordering::is_gt),
        Binary::AtMost => order.is_some_and(Ordering::is_le),
        Binary::AtLeast => order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}

/// An `f64` has enough digits that rounding its result to a narrower float is right.
fn compute(
    operator: Binary,
    a: Number,
    b: Number,
    width: u8,
) -> std::result::Result<Number, Cause> {
    use Binary::*;
    if let Some(truth) = comparison(operator, a.partial_cmp(&b)) {
        return Ok(Integer(truth.into()));
    }
    if let (Float(a), Float(b)) = (a, b) {
        return Ok(Float(match operator {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            _ => a / b,
        }));
    }
    let (a, b) = (a.integer(), b.integer());
    Ok(Integer(match operator {
        Divide | Remainder if b == 0 => return Err(Cause::DivisionByZero),
        ShiftLeft | ShiftRight if !(0..width.into()).contains(&b) => {
            return Err(Cause::Shift {
                count: b as i64,
                width,
            });
        }
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        Divide => a / b,
        Remainder => a % b,
        ShiftLeft => a << b,
        ShiftRight => a >> b,
        BitOr => a | b,
        BitXor => a ^ b,
        _ => a & b,
    }))
}

/// As in GNU C, a pointer to `void` counts bytes.
fn stride(pointer: &Type) -> i128 {
    match &pointer.kind {
        Kind::Pointer { target, .. } => target.get().size.max(1).into(),
        _ => 1,
    }
}

fn stepped(pointer: &Value, steps: &Value, direction: i128, column: Column) -> Result<Value> {
    let stride = direction * stride(&pointer.ty);
    let (starts, steps) = (pointer.numbers(column)?, steps.integers(column)?);
    let addresses = paired(&starts, &steps).map(|(&start, &steps)| {
        Ok(Integer(
            start?
                .integer()
                .wrapping_add(steps?.integer().wrapping_mul(stride)),
        ))
    });
    Ok(Value {
        owner: pointer.owner,
        ..Value::of_numbers(pointer.ty.clone(), addresses)
    })
}

fn distance(left: &Value, right: &Value, column: Column) -> Result<Value> {
    let stride = stride(&left.ty);
    let (lefts, rights) = (left.numbers(column)?, right.numbers(column)?);
    let steps =
        paired(&lefts, &rights).map(|(&a, &b)| Ok(Integer((a?.integer() - b?.integer()) / stride)));
    Ok(Value::of_numbers(types::LONG, steps))
}

pub fn cast(value: &Value, ty: Type, column: Column) -> Result<Value> {
    let is_pointer = |ty| types::space_of(ty).is_some();
    let spaces = types::space_of(&value.ty).zip(types::space_of(&ty));
    // A generic address holds an LDS or private one in its low half, but not the reverse.
    let is_possible = types::scalar_of(&ty).is_some()
        && spaces.is_none_or(|(from, to)| from == to || from == crate::Space::Global)
        && !(is_pointer(&ty) && types::is_float(&value.ty))
        && !(is_pointer(&value.ty) && types::is_float(&ty));
    if !is_possible {
        return Err(error_at(
            column,
            format!("cannot cast `{}` to `{}`", value.ty.name, ty.name),
        ));
    }
    Ok(Value {
        owner: value.owner,
        ..Value::of_numbers(ty, value.numbers(column)?)
    })
}

/// An array of the type that its items have in common.
pub fn list(items: &[Value], column: Column) -> Result<Value> {
    let ty = items.iter().map(|item| item.ty.clone());
    let ty = ty.reduce(|a, b| {
        if a.name == b.name {
            a
        } else {
            types::common(&a, &b)
        }
    });
    let ty = types::unpacked(ty.unwrap_or(types::INT));
    let items = items.iter().map(|item| cast(item, ty.clone(), column));
    let items = items.collect::<Result<Vec<_>>>()?;
    let lanes = items.iter().map(|item| item.cells.len()).max().unwrap_or(1);
    let cells =
        (0..lanes).map(|lane| Cell::joined(items.iter().map(|item| item.cell(lane).data.clone())));
    Ok(Value::new(
        ty.array_of(items.len() as u64, false),
        cells.collect(),
    ))
}

pub fn choice(condition: &Value, yes: Value, no: Value, column: Column) -> Result<Value> {
    let is_scalar = |value: &Value| types::scalar_of(&value.ty).is_some();
    let is_bit_field = [&yes, &no]
        .iter()
        .any(|value| matches!(value.ty.kind, Kind::Bits { .. }));
    let ty = match (types::space_of(&yes.ty), types::space_of(&no.ty)) {
        _ if yes.ty.name == no.ty.name && yes.ty.size == no.ty.size && !is_bit_field => None,
        (None, None) if is_scalar(&yes) && is_scalar(&no) => Some(types::common(&yes.ty, &no.ty)),
        (Some(a), b) if b.is_none_or(|b| a == b) => Some(yes.ty.clone()),
        (None, Some(_)) => Some(no.ty.clone()),
        _ => {
            let (yes, no) = (&yes.ty.name, &no.ty.name);
            return Err(error_at(
                column,
                format!("cannot choose between `{yes}` and `{no}`"),
            ));
        }
    };
    let (yes, no) = match ty {
        Some(ty) => (cast(&yes, ty.clone(), column)?, cast(&no, ty, column)?),
        None => (yes, no),
    };
    let truths = truths(condition, column)?;
    if let [Ok(truth)] = truths[..] {
        return Ok(if truth { yes } else { no });
    }
    let cells = (0..truths.len()).map(|lane| match in_lane(&truths, lane) {
        Ok(true) => yes.cell(lane).clone(),
        Ok(false) => no.cell(lane).clone(),
        Err(fault) => Cell::missing(*fault),
    });
    Ok(Value::new(yes.ty.clone(), cells.collect()))
}
