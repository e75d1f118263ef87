//! What hardware carries on from, and valid code now and then does, but is most often a kernel's bug.

#[derive(Clone, Copy, Debug)]
pub(crate) enum Doubt {
    LdsOutOfRange,
    ScalarOverhang,
    ScalarMisaligned,
    IndexedSource,
}

impl Doubt {
    pub const ALL: [Doubt; 4] = [
        Doubt::LdsOutOfRange,
        Doubt::ScalarOverhang,
        Doubt::ScalarMisaligned,
        Doubt::IndexedSource,
    ];

    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    /// Completes "the kernel …".
    pub fn description(self) -> &'static str {
        match self {
            Doubt::LdsOutOfRange => {
                "reached beyond its LDS, where reads give 0 and writes are lost; \
                 it may need more dynamic LDS, or before gfx9 a larger m0"
            }
            Doubt::ScalarOverhang => {
                "made a scalar load that ends past its buffer, and read zeros there; \
                 the buffer is too short, unless the compiler widened the load"
            }
            Doubt::ScalarMisaligned => {
                "made a scalar load whose base and offset are both unaligned, and lost their low bits"
            }
            Doubt::IndexedSource => {
                "read a register by an index beyond its allocation, and so got register 0"
            }
        }
    }
}
