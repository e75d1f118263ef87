//! Amends the calls of printf that LLVM would record wrongly.
//!
//! It records `???` for a `%s` whose string it cannot see, so those strings are copied into a vector.
//! It writes a newline in a format as `\n` and leaves a backslash as it is, so those become `%c`.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use crate::syntax::{bracketed, items, leading_name, leading_type};

const CALL: &str = "@printf";
/// With the closing zero. It is the widest tuple of registers; clang 19 cannot allocate several larger ones.
const COPY_BYTES: usize = 128;

/// The bytes of each constant string, by its name with the `@`.
fn strings(ir: &str) -> HashMap<&str, Vec<u8>> {
    let string = |line| {
        let name = leading_name(str::strip_prefix(line, '@')?);
        let (_, text) = line.split_once(" constant [")?.1.split_once(" x i8] c\"")?;
        let (mut rest, mut bytes) = (text.split_once('"')?.0, Vec::new());
        while let Some((plain, escape)) = rest.split_once('\\') {
            let (byte, after) = match escape.strip_prefix('\\') {
                Some(after) => (b'\\', after),
                None => (u8::from_str_radix(escape.get(..2)?, 16).ok()?, &escape[2..]),
            };
            bytes.extend(plain.bytes().chain([byte]));
            rest = after;
        }
        bytes.extend(rest.bytes());
        Some((&line[..=name.len()], bytes))
    };
    ir.lines().filter_map(string).collect()
}

/// A function that gives the bytes of a string. One that is too long ends in `...`.
fn copier(name: &str, pointer: &str) -> String {
    let (kind, last, private) = (copy_type(), COPY_BYTES - 4, "ptr addrspace(5)");
    let dots = u32::from_le_bytes(*b"...\0");
    format!(
        "define internal {kind} @{name}({pointer} %text) alwaysinline {{
start:
  %copy = alloca {kind}, align 4, addrspace(5)
  store {kind} zeroinitializer, {private} %copy, align 4
  br label %next
next:
  %at = phi i32 [0, %start], [%after, %more]
  %from = getelementptr i8, {pointer} %text, i32 %at
  %to = getelementptr i8, {private} %copy, i32 %at
  %byte = load i8, {pointer} %from
  store i8 %byte, {private} %to
  %after = add i32 %at, 1
  %ended = icmp eq i8 %byte, 0
  br i1 %ended, label %done, label %more
more:
  %full = icmp eq i32 %after, {COPY_BYTES}
  br i1 %full, label %cut, label %next
cut:
  %end = getelementptr i8, {private} %copy, i32 {last}
  store i32 {dots}, {private} %end
  br label %done
done:
  %bytes = load {kind}, {private} %copy, align 4
  ret {kind} %bytes
}}\n"
    )
}

fn copy_type() -> String {
    format!("<{} x i32>", COPY_BYTES / 4)
}

struct Amender<'a> {
    strings: HashMap<&'a str, Vec<u8>>,
    definitions: BTreeSet<String>,
    names_made: usize,
}

impl Amender<'_> {
    fn string(&self, argument: &str) -> Option<&Vec<u8>> {
        self.strings.get(argument.rsplit(' ').next()?)
    }

    fn new_name(&mut self) -> String {
        self.names_made += 1;
        format!("gcnemu.printf.{}", self.names_made)
    }

    /// Adds the call that copies `argument` to `before`, and gives its result.
    fn copy(&mut self, argument: &str, before: &mut String) -> String {
        let (kind, pointer, name) = (copy_type(), leading_type(argument), self.new_name());
        let callee = format!("\"gcnemu.copy.{pointer}\"");
        self.definitions.insert(copier(&callee, pointer));
        let _ = writeln!(before, "  %{name} = call {kind} @{callee}({argument})");
        format!("{kind} %{name}")
    }

    fn call(&mut self, line: &str) -> Option<String> {
        let (head, rest) = line.split_once(CALL).filter(|_| line.starts_with("  "))?;
        let list = bracketed(rest).filter(|_| rest.starts_with('('))?;
        let mut given = items(list).into_iter();
        let first = given.next()?;
        let old = self.string(first)?.clone();
        let (mut before, mut format, mut arguments) = (String::new(), vec![], vec![first.into()]);
        let mut is_in_conversion = false;
        for &byte in &old {
            if !is_in_conversion && byte == b'\\' {
                format.extend(b"%c");
                arguments.push(format!("i32 {byte}"));
                continue;
            }
            format.push(byte);
            if byte == b'%' {
                is_in_conversion = !is_in_conversion;
            } else if is_in_conversion && b"*diouxXaAeEfFgGcsp".contains(&byte) {
                is_in_conversion = byte == b'*';
                let argument = given.next()?;
                let is_hidden = argument.starts_with("ptr ") && self.string(argument).is_none();
                arguments.push(match byte == b's' && is_hidden {
                    true => self.copy(argument, &mut before),
                    false => argument.into(),
                });
            }
        }
        arguments.extend(given.map(String::from));
        if format != old {
            let (name, size) = (self.new_name(), format.len());
            let text = String::from_iter(format.iter().map(|byte| format!("\\{byte:02X}")));
            let kind = "private addrspace(4) constant";
            let definition = format!("@{name} = {kind} [{size} x i8] c\"{text}\"\n");
            self.definitions.insert(definition);
            arguments[0] = format!("ptr addrspace(4) @{name}");
        }
        let (arguments, tail) = (arguments.join(", "), &rest[list.len() + 2..]);
        Some(format!("{before}{head}{CALL}({arguments}){tail}"))
    }
}

pub fn amend_calls(ir: &str) -> String {
    let mut amender = Amender {
        strings: strings(ir),
        definitions: BTreeSet::new(),
        names_made: 0,
    };
    let mut amended = String::with_capacity(ir.len());
    for line in ir.split_inclusive('\n') {
        amended += amender.call(line).as_deref().unwrap_or(line);
    }
    amended.extend(amender.definitions);
    amended
}
