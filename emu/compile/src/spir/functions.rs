//! Gives functions the conventions of amdgcn, mostly by wrapping them in ones that are inlined.

use std::collections::HashSet;
use std::fmt::Write;

use super::FRESH;
use crate::adapters::{adapter, numbered};
use crate::ir::{KERNEL_COPY, source_name};
use crate::syntax::{Signature, argument_of, bracketed, items, prefixed, replace_each};

const IMAGE: &str = "ptr addrspace(4)";

pub struct Plan<'a> {
    ir: &'a str,
    exports: bool,
    /// The symbols that are defined, or declared so far.
    known: HashSet<String>,
    /// What each use of a symbol must become.
    pub renamed: Vec<(String, String)>,
    /// New functions, whose names are final.
    pub added: String,
}

/// Drops the marks that make a call copy a struct. The function that is called copies it instead.
pub fn without_copies(text: &str) -> String {
    let text = replace_each(text, " byval", |_| Some(String::new()));
    replace_each(&text, " sret", |_| Some(String::new()))
}

impl<'a> Plan<'a> {
    pub fn new(ir: &'a str, exports: bool) -> Plan<'a> {
        let defined = Signature::all(ir).filter(|function| function.is_defined);
        Plan {
            ir,
            exports,
            known: defined.map(|function| function.name.into()).collect(),
            renamed: Vec::new(),
            added: String::new(),
        }
    }

    /// Writes the line that takes the place of `function`'s own.
    pub fn add(&mut self, function: &Signature, out: &mut String) {
        let (name, result) = (function.name, function.result());
        let parameters = without_copies(&function.parameters.join(", "));
        if name.starts_with("llvm.") {
            let _ = write!(out, "declare {result} @{name}({parameters})");
            return;
        }
        if !function.is_defined {
            return self.declare(function);
        }
        let words = Vec::from_iter(function.head.split(' '));
        let linkage = match words[0] {
            "linkonce_odr" | "weak_odr" | "weak" | "linkonce" if self.exports => "weak_odr hidden",
            "internal" | "private" => "internal",
            _ if self.exports => "hidden",
            _ => "internal",
        };
        let groups = function.tail.split(' ').filter(|w| w.starts_with('#'));
        let groups = Vec::from_iter(groups).join(" ");
        let place = attachments(function).find(|(kind, _)| *kind == "!dbg");
        let place = place.map_or(String::new(), |(kind, node)| format!("{kind} {node}"));
        let copies = function.parameters.iter().any(|p| p.contains(" byval("));
        let (own_linkage, own_name) = match function.is_kernel() || copies {
            true => ("internal", prefixed("spir.body.", name)),
            false => (linkage, name.to_owned()),
        };
        let result = extended_result(function);
        let inline = if own_name == name { "" } else { "alwaysinline" };
        let _ = write!(
            out,
            "define {own_linkage} {result} @{own_name}({parameters}) {inline} {groups} #{FRESH} {place} {{"
        );
        if function.is_kernel() {
            self.add_kernel(function, &own_name);
            let callable = prefixed(KERNEL_COPY, name);
            if !self.known.contains(&callable) {
                self.add_caller(function, linkage, &callable, &own_name);
            }
            self.renamed.push((name.into(), callable));
        } else if copies {
            self.add_caller(function, linkage, name, &own_name);
        }
    }

    fn add_caller(&mut self, function: &Signature, linkage: &str, name: &str, body: &str) {
        let (result, types) = (extended_result(function), function.types());
        let head = format!("define {linkage} {result} @{name}({})", numbered(&types));
        let body = copy_and_call(function, "ptr", body);
        let _ = write!(self.added, "{head} #{FRESH} {{\n{body}");
    }

    fn add_kernel(&mut self, function: &Signature, body: &str) {
        let parameters = function.parameters.iter().map(|parameter| {
            let unnamed = parameter
                .rsplit_once(" %")
                .map_or(*parameter, |split| split.0);
            match argument_of(parameter, " byval") {
                Some(kind) => format!("ptr addrspace(4) byref({kind}){}", alignment(parameter)),
                None => unnamed.to_owned(),
            }
        });
        let size = attachments(function).find(|(kind, _)| *kind == "!reqd_work_group_size");
        let size = match size.and_then(|(_, node)| self.product(node)) {
            Some(size) => format!("\"amdgpu-flat-work-group-size\"=\"{size},{size}\""),
            None => format!("#{}", FRESH + 1),
        };
        let metadata = attachments(function).filter(|(kind, _)| *kind != "!dbg");
        let _ = write!(
            self.added,
            "define protected amdgpu_kernel void @{}({}) #{FRESH} {size} {}{{\n{}",
            function.name,
            numbered(&Vec::from_iter(parameters)),
            String::from_iter(metadata.map(|(kind, node)| format!("{kind} {node} "))),
            copy_and_call(function, "ptr addrspace(4)", body),
        );
    }

    /// Of the numbers in a metadata node.
    fn product(&self, node: &str) -> Option<u32> {
        let start = format!("{node} = !");
        let list = bracketed(self.ir.lines().find_map(|line| line.strip_prefix(&start))?)?;
        items(list).iter().try_fold(1u32, |product, item| {
            product.checked_mul(item.split_once(' ')?.1.parse().ok()?)
        })
    }

    fn declare(&mut self, function: &Signature) {
        let (result, types) = (function.result(), function.types());
        let name = match function.is_kernel() {
            true => prefixed(KERNEL_COPY, function.name),
            false => target_mangling(function.name),
        };
        let (mut real_result, mut real_types) = (result, types.clone());
        let parameters = name.split_once(source_name(&name)).map(|split| split.1);
        let first = parameters.map(|p| p.trim_start_matches(|c: char| c.is_ascii_digit()));
        if first.is_some_and(|first| first.starts_with("ocl_image")) && !types.is_empty() {
            real_types[0] = IMAGE;
        }
        if name == "__to_private" {
            real_result = "ptr addrspace(5)";
        }
        if self.known.insert(name.clone()) {
            let list = real_types.join(", ");
            let _ = writeln!(
                self.added,
                "declare hidden {real_result} @{name}({list}) #{FRESH}"
            );
        }
        let mut used = name.clone();
        if (real_result, &real_types) != (result, &types) {
            used = prefixed("spir.cast.", function.name);
            self.added += &adapter(&used, (result, &types), &name, (real_result, &real_types));
        }
        self.renamed.push((function.name.into(), used));
    }
}

/// With the promise, on which callers rely, that a narrow result fills its register.
fn extended_result(function: &Signature) -> String {
    let promise = ["signext ", "zeroext "]
        .into_iter()
        .find(|word| function.head.contains(word));
    format!("{}{}", promise.unwrap_or_default(), function.result())
}

/// Each kind of metadata on a definition, and its node.
fn attachments<'a>(function: &Signature<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut words = (function.tail.split(' ')).filter(|word| word.starts_with('!'));
    std::iter::from_fn(move || Some((words.next()?, words.next()?)))
}

/// Such as ` align 8`, or nothing.
fn alignment(parameter: &str) -> String {
    let number = parameter
        .split(" align ")
        .nth(1)
        .and_then(|rest| rest.split(' ').next());
    number.map_or(String::new(), |number| format!(" align {number}"))
}

/// The body of a function that calls `callee` with copies of the structs that are passed by value.
fn copy_and_call(function: &Signature, from: &str, callee: &str) -> String {
    let (mut body, mut arguments) = (String::new(), Vec::new());
    for (index, (parameter, kind)) in function.parameters.iter().zip(function.types()).enumerate() {
        let Some(copied) = argument_of(parameter, " byval") else {
            arguments.push(format!("{kind} %p{index}"));
            continue;
        };
        let align = alignment(parameter);
        let comma = if align.is_empty() { "" } else { "," };
        let size = format!("ptrtoint (ptr getelementptr ({copied}, ptr null, i32 1) to i64)");
        let space = if from == "ptr" { 0 } else { 4 };
        let _ = write!(
            body,
            "  %slot{index} = alloca {copied}{comma}{align}, addrspace(5)\n  \
             %copy{index} = addrspacecast ptr addrspace(5) %slot{index} to ptr\n  \
             call void @llvm.memcpy.p5.p{space}.i64(ptr addrspace(5){align} %slot{index}, \
             {from}{align} %p{index}, i64 {size}, i1 false)\n"
        );
        arguments.push(format!("ptr %copy{index}"));
    }
    let call = format!(
        "call {} @{callee}({})",
        function.result(),
        arguments.join(", ")
    );
    body + &match function.result() {
        "void" => format!("  {call}\n  ret void\n}}\n"),
        result => format!("  %result = {call}\n  ret {result} %result\n}}\n"),
    }
}

/// A built-in function's name as clang mangles it for amdgcn, where generic pointers have no
/// qualifier and constant ones have the number 4.
fn target_mangling(symbol: &str) -> String {
    symbol.replace("PU3AS4", "P").replace("PU3AS2", "PU3AS4")
}
