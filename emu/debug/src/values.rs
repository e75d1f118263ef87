//! The values that the user keeps under names that start with a dollar.

use gcnemu::{Error, Result};
use gcnemu_expression::Value;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Values {
    /// What expressions know as `$1`, `$2` and so on.
    pub history: Vec<Value>,
    variables: FxHashMap<String, Value>,
}

impl Values {
    pub fn get(&self, name: &str) -> Option<&Value> {
        let (rest, count) = (name.strip_prefix('$')?, self.history.len());
        let number = match rest.strip_prefix('$') {
            _ if rest.is_empty() => count,
            Some("") => count.checked_sub(1)?,
            Some(back) => count.checked_sub(back.parse().ok()?)?,
            None => match rest.parse() {
                Ok(number) => number,
                Err(_) => return self.variables.get(name),
            },
        };
        self.history.get(number.checked_sub(1)?)
    }

    pub(crate) fn define(&mut self, name: &str, value: Value) -> Result<()> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if matches!(stem, "$" | "$$") || stem == "$arg" && name != stem {
            return Err(Error::input(format!("`{name}` cannot be assigned to")));
        }
        self.variables.insert(name.into(), value);
        Ok(())
    }
}
