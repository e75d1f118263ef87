//! A kernel's code, translated as it is reached and shared between threads.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, PoisonError, RwLock};

use gcnemu_diagnostic::{FindingKind, Site};
use gcnemu_isa_decode::{DecodeError, Instruction, Target, decode};

use crate::block::{Block, Edge, Key};
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::memory::Memory;
use crate::observe::Observed;
use crate::simd::Level;
use crate::translate::translate;
use crate::wave::Layout;

/// Machine code in memory. Offsets count from `base`.
pub struct Code {
    pub target: Target,
    pub base: u64,
    /// Kernels must not be able to write these.
    pub executable: Vec<Range<u64>>,
    pub functions: Vec<Symbol>,
    pub source_line: Box<SourceLine>,
}

/// Gives the file and line of an offset.
pub type SourceLine = dyn Fn(u64) -> Option<(String, u64)> + Send + Sync;

/// Picks the instructions that a steered wave stops before.
pub type Marks = dyn Fn(u64, &Instruction) -> bool + Send + Sync;

pub struct Symbol {
    pub name: String,
    pub offsets: Range<u64>,
}

/// How many registers a wave is given. Using another is a `register-limit` finding.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
}

/// The fields of MODE that a wave starts with, as the register encodes them.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatMode {
    pub rounding: [u8; 2],
    pub denormals: [u8; 2],
    pub dx10_clamp: bool,
    pub ieee: bool,
    pub fp16_overflow: bool,
    pub exceptions: u16,
}

impl FloatMode {
    pub(crate) fn register(self) -> u32 {
        let fields = |[single, other]: [u8; 2]| u32::from(single & 3 | (other & 3) << 2);
        let bit = |set: bool, bit: u32| if set { bit } else { 0 };
        fields(self.rounding)
            | fields(self.denormals) << 4
            | bit(self.dx10_clamp, Mode::DX10_CLAMP)
            | bit(self.ieee, Mode::IEEE)
            | bit(self.fp16_overflow, Mode::FP16_OVERFLOW)
            | u32::from(self.exceptions & 0x1ff) << 12
    }
}

pub struct Program {
    pub(crate) name: String,
    pub(crate) code: Arc<Code>,
    pub(crate) sgprs: u32,
    pub(crate) layout: Layout,
    pub(crate) level: Level,
    pub(crate) observed: Option<Arc<Observed>>,
    pub(crate) marks: Option<Arc<Marks>>,
    pub(crate) longest_block: u32,
    /// Only grows, so a block lives as long as the program.
    blocks: RwLock<HashMap<Key, Arc<Block>>>,
}

impl Program {
    pub fn new(name: String, code: Arc<Code>, registers: Registers, level: Level) -> Program {
        let layout = Layout {
            vgprs: registers.vgprs.clamp(4, 256) as u16,
            agprs: registers.agprs.min(256) as u16,
        };
        Program {
            name,
            code,
            sgprs: registers.sgprs,
            layout,
            level,
            observed: None,
            marks: None,
            longest_block: Block::MAX_INSTRUCTIONS,
            blocks: RwLock::default(),
        }
    }

    fn untranslated(&self) -> Program {
        Program {
            name: self.name.clone(),
            code: self.code.clone(),
            observed: self.observed.clone(),
            marks: self.marks.clone(),
            blocks: RwLock::default(),
            ..*self
        }
    }

    /// The same code, translated so that an [`Observer`](crate::Observer) sees it run.
    pub fn observed(&self) -> Program {
        Program {
            observed: Some(Arc::new(Observed::new(self.untranslated()))),
            ..self.untranslated()
        }
    }

    /// The same code, with the same ids for an observer, translated for a [`Stage`](crate::Stage).
    pub fn steered(&self, marks: Arc<Marks>) -> Program {
        Program {
            marks: Some(marks),
            ..self.untranslated()
        }
    }

    /// The same code in blocks of at most so many instructions, after each of which a wave can stop.
    pub fn in_blocks_of(&self, instructions: u32) -> Program {
        Program {
            longest_block: instructions.min(Block::MAX_INSTRUCTIONS),
            ..self.untranslated()
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn target(&self) -> Target {
        self.code.target
    }

    pub fn registers(&self) -> Registers {
        Registers {
            sgprs: self.sgprs,
            vgprs: self.layout.vgprs.into(),
            agprs: self.layout.agprs.into(),
        }
    }

    #[inline(never)]
    pub(crate) fn block(&self, key: Key, memory: &Memory) -> &Block {
        let known = self
            .blocks
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
            .map(Arc::as_ptr);
        let block = known.unwrap_or_else(|| {
            let mut blocks = self.blocks.write().unwrap_or_else(PoisonError::into_inner);
            Arc::as_ptr(
                blocks
                    .entry(key)
                    .or_insert_with(|| Arc::new(translate(self, memory, key))),
            )
        });
        // SAFETY: no block is removed or changed until `self` is dropped.
        unsafe { &*block }
    }

    /// The block that a jump from `from`, a block of this program, leads to.
    #[inline(always)]
    pub(crate) fn follow<'p>(
        &'p self,
        from: &'p Block,
        edge: &'p Edge,
        memory: &Memory,
    ) -> &'p Block {
        // SAFETY: a link is null or was stored below, and that block lives as long as `from` does.
        unsafe { edge.link.load(Acquire).as_ref() }.unwrap_or_else(|| {
            let next = self.block(
                Key {
                    pc: edge.target,
                    ..from.key
                },
                memory,
            );
            edge.link
                .store(std::ptr::from_ref(next).cast_mut(), Release);
            next
        })
    }

    /// Up to the longest instruction's worth of code at `pc`.
    fn bytes_at(&self, pc: u64, memory: &Memory) -> Option<Vec<u8>> {
        let offset = pc.wrapping_sub(self.code.base);
        let range = self
            .code
            .executable
            .iter()
            .find(|range| range.contains(&offset))?;
        let mut bytes = vec![0; (range.end - offset).min(16) as usize];
        memory.span(pc, false).read(pc, &mut bytes)?;
        pc.is_multiple_of(4).then_some(bytes)
    }

    pub(crate) fn instruction(&self, pc: u64, memory: &Memory) -> Faulting<Instruction> {
        let processor = self.code.target.processor;
        let bytes = self.bytes_at(pc, memory).ok_or_else(|| {
            Fault::new(
                FindingKind::IllegalInstruction,
                format!("the wave reached {pc:#x}, where there is no code"),
            )
        })?;
        decode(processor, &bytes).map_err(|why| match why {
            DecodeError::SplitRegisters => {
                Fault::unsupported("a group of registers that holds both s101 and s102")
            }
            _ => Fault::illegal(format!("not an instruction of {processor}: {why}")),
        })
    }

    /// A site with all that depends only on the code filled in.
    pub(crate) fn site(&self, pc: u64, memory: &Memory) -> Site {
        let offset = pc.wrapping_sub(self.code.base);
        let function = self
            .code
            .functions
            .iter()
            .find(|function| function.offsets.contains(&offset));
        let bytes = self.bytes_at(pc, memory);
        let mut site = Site::default();
        site.pc = if offset < 1 << 32 { offset } else { pc };
        (site.file, site.line) = (self.code.source_line)(offset).unzip();
        site.symbol = function
            .map(|function| format!("{}+{:#x}", function.name, offset - function.offsets.start));
        site.instruction = match (
            self.instruction(pc, memory),
            bytes.as_deref().and_then(<[u8]>::first_chunk),
        ) {
            (Ok(instruction), _) => instruction.display(self.code.target.processor).to_string(),
            (Err(_), Some(&dword)) => format!(".long {:#010x}", u32::from_le_bytes(dword)),
            (Err(_), None) => "(no code)".to_owned(),
        };
        site
    }
}
