//! C++ symbols as their source spells them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can stand for an exponentially long name.
const MAX_NAME_BYTES: usize = 64 << 10;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        (self.0.len() <= MAX_NAME_BYTES)
            .then_some(())
            .ok_or(fmt::Error)
    }
}

fn spelt(symbol: &str, options: DemangleOptions) -> Option<String> {
    // The crate would also read `f` as the type `float`.
    symbol.strip_prefix("_Z")?;
    // A suffix such as `.intern.1f` or `.kd` is no part of the name.
    let parsed = Symbol::new(symbol.split('.').next()?).ok()?;
    let options = options.no_return_type().hide_expression_literal_types();
    let mut text = Bounded(String::new());
    parsed.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

/// A symbol's name without parameters, such as `ns::add<float>`. One that is not mangled stays as it is.
pub fn demangled(symbol: &str) -> String {
    spelt(symbol, DemangleOptions::new().no_params()).unwrap_or_else(|| symbol.into())
}

/// The types of a function's parameters, such as `float const*`, if its symbol is mangled.
pub fn parameter_types(symbol: &str) -> Option<Vec<String>> {
    let whole = spelt(symbol, DemangleOptions::new())?;
    let list = whole.strip_prefix(&demangled(symbol))?;
    let list = list.strip_prefix('(')?.strip_suffix(')')?;
    let types = split_outside_brackets(list, ", ").into_iter();
    Some(Vec::from_iter(
        types.filter(|name| !name.is_empty()).map(String::from),
    ))
}

/// Splits a demangled name or list.
pub fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' => depth -= 1,
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_parameters_come_apart() {
        let symbol = "_ZN2ns3addIfEEvPKT_j15HIP_vector_typeIfLj4EEDF16_";
        assert_eq!(demangled(symbol), "ns::add<float>");
        let types = parameter_types(symbol).unwrap();
        let vector = "HIP_vector_type<float, 4>";
        assert_eq!(types, ["float const*", "unsigned int", vector, "_Float16"]);
        assert_eq!(demangled("_ZL4fillPi.intern.1f"), "fill");
        assert_eq!(parameter_types("_Z4idlev"), Some(Vec::new()));
    }

    #[test]
    fn other_symbols_stay() {
        for symbol in ["f", "i", "main", "_Z", "_Z99x", ""] {
            assert_eq!(demangled(symbol), symbol);
            assert_eq!(parameter_types(symbol), None);
        }
    }

    #[test]
    fn an_exponential_name_is_given_up() {
        let mut symbol = String::from("_Z1fI1p");
        for digit in ('0'..='9').chain('A'..='Y') {
            symbol += &format!("S0_IS{digit}_S{digit}_E");
        }
        symbol += "Evv";
        assert_eq!(demangled(&symbol), symbol);
    }
}
