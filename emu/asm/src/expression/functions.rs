//! The functions that clang uses to sum up a kernel's resources.

use super::Function;

pub fn named(name: &str) -> Option<Function> {
    Some(match name {
        "max" => |_, values| Ok(values.iter().fold(i64::MIN, |a, &b| a.max(b))),
        "or" => |_, values| Ok(values.iter().fold(0, |a, b| a | b)),
        _ => return None,
    })
}
