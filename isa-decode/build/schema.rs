//! The form of the files in `table/`.

use serde::Deserialize;

use crate::row::*;
use crate::target::{Feature, Generation, Processor};

/// One instruction, or a run of comparisons.
#[derive(Deserialize)]
pub struct Line(
    /// The gfx9 mnemonic, or else the newest. A `*` stands for each condition of a run.
    pub String,
    pub Chips,
    /// The opcode on gfx6 and gfx7.
    pub Code,
    /// The opcode from gfx8 on.
    pub Code,
    /// The destination.
    pub Type,
    /// The sources.
    pub Vec<Type>,
    pub Timing,
    pub Dataflow,
    pub Meaning,
    pub Vec<Trait>,
);

/// A row's mnemonic, and the chips on which it has this other mnemonic and opcode.
#[derive(Deserialize)]
pub struct Variant(pub String, pub Chips, pub String, pub Code);

#[derive(Clone, Copy, Deserialize)]
pub enum Chips {
    All,
    Only(Generation),
    Since(Generation),
    Until(Generation),
    Between(Generation, Generation),
    Has(Feature),
}

impl Chips {
    pub fn contains(self, processor: Processor) -> bool {
        let generation = processor.generation();
        match self {
            Chips::All => true,
            Chips::Only(only) => generation == only,
            Chips::Since(first) => generation >= first,
            Chips::Until(last) => generation <= last,
            Chips::Between(first, last) => (first..=last).contains(&generation),
            Chips::Has(feature) => processor.has(feature),
        }
    }
}

macro_rules! codes {
    ($($format:ident)*) => {
        /// An encoding and an opcode in it.
        #[derive(Clone, Copy, Deserialize)]
        pub enum Code {
            Absent,
            /// In a variant: the row's own opcode.
            Same,
            $($format(u16),)*
        }

        impl Code {
            pub fn get(self) -> Option<(Format, u16)> {
                match self {
                    Code::Absent | Code::Same => None,
                    $(Code::$format(number) => Some((Format::$format, number)),)*
                }
            }
        }
    };
}

codes!(Sop2 Sopk Sop1 Sopc Sopp Smem Vop2 Vop1 Vopc Vop3 Vop3p Scaled Vintrp Ds Flat Global Scratch Mubuf Mtbuf Mimg Exp);

/// A short way to write an [`Action`].
#[derive(Clone, Deserialize)]
pub enum Meaning {
    Own,
    Cache,
    Graphics,
    Compare(Condition, Number, Writes),
    Compares(Run, Number, Writes),
    Load(Data),
    LoadHalf(Data, Half),
    LoadAt(Data, Addressing),
    Store(Data),
    StoreHalf(Data, Half),
    StoreAt(Data, Addressing),
    Atomic(AtomicOperation, Number),
    AtomicAt(AtomicOperation, Number, Addressing),
    /// M, N, K, blocks, and the elements of A and B.
    Dense(u8, u8, u8, u8, Element, Element),
    Sparse(u8, u8, u8, Element, Element),
    Image(ImageAction),
    Sample(MipLevel, Vec<Extra>),
    Gather(MipLevel, Vec<Extra>),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Writes {
    /// Only the result: a mask, or SCC.
    Mask,
    Exec,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Extra {
    Offset,
    Compare,
    Clamp,
}

/// Conditions with consecutive opcodes.
#[derive(Clone, Copy, Deserialize)]
pub enum Run {
    Floats,
    Integers,
    Scalars,
}

impl Run {
    pub fn conditions(self) -> &'static [Condition] {
        use Condition::*;
        match self {
            Run::Floats => &[
                F, Lt, Eq, Le, Gt, Lg, Ge, O, U, Nge, Nlg, Ngt, Nle, Neq, Nlt, Tru,
            ],
            Run::Integers => &[F, Lt, Eq, Le, Gt, Lg, Ge, Tru],
            Run::Scalars => &[Eq, Lg, Gt, Ge, Lt, Le],
        }
    }

    pub fn spell(self, condition: Condition) -> String {
        match (self, condition) {
            (Run::Integers, Condition::Lg) => "ne".to_owned(),
            (Run::Integers, Condition::Tru) => "t".to_owned(),
            _ => format!("{condition:?}").to_lowercase(),
        }
    }
}
