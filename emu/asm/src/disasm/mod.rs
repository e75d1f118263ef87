//! From code objects to a listing that assembles back to them.
//!
//! Each object is read into a [`Program`], whose code is then scanned for instructions and for the
//! places that they refer to. Whatever is printed in a readable form is first assembled again and
//! compared; what fails that check is printed as numbers.

mod data;
mod names;
mod notes;
mod program;
mod records;
mod scan;
mod sections;
mod select;
mod slots;
mod spelling;

use gcnemu_diagnostic::Result;
use gcnemu_isa_decode::Target;
use gcnemu_object::{CodeObject, Elf};

use crate::amdgpu::identity::target_id;
use names::Names;
use program::Program;
use spelling::Speller;

/// Appends a line to a `String`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
        $out.push('\n');
    }};
}
use put;

/// One listing of all the `objects`, which must share a processor. With `kernel`, it has only what
/// that kernel needs.
pub fn disassemble(objects: &[CodeObject], kernel: Option<&str>) -> Result<String> {
    let has_kernel = |object: &&CodeObject| {
        kernel.is_none_or(|name| object.kernels().iter().any(|it| it.name == name))
    };
    let wanted = if kernel.is_some() { 1 } else { objects.len() };
    let objects = Vec::from_iter(objects.iter().filter(has_kernel).take(wanted));
    let Some(first) = objects.first() else {
        return Ok(String::new());
    };
    let mut out = heading(first.target(), first.version());
    let (mut names, mut speller) = (Names::default(), Speller::new(first.target()));
    for (index, object) in objects.iter().enumerate() {
        if objects.len() > 1 {
            put!(out, "\n; Code object {} of {}", index + 1, objects.len());
        }
        let elf = Elf::parse(object.file())?;
        let mut program = Program::read(object, &elf)?;
        records::find(&mut program);
        scan::scan(&mut program);
        if object.is_linked() {
            slots::undo(&mut program);
        }
        if let Some(name) = kernel {
            select::keep_kernel(&mut program, name);
        }
        let labels = names.label(&program);
        let notes = notes::print(&program, &labels, &elf.notes, kernel.is_some());
        out += &notes.before;
        out += &sections::print(&program, &labels, &mut speller, &mut names);
        out += &notes.after;
    }
    Ok(out + &speller.definitions())
}

fn heading(target: Target, version: u32) -> String {
    let modes = [("sramecc", target.sramecc), ("xnack", target.xnack)];
    let attribute = |(name, mode): (_, Option<bool>)| {
        mode.map(|on| format!(" -mattr={}{name}", if on { '+' } else { '-' }))
    };
    let attributes = String::from_iter(modes.into_iter().filter_map(attribute));
    let (mut out, processor) = (String::new(), target.processor);
    put!(out, "; {target}, code object version {version}");
    put!(
        out,
        "; llvm-mc -triple=amdgcn-amd-amdhsa -mcpu={processor}{attributes} -filetype=obj"
    );
    if version == 3 {
        put!(
            out,
            "; Version 4 has the same descriptors, and LLVM still assembles it."
        );
    }
    if version > 2 {
        put!(out, "\t.amdgcn_target \"{}\"", target_id(target, 4));
        put!(out, "\t.amdhsa_code_object_version {}", version.max(4));
    }
    out
}
