//! `hipDeviceProp_t`, as HIP 5 lays it out and as HIP 6 and later do.

use super::attribute::Attribute::{self, *};
use super::device::{self, Device, UUID};
use super::{Code, Hip, require};
use crate::pointer::Out;

const NAME_BYTES: usize = 256;
/// `hipDeviceArch_t`: all but funnel shifts, `__syncthreads_count`, surfaces and nested launches.
const ARCHITECTURE_FLAGS: u32 = 0x97ff;

/// Fields with C's alignment.
#[derive(Clone, Copy)]
enum Field {
    Ints(&'static [Attribute]),
    Sizes(&'static [Attribute]),
    /// This many `int`s for what the device lacks.
    Zeros(usize),
    /// The same, but of `size_t` or a pointer.
    WideZeros(usize),
    Name,
    Uuid,
    Architecture,
}

use Field::*;

#[rustfmt::skip]
const HIP_5: &[Field] = &[
    Name,
    Sizes(&[GlobalMemory, SharedPerBlock]),
    Ints(&[RegistersPerBlock, WarpSize, ThreadsPerBlock, BlockX, BlockY, BlockZ, GridX, GridY, GridZ]),
    Ints(&[ClockRate, MemoryClockRate, MemoryBusWidth]),
    Sizes(&[ConstantMemory]),
    Ints(&[Major, Minor, Units, L2CacheSize, ThreadsPerUnit]), Zeros(1),
    Ints(&[InstructionClockRate]), Architecture, Zeros(4),
    Sizes(&[MaxSharedPerUnit]), Zeros(1),
    Ints(&[CanMapHostMemory, GcnArch]), Name, Zeros(1),
    Ints(&[CooperativeLaunch]), Zeros(8), WideZeros(2),
    Sizes(&[MaxPitch, TextureAlignment, TexturePitchAlignment]), Zeros(9),
    Ints(&[ManagedMemory, DirectManagedAccess, ConcurrentManagedAccess]), Zeros(2),
];

#[rustfmt::skip]
const HIP_6: &[Field] = &[
    Name, Uuid, Zeros(3),
    Sizes(&[GlobalMemory, SharedPerBlock]),
    Ints(&[RegistersPerBlock, WarpSize]),
    Sizes(&[MaxPitch]),
    Ints(&[ThreadsPerBlock, BlockX, BlockY, BlockZ, GridX, GridY, GridZ, ClockRate]),
    Sizes(&[ConstantMemory]),
    Ints(&[Major, Minor]),
    Sizes(&[TextureAlignment, TexturePitchAlignment]),
    Ints(&[DeviceOverlap, Units]), Zeros(2),
    Ints(&[CanMapHostMemory]), Zeros(41), WideZeros(1), Zeros(6),
    Ints(&[AsyncEngines, UnifiedAddressing, MemoryClockRate, MemoryBusWidth, L2CacheSize]), Zeros(1),
    Ints(&[ThreadsPerUnit, StreamPriorities, GlobalL1Cache, LocalL1Cache]),
    Sizes(&[SharedPerUnit]),
    Ints(&[RegistersPerUnit, ManagedMemory]), Zeros(2),
    Ints(&[HostNativeAtomics]), Zeros(2),
    Ints(&[ConcurrentManagedAccess]), Zeros(1),
    Ints(&[CanUseHostPointer, CooperativeLaunch]), Zeros(1),
    Sizes(&[SharedPerBlockOptIn]), Zeros(1),
    Ints(&[DirectManagedAccess, BlocksPerUnit]), Zeros(1), WideZeros(1),
    Ints(&[HostRegister]), Zeros(3),
    Ints(&[MemoryPools]), Zeros(8 + 63 + 32), Name,
    Sizes(&[MaxSharedPerUnit]),
    Ints(&[InstructionClockRate]), Architecture, WideZeros(2), Zeros(6),
];

fn record(device: &Device, fields: &[Field]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &field in fields {
        let width = if matches!(field, Sizes(_) | WideZeros(_)) {
            8
        } else {
            4
        };
        let start = bytes.len().next_multiple_of(width);
        bytes.resize(start, 0);
        match field {
            Ints(attributes) | Sizes(attributes) => {
                for attribute in attributes {
                    bytes.extend(&attribute.of(device).to_le_bytes()[..width]);
                }
            }
            Zeros(count) | WideZeros(count) => bytes.resize(start + count * width, 0),
            Name => {
                bytes.extend(device.target.to_string().bytes());
                bytes.resize(start + NAME_BYTES, 0);
            }
            Uuid => bytes.extend(UUID),
            Architecture => bytes.extend(ARCHITECTURE_FLAGS.to_le_bytes()),
        }
    }
    bytes
}

fn describe(out: Out<u8>, ordinal: i32, fields: &[Field]) -> Hip {
    require(!out.is_null(), Code::InvalidValue)?;
    device::check_ordinal(ordinal)?;
    out.set_all(&record(device::device()?, fields));
    Ok(())
}

entries!(
    #[also = "hipGetDevicePropertiesR0000"]
    fn hipGetDeviceProperties(out: Out<u8>, ordinal: i32) -> Hip {
        describe(out, ordinal, HIP_5)
    }

    fn hipGetDevicePropertiesR0600(out: Out<u8>, ordinal: i32) -> Hip {
        describe(out, ordinal, HIP_6)
    }
);
