//! A buffer's type, shape and first contents.
//!
//! Contents are never held in memory. They are produced piece by piece, as often as needed: to
//! fill a buffer, to see what a kernel changed in it, or to serve as its expected values.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};

use super::element::{Class, Element};
use super::npy;

/// More than the largest card holds.
const MAX_BYTES: u64 = 512 << 30;
/// NumPy's limit.
const MAX_DIMENSIONS: usize = 64;
/// Elements in one piece.
const PIECE: usize = 1 << 14;

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub element: Element,
    /// The last index varies fastest, as in C.
    pub shape: Vec<usize>,
}

#[derive(Clone, Debug)]
pub enum Fill {
    Zeros,
    /// Repeated as often as it takes.
    List(Vec<u64>),
    Iota,
    Random {
        seed: u64,
    },
    File(Stored),
}

/// Where and how a file holds the elements.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub path: PathBuf,
    pub offset: u64,
    pub big_endian: bool,
    pub fortran_order: bool,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub layout: Layout,
    pub fill: Fill,
    /// False for a file of raw bytes that was given no type.
    pub typed: bool,
}

impl Layout {
    pub fn new(element: Element, shape: Vec<usize>) -> Result<Self> {
        if shape.len() > MAX_DIMENSIONS {
            return Err(Error::input(format!(
                "a buffer has at most {MAX_DIMENSIONS} dimensions"
            )));
        }
        let bytes = (shape.iter()).fold(element.size, |bytes, &size| bytes.saturating_mul(size));
        match bytes as u64 {
            0 => Err(Error::input("a buffer needs at least one element")),
            1..=MAX_BYTES => Ok(Layout { element, shape }),
            _ => Err(Error::input(format!(
                "the buffer is too large: the limit is {} GiB",
                MAX_BYTES >> 30
            ))),
        }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.count() * self.element.size
    }

    /// Where the element that Fortran order puts at `position` lies in C order.
    fn index_from_fortran(&self, mut position: usize) -> usize {
        self.shape.iter().fold(0, |index, &size| {
            let coordinate = position % size;
            position /= size;
            index * size + coordinate
        })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        write!(f, "{}:{}", self.element, sizes.join("x"))
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::input(format!("cannot read {}: {error}", path.display()))
}

impl Array {
    pub fn new(layout: Layout, fill: Fill) -> Self {
        let typed = true;
        Array {
            layout,
            fill,
            typed,
        }
    }

    /// The array in a `.npy` file, or the bytes of any other.
    pub fn in_file(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| unreadable(path, error))?;
        let refuse = |why| Err(Error::input(format!("{} {why}", path.display())));
        if !metadata.is_file() {
            return refuse("is not a regular file");
        } else if metadata.len() == 0 {
            return refuse("is empty");
        } else if has_extension(path, "npy") {
            return npy::describe(path, metadata.len());
        }
        // Taken as raw bytes, these would give nonsense without a word.
        let encoded = ["npz", "png", "jpg", "jpeg", "csv", "tsv", "json"];
        if encoded.iter().any(|format| has_extension(path, format)) {
            return refuse("is in a format that is not read: give .npy, or raw bytes as .bin");
        }
        let stored = Stored {
            path: path.into(),
            ..Stored::default()
        };
        Ok(Array {
            layout: Layout::new(Element::U8, vec![metadata.len() as usize])?,
            fill: Fill::File(stored),
            typed: false,
        })
    }

    /// Reads untyped bytes as `element`, if they make a whole number of them.
    pub fn assume(&mut self, element: Element) {
        let bytes = self.layout.bytes();
        if !self.typed && bytes.is_multiple_of(element.size) {
            let shape = vec![bytes / element.size];
            self.layout = Layout { element, shape };
            self.typed = true;
        }
    }

    /// Writes the contents over `zeros`.
    pub fn write_to(&self, zeros: &mut [u8]) -> Result<()> {
        if matches!(self.fill, Fill::Zeros) {
            return Ok(());
        }
        let size = self.layout.element.size;
        self.pieces(|index, piece| zeros[index * size..][..piece.len()].copy_from_slice(piece))
    }

    /// Hands every element to `visit` once, in pieces, each with the index of its first element.
    pub fn pieces(&self, mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let element = self.layout.element;
        match &self.fill {
            Fill::Zeros => {
                let (zeros, count) = (vec![0; PIECE * element.size], self.layout.count());
                for start in (0..count).step_by(PIECE) {
                    visit(start, &zeros[..PIECE.min(count - start) * element.size]);
                }
            }
            Fill::List(list) => self.generate(|index| list[index % list.len()], visit),
            Fill::Iota if element.is_float() => {
                self.generate(|index| element.round(index as f64), visit)
            }
            Fill::Iota => self.generate(|index| index as u64, visit),
            Fill::Random { seed } => self.generate(|index| random(element, *seed, index), visit),
            Fill::File(stored) => self
                .read(stored, visit)
                .map_err(|error| unreadable(&stored.path, error))?,
        }
        Ok(())
    }

    fn generate(&self, bits_at: impl Fn(usize) -> u64, mut visit: impl FnMut(usize, &[u8])) {
        let count = self.layout.count();
        let mut piece = Vec::new();
        for start in (0..count).step_by(PIECE) {
            piece.clear();
            for index in start..count.min(start + PIECE) {
                self.layout.element.push(&mut piece, bits_at(index));
            }
            visit(start, &piece);
        }
    }

    fn read(&self, stored: &Stored, mut visit: impl FnMut(usize, &[u8])) -> io::Result<()> {
        let (count, size) = (self.layout.count(), self.layout.element.size);
        let mut file = File::open(&stored.path)?;
        file.seek(SeekFrom::Start(stored.offset))?;
        let mut piece = Vec::new();
        for start in (0..count).step_by(PIECE) {
            piece.resize(PIECE.min(count - start) * size, 0);
            file.read_exact(&mut piece)?;
            if stored.big_endian {
                piece.chunks_mut(size).for_each(<[u8]>::reverse);
            }
            if stored.fortran_order {
                for (position, bytes) in (start..).zip(piece.chunks(size)) {
                    visit(self.layout.index_from_fortran(position), bytes);
                }
            } else {
                visit(start, &piece);
            }
        }
        Ok(())
    }
}

/// The top bits of SplitMix64's output number `index`. Launch files depend on these values.
fn random(element: Element, seed: u64, index: usize) -> u64 {
    let mut z = seed.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^= z >> 31;
    match element.class {
        Class::Float { fraction_bits } => {
            let precision = fraction_bits + 1;
            element.round((z >> (64 - precision)) as f64 / (1u64 << precision) as f64)
        }
        _ => z >> (64 - element.bits()),
    }
}
