//! Kernel objects, and their arguments.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use gcnemu::inspect::Inspected;
use gcnemu::{ImageType, KernelInfo, ParameterKind};
use gcnemu_object::{self as object, Access};
use opencl_sys::*;

use super::build::Executable;
use super::handle::{Handle, Object, Raw, publish};
use super::info::Info;
use super::memory::Mem;
use super::pointer::{In, Out};
use super::program::Program;
use super::sampler::Sampler;
use super::{Cl, kernel_info, require};
use crate::lock;
use crate::machine::Argument;

/// What all the objects of one kernel share.
pub struct Entry {
    pub metadata: object::Metadata,
    /// The explicit ones.
    pub parameters: Vec<object::Argument>,
    pub needs_whole_workgroups: bool,
    /// Its work-items, and how long it took.
    pub last_launch: Mutex<Option<(u64, Duration)>>,
}

#[derive(Clone)]
pub enum Setting {
    Plain(Argument),
    /// The specification forbids a kernel to keep its arguments alive.
    Memory(Weak<Mem>),
}

pub struct Kernel {
    handle: Handle,
    pub program: Arc<Program>,
    pub executable: Arc<Executable>,
    pub index: usize,
    pub settings: Mutex<Vec<Option<Setting>>>,
}

impl Entry {
    /// Only code objects of version 5 and later record `is_uniform` themselves.
    pub fn new(kernel: Inspected, is_uniform: bool) -> Entry {
        let (metadata, arguments) = (&kernel.definition.metadata, &kernel.definition.arguments);
        let explicit = arguments
            .iter()
            .flatten()
            .filter(|argument| !argument.kind.is_hidden());
        let is_old = metadata
            .language_version
            .is_some_and(|[major, _]| major < 2);
        Entry {
            metadata: metadata.clone(),
            parameters: explicit.cloned().collect(),
            needs_whole_workgroups: is_uniform || is_old || metadata.uniform_work_group_size,
            last_launch: Mutex::default(),
        }
    }
}

impl Kernel {
    fn new(program: &Arc<Program>, executable: &Arc<Executable>, index: usize) -> Kernel {
        program.kernel_objects.fetch_add(1, SeqCst);
        Kernel {
            handle: Handle::new(),
            program: program.clone(),
            executable: executable.clone(),
            index,
            settings: Mutex::new(vec![None; executable.entries[index].parameters.len()]),
        }
    }

    pub fn about(&self) -> &KernelInfo {
        &self.executable.kernels()[self.index]
    }

    pub fn entry(&self) -> &Entry {
        &self.executable.entries[self.index]
    }

    /// Its own, and that of the local pointers that have been set.
    pub fn lds_bytes(&self) -> u64 {
        let add = |total: u64, (parameter, setting): (&object::Argument, &Option<Setting>)| {
            let Some(Setting::Plain(Argument::Local(bytes))) = setting else {
                return total;
            };
            let alignment = parameter.pointee_alignment.unwrap_or(1).max(1);
            total.next_multiple_of(alignment.into()) + u64::from(*bytes)
        };
        let (parameters, settings) = (self.entry().parameters.iter(), lock(&self.settings));
        parameters
            .zip(settings.iter())
            .fold(self.about().lds_bytes.into(), add)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernel_objects.fetch_sub(1, SeqCst);
    }
}

impl Object for Kernel {
    const INVALID: i32 = CL_INVALID_KERNEL;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => self.about().name.as_str().into(),
            CL_KERNEL_NUM_ARGS => (self.entry().parameters.len() as u32).into(),
            CL_KERNEL_REFERENCE_COUNT => self.handle.references().into(),
            CL_KERNEL_CONTEXT => self.program.context.raw().into(),
            CL_KERNEL_PROGRAM => self.program.raw().into(),
            CL_KERNEL_ATTRIBUTES => kernel_info::attributes(&self.entry().metadata).into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

pub fn create(program: Raw<Program>, name: In<u8>) -> Cl<Raw<Kernel>> {
    let program = program.get()?;
    let (executable, name) = (program.executable()?, name.text().ok_or(CL_INVALID_VALUE)?);
    let index = executable
        .kernels()
        .iter()
        .position(|kernel| kernel.name == name);
    let index = index.ok_or(CL_INVALID_KERNEL_NAME)?;
    if !executable.kernels()[index].has_metadata {
        let reason =
            format!("error: kernel `{name}` has no metadata to say what its arguments are");
        return Err(program
            .context
            .explain(CL_INVALID_KERNEL_DEFINITION, reason));
    }
    Ok(publish(Kernel::new(&program, &executable, index)))
}

pub fn create_all(
    program: Raw<Program>,
    room: u32,
    kernels: Out<Raw<Kernel>>,
    count: Out<u32>,
) -> Cl {
    let program = program.get()?;
    let executable = program.executable()?;
    let all = executable.kernels().iter().enumerate();
    let usable =
        Vec::from_iter(all.filter_map(|(index, kernel)| kernel.has_metadata.then_some(index)));
    if !kernels.is_null() {
        require(room as usize >= usable.len(), CL_INVALID_VALUE)?;
        let new = |&index: &usize| publish(Kernel::new(&program, &executable, index));
        kernels.set_all(&Vec::from_iter(usable.iter().map(new)));
    }
    count.set(usable.len() as u32);
    Ok(())
}

pub fn clone(kernel: Raw<Kernel>) -> Cl<Raw<Kernel>> {
    let kernel = kernel.get()?;
    let copy = Kernel::new(&kernel.program, &kernel.executable, kernel.index);
    lock(&copy.settings).clone_from(&lock(&kernel.settings));
    Ok(publish(copy))
}

fn image(parameter: &object::Argument, image: Arc<Mem>) -> Cl<Setting> {
    let picture = image.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?;
    let declared = parameter.type_name.as_deref().and_then(ImageType::declared);
    let forbidden = match parameter.access {
        Some(Access::ReadOnly) => CL_MEM_WRITE_ONLY,
        Some(Access::WriteOnly) => CL_MEM_READ_ONLY,
        _ => 0,
    };
    let is_its_type = declared.is_none_or(|declared| declared == picture.texture.image_type);
    require(
        is_its_type && image.flags & forbidden == 0,
        CL_INVALID_ARG_VALUE,
    )?;
    Ok(Setting::Memory(Arc::downgrade(&image)))
}

pub fn set_argument(kernel: Raw<Kernel>, index: u32, size: usize, value: In<u8>) -> Cl {
    let (kernel, index) = (kernel.get()?, index as usize);
    let parameter = kernel
        .entry()
        .parameters
        .get(index)
        .ok_or(CL_INVALID_ARG_INDEX)?;
    let handle = || {
        require(size == size_of::<usize>(), CL_INVALID_ARG_SIZE)?;
        Ok::<_, i32>(value.cast::<usize>().get())
    };
    let setting = match kernel.about().parameters[index].kind {
        ParameterKind::Value => {
            require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size == parameter.size as usize, CL_INVALID_ARG_SIZE)?;
            Setting::Plain(Argument::Value(value.take(size).unwrap_or_default()))
        }
        ParameterKind::Local => {
            require(value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size != 0, CL_INVALID_ARG_SIZE)?;
            Setting::Plain(Argument::Local(size.try_into().unwrap_or(u32::MAX)))
        }
        ParameterKind::Buffer => match handle()?.unwrap_or(0) {
            0 => Setting::Plain(Argument::Value(vec![0; parameter.size as usize])),
            address => {
                let buffer = Raw::<Mem>::at(address).get()?;
                require(buffer.picture.is_none(), CL_INVALID_MEM_OBJECT)?;
                Setting::Memory(Arc::downgrade(&buffer))
            }
        },
        ParameterKind::Image => image(
            parameter,
            Raw::at(handle()?.ok_or(CL_INVALID_ARG_VALUE)?).get()?,
        )?,
        ParameterKind::Sampler => {
            let sampler = Raw::<Sampler>::at(handle()?.ok_or(CL_INVALID_ARG_VALUE)?).get()?;
            Setting::Plain(Argument::Sampler(sampler.value))
        }
        _ => return Err(CL_INVALID_ARG_VALUE),
    };
    lock(&kernel.settings)[index] = Some(setting);
    Ok(())
}
