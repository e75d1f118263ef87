//! The types that need no debug information.

use gcnemu_object::source::{Kind, Space, Type};

use crate::float::Precision;

const fn integer(name: &'static str, size: u64, is_signed: bool) -> Type {
    Type::new(name, size, Kind::Integer { is_signed })
}

pub const BOOL: Type = Type::new("bool", 1, Kind::Bool);
pub const CHAR: Type = Type::new("char", 1, Kind::Character { is_signed: true });
pub const INT: Type = integer("int", 4, true);
pub const UINT: Type = integer("unsigned int", 4, false);
pub const LONG: Type = integer("long", 8, true);
pub const ULONG: Type = integer("unsigned long", 8, false);
pub const U32: Type = integer("u32", 4, false);
pub const U64: Type = integer("u64", 8, false);
pub const HALF: Type = Type::new("half", 2, Kind::Float);
pub const FLOAT: Type = Type::new("float", 4, Kind::Float);
pub const DOUBLE: Type = Type::new("double", 8, Kind::Float);

/// The names that a register's suffix and a buffer's elements may have.
pub fn short_named(name: &str) -> Option<Type> {
    Some(match name {
        "i8" => integer("i8", 1, true),
        "u8" => integer("u8", 1, false),
        "i16" => integer("i16", 2, true),
        "u16" => integer("u16", 2, false),
        "i32" => integer("i32", 4, true),
        "u32" => U32,
        "i64" => integer("i64", 8, true),
        "u64" => U64,
        "f16" => Type::new("f16", 2, Kind::Float),
        "bf16" => Type::new("bf16", 2, Kind::Bfloat),
        "f32" => Type::new("f32", 4, Kind::Float),
        "f64" => Type::new("f64", 8, Kind::Float),
        _ => return None,
    })
}

/// A type of C or OpenCL C, its words parted by single spaces.
pub fn named(name: &str) -> Option<Type> {
    scalar(name).or_else(|| short_named(name)).or_else(|| {
        let (element, count) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let count = count
            .parse()
            .ok()
            .filter(|count| matches!(count, 2..=4 | 8 | 16))?;
        let element = scalar(element).filter(|element| element.size > 0)?;
        let size = element.size * u64::next_power_of_two(count);
        Some(Type {
            name: name.to_owned().into(),
            size,
            ..element.array_of(count, true)
        })
    })
}

fn scalar(name: &str) -> Option<Type> {
    let name = name.strip_suffix(" int").unwrap_or(name);
    Some(match name {
        "void" => Type::VOID,
        "bool" => BOOL,
        "char" | "signed char" => CHAR,
        "uchar" | "unsigned char" => {
            Type::new("unsigned char", 1, Kind::Character { is_signed: false })
        }
        "short" | "signed short" => integer("short", 2, true),
        "ushort" | "unsigned short" => integer("unsigned short", 2, false),
        "int" | "signed" => INT,
        "uint" | "unsigned" => UINT,
        "long" | "long long" | "signed long" | "signed long long" | "ptrdiff_t" | "intptr_t" => {
            LONG
        }
        "ulong" | "unsigned long" | "unsigned long long" | "size_t" | "uintptr_t" => ULONG,
        "half" | "_Float16" => HALF,
        "float" => FLOAT,
        "double" => DOUBLE,
        _ => {
            let fixed = name.strip_suffix("_t")?;
            let bits = |prefix, sign| Some(format!("{sign}{}", fixed.strip_prefix(prefix)?));
            short_named(&bits("uint", 'u').or(bits("int", 'i'))?)?
        }
    })
}

pub fn space_named(word: &str) -> Option<Space> {
    match word.trim_matches('_') {
        "global" | "constant" | "generic" => Some(Space::Global),
        "local" | "lds" => Some(Space::Lds),
        "private" | "private_lane" => Some(Space::Scratch),
        _ => None,
    }
}

/// How the bits of a type stand for a number.
#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Integer {
        is_signed: bool,
        shift: u32,
        width: u32,
    },
    Bool,
    Float(Precision),
}

pub fn scalar_of(ty: &Type) -> Option<Scalar> {
    let integer = |is_signed| Scalar::Integer {
        is_signed,
        shift: 0,
        width: 8 * ty.size as u32,
    };
    Some(match ty.kind {
        Kind::Bool => Scalar::Bool,
        Kind::Integer { is_signed }
        | Kind::Character { is_signed }
        | Kind::Enum { is_signed, .. } => integer(is_signed),
        Kind::Pointer { .. } => integer(false),
        Kind::Bits {
            ref base,
            shift,
            width,
        } => {
            let is_signed = matches!(
                scalar_of(base)?,
                Scalar::Integer {
                    is_signed: true,
                    ..
                }
            );
            Scalar::Integer {
                is_signed,
                shift,
                width,
            }
        }
        Kind::Float => Scalar::Float(Precision::of_size(ty.size)?),
        Kind::Bfloat => Scalar::Float(Precision::Brain),
        Kind::Opaque | Kind::Array { .. } | Kind::Record(_) => return None,
    })
}

pub fn is_float(ty: &Type) -> bool {
    matches!(ty.kind, Kind::Float | Kind::Bfloat)
}

pub fn space_of(ty: &Type) -> Option<Space> {
    match ty.kind {
        Kind::Pointer { space, .. } => Some(space),
        _ => None,
    }
}

/// What C computes with, in place of a scalar type.
pub fn promoted(ty: &Type) -> Type {
    match scalar_of(ty) {
        Some(Scalar::Float(_)) | None => ty.clone(),
        Some(Scalar::Integer {
            is_signed,
            width: width @ 32..,
            ..
        }) => match (width, is_signed) {
            (32, true) => INT,
            (32, false) => UINT,
            (_, true) => LONG,
            (_, false) => ULONG,
        },
        Some(_) => INT,
    }
}

/// The type that a bit field was declared with.
pub fn unpacked(ty: Type) -> Type {
    match ty.kind {
        Kind::Bits { base, .. } => Type::clone(&base),
        _ => ty,
    }
}

/// C's usual arithmetic conversions.
pub fn common(left: &Type, right: &Type) -> Type {
    let (left, right) = (promoted(left), promoted(right));
    let is_unsigned = |ty: &Type| matches!(ty.kind, Kind::Integer { is_signed: false });
    let rank = |ty: &Type| (is_float(ty), ty.size, is_unsigned(ty));
    match rank(&left).cmp(&rank(&right)) {
        std::cmp::Ordering::Less => right,
        // f16 with bf16.
        std::cmp::Ordering::Equal if scalar_of(&left) != scalar_of(&right) => FLOAT,
        _ => left,
    }
}
