//! Allocating and freeing memory, and asking about pointers.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::allocation::{self, Allocation, Kind};
use super::context::CONTEXT;
use super::copy::{Extent, Pitched};
use super::schedule::{self, Mark, Pace};
use super::{Code, Hip, device, error, give, library, module, require, stream};
use crate::lock;
use crate::machine::memory_bytes;
use crate::pointer::{HostPointer, In, Out};

pub const PITCH_ALIGNMENT: usize = 256;
/// The handle of the only pool, which keeps nothing back.
const POOL: usize = 0x200;
const HOST_ORDINAL: i32 = -1;
const FREEABLE: &[Kind] = &[Kind::Device, Kind::Managed, Kind::Pinned];

/// The calls of `hipFreeAsync` that their streams may not have reached.
static PENDING_FREES: Mutex<VecDeque<Mark>> = Mutex::new(VecDeque::new());

/// `hipPointerAttribute_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PointerAttributes {
    memory_type: u32,
    device: i32,
    device_pointer: u64,
    host_pointer: u64,
    is_managed: u32,
    flags: u32,
}

/// A GPU's pool hands out again what a stream is yet to free, so a program may be far ahead of its frees.
fn allocate_patiently(kind: Kind, size: usize, flags: u32) -> Hip<u64> {
    loop {
        let outcome = allocation::allocate(kind, size, flags);
        if outcome != Err(Code::OutOfMemory) || size as u64 > memory_bytes() {
            return outcome;
        }
        let oldest = lock(&PENDING_FREES).pop_front();
        oldest.ok_or(Code::OutOfMemory)?.finish()?;
    }
}

fn allocate(out: Out<u64>, kind: Kind, size: usize, flags: u32) -> Hip {
    give(out, 0)?;
    give(out, allocate_patiently(kind, size, flags)?)
}

fn take(address: u64) -> Hip<Option<Arc<Allocation>>> {
    let wrong = || {
        let cause = format!("{address:#x} cannot be freed: no allocation starts there");
        error::explained(Code::InvalidValue, cause)
    };
    (address != 0)
        .then(|| allocation::remove(address, FREEABLE).ok_or_else(wrong))
        .transpose()
}

fn owner(address: u64) -> Hip<Arc<Allocation>> {
    module::discover_variable(address);
    allocation::containing(address).ok_or(Code::InvalidValue)
}

/// For advice on where memory should lie, which has only one place to be.
fn check_hint(address: u64, size: usize, ordinal: i32) -> Hip {
    let rest = owner(address)?.rest(address);
    require(
        rest.is_some_and(|rest| size <= rest.size()),
        Code::InvalidValue,
    )?;
    require([0, HOST_ORDINAL].contains(&ordinal), Code::InvalidDevice)
}

fn attributes(address: u64) -> Hip<PointerAttributes> {
    let allocation = owner(address)?;
    let kind = allocation.kind;
    // HIP 6 renumbered `hipMemoryType`, and gave managed memory a type of its own.
    let memory_type = match (library::major_version(), kind.is_managed()) {
        (5, _) => kind.is_on_device().into(),
        (_, false) => 1 + u32::from(kind.is_on_device()),
        (_, true) => 3,
    };
    Ok(PointerAttributes {
        memory_type,
        device: 0,
        device_pointer: address,
        host_pointer: if kind.is_on_device() { 0 } else { address },
        is_managed: kind.is_managed().into(),
        flags: allocation.flags,
    })
}

entries!(
    fn hipMalloc(out: Out<u64>, size: usize) -> Hip {
        allocate(out, Kind::Device, size, 0)
    }

    fn hipExtMallocWithFlags(out: Out<u64>, size: usize, flags: u32) -> Hip {
        require(flags <= 4, Code::InvalidValue)?;
        // Programs take any flag but "contiguous" as leave to touch the memory from the host.
        allocate(
            out,
            if matches!(flags, 0 | 4) {
                Kind::Device
            } else {
                Kind::Pinned
            },
            size,
            flags,
        )
    }

    fn hipMallocManaged(out: Out<u64>, size: usize, flags: u32) -> Hip {
        require(matches!(flags, 1 | 2), Code::InvalidValue)?;
        allocate(out, Kind::Managed, size, flags)
    }

    #[also = "hipHostAlloc"]
    #[also = "hipExtHostAlloc"]
    fn hipHostMalloc(out: Out<u64>, size: usize, flags: u32) -> Hip {
        const COHERENT_AND_NOT: u32 = 0xc000_0000;
        give(out, 0)?;
        require(
            flags & COHERENT_AND_NOT != COHERENT_AND_NOT,
            Code::InvalidValue,
        )?;
        allocate(out, Kind::Pinned, size, flags)
    }

    #[also = "hipMemAllocHost"]
    fn hipMallocHost(out: Out<u64>, size: usize) -> Hip {
        hipHostMalloc(out, size, 0)
    }

    #[also = "hipMemAllocPitch"]
    fn hipMallocPitch(out: Out<u64>, pitch: Out<usize>, width: usize, height: usize) -> Hip {
        let padded = width
            .checked_next_multiple_of(PITCH_ALIGNMENT)
            .ok_or(Code::OutOfMemory)?;
        give(pitch, padded)?;
        hipMalloc(out, padded.saturating_mul(height))
    }

    fn hipMalloc3D(out: Out<Pitched>, extent: Extent) -> Hip {
        require(!out.is_null(), Code::InvalidValue)?;
        let Extent([width, height, depth]) = extent;
        let pitch = width
            .checked_next_multiple_of(PITCH_ALIGNMENT)
            .ok_or(Code::OutOfMemory)?;
        let size = pitch.saturating_mul(height).saturating_mul(depth);
        let pointer = HostPointer::on_device(allocate_patiently(Kind::Device, size, 0)?);
        give(
            out,
            Pitched {
                pointer,
                pitch,
                width,
                height,
            },
        )
    }

    #[also = "hipHostFree"]
    #[also = "hipFreeHost"]
    fn hipFree(address: u64) -> Hip {
        device::machine()?;
        take(address)?.map_or(Ok(()), |_freed| schedule::finish_all())
    }

    fn hipMallocAsync(out: Out<u64>, size: usize, stream: usize) -> Hip {
        stream::get(stream)?;
        hipMalloc(out, size)
    }

    fn hipFreeAsync(address: u64, stream: usize) -> Hip {
        let (stream, freed) = (stream::get(stream)?, take(address)?);
        let mark = stream.submit(Pace::Short, None, || drop(freed))?;
        let mut pending = lock(&PENDING_FREES);
        while pending.front().is_some_and(Mark::is_reached) {
            pending.pop_front();
        }
        pending.push_back(mark);
        Ok(())
    }

    #[also = "hipDeviceGetMemPool"]
    fn hipDeviceGetDefaultMemPool(out: Out<usize>, ordinal: i32) -> Hip {
        device::check_ordinal(ordinal)?;
        give(out, POOL)
    }

    /// These say how much freed memory the pool may keep.
    #[also = "hipMemPoolSetAttribute"]
    fn hipMemPoolTrimTo(pool: usize) -> Hip {
        require(pool == POOL, Code::InvalidValue)
    }

    fn hipMallocFromPoolAsync(out: Out<u64>, size: usize, pool: usize, stream: usize) -> Hip {
        require(pool == POOL, Code::InvalidValue)?;
        hipMallocAsync(out, size, stream)
    }

    fn hipHostRegister(pointer: HostPointer, size: usize, flags: u32) -> Hip {
        let bytes = pointer.bytes(size).filter(|_| size != 0);
        allocation::register(bytes.ok_or(Code::InvalidValue)?, flags)
    }

    fn hipHostUnregister(address: u64) -> Hip {
        require(address != 0, Code::InvalidValue)?;
        let _released = allocation::remove(address, &[Kind::Registered])
            .ok_or(Code::HostMemoryNotRegistered)?;
        schedule::finish_all()
    }

    fn hipHostGetDevicePointer(out: Out<u64>, address: u64, flags: u32) -> Hip {
        require(
            flags == 0 && !owner(address)?.kind.is_on_device(),
            Code::InvalidValue,
        )?;
        give(out, address)
    }

    fn hipHostGetFlags(out: Out<u32>, address: u64) -> Hip {
        let allocation = owner(address)?;
        require(!allocation.kind.is_on_device(), Code::InvalidValue)?;
        give(out, allocation.flags)
    }

    fn hipMemGetInfo(free: Out<u64>, total: Out<u64>) -> Hip {
        device::machine()?;
        free.set(allocation::free_bytes());
        total.set(memory_bytes());
        Ok(())
    }

    fn hipMemGetAddressRange(base: Out<u64>, size: Out<usize>, address: u64) -> Hip {
        let allocation = owner(address).or(Err(Code::NotFound))?;
        base.set(allocation.address);
        size.set(allocation.bytes.size());
        Ok(())
    }

    fn hipMemPtrGetInfo(address: u64, size: Out<usize>) -> Hip {
        give(size, owner(address)?.bytes.size())
    }

    fn hipMemAdvise(address: u64, size: usize, _advice: u32, ordinal: i32) -> Hip {
        check_hint(address, size, ordinal)
    }

    fn hipMemPrefetchAsync(address: u64, size: usize, ordinal: i32, stream: usize) -> Hip {
        stream::get(stream).and(check_hint(address, size, ordinal))
    }

    fn hipStreamAttachMemAsync(stream: usize, address: u64, size: usize) -> Hip {
        hipMemPrefetchAsync(address, size, 0, stream)
    }

    fn hipPointerGetAttributes(out: Out<PointerAttributes>, address: u64) -> Hip {
        const NO_DEVICE: i32 = -2;
        match attributes(address) {
            Err(_) if library::major_version() > 5 => give(
                out,
                PointerAttributes {
                    device: NO_DEVICE,
                    ..Default::default()
                },
            ),
            found => give(out, found?),
        }
    }

    fn hipPointerGetAttribute(out: Out<u8>, name: u32, address: u64) -> Hip {
        let (all, allocation) = (attributes(address)?, owner(address)?);
        let (int, wide) = (
            |value: u32| give(out.cast(), value),
            |value: u64| give(out.cast(), value),
        );
        // The widths are ROCm's, since programs make no more room than it needs.
        let size = allocation.bytes.size() as u64;
        match name {
            1 => wide(CONTEXT as u64),
            2 => int(all.memory_type),
            3 => wide(all.device_pointer),
            4 => wide(all.host_pointer).and(require(all.host_pointer != 0, Code::InvalidValue)),
            8 => give(out, all.is_managed as u8),
            9 => int(0),
            11 => wide(allocation.address),
            12 => u32::try_from(size).map_or_else(|_| wide(size), int),
            13 => give(out, 1),
            0 | 18.. => Err(Code::InvalidValue),
            _ => Err(error::explained(
                Code::NotSupported,
                format_args!("gcnemu has no pointer attribute {name}"),
            )),
        }
    }

    fn hipDrvPointerGetAttributes(
        count: u32,
        names: In<u32>,
        outs: In<Out<u8>>,
        address: u64,
    ) -> Hip {
        let (names, outs) = names
            .list(count)
            .zip(outs.list(count))
            .ok_or(Code::InvalidValue)?;
        let mut pairs = names.into_iter().zip(outs);
        pairs.try_for_each(|(name, out)| hipPointerGetAttribute(out, name, address))
    }
);
