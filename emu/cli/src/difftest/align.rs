//! Pairs up the instructions of two versions of one program, whose sizes may differ.

use gcnemu_isa_decode::{Processor, Trait, decode};

const NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

/// An instruction or a dword of data from each side. One is empty where its code has ended.
pub struct Pair {
    offsets: [usize; 2],
    pub bytes: [Vec<u8>; 2],
}

pub struct Alignment {
    pub pairs: Vec<Pair>,
    /// Where one side has an instruction that the other lacks. No later pair would mean anything.
    pub parting: Option<Pair>,
}

/// `alignments` are those that the source asks for, in bytes.
pub fn align(processor: Processor, code: [&[u8]; 2], alignments: &[usize]) -> Alignment {
    let (mut pairs, mut parting, mut offsets) = (Vec::new(), None, [0; 2]);
    let counts = code.map(|code| starts(processor, code).len());
    loop {
        // Once sizes have differed, so does the padding before an aligned label.
        if offsets[0] != offsets[1] {
            offsets = past_padding(code, offsets, alignments);
        }
        let bytes = [0, 1].map(|side| first_piece(processor, &code[side][offsets[side]..]));
        if bytes.iter().all(|it| it.is_empty()) {
            break;
        }
        let pair = Pair {
            offsets,
            bytes: bytes.map(<[u8]>::to_vec),
        };
        let [one, other] = bytes.map(|it| decode(processor, it).ok().map(|it| it.opcode));
        let is_extra = counts[0] != counts[1] || bytes.contains(&&NOP[..]);
        if one != other && is_extra || bytes.iter().any(|it| it.is_empty()) {
            parting = Some(pair);
            break;
        }
        pairs.push(pair);
        offsets = [0, 1].map(|side| offsets[side] + bytes[side].len());
    }
    match parting {
        None => retarget_branches(processor, &mut pairs),
        // A branch over the extra instruction differs only because of it.
        Some(_) => pairs.retain(|it| it.bytes[0] == it.bytes[1] || !are_branches(processor, it)),
    }
    Alignment { pairs, parting }
}

fn first_piece(processor: Processor, code: &[u8]) -> &[u8] {
    let size = decode(processor, code).map_or(4, |instruction| instruction.size.into());
    &code[..code.len().min(size)]
}

/// The offset of each instruction but `s_nop 0`, which may be padding.
pub fn starts(processor: Processor, code: &[u8]) -> Vec<usize> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    while offset < code.len() {
        let piece = first_piece(processor, &code[offset..]);
        starts.extend((piece != NOP).then_some(offset));
        offset += piece.len();
    }
    starts
}

/// Skips runs of `s_nop 0` whose lengths differ, if an alignment of their ends accounts for that.
fn past_padding(code: [&[u8]; 2], offsets: [usize; 2], alignments: &[usize]) -> [usize; 2] {
    let runs = [0, 1].map(|side| {
        let dwords = code[side][offsets[side]..].chunks(4);
        4 * dwords.take_while(|&dword| dword == NOP).count()
    });
    let (surplus, common) = (runs[0].abs_diff(runs[1]), runs[0].min(runs[1]));
    let Some(alignment) = alignments.iter().filter(|&&it| it > surplus).min() else {
        return offsets;
    };
    // The source's own `s_nop`s may follow the padding.
    let ends = |after: usize| [0, 1].map(|side| offsets[side] + runs[side] - after);
    let mut candidates = (0..=common).step_by(4).map(ends);
    let aligned = candidates.find(|ends| ends.iter().all(|end| end % alignment == 0));
    aligned.filter(|_| surplus > 0).unwrap_or(offsets)
}

fn are_branches(processor: Processor, pair: &Pair) -> bool {
    let mut decoded = pair.bytes.iter().map(|it| decode(processor, it));
    decoded.all(|it| it.is_ok_and(|it| it.opcode.row().has(Trait::Branches)))
}

/// Gives the second side's branches the distances that they would have in the first side's layout,
/// so that two branches are equal just if they lead to the same pair.
fn retarget_branches(processor: Processor, pairs: &mut [Pair]) {
    let mut places: Vec<[usize; 2]> = pairs.iter().map(|pair| pair.offsets).collect();
    places.extend(
        (pairs.last()).map(|it| [0, 1].map(|side| it.offsets[side] + it.bytes[side].len())),
    );
    for Pair { offsets, bytes } in pairs.iter_mut().filter(|it| are_branches(processor, it)) {
        let distance = i16::from_le_bytes([bytes[1][0], bytes[1][1]]);
        let target = (offsets[1] + 4).wrapping_add_signed(4 * isize::from(distance));
        if let Ok(index) = places.binary_search_by_key(&target, |place| place[1])
            && let Ok(distance) =
                i16::try_from((places[index][0] as isize - offsets[0] as isize) / 4 - 1)
        {
            bytes[1][..2].copy_from_slice(&distance.to_le_bytes());
        }
    }
}
