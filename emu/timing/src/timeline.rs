//! What the waves of the first compute unit did when.

use crate::tally::Stall;

const MAX_SPANS: usize = 20_000;
const SHORTEST_STALL: u64 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// The wave's slot in the compute unit. Slots go round the four SIMDs.
    pub slot: usize,
    pub start: u64,
    pub end: u64,
    pub what: Activity,
}

#[derive(Clone, Copy, Debug)]
pub enum Activity {
    Wave {
        workgroup: [u32; 3],
        wave: usize,
    },
    /// At the instruction with this address.
    Stall(Stall, u64),
}

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub spans: Vec<Span>,
    /// When it ran out of room, or its compute unit was left out of the sample.
    pub cut_at: Option<u64>,
}

impl Timeline {
    pub fn add(&mut self, span: Span) {
        let is_wave = matches!(span.what, Activity::Wave { .. });
        if self.spans.len() >= MAX_SPANS {
            self.cut_at.get_or_insert(span.start);
        }
        match self.cut_at {
            Some(end) if is_wave && span.start < end => self.spans.push(span),
            None if is_wave || span.end - span.start >= SHORTEST_STALL => self.spans.push(span),
            _ => {}
        }
    }

    /// Leaves nothing after the cut.
    pub fn trim(&mut self) {
        let end = self.cut_at.unwrap_or(u64::MAX);
        self.spans.retain(|span| span.start < end);
        self.spans
            .iter_mut()
            .for_each(|span| span.end = span.end.min(end));
        self.spans
            .sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    }
}
