//! The tables by which a loader finds a shared object's symbols.

use object::elf::{gnu_hash, hash};

use super::elf::put;
use super::{Home, Symbol};

const BLOOM_SHIFT: u32 = 26;

/// The dynamic symbols: the undefined ones, then the others in the order of their buckets.
pub struct Exports {
    pub order: Vec<usize>,
    undefined: usize,
    buckets: u32,
}

impl Exports {
    pub fn of(symbols: &[Symbol]) -> Self {
        let mut order: Vec<usize> = (0..symbols.len()).collect();
        order.retain(|&index| !symbols[index].is_local());
        let is_defined = |index: usize| symbols[index].home != Home::Undefined;
        let undefined = order.iter().filter(|&&index| !is_defined(index)).count();
        let buckets = ((order.len() - undefined) as u32 / 4).max(1);
        order.sort_by_cached_key(|&index| {
            is_defined(index).then(|| gnu_hash(symbols[index].name.as_bytes()) % buckets)
        });
        Exports {
            order,
            undefined,
            buckets,
        }
    }

    /// `.gnu.hash`.
    pub fn gnu_table(&self, symbols: &[Symbol]) -> Vec<u8> {
        let defined = self.order[self.undefined..].iter();
        let hashes: Vec<u32> = (defined.map(|&i| gnu_hash(symbols[i].name.as_bytes()))).collect();
        let first = self.undefined as u32 + 1;
        // About 12 bits of filter for each symbol.
        let mut bloom = vec![0u64; (hashes.len() * 12 / 64 + 1).next_power_of_two()];
        let (mut starts, mut chains) = (vec![0; self.buckets as usize], Vec::new());
        for (index, &hash) in hashes.iter().enumerate() {
            let word = hash as usize / 64 % bloom.len();
            bloom[word] |= 1 << (hash % 64) | 1 << ((hash >> BLOOM_SHIFT) % 64);
            let bucket = hash % self.buckets;
            if starts[bucket as usize] == 0 {
                starts[bucket as usize] = first + index as u32;
            }
            let is_last = (hashes.get(index + 1)).is_none_or(|next| next % self.buckets != bucket);
            chains.push(hash & !1 | u32::from(is_last));
        }
        let mut out = Vec::new();
        put!(out, self.buckets, first, bloom.len() as u32, BLOOM_SHIFT);
        bloom.iter().for_each(|word| put!(out, word));
        starts
            .iter()
            .chain(&chains)
            .for_each(|word| put!(out, word));
        out
    }

    /// `.hash`, with as many buckets as symbols.
    pub fn table(&self, symbols: &[Symbol]) -> Vec<u8> {
        let count = self.order.len() + 1;
        let (mut starts, mut chains) = (vec![0u32; count], vec![0; count]);
        for (number, &index) in (1..).zip(&self.order) {
            let bucket = hash(symbols[index].name.as_bytes()) as usize % count;
            chains[number as usize] = std::mem::replace(&mut starts[bucket], number);
        }
        let words = [count as u32; 2].into_iter().chain(starts).chain(chains);
        words.flat_map(u32::to_le_bytes).collect()
    }
}
