//! The table of allocations in global memory.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::OnceLock;

use gcnemu_diagnostic::{Error, Result};

use super::gws::WaveSync;
use super::{Addresses, HostBytes, Span, Storage};

const GDS_BYTES: usize = 64 << 10;
const REMEMBERED_FREES: usize = 4096;

struct Allocation {
    storage: Backing,
    writable: Range<usize>,
    label: Label,
}

enum Backing {
    Own(Storage),
    Shared(HostBytes),
}

impl Backing {
    fn span(&self, base: u64, part: Range<usize>) -> Span<'_> {
        match self {
            Backing::Own(storage) => storage.span(base, part),
            Backing::Shared(bytes) => bytes.span(base, part),
        }
    }

    fn len(&self) -> usize {
        match self {
            Backing::Own(storage) => storage.len(),
            Backing::Shared(bytes) => bytes.size(),
        }
    }
}

enum Label {
    Name(&'static str),
    /// Stands for something that gcnemu lacks, so that a kernel which uses it is told so.
    Absent(&'static str),
}

/// A device's memory.
#[derive(Default)]
pub struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    addresses: Addresses,
    /// The latest, so that a stale pointer can be called one.
    freed: VecDeque<(Range<u64>, &'static str)>,
    gds: OnceLock<Storage>,
    pub(crate) wave_sync: WaveSync,
}

/// The allocation that an address which is not allowed was most likely meant for.
pub(crate) enum Neighbour {
    Allocation {
        range: Range<u64>,
        name: &'static str,
    },
    Freed {
        range: Range<u64>,
        name: &'static str,
    },
    Absent(&'static str),
}

fn no_room(size: u64) -> Error {
    Error::input(format!("cannot allocate {size} bytes: not enough memory"))
}

impl Memory {
    /// Four times the memory of the largest card.
    pub const MAX_ALLOCATION: u64 = 1 << 40;

    pub fn new(addresses: Addresses) -> Memory {
        Memory {
            addresses,
            ..Memory::default()
        }
    }

    /// Zeroed, writable bytes. `name` describes them in reports, as in "past the end of …".
    pub fn allocate(&mut self, size: u64, name: &'static str) -> Result<u64> {
        self.insert(size, Label::Name(name))
    }

    /// An address at which every access is reported as unsupported, naming `feature`.
    pub fn reserve_absent(&mut self, feature: &'static str) -> Result<u64> {
        self.insert(0, Label::Absent(feature))
    }

    /// Lets kernels reach bytes of the host's, until they are freed.
    pub fn attach(&mut self, bytes: HostBytes, name: &'static str) -> Result<u64> {
        self.place(Backing::Shared(bytes), Label::Name(name))
    }

    /// The same, at the bytes' own address or one taken from this memory's [`Addresses`].
    pub fn attach_at(&mut self, address: u64, bytes: HostBytes, name: &'static str) {
        self.put(address, Backing::Shared(bytes), Label::Name(name));
    }

    /// Lets the host reach an allocation while kernels run, and no longer through `bytes`.
    pub fn share(&mut self, address: u64) -> Option<HostBytes> {
        let mut allocation = self.allocations.remove(&address)?;
        let bytes = match allocation.storage {
            Backing::Own(storage) => HostBytes::owning(storage),
            Backing::Shared(bytes) => bytes,
        };
        allocation.storage = Backing::Shared(bytes.clone());
        self.allocations.insert(address, allocation);
        Some(bytes)
    }

    fn insert(&mut self, size: u64, label: Label) -> Result<u64> {
        let len = usize::try_from(size)
            .ok()
            .filter(|_| size <= Memory::MAX_ALLOCATION);
        let storage = len.and_then(Storage::for_buffer);
        self.place(Backing::Own(storage.ok_or_else(|| no_room(size))?), label)
    }

    fn place(&mut self, storage: Backing, label: Label) -> Result<u64> {
        let size = storage.len() as u64;
        let address = self.addresses.take(size).ok_or_else(|| no_room(size))?;
        self.put(address, storage, label);
        Ok(address)
    }

    fn put(&mut self, address: u64, storage: Backing, label: Label) {
        let writable = 0..storage.len();
        self.allocations.insert(
            address,
            Allocation {
                storage,
                writable,
                label,
            },
        );
    }

    /// Returns whether `address` was an allocation.
    pub fn free(&mut self, address: u64) -> bool {
        self.addresses.give_back(address);
        let Some(allocation) = self.allocations.remove(&address) else {
            return false;
        };
        if let Label::Name(name) = allocation.label {
            self.freed.truncate(REMEMBERED_FREES - 1);
            self.freed
                .push_front((address..address + allocation.storage.len() as u64, name));
        }
        true
    }

    /// Lets kernels write only these offsets of the allocation at `address`.
    pub fn restrict_writes(&mut self, address: u64, writable: Range<usize>) {
        if let Some(allocation) = self.allocations.get_mut(&address) {
            allocation.writable = writable;
        }
    }

    pub fn is_allocated(&self, address: u64) -> bool {
        self.allocations.contains_key(&address)
    }

    /// `None` for attached bytes too, since the host may change those at any time.
    pub fn bytes(&self, address: u64) -> Option<&[u8]> {
        let Backing::Own(storage) = &self.allocations.get(&address)?.storage else {
            return None;
        };
        // SAFETY: only a dispatch writes through spans. It borrows the memory exclusively, and does
        // not call this.
        Some(unsafe { storage.bytes() })
    }

    pub fn bytes_mut(&mut self, address: u64) -> Option<&mut [u8]> {
        match &mut self.allocations.get_mut(&address)?.storage {
            Backing::Own(storage) => Some(storage.bytes_mut()),
            Backing::Shared(_) => None,
        }
    }

    /// The bytes around `address` that may be read, or written; empty if there are none.
    #[inline(never)]
    pub(crate) fn span(&self, address: u64, writing: bool) -> Span<'_> {
        let Some((&base, allocation)) = self.allocations.range(..=address).next_back() else {
            return Span::EMPTY;
        };
        let part = if writing {
            allocation.writable.clone()
        } else {
            0..usize::MAX
        };
        allocation.storage.span(base, part)
    }

    /// The span for reading, and whether a kernel may write at `address` too.
    pub(crate) fn span_and_writability(&self, address: u64) -> (Span<'_>, bool) {
        let Some((&base, allocation)) = self.allocations.range(..=address).next_back() else {
            return (Span::EMPTY, false);
        };
        let is_writable = allocation.writable.contains(&((address - base) as usize));
        (allocation.storage.span(base, 0..usize::MAX), is_writable)
    }

    pub(crate) fn name_of(&self, address: u64) -> Option<&'static str> {
        let (Label::Name(name) | Label::Absent(name)) = self.allocations.get(&address)?.label;
        Some(name)
    }

    pub(crate) fn gds(&self) -> Span<'_> {
        self.gds
            .get_or_init(|| Storage::new(GDS_BYTES))
            .span(0, 0..GDS_BYTES)
    }

    /// `None` while no kernel has used it.
    pub(super) fn save_gds(&self) -> Option<Vec<u8>> {
        let mut bytes = self.gds.get().map(|_| vec![0; GDS_BYTES])?;
        self.gds().read(0, &mut bytes).map(|()| bytes)
    }

    pub(super) fn restore_gds(&self, saved: Option<&[u8]>) {
        if self.gds.get().is_some() {
            self.gds().write(0, saved.unwrap_or(&[0; GDS_BYTES]));
        }
    }

    pub(crate) fn nearest(&self, address: u64) -> Option<Neighbour> {
        let freed = self
            .freed
            .iter()
            .find(|(range, _)| range.contains(&address));
        if let Some((range, name)) = freed
            .filter(|_| !self.span(address, false).contains(address))
            .cloned()
        {
            return Some(Neighbour::Freed { range, name });
        }
        let range =
            |(&base, allocation): (&u64, &Allocation)| base..base + allocation.storage.len() as u64;
        let distance = |range: Range<u64>| {
            range
                .start
                .saturating_sub(address)
                .max(address.saturating_sub(range.end))
        };
        let below = self.allocations.range(..=address).next_back();
        let above = self.allocations.range(address..).next();
        let nearest = below
            .into_iter()
            .chain(above)
            .min_by_key(|&entry| distance(range(entry)))?;
        (distance(range(nearest)) <= 1 << 35).then(|| match nearest.1.label {
            Label::Name(name) => Neighbour::Allocation {
                range: range(nearest),
                name,
            },
            Label::Absent(feature) => Neighbour::Absent(feature),
        })
    }
}
