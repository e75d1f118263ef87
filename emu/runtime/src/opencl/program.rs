//! Programs: making them, and what they tell.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use opencl_sys::*;

use super::build::{Binary, Executable};
use super::context::Context;
use super::device::{self, Device, device};
use super::handle::{Handle, Object, Raw, publish};
use super::info::{self, Info};
use super::pointer::{In, Out};
use super::{Cl, require};
use crate::lock;

pub enum Origin {
    Source(Vec<u8>),
    /// With the id and the size of each specialisation constant.
    Spirv(Vec<u8>, Vec<(u32, usize)>),
    Binary,
    Linked,
}

pub struct Program {
    handle: Handle,
    pub context: Arc<Context>,
    pub origin: Origin,
    pub build: Mutex<Build>,
    /// It cannot be built again while it has any.
    pub kernel_objects: AtomicUsize,
}

pub struct Build {
    pub status: i32,
    pub options: Option<String>,
    pub log: String,
    pub binary: Option<Binary>,
    pub constants: Vec<(u32, Vec<u8>)>,
}

impl Program {
    pub fn new(context: Arc<Context>, origin: Origin, binary: Option<Binary>) -> Arc<Program> {
        Arc::new(Program {
            handle: Handle::new(),
            context,
            origin,
            build: Mutex::new(Build {
                status: CL_BUILD_NONE,
                options: None,
                log: String::new(),
                binary,
                constants: Vec::new(),
            }),
            kernel_objects: AtomicUsize::new(0),
        })
    }

    pub fn executable(&self) -> Cl<Arc<Executable>> {
        let build = lock(&self.build);
        match (&build.binary, build.status) {
            (Some(Binary::Executable(executable)), CL_BUILD_SUCCESS | CL_BUILD_NONE) => {
                Ok(executable.clone())
            }
            _ => Err(CL_INVALID_PROGRAM_EXECUTABLE),
        }
    }

    /// The specification wants the option. Programs that give none at all get it from other platforms.
    pub fn shows_arguments(&self) -> bool {
        let is_asked = |options: &String| options.contains("-cl-kernel-arg-info");
        !matches!(self.origin, Origin::Source(_))
            || lock(&self.build).options.as_ref().is_none_or(is_asked)
    }

    pub fn has_kernel_objects(&self) -> bool {
        self.kernel_objects.load(SeqCst) != 0
    }

    fn binary(&self) -> Vec<u8> {
        lock(&self.build)
            .binary
            .as_ref()
            .map(Binary::to_bytes)
            .unwrap_or_default()
    }
}

impl Object for Program {
    const INVALID: i32 = CL_INVALID_PROGRAM;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match (name, &self.origin) {
            (CL_PROGRAM_REFERENCE_COUNT, _) => self.handle.references().into(),
            (CL_PROGRAM_CONTEXT, _) => self.context.raw().into(),
            (CL_PROGRAM_NUM_DEVICES, _) => 1u32.into(),
            (CL_PROGRAM_DEVICES, _) => device().raw().into(),
            (CL_PROGRAM_SOURCE, Origin::Source(source)) => Info::string(source),
            (CL_PROGRAM_SOURCE, _) => "".into(),
            (CL_PROGRAM_IL, Origin::Spirv(module, _)) => Info(module.clone()),
            (CL_PROGRAM_IL, _) => Info::default(),
            (CL_PROGRAM_BINARY_SIZES, _) => self.binary().len().into(),
            (CL_PROGRAM_NUM_KERNELS, _) => self.executable()?.kernels().len().into(),
            (CL_PROGRAM_KERNEL_NAMES, _) => {
                let executable = self.executable()?;
                let names = executable
                    .kernels()
                    .iter()
                    .map(|kernel| kernel.name.as_str());
                Vec::from_iter(names).join(";").into()
            }
            // Constructors run before the first kernel, so the program has nothing to do about them.
            (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
                self.executable().map(|_| false)?.into()
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

pub fn info(program: Raw<Program>, name: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Cl {
    if name != CL_PROGRAM_BINARIES {
        return info::get(program, name, room, value, size);
    }
    // Here the value is the program's own list of places to write to.
    let program = program.get()?;
    require(
        value.is_null() || room >= size_of::<usize>(),
        CL_INVALID_VALUE,
    )?;
    if let Some(place) = value.as_in::<Out<u8>>().get() {
        place.set_all(&program.binary());
    }
    size.set(size_of::<usize>());
    Ok(())
}

pub fn build_info(
    program: Raw<Program>,
    device: Raw<Device>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Cl {
    let program = program.get()?;
    device.get()?;
    let build = lock(&program.build);
    let answer: Info = match (name, &build.binary) {
        (CL_PROGRAM_BUILD_STATUS, _) => build.status.into(),
        (CL_PROGRAM_BUILD_OPTIONS, _) => build.options.as_deref().unwrap_or_default().into(),
        (CL_PROGRAM_BUILD_LOG, _) => build.log.as_str().into(),
        (CL_PROGRAM_BINARY_TYPE, None) => CL_PROGRAM_BINARY_TYPE_NONE.into(),
        (CL_PROGRAM_BINARY_TYPE, Some(binary)) => binary.kind().into(),
        (CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, Some(Binary::Executable(executable))) => {
            (gcnemu::inspect::global_variable_bytes(&executable.code.object) as usize).into()
        }
        (CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, _) => 0usize.into(),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.give(room, value, size)
}

pub fn create_with_source(
    context: Raw<Context>,
    count: u32,
    strings: In<In<u8>>,
    lengths: In<usize>,
) -> Cl<Raw<Program>> {
    let context = context.get()?;
    let strings = strings.list(count).filter(|strings| !strings.is_empty());
    let mut source = Vec::new();
    for (index, string) in strings.ok_or(CL_INVALID_VALUE)?.into_iter().enumerate() {
        let piece = match lengths.at(index) {
            Some(length @ 1..) => string.take(length),
            _ => string.string(),
        };
        let piece = piece.ok_or(CL_INVALID_VALUE)?;
        // Programs often count the closing zero, or give the size of a buffer that is not full.
        source.extend(piece.into_iter().take_while(|&byte| byte != 0));
    }
    Ok(publish(Program::new(context, Origin::Source(source), None)))
}

pub fn create_with_binary(
    context: Raw<Context>,
    count: u32,
    devices: In<Raw<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<i32>,
) -> Cl<Raw<Program>> {
    let context = context.get()?;
    require(count != 0, CL_INVALID_VALUE)?;
    device::check_list(count, devices)?;
    require(!lengths.is_null() && !binaries.is_null(), CL_INVALID_VALUE)?;
    let read = |index: usize| {
        let length = lengths.at(index).filter(|&length| length != 0);
        let bytes = length.and_then(|length| binaries.at(index)?.take(length));
        Binary::from_bytes(bytes.ok_or(CL_INVALID_VALUE)?).map_err(|error| {
            // Programs try binaries that they cached for another driver, so this is no news to the user.
            context.notify(error);
            CL_INVALID_BINARY
        })
    };
    let read = Vec::from_iter((0..count as usize).map(read));
    let status = |binary: &Cl<Binary>| binary.as_ref().err().copied().unwrap_or(CL_SUCCESS);
    statuses.set_all(&Vec::from_iter(read.iter().map(status)));
    let binary = read.into_iter().collect::<Cl<Vec<_>>>()?.pop();
    Ok(publish(Program::new(context, Origin::Binary, binary)))
}

pub fn create_with_il(context: Raw<Context>, module: In<u8>, length: usize) -> Cl<Raw<Program>> {
    let context = context.get()?;
    if device().spirv_versions.is_empty() {
        let advice = "error: SPIR-V needs llvm-spirv; `gcnemu doctor` says how to get it";
        return Err(context.explain(CL_INVALID_OPERATION, advice));
    }
    let module = module.take(length).filter(|module| !module.is_empty());
    let module = module.ok_or(CL_INVALID_VALUE)?;
    let constants = gcnemu_compile::spirv_constants(&module)
        .map_err(|error| context.explain(CL_INVALID_VALUE, error))?;
    Ok(publish(Program::new(
        context,
        Origin::Spirv(module, constants),
        None,
    )))
}

pub fn set_constant(program: Raw<Program>, id: u32, size: usize, value: In<u8>) -> Cl {
    let program = program.get()?;
    let Origin::Spirv(_, declared) = &program.origin else {
        return Err(CL_INVALID_PROGRAM);
    };
    let declared = declared.iter().find(|constant| constant.0 == id);
    require(
        declared.ok_or(CL_INVALID_SPEC_ID)?.1 == size,
        CL_INVALID_VALUE,
    )?;
    let value = value.take(size).ok_or(CL_INVALID_VALUE)?;
    let constants = &mut lock(&program.build).constants;
    constants.retain(|constant| constant.0 != id);
    constants.push((id, value));
    Ok(())
}
