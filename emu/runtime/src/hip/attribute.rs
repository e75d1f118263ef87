//! The numbers that describe the device.

use gcnemu_device::{Figures, WAVE_SIZE};
use gcnemu_isa_decode::Generation;
use gcnemu_timing::REAL_TIME_MHZ;

use super::device::{self, Device};
use super::memory::PITCH_ALIGNMENT;
use super::{Code, Hip, give, require};
use crate::machine::memory_bytes;
use crate::pointer::Out;

/// Without a card, clocks, bus and cache only have sizes that are safe to divide by.
const NOMINAL_KILOHERTZ: u64 = 1_000_000;
const NOMINAL_BUS_BITS: u64 = 4096;
const NOMINAL_CACHE_BYTES: u64 = 4 << 20;

macro_rules! attributes {
    (|$device:ident| $($name:ident = $number:literal => $value:expr,)*) => {
        /// Those of `hipDeviceAttribute_t` that are not 0.
        #[derive(Clone, Copy)]
        pub enum Attribute { $($name = $number),* }

        fn known(number: u32) -> Option<Attribute> {
            match number {
                $($number => Some(Attribute::$name),)*
                _ => None,
            }
        }

        impl Attribute {
            pub fn of(self, $device: &Device) -> u64 {
                match self { $(Attribute::$name => ($value) as u64),* }
            }
        }
    };
}

attributes! { |device|
    AsyncEngines = 2 => 1,
    CanMapHostMemory = 3 => 1,
    CanUseHostPointer = 4 => 1,
    ClockRate = 5 => device.kilohertz(),
    ConcurrentManagedAccess = 9 => 1,
    CooperativeLaunch = 10 => 1,
    DeviceOverlap = 12 => 1,
    DirectManagedAccess = 13 => 1,
    GlobalL1Cache = 14 => 1,
    HostNativeAtomics = 15 => 1,
    L2CacheSize = 19 => device.figure(|card| 1024 * (card.l2_kib / card.dies), NOMINAL_CACHE_BYTES),
    LocalL1Cache = 20 => 1,
    Major = 23 => device.version()[0],
    ManagedMemory = 24 => 1,
    BlocksPerUnit = 25 => device.waves_per_unit(),
    BlockX = 26 => device.limits.max_workgroup_size,
    BlockY = 27 => device.limits.max_workgroup_size,
    BlockZ = 28 => device.limits.max_workgroup_size,
    GridX = 29 => i32::MAX,
    GridY = 30 => i32::MAX,
    GridZ = 31 => i32::MAX,
    ThreadsPerBlock = 56 => device.limits.max_workgroup_size,
    ThreadsPerUnit = 57 => device.waves_per_unit() * WAVE_SIZE,
    MaxPitch = 58 => i32::MAX,
    MemoryBusWidth = 59 => NOMINAL_BUS_BITS,
    MemoryClockRate = 60 => NOMINAL_KILOHERTZ,
    Minor = 61 => device.version()[1],
    Units = 63 => device.limits.compute_units,
    RegistersPerBlock = 71 => device.registers_per_unit(),
    RegistersPerUnit = 72 => device.registers_per_unit(),
    SharedPerBlock = 74 => device.limits.max_lds_bytes_per_workgroup,
    SharedPerBlockOptIn = 75 => device.limits.max_lds_bytes_per_workgroup,
    SharedPerUnit = 76 => device.limits.lds_bytes_per_compute_unit,
    StreamPriorities = 78 => 1,
    TextureAlignment = 81 => PITCH_ALIGNMENT,
    TexturePitchAlignment = 82 => PITCH_ALIGNMENT,
    ConstantMemory = 83 => i32::MAX,
    GlobalMemory = 84 => memory_bytes(),
    UnifiedAddressing = 85 => 1,
    WarpSize = 87 => WAVE_SIZE,
    MemoryPools = 88 => 1,
    HostRegister = 90 => 1,
    InstructionClockRate = 10000 => device.kilohertz(),
    MaxSharedPerUnit = 10002 => device.limits.lds_bytes_per_compute_unit,
    GcnArch = 10003 => device.version().into_iter().zip([100, 10, 1]).map(|(digit, weight)| digit * weight).sum::<u32>(),
    PhysicalUnits = 10015 => device.limits.compute_units,
    FineGrain = 10016 => 1,
    WallClockRate = 10017 => if device.machine.settings.profile.is_some() { 1000 * REAL_TIME_MHZ } else { NOMINAL_KILOHERTZ },
    Dies = 10018 => device.figure(|card| card.dies, if device.target.processor.generation() >= Generation::Cdna3 { 8 } else { 1 }),
    VgprsPerThread = 10019 => device.limits.vgprs_per_simd,
}

impl Device {
    fn figure(&self, of: fn(&Figures) -> u32, nominal: u64) -> u64 {
        (self.card.as_ref()).map_or(nominal, |card| of(&card.figures).into())
    }

    fn kilohertz(&self) -> u64 {
        self.figure(|card| 1000 * card.clock_mhz, NOMINAL_KILOHERTZ)
    }

    /// The three digits of the processor's name.
    fn version(&self) -> [u32; 3] {
        let name = self.target.processor.name().trim_end_matches("generic");
        let mut digits = name[3..].chars().filter_map(|digit| digit.to_digit(16));
        [(); 3].map(|()| digits.next().unwrap_or(0))
    }

    fn waves_per_unit(&self) -> u32 {
        self.limits.waves_per_simd * self.limits.simds_per_compute_unit
    }

    fn registers_per_unit(&self) -> u32 {
        self.limits.vgprs_per_simd * self.limits.simds_per_compute_unit * WAVE_SIZE
    }
}

entries!(
    fn hipDeviceGetAttribute(out: Out<i32>, number: u32, ordinal: i32) -> Hip {
        device::check_ordinal(ordinal)?;
        require(matches!(number, 0..=91 | 10000..=10020), Code::InvalidValue)?;
        let device = device::device()?;
        let value = known(number).map_or(0, |attribute| attribute.of(device));
        give(out, i32::try_from(value).unwrap_or(i32::MAX))
    }
);
