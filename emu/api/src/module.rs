//! Code that has been placed in a GPU's memory.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use gcnemu_core::{Code, Level, Memory, Program, Registers, Symbol};
use gcnemu_isa_decode::Generation;
use gcnemu_object::{self as object, SymbolKind};

use crate::inspect::needs::{Need, foreign_needs};
use crate::{CodeObject, KernelInfo, Result};

/// A code object in the memory of one [`Gpu`](crate::Gpu), with its own global variables.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    gpu: u64,
    object: CodeObject,
    /// One for each unit of the code object.
    code: Vec<Arc<Code>>,
    programs: Mutex<HashMap<ProgramKey, Arc<Program>>>,
    foreign_needs: Mutex<HashMap<Place, Arc<[Need]>>>,
}

/// A kernel's unit, and its index there.
type Place = (usize, usize);

/// A kernel, the level that it was translated for, and whether it is observed.
type ProgramKey = (Place, Level, bool);

/// A kernel of a [`Module`], ready to be launched.
#[derive(Clone)]
pub struct Kernel {
    module: Module,
    place: Place,
    info: Arc<KernelInfo>,
}

impl Module {
    pub(crate) fn load(gpu: u64, object: &CodeObject, memory: &mut Memory) -> Result<Module> {
        let code = (0..object.0.units.len())
            .map(|index| place(object, index, memory))
            .collect::<Result<_>>()?;
        Ok(Module(Arc::new(Loaded {
            gpu,
            object: object.clone(),
            code,
            programs: Mutex::default(),
            foreign_needs: Mutex::default(),
        })))
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let contents = &self.0.object.0;
        let index = contents.names.choose(&contents.kernels, Some(name))?;
        let info = Arc::new(contents.kernels[index].clone());
        Ok(Kernel {
            module: self.clone(),
            place: contents.places[index],
            info,
        })
    }

    pub(crate) fn bases(&self) -> impl Iterator<Item = u64> {
        self.0.code.iter().map(|code| code.base)
    }

    /// The kernels that construct global variables.
    pub(crate) fn initialisers(&self) -> Vec<Kernel> {
        let mut kernels = Vec::new();
        for (unit_index, unit) in self.0.object.0.units.iter().enumerate() {
            for (index, kernel) in unit.kernels().iter().enumerate() {
                if kernel.kind == object::KernelKind::Init {
                    let info = Arc::new(KernelInfo::new(kernel, 1));
                    kernels.push(Kernel {
                        module: self.clone(),
                        place: (unit_index, index),
                        info,
                    });
                }
            }
        }
        kernels
    }
}

fn place(object: &CodeObject, index: usize, memory: &mut Memory) -> Result<Arc<Code>> {
    let (unit, object) = (&object.0.units[index], object.clone());
    let source_line = move |offset| {
        let line = object.0.units[index].line_at(offset)?;
        Some((line.file, line.number))
    };
    let base = memory.allocate(unit.image_size(), "the code object")?;
    if let Err(error) = unit.link(base, memory.bytes_mut(base).unwrap_or_default()) {
        memory.free(base);
        return Err(error);
    }
    point_to_managed_variables(unit, base, memory.bytes_mut(base).unwrap_or_default());
    memory.restrict_writes(
        base,
        unit.writable().start as usize..unit.writable().end as usize,
    );
    let functions = unit
        .symbols()
        .iter()
        .filter(|symbol| symbol.kind == SymbolKind::Function);
    let functions = functions.map(|symbol| Symbol {
        name: gcnemu_compile::demangled(&symbol.name),
        offsets: symbol.offset..symbol.offset.saturating_add(symbol.size),
    });
    Ok(Arc::new(Code {
        target: unit.target(),
        base,
        source_line: Box::new(source_line),
        executable: unit.executable().into(),
        functions: functions.collect(),
    }))
}

/// HIP reaches `__managed__ int x` through a pointer `x`, and keeps its first value in `x.managed`.
fn point_to_managed_variables(unit: &object::CodeObject, base: u64, image: &mut [u8]) {
    for value in unit.symbols() {
        if let Some(name) = value.name.strip_suffix(".managed")
            && let Some(pointer) = unit.symbols().iter().find(|symbol| symbol.name == name)
            && let Some(place) = image
                .get_mut(pointer.offset as usize..)
                .and_then(<[u8]>::first_chunk_mut)
        {
            *place = (base + value.offset).to_le_bytes();
        }
    }
}

impl Kernel {
    /// Its signature and resources.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    pub(crate) fn gpu(&self) -> u64 {
        self.module.0.gpu
    }

    pub(crate) fn unit(&self) -> &object::CodeObject {
        &self.module.0.object.0.units[self.place.0]
    }

    pub(crate) fn definition(&self) -> &object::Kernel {
        &self.unit().kernels()[self.place.1]
    }

    /// The address of its unit's image.
    pub(crate) fn base(&self) -> u64 {
        self.module.0.code[self.place.0].base
    }

    /// Kept with the module, so that code is translated once for all launches.
    pub(crate) fn program(&self, level: Level, is_observed: bool) -> Arc<Program> {
        let mut programs = self
            .module
            .0
            .programs
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let code = &self.module.0.code[self.place.0];
        let new = || {
            let program =
                Program::new(self.info.demangled(), code.clone(), self.registers(), level);
            Arc::new(if is_observed {
                program.observed()
            } else {
                program
            })
        };
        programs
            .entry((self.place, level, is_observed))
            .or_insert_with(new)
            .clone()
    }

    /// Kept with the module, so that only the first launch searches the code.
    pub(crate) fn foreign_needs(&self) -> Arc<[Need]> {
        let known = self.module.0.foreign_needs.lock();
        let mut known = known.unwrap_or_else(PoisonError::into_inner);
        let search = || foreign_needs(self.unit(), self.definition()).into();
        known.entry(self.place).or_insert_with(search).clone()
    }

    fn registers(&self) -> Registers {
        let descriptor = &self.definition().descriptor;
        let (total, generation) = (
            descriptor.vgprs,
            self.unit().target().processor.generation(),
        );
        let (vgprs, agprs) = match descriptor.accum_offset {
            // AGPRs are the top of one file, so VGPRs beyond the offset are theirs.
            Some(offset) => (offset.min(total), total.saturating_sub(offset)),
            None if generation == Generation::Cdna1 => (total, total),
            None => (total, 0),
        };
        Registers {
            sgprs: descriptor.sgprs,
            vgprs,
            agprs,
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("target", &self.0.object.target())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel")
            .field(&self.info.signature())
            .finish()
    }
}
