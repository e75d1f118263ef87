//! The syntax tree.

use gcnemu_object::source::{Space, Type};

use crate::ids::Id;
use crate::register::Run;
use crate::{Column, Value};

#[derive(Clone)]
pub struct Node {
    pub form: Form,
    /// Of its operator, or else of its start.
    pub column: Column,
    pub depth: usize,
}

#[derive(Clone)]
pub enum Form {
    Literal(Box<Value>),
    Name(String),
    /// With their name as it was typed.
    Registers(Run, String),
    Id(Id),
    Pc,
    /// Any other name that starts with a dollar.
    Dollar(String),
    /// `{A, B}`.
    List(Vec<Node>),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<Node>, Box<Node>),
    Choice(Box<[Node; 3]>),
    Assign(Box<Node>, Box<Node>),
    Cast(Box<TypeName>, Box<Node>),
    SizeOfType(Box<TypeName>),
    Member(Box<Node>, String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unary {
    Plus,
    Minus,
    Complement,
    Not,
    Target,
    Address,
    SizeOf,
    /// rocgdb's `local#`.
    InSpace(Space),
    Any,
    All,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    Unequal,
    Less,
    Greater,
    AtMost,
    AtLeast,
    ShiftLeft,
    ShiftRight,
    /// gdb's `@`.
    Repeat,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Index,
    Lane,
}

#[derive(Clone)]
pub struct TypeName {
    pub base: BaseType,
    /// One for each star, innermost first, with the address space if one was named.
    pub pointers: Vec<Option<Space>>,
}

#[derive(Clone)]
pub enum BaseType {
    BuiltIn(Type),
    /// To be sought in the debug information.
    Declared(String),
}

impl Form {
    pub fn depth(&self) -> usize {
        1 + match self {
            Form::Literal(_) | Form::Name(_) | Form::Dollar(_) | Form::SizeOfType(_) => 0,
            Form::Registers(..) | Form::Id(_) | Form::Pc => 0,
            Form::List(items) => items.iter().map(|item| item.depth).max().unwrap_or(0),
            Form::Unary(_, inner) | Form::Cast(_, inner) | Form::Member(inner, _) => inner.depth,
            Form::Binary(_, left, right) | Form::Assign(left, right) => left.depth.max(right.depth),
            Form::Choice(parts) => parts.iter().map(|part| part.depth).max().unwrap_or(0),
        }
    }
}
