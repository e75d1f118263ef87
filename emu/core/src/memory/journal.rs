//! Keeps the old contents of global memory as a launch writes it, so that the writes can be undone.

use rustc_hash::FxHashSet;

use super::gws::Resources;
use super::pattern::Pattern;
use super::{Memory, Span};
use crate::simd::lanes_of;
use crate::stepper::Context;

const GRANULE: u64 = 256;
const RECENT: usize = 4096;
/// Bytes are kept in pieces of about this size, so that none is ever moved.
const PIECE: usize = 256 << 10;

/// What takes memory back to how it was at one moment.
pub struct Undo {
    /// Oldest first. Allocations may share the host's bytes, so the order matters.
    pieces: Vec<Piece>,
    /// Their bytes: now, and when repeats were last dropped.
    bytes: usize,
    distinct_bytes: usize,
    gds: Option<Vec<u8>>,
    wave_sync: Box<Resources>,
}

#[derive(Default)]
struct Piece {
    /// Addresses and lengths.
    granules: Vec<(u64, u16)>,
    bytes: Vec<u8>,
}

pub(crate) struct Journal {
    undo: Undo,
    /// Saving a granule twice does no harm, so only the recent ones are remembered.
    recent: Box<[u64]>,
}

impl Piece {
    fn contents(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let mut rest = &self.bytes[..];
        (self.granules.iter())
            .filter_map(move |&(start, len)| Some((start, rest.split_off(..len.into())?)))
    }
}

impl Undo {
    #[inline]
    fn push(&mut self, start: u64, old: &[u8]) {
        if self.pieces.last().is_none_or(|it| it.bytes.len() >= PIECE) {
            let bytes = Vec::with_capacity(if self.pieces.is_empty() {
                0
            } else {
                PIECE + GRANULE as usize
            });
            self.pieces.push(Piece {
                granules: Vec::new(),
                bytes,
            });
        }
        if let Some(piece) = self.pieces.last_mut() {
            piece.granules.push((start, old.len() as u16));
            piece.bytes.extend_from_slice(old);
            self.bytes += old.len();
        }
    }

    /// Takes in the stretch that followed this one.
    pub fn absorb(&mut self, later: Undo) {
        self.bytes += later.bytes;
        self.distinct_bytes = self.distinct_bytes.max(later.distinct_bytes);
        self.pieces.extend(later.pieces);
        self.compact_if_doubled();
    }

    #[inline]
    fn compact_if_doubled(&mut self) {
        if self.bytes > 2 * self.distinct_bytes.max(16 * PIECE) {
            self.compact();
        }
    }

    /// Keeps only the oldest copy of each granule.
    #[inline(never)]
    fn compact(&mut self) {
        let mut seen = FxHashSet::default();
        self.bytes = 0;
        for piece in std::mem::take(&mut self.pieces) {
            let is_new = Vec::from_iter(piece.granules.iter().map(|it| seen.insert(it.0)));
            if is_new.contains(&false) {
                let kept = piece.contents().zip(is_new).filter(|it| it.1);
                kept.for_each(|((start, old), _)| self.push(start, old));
            } else {
                self.bytes += piece.bytes.len();
                self.pieces.push(piece);
            }
        }
        self.distinct_bytes = self.bytes;
    }

    /// Roughly the host memory that it takes.
    pub fn footprint(&self) -> usize {
        self.bytes + self.bytes / 8 + self.gds.as_ref().map_or(0, Vec::len)
    }

    pub(crate) fn apply(&self, memory: &Memory) {
        for piece in self.pieces.iter().rev() {
            for (start, bytes) in Vec::from_iter(piece.contents()).into_iter().rev() {
                memory.span(start, true).write(start, bytes);
            }
        }
        memory.restore_gds(self.gds.as_deref());
        memory.wave_sync.restore(&self.wave_sync);
    }
}

impl Journal {
    pub fn new(memory: &Memory) -> Journal {
        let undo = Undo {
            pieces: Vec::new(),
            bytes: 0,
            distinct_bytes: 0,
            gds: memory.save_gds(),
            wave_sync: Box::new(memory.wave_sync.save()),
        };
        Journal {
            undo,
            recent: vec![u64::MAX; RECENT].into(),
        }
    }

    pub fn into_undo(self) -> Undo {
        self.undo
    }

    /// Comes before a write of `bytes` at `address`, in the span for writing there.
    #[inline]
    pub fn save(&mut self, span: Span, address: u64, bytes: u64) {
        let (mut at, end) = (address, address.saturating_add(bytes).min(span.end()));
        while at < end && span.contains(at) {
            let start = (at - at % GRANULE).max(span.base());
            at += GRANULE - at % GRANULE;
            // Buffers lie far apart, at round addresses.
            let place = (start / GRANULE).wrapping_add((start >> 32).wrapping_mul(1021));
            if std::mem::replace(&mut self.recent[place as usize % RECENT], start) != start {
                let old = &mut [0; GRANULE as usize][..(at.min(span.end()) - start) as usize];
                span.read(start, old);
                self.undo.push(start, old);
                self.undo.compact_if_doubled();
            }
        }
    }
}

impl Context<'_> {
    /// Saves what a store or an atomic that was just located, with this hint, will overwrite.
    pub(super) fn journal_located(&self, hint: u8, lanes: u64, bytes: u32) {
        // Scratch and LDS lie outside the span, so nothing of theirs is saved.
        let Some(journal) = self
            .journal
            .filter(|_| self.located.pattern != Pattern::Rows)
        else {
            return;
        };
        let (located, span, journal) = (
            &self.located,
            self.hint(hint, true),
            &mut *journal.borrow_mut(),
        );
        let guest = |host: *mut u8| host.addr().wrapping_sub(span.unchecked_host(0).addr()) as u64;
        if located.pattern == Pattern::Scattered {
            let address = |lane: usize| {
                guest(located.hosts[0].wrapping_add(located.offsets.0[lane] as usize))
            };
            // All lanes are in one span, whether or not it is this one.
            let addresses = lanes_of(lanes)
                .map(address)
                .take_while(|&it| span.contains(it));
            addresses.for_each(|address| journal.save(span, address, bytes.into()));
            return;
        }
        for (quarter, host) in located.hosts.into_iter().enumerate() {
            let active = (lanes >> (16 * quarter)) as u16;
            if let Some(last) = active.checked_ilog2() {
                let first = active.trailing_zeros();
                let start = guest(host.wrapping_add((first * bytes) as usize));
                journal.save(span, start, ((last + 1 - first) * bytes).into());
            }
        }
    }
}
