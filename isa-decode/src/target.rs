//! The processors that gcnemu knows, and target ids such as `gfx906:xnack-`.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// A family of processors that share their encodings, oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx940 to gfx942.
    Cdna3,
    /// gfx950.
    Cdna4,
}

/// Something that chips of one generation differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Feature {
    MadMix,
    FmaMix,
    /// Dot products, and `v_fmac_f32` and `v_xnor_b32`, which came with them.
    Dot,
    Fp8,
    Xf32,
    /// Each 16-bit component of a formatted access takes a whole register.
    UnpackedD16,
    /// gfx940 and gfx941, which LLVM 19 gives three of gfx90a's buffer instructions.
    EarlyCdna3,
}

/// One chip, as `-mcpu` names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Processor(u8);

struct Chip {
    name: &'static str,
    elf_machine: u8,
    generation: Generation,
    xnack: bool,
    sramecc: bool,
}

const fn chip(name: &'static str, elf_machine: u8, generation: Generation, modes: u8) -> Chip {
    Chip {
        name,
        elf_machine,
        generation,
        xnack: modes & XNACK != 0,
        sramecc: modes & SRAMECC != 0,
    }
}

const XNACK: u8 = 1;
const SRAMECC: u8 = 2;

const CHIPS: &[Chip] = &[
    chip("gfx600", 0x20, Generation::Gfx6, 0),
    chip("gfx601", 0x21, Generation::Gfx6, 0),
    chip("gfx602", 0x3a, Generation::Gfx6, 0),
    chip("gfx700", 0x22, Generation::Gfx7, 0),
    chip("gfx701", 0x23, Generation::Gfx7, 0),
    chip("gfx702", 0x24, Generation::Gfx7, 0),
    chip("gfx703", 0x25, Generation::Gfx7, 0),
    chip("gfx704", 0x26, Generation::Gfx7, 0),
    chip("gfx705", 0x3b, Generation::Gfx7, 0),
    chip("gfx801", 0x28, Generation::Gfx8, XNACK),
    chip("gfx802", 0x29, Generation::Gfx8, 0),
    chip("gfx803", 0x2a, Generation::Gfx8, 0),
    chip("gfx805", 0x3c, Generation::Gfx8, 0),
    chip("gfx810", 0x2b, Generation::Gfx8, XNACK),
    chip("gfx900", 0x2c, Generation::Gfx9, XNACK),
    chip("gfx902", 0x2d, Generation::Gfx9, XNACK),
    chip("gfx904", 0x2e, Generation::Gfx9, XNACK),
    chip("gfx906", 0x2f, Generation::Gfx9, XNACK | SRAMECC),
    chip("gfx909", 0x31, Generation::Gfx9, XNACK),
    chip("gfx90c", 0x32, Generation::Gfx9, XNACK),
    chip("gfx9-generic", 0x51, Generation::Gfx9, XNACK),
    chip("gfx908", 0x30, Generation::Cdna1, XNACK | SRAMECC),
    chip("gfx90a", 0x3f, Generation::Cdna2, XNACK | SRAMECC),
    chip("gfx940", 0x40, Generation::Cdna3, XNACK | SRAMECC),
    chip("gfx941", 0x4b, Generation::Cdna3, XNACK | SRAMECC),
    chip("gfx942", 0x4c, Generation::Cdna3, XNACK | SRAMECC),
    chip("gfx9-4-generic", 0x5f, Generation::Cdna3, XNACK | SRAMECC),
    chip("gfx950", 0x4f, Generation::Cdna4, XNACK | SRAMECC),
];

/// The code names that LLVM accepts for the older chips.
const CODE_NAMES: &[(&str, &[&str])] = &[
    ("gfx600", &["tahiti"]),
    ("gfx601", &["pitcairn", "verde"]),
    ("gfx602", &["hainan", "oland"]),
    ("gfx700", &["kaveri"]),
    ("gfx701", &["hawaii"]),
    ("gfx703", &["kabini", "mullins"]),
    ("gfx704", &["bonaire"]),
    ("gfx801", &["carrizo"]),
    ("gfx802", &["iceland", "tonga"]),
    ("gfx803", &["fiji", "polaris10", "polaris11"]),
    ("gfx805", &["tongapro"]),
    ("gfx810", &["stoney"]),
];

impl Processor {
    pub fn all() -> impl Iterator<Item = Processor> {
        (0..CHIPS.len() as u8).map(Processor)
    }

    /// Finds a processor by a name such as `gfx803`, or a code name such as `fiji`.
    pub fn named(name: &str) -> Option<Processor> {
        let name = name.to_ascii_lowercase();
        let coded = CODE_NAMES.iter().find(|(_, codes)| codes.contains(&&*name));
        let name = coded.map_or(&*name, |(number, _)| number);
        Self::all().find(|processor| processor.name() == name)
    }

    /// Finds a processor by the `EF_AMDGPU_MACH` field of an ELF header's flags.
    pub fn with_elf_machine(machine: u8) -> Option<Processor> {
        Self::all().find(|processor| processor.elf_machine() == machine)
    }

    pub fn name(self) -> &'static str {
        self.chip().name
    }

    pub fn elf_machine(self) -> u8 {
        self.chip().elf_machine
    }

    pub fn generation(self) -> Generation {
        self.chip().generation
    }

    pub fn has_xnack(self) -> bool {
        self.chip().xnack
    }

    pub fn has_sramecc(self) -> bool {
        self.chip().sramecc
    }

    pub fn has(self, feature: Feature) -> bool {
        let (name, generation) = (self.name(), self.generation());
        match feature {
            Feature::MadMix => matches!(name, "gfx900" | "gfx902" | "gfx909" | "gfx90c"),
            Feature::FmaMix => name == "gfx904" || self.has(Feature::Dot),
            Feature::Dot => name == "gfx906" || generation >= Generation::Cdna1,
            Feature::Fp8 => generation >= Generation::Cdna3 && name != "gfx9-4-generic",
            Feature::Xf32 => generation == Generation::Cdna3 && name != "gfx9-4-generic",
            Feature::UnpackedD16 => generation == Generation::Gfx8 && name != "gfx810",
            Feature::EarlyCdna3 => matches!(name, "gfx940" | "gfx941"),
        }
    }

    /// This processor's bit in the table's sets of chips.
    pub(crate) fn bit(self) -> u32 {
        1 << self.0
    }

    fn chip(self) -> &'static Chip {
        &CHIPS[usize::from(self.0)]
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A processor with its modes. `None` leaves a mode open, or means that the chip lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub processor: Processor,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl From<Processor> for Target {
    fn from(processor: Processor) -> Self {
        Target {
            processor,
            sramecc: None,
            xnack: None,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.processor)?;
        for (name, mode) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = mode {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

/// Why a text names no target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetError {
    /// A real processor from gfx10 on, which gcnemu does not model.
    Wave32(String),
    UnknownProcessor(String),
    BadMode {
        processor: Processor,
        mode: String,
    },
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TargetError::Wave32(name) => write!(
                f,
                "{name} is a wave32 (RDNA) target; gcnemu models the 64-lane GPUs, gfx6 to gfx9"
            ),
            TargetError::UnknownProcessor(name) => {
                let known: Vec<&str> = Processor::all().map(Processor::name).collect();
                write!(f, "unknown target `{name}`; known: {}", known.join(", "))
            }
            TargetError::BadMode { processor, mode } => {
                write!(f, "`:{mode}` is not a mode of {processor}, or is repeated")
            }
        }
    }
}

impl std::error::Error for TargetError {}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let text = text.trim().to_ascii_lowercase();
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default();
        let Some(processor) = Processor::named(name) else {
            let wave32 = name.starts_with("gfx1") && name.len() >= "gfx1010".len();
            return Err(if wave32 {
                TargetError::Wave32(name.to_owned())
            } else {
                TargetError::UnknownProcessor(name.to_owned())
            });
        };
        let mut target = Target::from(processor);
        for mode in parts {
            let setting = match mode {
                "xnack+" | "xnack-" if processor.has_xnack() => Some(&mut target.xnack),
                "sramecc+" | "sramecc-" if processor.has_sramecc() => Some(&mut target.sramecc),
                _ => None,
            };
            match setting {
                Some(setting @ None) => *setting = Some(mode.ends_with('+')),
                _ => {
                    let mode = mode.to_owned();
                    return Err(TargetError::BadMode { processor, mode });
                }
            }
        }
        Ok(target)
    }
}
