//! What a wave has learnt of other waves' progress through atomics.
//!
//! Vector clocks would grow with the grid. So knowledge is a node in a graph of releases that all
//! waves share, and the graph is searched, newest first, only when two accesses conflict.

use std::collections::{BinaryHeap, HashMap, HashSet};

use super::{Kind, Record};

/// A node's index. Later nodes have higher ones, and 0 knows nothing.
pub type Known = u32;

const MAX_NODES: usize = 1 << 22;
/// Searches may visit this many nodes, and some more for each access.
const FIRST_CREDIT: u64 = 1 << 24;
const CREDIT_PER_ACCESS: u64 = 16;

/// How far a wave had got when it made an access that another may synchronise with.
#[derive(Clone, Copy, Default)]
pub struct Release {
    pub workgroup: u64,
    pub wave: u8,
    pub serial: u64,
    /// What the workgroup's last barrier, the wave's waits and the last `buffer_wbl2` had covered.
    pub barrier_at: u64,
    pub stores_done_before: u64,
    pub written_back_before: u64,
}

/// From the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    None,
    Outstanding,
    NotWrittenBack,
    Whole,
}

impl Release {
    fn cover(&self, record: &Record, crosses_workgroups: bool) -> Cover {
        let earlier = &record.release;
        let before_barrier = earlier.serial < self.barrier_at;
        if !before_barrier && (earlier.wave != self.wave || earlier.serial > self.serial) {
            Cover::None
        } else if !crosses_workgroups || record.kind != Kind::Store || earlier.serial == self.serial
        {
            Cover::Whole
        } else if !before_barrier && earlier.serial >= self.stores_done_before {
            Cover::Outstanding
        } else if earlier.serial >= self.written_back_before {
            Cover::NotWrittenBack
        } else {
            Cover::Whole
        }
    }
}

struct Node {
    /// No release that it leads to is later.
    serial: u64,
    earlier: [Known; 2],
    release: Option<Release>,
}

#[derive(Default)]
struct Search {
    root: Known,
    frontier: BinaryHeap<Known>,
    seen: HashSet<Known>,
    by_workgroup: HashMap<u64, Vec<Release>>,
}

pub struct Knowledge {
    nodes: Vec<Node>,
    searches: [Search; 2],
    credit: u64,
}

impl Knowledge {
    pub fn new() -> Knowledge {
        Knowledge {
            nodes: vec![Node {
                serial: 0,
                earlier: [0; 2],
                release: None,
            }],
            searches: Default::default(),
            credit: FIRST_CREDIT,
        }
    }

    /// Gives whether there are the means to go on.
    #[inline]
    pub fn admit_access(&mut self) -> bool {
        let has_credit = self.credit != 0;
        self.credit += u64::from(has_credit) * CREDIT_PER_ACCESS;
        has_credit && self.nodes.len() < MAX_NODES
    }

    pub fn add(&mut self, release: Option<Release>, earlier: [Known; 2]) -> Known {
        let serials = earlier.map(|node| self.nodes[node as usize].serial);
        let serial = release
            .map_or(0, |release| release.serial)
            .max(serials[0])
            .max(serials[1]);
        // A search goes by index, and stops at the first node that is too old.
        let serial = serial.max(self.nodes[self.nodes.len() - 1].serial);
        self.nodes.push(Node {
            serial,
            earlier,
            release,
        });
        self.nodes.len() as Known - 1
    }

    pub fn join(&mut self, a: Known, b: Known) -> Known {
        let (older, newer) = (a.min(b), a.max(b));
        match older == 0 || older == newer || self.nodes[newer as usize].earlier.contains(&older) {
            true => newer,
            false => self.add(None, [older, newer]),
        }
    }

    /// How well the releases that `root` knows cover an access.
    pub fn cover(&mut self, root: Known, record: &Record, crosses_workgroups: bool) -> Cover {
        if root == 0 {
            return Cover::None;
        }
        if self.searches[0].root != root {
            self.searches.swap(0, 1);
        }
        let search = &mut self.searches[0];
        if search.root != root {
            *search = Search {
                root,
                frontier: [root].into(),
                ..Search::default()
            };
        }
        let (workgroup, cover) = (record.release.workgroup, |release: &Release| {
            release.cover(record, crosses_workgroups)
        });
        let found = search.by_workgroup.get(&workgroup).into_iter().flatten();
        let mut best = found.map(cover).max().unwrap_or(Cover::None);
        while best != Cover::Whole
            && let Some(node) = search
                .frontier
                .peek()
                .map(|&index| &self.nodes[index as usize])
            && node.serial >= record.release.serial
        {
            if self.credit == 0 {
                return Cover::Whole;
            }
            self.credit -= 1;
            search.frontier.pop();
            let earlier = node
                .earlier
                .into_iter()
                .filter(|&index| index != 0 && search.seen.insert(index));
            search.frontier.extend(earlier);
            let Some(release) = node.release else {
                continue;
            };
            let known = search.by_workgroup.entry(release.workgroup).or_default();
            // A wave's later release covers all that its earlier ones do.
            match known.iter_mut().find(|other| other.wave == release.wave) {
                Some(other) if other.serial >= release.serial => {}
                Some(other) => *other = release,
                None => known.push(release),
            }
            if release.workgroup == workgroup {
                best = best.max(cover(&release));
            }
        }
        best
    }
}
