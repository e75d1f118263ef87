//! Memory objects: what buffers and images share, and making buffers.

use std::sync::{Arc, Mutex};

use gcnemu::inspect::HostBytes;
use opencl_sys::*;

use super::command::{Pace, Request};
use super::context::Context;
use super::device::{ALIGNMENT_BYTES, device};
use super::event::Event;
use super::handle::{Destructors, Handle, Object, Raw, publish};
use super::image::Picture;
use super::info::Info;
use super::map::Mapping;
use super::pointer::{HostPointer, In, Out};
use super::queue::Queue;
use super::{Cl, require};
use crate::definedness::Fresh;
use crate::lock;
use crate::machine::Memory;

pub const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_MEMORY: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Fields are dropped in order: the program hears of the end when no kernel can reach the bytes.
pub struct Mem {
    /// What kernels can reach: its bytes, and any padding.
    pub memory: Arc<Memory>,
    pub bytes: HostBytes,
    destructors: Destructors<Mem>,
    handle: Handle,
    pub context: Arc<Context>,
    pub flags: u64,
    pub properties: Vec<u64>,
    /// The buffer that it is a part of, and where in it.
    pub parent: Option<(Arc<Mem>, usize)>,
    pub picture: Option<Picture>,
    pub mappings: Mutex<Vec<Mapping>>,
    pub _fresh: Option<Fresh>,
}

impl Mem {
    pub fn new(context: Arc<Context>, flags: u64, bytes: HostBytes) -> Mem {
        let default = if flags & KERNEL_ACCESS == 0 {
            CL_MEM_READ_WRITE
        } else {
            0
        };
        Mem {
            memory: Arc::new(Memory::new(bytes.clone())),
            bytes,
            destructors: Destructors::default(),
            handle: Handle::new(),
            context,
            flags: flags | default,
            properties: Vec::new(),
            parent: None,
            picture: None,
            _fresh: None,
            mappings: Mutex::default(),
        }
    }

    /// A buffer of `size` bytes at `origin` in `whole`, with as much padding as that has room for.
    fn buffer(
        context: Arc<Context>,
        flags: u64,
        whole: &HostBytes,
        origin: usize,
        size: usize,
    ) -> Cl<Mem> {
        let part = |size| whole.part(origin, size).ok_or(CL_INVALID_VALUE);
        let bytes = part(size)?;
        let padded = part(with_padding(size).min(whole.size() - origin))?;
        Ok(Mem {
            bytes,
            ..Mem::new(context, flags, padded)
        })
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Cl {
        let forbids = |flag: u64| self.flags & (flag | CL_MEM_HOST_NO_ACCESS) != 0;
        let is_forbidden =
            reads && forbids(CL_MEM_HOST_WRITE_ONLY) || writes && forbids(CL_MEM_HOST_READ_ONLY);
        require(!is_forbidden, CL_INVALID_OPERATION)
    }

    /// The flags of an object that is made over this one's bytes. They may allow less, but no more.
    pub fn bequeath(&self, wanted: u64) -> Cl<u64> {
        check_flags(wanted)?;
        require(wanted & HOST_MEMORY == 0, CL_INVALID_VALUE)?;
        let narrow =
            |group: u64, widest: u64, narrowest: u64| match (wanted & group, self.flags & group) {
                (0, own) => Ok(own),
                (new, own) if new == own || own == widest || new == narrowest => Ok(new),
                _ => Err(CL_INVALID_VALUE),
            };
        Ok(narrow(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?
            | narrow(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?
            | self.flags & HOST_MEMORY)
    }

    fn host_address(&self) -> usize {
        let shadow = (self.picture.as_ref()).and_then(|picture| picture.shadow.as_ref());
        match self.flags & CL_MEM_USE_HOST_PTR {
            0 => 0,
            _ => {
                shadow
                    .map_or(&self.bytes, |shadow| &shadow.bytes)
                    .addresses()
                    .start
            }
        }
    }
}

impl AsRef<Destructors<Mem>> for Mem {
    fn as_ref(&self) -> &Destructors<Mem> {
        &self.destructors
    }
}

impl Object for Mem {
    const INVALID: i32 = CL_INVALID_MEM_OBJECT;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        let (parent, picture) = (self.parent.as_ref(), self.picture.as_ref());
        Ok(match name {
            CL_MEM_TYPE => picture
                .map_or(CL_MEM_OBJECT_BUFFER, |picture| picture.kind)
                .into(),
            CL_MEM_FLAGS => self.flags.into(),
            CL_MEM_SIZE => self.bytes.size().into(),
            CL_MEM_HOST_PTR => self.host_address().into(),
            CL_MEM_MAP_COUNT => (lock(&self.mappings).len() as u32).into(),
            CL_MEM_REFERENCE_COUNT => self.handle.references().into(),
            CL_MEM_CONTEXT => self.context.raw().into(),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                (parent.map(|parent| parent.0.raw()).unwrap_or_default()).into()
            }
            CL_MEM_OFFSET => parent.map_or(0, |parent| parent.1).into(),
            CL_MEM_USES_SVM_POINTER => false.into(),
            CL_MEM_PROPERTIES => Info::list(self.properties.iter().copied()),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

impl Request {
    pub fn memory(&self, raw: Raw<Mem>) -> Cl<Arc<Mem>> {
        let memory = raw.get()?;
        self.queue
            .context
            .check_same(&memory.context)
            .map(|()| memory)
    }

    pub fn buffer(&self, raw: Raw<Mem>) -> Cl<Arc<Mem>> {
        let memory = self.memory(raw)?;
        require(memory.picture.is_none(), CL_INVALID_MEM_OBJECT).map(|()| memory)
    }
}

pub fn check_flags(flags: u64) -> Cl {
    let at_most_one = |group: u64| (flags & group).count_ones() <= 1;
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_MEMORY) == 0
        && at_most_one(KERNEL_ACCESS)
        && at_most_one(HOST_ACCESS)
        && (flags & CL_MEM_USE_HOST_PTR == 0 || at_most_one(HOST_MEMORY));
    require(is_valid, CL_INVALID_VALUE)
}

pub fn check_host_pointer(flags: u64, host: HostPointer) -> Cl {
    let is_needed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require(is_needed != host.is_null(), CL_INVALID_HOST_PTR)
}

/// No property is defined for the features that the device has.
pub fn no_properties(properties: In<u64>) -> Cl<Vec<u64>> {
    let properties = properties.properties();
    require(properties.len() <= 1, CL_INVALID_PROPERTY).map(|()| properties)
}

fn with_padding(size: usize) -> usize {
    size + device().machine.settings.padding as usize
}

pub fn allocate(size: usize) -> Cl<HostBytes> {
    HostBytes::zeroed(size).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)
}

pub fn create_buffer(
    context: Raw<Context>,
    flags: u64,
    size: usize,
    host: HostPointer,
) -> Cl<Raw<Mem>> {
    create_buffer_with_properties(context, In::NULL, flags, size, host)
}

pub fn create_buffer_with_properties(
    context: Raw<Context>,
    properties: In<u64>,
    flags: u64,
    size: usize,
    host: HostPointer,
) -> Cl<Raw<Mem>> {
    let (context, properties) = (context.get()?, no_properties(properties)?);
    check_flags(flags)?;
    let sizes = 1..=device().largest_allocation();
    require(sizes.contains(&(size as u64)), CL_INVALID_BUFFER_SIZE)?;
    check_host_pointer(flags, host)?;
    let bytes = match host.bytes(size) {
        Some(given) if flags & CL_MEM_USE_HOST_PTR != 0 => given,
        Some(given) => {
            allocate(with_padding(size)).inspect(|own| own.copy_from(0, &given, 0, size))?
        }
        None => allocate(with_padding(size))?,
    };
    Ok(publish(Mem {
        properties,
        _fresh: host.is_null().then(|| Fresh::new(&bytes)),
        ..Mem::buffer(context, flags, &bytes, 0, size)?
    }))
}

/// It gets an address of its own, so that a kernel which strays into the rest of the buffer faults.
pub fn create_sub_buffer(
    parent: Raw<Mem>,
    flags: u64,
    kind: u32,
    region: In<[usize; 2]>,
) -> Cl<Raw<Mem>> {
    let parent = parent.get()?;
    require(
        parent.parent.is_none() && parent.picture.is_none(),
        CL_INVALID_MEM_OBJECT,
    )?;
    let flags = parent.bequeath(flags)?;
    require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    let [origin, size] = region.get().ok_or(CL_INVALID_VALUE)?;
    require(size != 0, CL_INVALID_BUFFER_SIZE)?;
    parent.bytes.part(origin, size).ok_or(CL_INVALID_VALUE)?;
    require(
        origin.is_multiple_of(ALIGNMENT_BYTES),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
    )?;
    let part = Mem::buffer(
        parent.context.clone(),
        flags,
        &parent.memory.bytes,
        origin,
        size,
    )?;
    Ok(publish(Mem {
        parent: Some((parent, origin)),
        ..part
    }))
}

/// The host and the device have one memory, so nothing moves.
pub fn migrate(
    queue: Raw<Queue>,
    count: u32,
    objects: In<Raw<Mem>>,
    flags: u64,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let objects = objects.list(count).filter(|objects| !objects.is_empty());
    for object in objects.ok_or(CL_INVALID_VALUE)? {
        request.memory(object)?;
    }
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, CL_INVALID_VALUE)?;
    request.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Pace::Short, || Ok(()))
}
