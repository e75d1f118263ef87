//! Takes apart lines of LLVM IR as LLVM itself prints them.

/// The first line of a function's definition, or its declaration.
pub struct Signature<'a> {
    pub is_defined: bool,
    /// From after `define` or `declare` up to the name.
    pub head: &'a str,
    /// Without its `@`, but with its quotes if it has any.
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    /// All that follows the parameters.
    pub tail: &'a str,
}

impl<'a> Signature<'a> {
    pub fn of(line: &'a str) -> Option<Signature<'a>> {
        let definition = line.strip_prefix("define ");
        let (head, rest) = (definition.or(line.strip_prefix("declare "))?).split_once('@')?;
        let name = leading_name(rest);
        let list = bracketed(&rest[name.len()..])?;
        Some(Signature {
            is_defined: definition.is_some(),
            head,
            name,
            parameters: items(list),
            tail: &rest[name.len() + list.len() + 2..],
        })
    }

    pub fn all(ir: &'a str) -> impl Iterator<Item = Signature<'a>> {
        ir.lines().filter_map(Signature::of)
    }

    pub fn result(&self) -> &'a str {
        let head = self.head.trim_end();
        let head_of_type = head
            .rsplit_once(" addrspace(")
            .map_or(head, |split| split.0);
        let spaces = outermost(head_of_type).filter(|(_, letter)| *letter == ' ');
        &head[spaces.last().map_or(0, |(at, _)| at + 1)..]
    }

    pub fn types(&self) -> Vec<&'a str> {
        self.parameters.iter().copied().map(leading_type).collect()
    }

    pub fn is_kernel(&self) -> bool {
        (self.head.split(' ')).any(|word| matches!(word, "spir_kernel" | "amdgpu_kernel"))
    }
}

/// The letters that are in no quotes or brackets, and the outermost closing brackets.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quoted) = (0, false);
    text.char_indices().filter(move |(_, letter)| {
        match letter {
            '"' => quoted = !quoted,
            '(' | '[' | '{' | '<' if !quoted => depth += 1,
            ')' | ']' | '}' | '>' if !quoted => depth -= 1,
            _ => {}
        }
        depth == 0 && !quoted
    })
}

/// What is inside the bracket with which `text` starts.
pub fn bracketed(text: &str) -> Option<&str> {
    text.get(1..outermost(text).next()?.0)
}

/// The parts between a list's commas.
pub fn items(list: &str) -> Vec<&str> {
    let commas = outermost(list).filter(|(_, letter)| *letter == ',');
    let mut start = 0;
    let ends = commas.map(|(at, _)| at).chain([list.len()]);
    let items = ends.map(|end| list[std::mem::replace(&mut start, end + 1)..end].trim());
    items.filter(|item| !item.is_empty()).collect()
}

pub fn leading_type(text: &str) -> &str {
    let mut spaces = outermost(text).filter(|(_, letter)| *letter == ' ');
    let end = spaces.find(|(at, _)| !text[*at..].starts_with(" addrspace("));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// The name at the start of `text`, which follows an `@` or a `%`.
pub fn leading_name(text: &str) -> &str {
    let end = match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map(|at| at + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)),
    };
    &text[..end.unwrap_or(text.len())]
}

/// A new name that is made from `name`.
pub fn prefixed(prefix: &str, name: &str) -> String {
    match name.strip_prefix('"') {
        Some(rest) => format!("\"{prefix}{rest}"),
        None => format!("{prefix}{name}"),
    }
}

/// What is inside the brackets of the first `word(…)`.
pub fn argument_of<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    bracketed(&text[text.find(&format!("{word}("))? + word.len()..])
}

/// Replaces each `word(…)` that is in no string by what `new` makes of its argument.
pub fn replace_each(text: &str, word: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let (mut amended, mut rest) = (String::with_capacity(text.len()), text);
    let (opening, mut quoted) = (format!("{word}("), false);
    while let Some(at) = rest.find(&opening) {
        let (before, after) = rest.split_at(at + word.len());
        quoted ^= before.matches('"').count() % 2 == 1;
        let argument = bracketed(after).filter(|_| !quoted);
        match argument.and_then(|argument| Some((argument.len(), new(argument)?))) {
            Some((length, new)) => {
                amended.extend([&before[..at], &new]);
                rest = &after[length + 2..];
            }
            None => {
                amended += before;
                rest = after;
            }
        }
    }
    amended + rest
}

/// Gives each global symbol the name that `new` returns for it, if any.
pub fn rename<'a>(text: &str, new: impl Fn(&str) -> Option<&'a str>) -> String {
    let (mut amended, mut rest, mut quoted) = (String::with_capacity(text.len()), text, false);
    while let Some((before, after)) = rest.split_once('@') {
        quoted ^= before.matches('"').count() % 2 == 1;
        let name = if quoted { "" } else { leading_name(after) };
        amended.extend([before, "@", new(name).unwrap_or(name)]);
        rest = &after[name.len()..];
    }
    amended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_come_apart() {
        let line = r#"define hidden noundef ptr addrspace(1) @"a (b"(<2 x i8> %0, ptr addrspace(4) byref({ i8, i32 }) %"c,") #0 {"#;
        let function = Signature::of(line).unwrap();
        assert_eq!((function.name, function.tail), (r#""a (b""#, " #0 {"));
        assert_eq!(function.result(), "ptr addrspace(1)");
        assert_eq!(function.types(), ["<2 x i8>", "ptr addrspace(4)"]);
        assert_eq!(argument_of(line, "byref"), Some("{ i8, i32 }"));
    }

    #[test]
    fn strings_are_left_alone() {
        let line = r#"@a = c"@a f(1)" f(2) @ab"#;
        let renamed = rename(line, |name| (name == "a").then_some("z"));
        assert_eq!(renamed, r#"@z = c"@a f(1)" f(2) @ab"#);
        let replaced = replace_each(line, "f", |argument| Some(argument.into()));
        assert_eq!(replaced, r#"@a = c"@a f(1)" 2 @ab"#);
    }
}
