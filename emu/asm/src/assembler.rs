//! The state of one run, and its loop over statements.

use gcnemu_isa_decode::Target;
use object::elf;

use crate::cursor::Cursor;
use crate::dwarf::{Frames, Lines};
use crate::emit::Field;
use crate::expression::{Expr, Trees};
use crate::input::Input;
use crate::output::Object;
use crate::problem::{Parsed, Problem, Report};
use crate::sections::Sections;
use crate::source::{Sources, Span};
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
    /// Those of `.reloc`, each with its place. A number counts from the field's section.
    pub unplaced: Vec<(Expr, Field)>,
    pub input: Input,
    pub lines: Lines,
    pub frames: Frames,
    pub report: Report,
    /// Whether the error for an instruction names a generation that takes it.
    pub tries_other_targets: bool,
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
            unplaced: Vec::new(),
            input: Input::default(),
            lines: Lines::default(),
            frames: Frames::default(),
            report: Report::default(),
            tries_other_targets: true,
        }
    }

    /// The whole file, unless the report has errors.
    pub fn assemble(&mut self, name: &str, source: &str) -> Option<Object> {
        let started = self
            .enter_file(name, source, None)
            .and_then(|()| self.start());
        self.check(started);
        self.read_lines();
        if let Some((name, text)) = &self.options.ending {
            let entered = self.enter_file(name, text, None);
            self.check(entered);
            self.read_lines();
        }
        // After an error, what is still undefined may only be its consequence.
        let steps: [fn(&mut Self) -> Parsed<()>; 2] = [amdgpu::finish, Self::finish];
        for step in steps {
            if !self.report.has_errors() {
                let result = step(self);
                self.check(result);
            }
        }
        let object = (!self.report.has_errors()).then(|| self.gather());
        object.filter(|_| !self.report.has_errors())
    }

    fn read_lines(&mut self) {
        while !self.report.is_over()
            && let Some(line) = self.next_line()
        {
            let result = self.line(line.cursor());
            self.check(result);
        }
        self.statement = Span::default();
        if !self.report.is_over() {
            self.check(self.check_conditions_closed());
        }
    }

    fn start(&mut self) -> Parsed<()> {
        for (name, value) in &self.options.symbols {
            let (value, nowhere) = (Expr::Integer(*value), Span::default());
            let symbol = self.symbols.named(name, nowhere);
            self.symbols.assign(symbol, value, nowhere)?;
        }
        amdgpu::start(self)
    }

    fn finish(&mut self) -> Parsed<()> {
        self.lines.forget_pending();
        self.name_sections();
        self.lay_out()?;
        self.place_relocations()?;
        self.write_dwarf()?;
        self.sections.ids().try_for_each(|id| self.fill_gaps(id))
    }

    /// Any number of labels, and then at most one statement.
    fn line(&mut self, mut cursor: Cursor) -> Parsed<()> {
        while !cursor.at_end() {
            let start = cursor;
            let word = &start.rest()[..start.run()];
            if self.skips(word) {
                break;
            }
            let name = match cursor.peek() {
                Some(b'"') => cursor.quoted()?,
                _ => cursor.take(word.len()),
            };
            let span = cursor.since(start.position());
            self.statement = span;
            let is_number = matches!(start.peek(), Some(b'0'..=b'9'));
            if name.is_empty() || (is_number && cursor.peek() != Some(b':')) {
                return Err(start.expected("an instruction, a directive or a label"));
            }
            if cursor.eat(":") {
                self.label(name, is_number)?;
            } else if cursor.eat("=") {
                self.assign(name, span, &mut cursor)?;
                return cursor.end();
            } else if let Some(called) = self.macro_named(name) {
                return self.call_macro(&called, cursor);
            } else if name.starts_with('.') {
                return self.directive(name, &mut cursor);
            } else {
                return self.instruction(start);
            }
        }
        Ok(())
    }

    fn label(&mut self, name: &str, is_number: bool) -> Parsed<()> {
        let span = self.statement;
        let symbol = match name.parse() {
            Ok(number) if is_number => self.symbols.reach(number, span),
            _ if is_number || name == "." => {
                return Err(Problem::new(span, "a label cannot have this name"));
            }
            _ => self.symbols.named(name, span),
        };
        let symbol = self.symbols.renew(symbol);
        self.define_label(symbol, span)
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
