//! What the pattern of a wave's addresses costs in LDS and in L1.

use gcnemu_core::{lanes_of, mask_of};

pub type Offsets = [u32; 64];

/// L1 looks up one line in each of these in a cycle, and they are also its sets.
pub const TAG_BANKS: u32 = 4;

/// The cycles of LDS's banks without a conflict.
pub fn least_bank_cycles(bytes: u32, banks: u32) -> u32 {
    64 / lanes_at_once(bytes, banks)
}

fn lanes_at_once(bytes: u32, banks: u32) -> u32 {
    banks / bytes.div_ceil(4).next_power_of_two()
}

/// A bank gives one dword in a cycle, to all the lanes that want it. An atomic serves one lane.
pub fn bank_cycles(offsets: &Offsets, lanes: u64, bytes: u32, banks: u32, is_atomic: bool) -> u32 {
    let at_once = lanes_at_once(bytes, banks);
    // A wide access takes neighbouring banks, which then count as one.
    let (shift, groups) = ((4 * banks / at_once).ilog2(), at_once as usize);
    let phase = |first: u32| {
        let (mut depths, mut seen, mut count, mut deepest) = ([0u8; 64], [0; 64], 0, 1);
        for lane in lanes_of(lanes >> first & u64::MAX >> (64 - at_once)) {
            let word = offsets[first as usize + lane] >> shift;
            let depth = &mut depths[word as usize & (groups - 1) & 63];
            if *depth == 0 || is_atomic || !seen[..count].contains(&word) {
                (seen[count], count) = (word, count + 1);
                *depth += 1;
                deepest = deepest.max(*depth);
            }
        }
        u32::from(deepest)
    };
    (0..64).step_by(at_once as usize).map(phase).sum()
}

/// The most lanes that have one address.
pub fn most_repeats(offsets: &Offsets, mut lanes: u64) -> u32 {
    let mut most = 0;
    while let Some(first) = lanes_of(lanes).next() {
        let same = lanes & mask_of(|lane| offsets[lane] == offsets[first]);
        (most, lanes) = (most.max(same.count_ones()), lanes & !same);
    }
    most
}

/// The most of these that fall in one bank, counting equal ones once.
fn depth(values: [u32; 4], banks: u32) -> u32 {
    let is_first = |at: usize| !values[..at].contains(&values[at]);
    let shares = |a: usize, b: usize| (values[a] ^ values[b]) & (banks - 1) == 0;
    let firsts = [0, 1, 2, 3].map(is_first);
    let sharers = |a: usize| (a..4).filter(|&b| firsts[b] && shares(a, b)).count();
    (0..3).map(sharers).max().unwrap_or(1) as u32
}

/// L1 takes four lanes in a cycle, if their lines and words are in different banks. It takes sixteen
/// if each four want the same dword or neighbouring ones. `start` is where the offsets count from.
pub fn l1_cycles(offsets: &Offsets, start: u32, lanes: u64, bytes: u32, line_bytes: u32) -> u32 {
    let (mut quads, mut count, mut is_coalesced) = ([[0; 4]; 16], 0, bytes <= 4);
    for (index, quad) in offsets.as_chunks::<4>().0.iter().enumerate() {
        let active = lanes >> (4 * index) & 15;
        let Some(first) = lanes_of(active).next() else {
            continue;
        };
        let follows = |stride: u32| {
            let expected = |lane: usize| quad[first].wrapping_add((lane - first) as u32 * stride);
            lanes_of(active).all(|lane| quad[lane] == expected(lane))
        };
        is_coalesced = is_coalesced && (follows(bytes) || follows(0));
        let or_first = |lane: usize| quad[if active >> lane & 1 != 0 { lane } else { first }];
        quads[count] = [0, 1, 2, 3].map(|lane| start.wrapping_add(or_first(lane)));
        count += 1;
    }
    let line = |address: u32| address >> line_bytes.ilog2();
    let cycles: u32 = if is_coalesced {
        let sixteen = |quads: &[[u32; 4]]| {
            let lines = [0, 1, 2, 3].map(|at| line(quads[at.min(quads.len() - 1)][0]));
            depth(lines, TAG_BANKS)
        };
        quads[..count].chunks(4).map(sixteen).sum()
    } else {
        let word_bytes = bytes.next_power_of_two().max(4);
        let word_banks = if word_bytes == 8 { 8 } else { 4 };
        let four = |quad: &[u32; 4]| {
            let words = quad.map(|address| address >> word_bytes.ilog2());
            depth(quad.map(line), TAG_BANKS).max(depth(words, word_banks))
        };
        quads[..count].iter().map(four).sum()
    };
    cycles.max(4)
}

/// The cost of an instruction's last pattern, which the next wave most often repeats elsewhere.
pub struct Memo {
    relative: Offsets,
    key: (u64, u32),
    cycles: u32,
}

impl Memo {
    pub fn new() -> Memo {
        Memo {
            relative: [0; 64],
            key: (0, 0),
            cycles: 0,
        }
    }

    /// `alignment` is all that matters of where the pattern lies. Some lane must be active.
    pub fn cycles(
        &mut self,
        offsets: &Offsets,
        lanes: u64,
        alignment: u32,
        work_out: impl FnOnce() -> u32,
    ) -> u32 {
        let first = offsets[lanes.trailing_zeros() as usize % 64];
        let differences = offsets
            .iter()
            .zip(&self.relative)
            .map(|(offset, known)| offset.wrapping_sub(first) ^ known);
        if self.key != (lanes, alignment) || differences.fold(0, |any, it| any | it) != 0 {
            self.relative = offsets.map(|offset| offset.wrapping_sub(first));
            (self.key, self.cycles) = ((lanes, alignment), work_out());
        }
        self.cycles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strided(bytes: u32) -> Offsets {
        std::array::from_fn(|lane| lane as u32 * bytes)
    }

    /// rocprofiler-compute counts 2 cycles for one lane and 3 for two, with a stride of 128 bytes.
    #[test]
    fn lanes_in_one_bank_take_turns() {
        let cycles = |lanes| bank_cycles(&strided(128), lanes, 4, 32, false);
        assert_eq!([1, 3, u64::MAX].map(cycles), [2, 3, 64]);
    }

    #[test]
    fn a_stride_conflicts_by_what_it_shares_with_the_number_of_banks() {
        for dwords in 1..100u32 {
            let ways = 1 << dwords.trailing_zeros().min(5);
            assert_eq!(
                bank_cycles(&strided(4 * dwords), u64::MAX, 4, 32, false),
                2 * ways
            );
        }
    }

    #[test]
    fn other_addresses_do_not_hide_a_hot_one() {
        let offsets = strided(4).map(|offset| offset.min(4 * 14));
        assert_eq!(most_repeats(&offsets, u64::MAX), 50);
        assert_eq!(most_repeats(&offsets, 0x7fff), 1);
    }

    #[test]
    fn one_dword_is_broadcast_but_not_to_atomics() {
        let cycles = |is_atomic| bank_cycles(&strided(0), u64::MAX, 4, 32, is_atomic);
        assert_eq!([false, true].map(cycles), [2, 64]);
    }
}
