//! The state of one run, and its loop over statements.

use gcnemu_isa_decode::Target;
use object::elf;

use crate::emit::Field;
use crate::expression::Trees;
use crate::problem::{Parsed, Problem, Report};
use crate::sections::Sections;
use crate::source::{Sources, Span, Text};
use crate::symbols::Symbols;
use crate::{Options, amdgpu};

pub struct Assembler<'a> {
    pub options: &'a Options,
    /// The option's, or else gfx900 until a directive names another.
    pub target: Target,
    /// The option's, or else 6 until a directive names another. It goes into the ELF header.
    pub code_object_version: u32,
    pub amdgpu: amdgpu::State,
    pub sources: Sources,
    /// The first word of the statement that is being assembled.
    pub statement: Span,
    pub symbols: Symbols,
    pub sections: Sections,
    pub trees: Trees,
    pub fields: Vec<Field>,
    pub report: Report,
}

impl<'a> Assembler<'a> {
    pub fn new(options: &'a Options) -> Self {
        let mut sections = Sections::default();
        let code = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        sections.named(".text", elf::SHT_PROGBITS, code);
        sections.current().alignment = 4;
        let gfx900 = || "gfx900".parse().expect("gfx900 is a target");
        Assembler {
            options,
            target: options.target.unwrap_or_else(gfx900),
            code_object_version: options.code_object_version.unwrap_or(6),
            amdgpu: amdgpu::State::default(),
            sources: Sources::default(),
            statement: Span::default(),
            symbols: Symbols::default(),
            sections,
            trees: Trees::default(),
            fields: Vec::new(),
            report: Report::default(),
        }
    }

    /// The next line, with its indentation, and spaces for its comments. It may be blank.
    pub fn next_line(&mut self) -> Option<Text> {
        None
    }

    /// Reports an error and goes on.
    pub fn check(&mut self, result: Parsed<()>) {
        if let Err(problem) = result {
            self.report.error(problem);
        }
    }

    pub fn warn(&mut self, problem: Problem) {
        self.report.warning(&problem, &self.sources);
    }
}
