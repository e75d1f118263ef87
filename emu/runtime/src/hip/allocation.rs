//! The table of all the memory that kernels can reach, by the address that the program has for it.
//!
//! Device memory has addresses that no host pointer can have, far apart. Pinned and managed memory
//! lie at their host addresses.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gcnemu::inspect::HostBytes;

use super::{Code, Hip, device, error, require};
use crate::definedness::Fresh;
use crate::lock;
use crate::machine::{Placed, memory_bytes};
use crate::pointer::HostPointer;

const PAGE_BYTES: usize = 4096;

static TABLE: Mutex<BTreeMap<u64, Arc<Allocation>>> = Mutex::new(BTreeMap::new());
static USED_BYTES: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Pinned,
    Managed,
    /// The program's own memory.
    Registered,
    /// A `__device__` or `__constant__` variable, inside its code object.
    Variable,
    /// A `__managed__` variable.
    ManagedVariable,
}

pub struct Allocation {
    pub kind: Kind,
    pub flags: u32,
    pub address: u64,
    pub bytes: HostBytes,
    /// A variable is there as long as its code is.
    placed: Option<Placed>,
    _fresh: Option<Fresh>,
}

impl Kind {
    pub fn is_on_device(self) -> bool {
        matches!(self, Kind::Device | Kind::Variable)
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Kind::Managed | Kind::ManagedVariable)
    }

    fn name(self) -> &'static str {
        match self {
            Kind::Device => "a block of device memory",
            Kind::Pinned => "a block of pinned memory",
            Kind::Managed => "a block of managed memory",
            Kind::Registered => "a block of registered memory",
            Kind::Variable | Kind::ManagedVariable => "a variable",
        }
    }
}

impl Allocation {
    fn end(&self) -> u64 {
        self.address + self.bytes.size() as u64
    }

    /// Its bytes from `address` on.
    pub fn rest(&self, address: u64) -> Option<HostBytes> {
        let offset = address.checked_sub(self.address)? as usize;
        self.bytes
            .part(offset, self.bytes.size().checked_sub(offset)?)
    }

    fn charged_bytes(&self) -> u64 {
        let is_own = self.placed.is_some() && !self.bytes.is_borrowed();
        if is_own { self.bytes.size() as u64 } else { 0 }
    }

    fn publish(self) -> u64 {
        USED_BYTES.fetch_add(self.charged_bytes(), Relaxed);
        let address = self.address;
        lock(&TABLE).insert(address, Arc::new(self));
        address
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        USED_BYTES.fetch_sub(self.charged_bytes(), Relaxed);
    }
}

pub fn free_bytes() -> u64 {
    memory_bytes().saturating_sub(USED_BYTES.load(Relaxed))
}

/// Gives the address of zeroed bytes, or null for none.
pub fn allocate(kind: Kind, size: usize, flags: u32) -> Hip<u64> {
    let machine = device::machine()?;
    error::no_fault()?;
    if size == 0 {
        return Ok(0);
    }
    require(size as u64 <= free_bytes(), Code::OutOfMemory)?;
    let padded = size + machine.settings.padding as usize;
    let alignment = if kind == Kind::Device {
        HostBytes::ALIGNMENT
    } else {
        PAGE_BYTES
    };
    let all = HostBytes::aligned(padded, alignment).ok_or(Code::OutOfMemory)?;
    let bytes = all.part(0, size).ok_or(Code::OutOfMemory)?;
    let placed = match kind {
        Kind::Device => machine.place(all, kind.name()).ok_or(Code::OutOfMemory)?,
        _ => machine.place_at_host_address(all, kind.name()),
    };
    let (address, placed) = (placed.address, Some(placed));
    let _fresh = (kind == Kind::Device).then(|| Fresh::new(&bytes));
    Ok(Allocation {
        kind,
        flags,
        address,
        bytes,
        placed,
        _fresh,
    }
    .publish())
}

pub fn register(bytes: HostBytes, flags: u32) -> Hip {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let (machine, _guard) = (device::machine()?, lock(&ONE_AT_A_TIME));
    let (address, end) = (bytes.addresses().start as u64, bytes.addresses().end as u64);
    require(!machine.addresses.covers(address), Code::InvalidValue)?;
    let overlaps = lock(&TABLE)
        .range(..end)
        .next_back()
        .is_some_and(|(_, below)| below.end() > address);
    require(!overlaps, Code::HostMemoryAlreadyRegistered)?;
    let kind = Kind::Registered;
    let placed = Some(machine.place_at_host_address(bytes.clone(), kind.name()));
    Allocation {
        kind,
        flags,
        address,
        bytes,
        placed,
        _fresh: None,
    }
    .publish();
    Ok(())
}

pub fn add_variable(address: u64, bytes: HostBytes) {
    Allocation {
        kind: Kind::Variable,
        flags: 0,
        address,
        bytes,
        placed: None,
        _fresh: None,
    }
    .publish();
}

/// Takes out the allocation that starts at `address`. Kernels can reach it until it is dropped.
pub fn remove(address: u64, kinds: &[Kind]) -> Option<Arc<Allocation>> {
    let mut table = lock(&TABLE);
    table
        .get(&address)
        .filter(|allocation| kinds.contains(&allocation.kind))?;
    table.remove(&address)
}

pub fn clear() {
    let is_freed = |_: &u64, allocation: &mut Arc<Allocation>| {
        !matches!(allocation.kind, Kind::Variable | Kind::ManagedVariable)
    };
    // They are dropped only once the table is unlocked, since that may wait for a kernel.
    let _freed = Vec::from_iter(lock(&TABLE).extract_if(.., is_freed));
}

pub fn containing(address: u64) -> Option<Arc<Allocation>> {
    let table = lock(&TABLE);
    let (_, below) = table.range(..=address).next_back()?;
    (address < below.end()).then(|| below.clone())
}

/// The bytes that a copy or a fill names, and whether kernels can reach them.
pub fn locate(pointer: HostPointer, size: usize) -> Hip<(HostBytes, bool)> {
    let address = pointer.address() as u64;
    let refusal = |cause: String| Err(error::explained(Code::InvalidValue, cause));
    let allocation = containing(address);
    match allocation.as_ref().map(|found| {
        (
            found,
            found.rest(address).and_then(|rest| rest.part(0, size)),
        )
    }) {
        Some((_, Some(bytes))) => Ok((bytes, true)),
        // The program's memory may go on after the part that it registered.
        Some((found, None)) if found.kind != Kind::Registered => {
            let (offset, name, whole) = (
                address - found.address,
                found.kind.name(),
                found.bytes.size(),
            );
            refusal(format!(
                "{size} bytes at offset {offset} do not fit in {name} of {whole} bytes"
            ))
        }
        _ if device::machine()?.addresses.covers(address) => refusal(format!(
            "{address:#x} is in no block of device memory; it may have been freed"
        )),
        _ => Ok((pointer.bytes(size).ok_or(Code::InvalidValue)?, false)),
    }
}
