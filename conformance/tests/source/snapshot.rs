//! Runs a sample, and serves what `snapshot.h` copied out as the state of a stopped wave.

use gcnemu::{Buffer, BuildOptions, Gpu, Launch};
use gcnemu_expression::{Apertures, Frame, Ids, Register, Space, State, Value};
use gcnemu_isa_decode::{Processor, sgpr};
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;

use crate::builds::Outcome;

const LANE_BYTES: usize = 4096;
const STOP_BYTES: usize = 65 * LANE_BYTES;
const LDS_START: usize = 64;
pub const DUMPED_REGISTERS: usize = 24;
const CALL_BYTES: u64 = 4;

pub struct Snapshot<'a> {
    pub source: &'a Source,
    pub frame: Frame,
    processor: Processor,
    apertures: Apertures,
    /// Of this stop: a header and LDS, then each lane's stack.
    bytes: Vec<u8>,
    lds: Vec<u8>,
    /// The image as it was loaded, and the kernel's input.
    pub global: [(u64, Vec<u8>); 2],
    /// For each lane, the first VGPRs and then the first SGPRs.
    pub registers: Vec<u32>,
}

fn header(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[index])
}

pub fn input(gpu: &mut Gpu) -> Outcome<Buffer> {
    Ok(gpu.upload(&Vec::from_iter((0..64).map(|i| i as f32 / 2.0)))?)
}

/// The stop in the kernel, and that in its helper. The argument `n` is 6.
pub fn take<'a>(object: &CodeObject, source: &'a Source) -> Outcome<[Snapshot<'a>; 2]> {
    let code = gcnemu::CodeObject::from_bytes(object.file().into(), &BuildOptions::new())?;
    let mut gpu = Gpu::new()?;
    let kernel = gpu.load(&code)?.kernel(&object.kernels()[0].name)?;
    let out = gpu.allocate(2 * STOP_BYTES)?;
    let input = input(&mut gpu)?;
    gpu.launch(
        &kernel,
        &Launch::workgroups(&[1], &[64]).arg(out).arg(input).arg(6),
    )?;
    let bytes = gpu.bytes(out)?;
    let counter = object
        .symbols()
        .iter()
        .find(|symbol| symbol.name == "counter");
    let base = header(bytes, 7) - counter.ok_or("no symbol `counter`")?.offset;
    let mut image = vec![0; object.image_size() as usize];
    object.link(base, &mut image)?;
    let global = [(base, image), (input.address(), gpu.bytes(input)?.into())];
    Ok([0, STOP_BYTES].map(|start| Snapshot {
        source,
        frame: Frame {
            offset: header(&bytes[start..], 0) - CALL_BYTES - base,
            scope: 0,
            base,
            lane: 0,
            is_innermost_call: false,
        },
        processor: object.target().processor,
        apertures: Apertures {
            lds: header(bytes, 2),
            scratch: header(bytes, 3),
        },
        bytes: bytes[start..][..STOP_BYTES].into(),
        lds: bytes[LDS_START..LANE_BYTES].into(),
        global: global.clone(),
        registers: Vec::new(),
    }))
}

/// A state for code that never ran, in which everything is zero.
pub fn blank<'a>(object: &CodeObject, source: &'a Source) -> Snapshot<'a> {
    Snapshot {
        source,
        frame: Frame {
            offset: 0,
            scope: 0,
            base: 0,
            lane: 0,
            is_innermost_call: true,
        },
        processor: object.target().processor,
        apertures: Apertures {
            lds: 1 << 62,
            scratch: 1 << 63,
        },
        bytes: vec![0; STOP_BYTES],
        lds: vec![0; LANE_BYTES],
        global: [(0, object.contents().into()), (0, Vec::new())],
        registers: vec![0; 64 * 2 * DUMPED_REGISTERS],
    }
}

impl State for Snapshot<'_> {
    fn processor(&self) -> Processor {
        self.processor
    }

    fn source(&self) -> &Source {
        self.source
    }

    fn frame(&self) -> Frame {
        self.frame
    }

    fn ids(&self) -> Ids {
        Ids {
            wave: 0,
            group: [0; 3],
            group_size: [64, 1, 1],
            grid_size: [64, 1, 1],
            offset: [0; 3],
        }
    }

    fn scalar(&self, register: Register) -> Option<u32> {
        match register {
            Register::Scalar(33) => Some(header(&self.bytes, 1) as u32),
            Register::Scalar(sgpr::EXEC..) => Some(u32::MAX),
            Register::Scalar(number) if usize::from(number) < DUMPED_REGISTERS => self
                .registers
                .get(DUMPED_REGISTERS + usize::from(number))
                .copied(),
            _ => None,
        }
    }

    fn vector(&self, register: Register) -> Option<[u32; 64]> {
        let Register::Vector(number) = register else {
            return None;
        };
        let lanes = self.registers.chunks(2 * DUMPED_REGISTERS);
        let lanes =
            lanes.filter_map(|lane| lane[..DUMPED_REGISTERS].get(usize::from(number)).copied());
        Vec::from_iter(lanes).try_into().ok()
    }

    fn read(&self, space: Space, address: u64, lane: usize, into: &mut [u8]) -> Option<()> {
        let mut copy = |bytes: &[u8], offset: u64| {
            into.copy_from_slice(bytes.get(offset as usize..)?.get(..into.len())?);
            Some(())
        };
        match space {
            Space::Lds => copy(&self.lds, address),
            Space::Scratch => copy(
                &self.bytes[(1 + lane) * LANE_BYTES..][..LANE_BYTES],
                address,
            ),
            Space::Global => (self.global.iter())
                .find_map(|(start, bytes)| copy(bytes, address.checked_sub(*start)?)),
        }
    }

    fn apertures(&self) -> Apertures {
        self.apertures
    }

    fn named(&self, _: &str) -> Option<Value> {
        None
    }
}
