//! The launch's code: what each instruction is, and where in the source it stands.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use gcnemu::KernelInfo;
use gcnemu_core::{Group, Program, Stage};
use gcnemu_isa_decode::usage::Usage;
use gcnemu_isa_decode::{
    Action, Body, Data, ImageAction, Instruction, Opcode, Processor, Trait, sgpr,
};
use gcnemu_object::source::{Position, Source};
use gcnemu_object::{self as object, SymbolKind};
use rustc_hash::FxHashMap;

use crate::world::Resident;

/// Places in the code are offsets into the image, as in findings and listings; a pc is an address.
pub struct Code<'a> {
    pub(crate) stage: &'a Stage<'a>,
    pub info: &'a KernelInfo,
    pub(crate) unit: &'a object::CodeObject,
    pub(crate) kernel: &'a object::Kernel,
    pub base: u64,
    pub processor: Processor,
    /// The SGPRs, VGPRs and AGPRs that a wave has.
    pub registers: [u16; 3],
    pub(crate) arguments: u64,
    pub(crate) offset: [u64; 3],
    pub(crate) stood_in: RefCell<Option<String>>,
    facts: RefCell<FxHashMap<u64, Option<Rc<Fact>>>>,
}

pub(crate) struct Fact {
    pub instruction: Instruction,
    usage: Usage,
    lines: OnceCell<Lines>,
}

pub(crate) struct Lines {
    /// The line in the function that was called, and then in each that is inlined there.
    pub chain: Vec<Option<Position>>,
    /// How many at the end of the chain are in the language's own headers.
    pub library: usize,
    /// Whether stepping by lines may stop here.
    pub is_stop: bool,
}

/// One line of a listing.
pub struct Listed {
    pub offset: u64,
    pub size: u8,
    pub text: String,
    /// Such as `kernel+0x10`.
    pub symbol: Option<String>,
    /// Where it may branch to.
    pub target: Option<u64>,
}

/// HIP's `threadIdx` and `__syncthreads` are functions in headers, which nobody means to step into.
pub fn is_library(position: &Position) -> bool {
    let name = position.path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("__clang_")
        || (position.path.parent()).is_some_and(|it| it.ends_with("hip/amd_detail"))
}

pub fn is_call_or_return(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode, SSwappcB64 | SSetpcB64 | SCallB64)
}

pub fn touches_memory(instruction: &Instruction) -> bool {
    !matches!(instruction.body, Body::Scalar(_) | Body::Vector(_))
}

pub fn may_store(instruction: &Instruction) -> bool {
    let loads_to_lds = match instruction.body {
        Body::Flat(fields) => fields.lds,
        Body::Buffer(fields) => fields.lds,
        _ => false,
    };
    let only_loads = matches!(instruction.opcode.row().action, Action::Load(_)) && !loads_to_lds;
    touches_memory(instruction) && !only_loads
}

/// Whether it writes memory without telling observers where.
pub fn stores_unseen(instruction: &Instruction) -> bool {
    match instruction.opcode.row().action {
        Action::Store(transfer) => matches!(transfer.data, Data::Format(_)),
        Action::Image(action) => {
            matches!(action, ImageAction::Store { .. } | ImageAction::Atomic(..))
        }
        _ => matches!(instruction.opcode, Opcode::DsAppend | Opcode::DsConsume),
    }
}

impl<'a> Code<'a> {
    pub(crate) fn new(
        stage: &'a Stage<'a>,
        program: &Program,
        info: &'a KernelInfo,
        (unit, kernel, base): (&'a object::CodeObject, &'a object::Kernel, u64),
        arguments: u64,
        offset: &[u64],
    ) -> Code<'a> {
        let counts = program.registers();
        Code {
            stage,
            info,
            unit,
            kernel,
            base,
            processor: program.target().processor,
            registers: [counts.sgprs.min(102), counts.vgprs, counts.agprs].map(|it| it as u16),
            arguments,
            offset: [0, 1, 2].map(|axis| offset.get(axis).copied().unwrap_or(0)),
            stood_in: RefCell::default(),
            facts: RefCell::default(),
        }
    }

    pub fn source(&self) -> &Source {
        self.unit.source()
    }

    /// What the user should know of the expressions since the last call.
    pub fn take_caveat(&self) -> Option<String> {
        let caveat =
            |name| format!("(`{name}` has no place here, so this is by its value at the launch)");
        self.stood_in.take().map(caveat)
    }

    /// The offset of the kernel's first instruction.
    pub fn entry(&self) -> u64 {
        self.offset_of(self.stage.launch.initial.pc)
    }

    /// Takes an address in the image, or an offset already.
    pub fn offset_of(&self, address: u64) -> u64 {
        let offset = address.checked_sub(self.base);
        (offset.filter(|&offset| offset <= self.unit.image_size())).unwrap_or(address)
    }

    pub(crate) fn fact(&self, pc: u64) -> Option<Rc<Fact>> {
        let learn = || {
            let instruction = self.stage.instruction(pc)?;
            Some(Rc::new(Fact {
                instruction,
                usage: instruction.usage(self.processor),
                lines: OnceCell::new(),
            }))
        };
        (self.facts.borrow_mut().entry(pc))
            .or_insert_with(learn)
            .clone()
    }

    pub(crate) fn lines<'f>(&self, fact: &'f Fact, pc: u64) -> &'f Lines {
        fact.lines.get_or_init(|| {
            let (source, offset) = (self.source(), self.offset_of(pc));
            let scopes = source.scopes(offset).into_iter().rev();
            let chain = Vec::from_iter(scopes.map(|scope| scope.position));
            let is_glue = source.is_in_stub(offset) || source.is_in_prologue(offset);
            let is_header = |it: &&Option<Position>| it.as_ref().is_some_and(is_library);
            let library = chain.iter().rev().take_while(is_header).count();
            let is_stop = source.starts_line(offset) && !is_glue && library < chain.len();
            Lines {
                chain,
                library,
                is_stop,
            }
        })
    }

    /// With the registers that M0 leads to now.
    pub(crate) fn usage<'f>(&self, fact: &'f Fact, group: &Group, wave: usize) -> Cow<'f, Usage> {
        use Opcode::*;
        let (opcode, is_indexing) = (fact.instruction.opcode, group.is_indexing(wave));
        let is_relative = matches!(
            opcode,
            SMovrelsB32
                | SMovrelsB64
                | SMovreldB32
                | SMovreldB64
                | VMovrelsB32
                | VMovreldB32
                | VMovrelsdB32
        );
        if !is_relative && !is_indexing {
            return Cow::Borrowed(&fact.usage);
        }
        let (m0, [sgprs, vgprs, _]) = (group.scalar(wave, sgpr::M0.into()), self.registers);
        Cow::Owned((fact.usage.clone()).indexed(opcode, m0, is_indexing, [sgprs, vgprs]))
    }

    /// Comes before the wave's next instruction.
    #[inline]
    pub(crate) fn follow_calls(&self, resident: &mut Resident, wave: usize) {
        let fact = self.fact(resident.group.pc(wave));
        let Some(fact) = fact.filter(|fact| is_call_or_return(&fact.instruction)) else {
            return;
        };
        let half = |register| u64::from(resident.group.scalar(wave, register));
        let target = fact.usage.reads.first().filter(|used| used.count == 2);
        let target = target.map(|used| half(used.first) | half(used.first + 1) << 32);
        let is_call = fact.instruction.opcode != Opcode::SSetpcB64;
        resident.follow_jump(target, is_call.then_some(fact.instruction.size));
    }

    pub fn is_code(&self, offset: u64) -> bool {
        offset.is_multiple_of(4) && self.unit.executable().iter().any(|it| it.contains(&offset))
    }

    pub fn listed(&self, offset: u64) -> Listed {
        let pc = self.base.wrapping_add(offset);
        let (site, instruction) = (self.stage.site(pc), self.stage.instruction(pc));
        let target = instruction.and_then(|instruction| match instruction.body {
            Body::Scalar(fields) if instruction.opcode.row().has(Trait::Branches) => {
                Some((offset + 4).wrapping_add_signed(4 * i64::from(fields.immediate as i16)))
            }
            _ => None,
        });
        Listed {
            offset,
            size: instruction.map_or(4, |it| it.size),
            text: site.instruction,
            symbol: site.symbol,
            target,
        }
    }

    /// From `offset` to the end of the code.
    pub fn listing(&self, offset: u64) -> impl Iterator<Item = Listed> {
        let at = |offset| self.is_code(offset).then(|| self.listed(offset));
        std::iter::successors(at(offset), move |it| at(it.offset + u64::from(it.size)))
    }

    /// The function that `offset` is in, or failing that its section.
    pub fn function_around(&self, offset: u64) -> Option<std::ops::Range<u64>> {
        let section = (self.unit.executable().iter()).find(|it| it.contains(&offset))?;
        let functions = self.unit.symbols().iter();
        let functions = functions.filter(|it| it.kind == SymbolKind::Function);
        let functions = functions.filter(|it| section.contains(&it.offset));
        let own = functions.clone().filter(|it| it.offset <= offset);
        let own = own.max_by_key(|it| it.offset);
        let next = functions
            .map(|it| it.offset)
            .filter(|&it| it > offset)
            .min();
        let end = own.map(|it| it.offset.saturating_add(it.size));
        let end = end.filter(|&end| end > offset).or(next);
        Some(own.map_or(section.start, |it| it.offset)..end.unwrap_or(section.end))
    }

    /// `file` is a tail of a source file's path, or any other way to that file.
    pub fn places_of_line(&self, file: &str, line: u64) -> Option<(Position, Vec<u64>)> {
        self.source().places_of_line(file, line).or_else(|| {
            let real = std::path::Path::new(file).canonicalize().ok()?;
            let mut files = self.source().files().into_iter();
            let same = files.find(|it| it.path.canonicalize().is_ok_and(|it| it == real))?;
            self.source().places_of_line(same.path.to_str()?, line)
        })
    }

    pub(crate) fn has_lines_around(&self, offset: u64) -> bool {
        let function = self.function_around(offset).unwrap_or(offset..offset);
        [offset, function.start]
            .iter()
            .any(|&it| self.source().position(it).is_some())
    }

    /// The offsets of the instructions of the function around `offset`, up to that.
    pub fn starts_before(&self, offset: u64) -> impl Iterator<Item = u64> {
        let size = |at: u64| {
            self.stage
                .instruction(self.base + at)
                .map_or(4, |it| it.size)
        };
        let start = self.function_around(offset).map(|function| function.start);
        std::iter::successors(start, move |&at| Some(at + u64::from(size(at))))
            .take_while(move |&at| at <= offset)
    }

    /// The names of functions, labels and variables.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.unit.symbols().iter().map(|it| it.name.as_str())
    }

    /// Those of functions and labels, at `offset`.
    pub fn label_at(&self, offset: u64) -> Option<&str> {
        let mut symbols = self.unit.symbols().iter();
        let label = symbols.find(|it| it.offset == offset && it.kind == SymbolKind::Label);
        label.map(|it| it.name.as_str())
    }
}
