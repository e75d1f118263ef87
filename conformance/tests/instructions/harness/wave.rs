//! The state of a wave and its memory, before or after a case.

use std::fmt::Write;
use std::sync::LazyLock;

use gcnemu_conformance::Random;

pub const LANES: usize = 64;

/// One vector register.
pub type Row = [u32; LANES];

/// Round to nearest even, keep all denormals, DX10_CLAMP and IEEE.
pub const DEFAULT_MODE: u32 = 0x3f0;

pub fn lanes<T>(value: impl FnMut(usize) -> T) -> [T; LANES] {
    std::array::from_fn(value)
}

#[derive(Clone, PartialEq)]
pub struct Wave {
    /// s0 to s63. The harness owns s64 to s91; a case may use s92 to s99 as temporaries.
    pub s: [u32; 64],
    pub v: Vec<Row>,
    pub a: Vec<Row>,
    pub exec: u64,
    pub vcc: u64,
    pub scc: bool,
    pub m0: u32,
    pub mode: u32,
    pub lds: Vec<u8>,
    pub buffers: Vec<Memory>,
}

/// A global buffer. Its size is fixed.
#[derive(Clone, PartialEq)]
pub struct Memory {
    pub address: u64,
    pub bytes: Vec<u8>,
}

/// Rows of noise, which differ with `first`.
pub(super) fn noise(first: usize, count: usize) -> Vec<Row> {
    static NOISE: LazyLock<Vec<Row>> = LazyLock::new(|| {
        let mut random = Random::new(1);
        (0..1021).map(|_| lanes(|_| random.u32())).collect()
    });
    let row = |index: usize| NOISE[index % NOISE.len()];
    (first..first + count).map(row).collect()
}

pub(super) fn noise_bytes(first: usize, size: usize) -> Vec<u8> {
    bytemuck::cast_slice(&noise(first, size.div_ceil(size_of::<Row>())))[..size].into()
}

impl Wave {
    pub fn pair(&self, first: usize) -> u64 {
        u64::from(self.s[first]) | u64::from(self.s[first + 1]) << 32
    }

    pub fn set_pair(&mut self, first: usize, value: u64) {
        (self.s[first], self.s[first + 1]) = (value as u32, (value >> 32) as u32);
    }

    /// One lane of a pair of VGPRs.
    pub fn wide(&self, first: usize, lane: usize) -> u64 {
        u64::from(self.v[first][lane]) | u64::from(self.v[first + 1][lane]) << 32
    }

    pub fn set_wide(&mut self, first: usize, lane: usize, value: u64) {
        (self.v[first][lane], self.v[first + 1][lane]) = (value as u32, (value >> 32) as u32);
    }

    /// The lanes that EXEC enables.
    pub fn active(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec;
        (0..LANES).filter(move |lane| exec >> lane & 1 != 0)
    }

    /// Writes the active lanes of a VGPR, all computed from the state before.
    pub fn write(&mut self, vgpr: usize, value: impl Fn(&Wave, usize) -> u32) {
        let mut row = self.v[vgpr];
        self.active().for_each(|lane| row[lane] = value(self, lane));
        self.v[vgpr] = row;
    }

    /// The first few places where `self` is not `wanted`, a line each.
    pub(super) fn differences(&self, wanted: &Wave) -> String {
        let (mut text, mut count) = (String::new(), 0);
        let mut compare = |place: std::fmt::Arguments, got: u64, wanted: u64| {
            count += usize::from(got != wanted);
            if got != wanted && count <= 4 {
                let _ = write!(text, "\n    {place} is {got:#x}, not {wanted:#x}");
            }
        };
        compare(format_args!("exec"), self.exec, wanted.exec);
        compare(format_args!("vcc"), self.vcc, wanted.vcc);
        compare(format_args!("scc"), self.scc.into(), wanted.scc.into());
        compare(format_args!("m0"), self.m0.into(), wanted.m0.into());
        compare(format_args!("mode"), self.mode.into(), wanted.mode.into());
        for (index, (&got, wanted)) in self.s.iter().zip(wanted.s).enumerate() {
            compare(format_args!("s{index}"), got.into(), wanted.into());
        }
        for (file, got, wanted) in [('v', &self.v, &wanted.v), ('a', &self.a, &wanted.a)] {
            let values = got.as_flattened().iter().zip(wanted.as_flattened());
            for (index, (&got, &wanted)) in values.enumerate() {
                let place = format_args!("{file}{} lane {}", index / LANES, index % LANES);
                compare(place, got.into(), wanted.into());
            }
        }
        let buffers = self.buffers.iter().zip(&wanted.buffers).enumerate();
        let buffers = buffers.map(|(n, (a, b))| (format!("buffer {n}"), &a.bytes, &b.bytes));
        for (name, got, wanted) in buffers.chain([("LDS".into(), &self.lds, &wanted.lds)]) {
            for (index, (&got, &wanted)) in got.iter().zip(wanted).enumerate() {
                let place = format_args!("byte {index} of {name}");
                compare(place, got.into(), wanted.into());
            }
        }
        format!("{count} differences{text}")
    }
}
