//! Random instructions from a random state. Whatever they do, the host must survive it, and every
//! level must come to the same state or the same report.

use gcnemu_conformance::{Random, full};
use gcnemu_isa_decode::{Body, Processor, decode};

use crate::harness::{Case, LANES, Wave, lanes};
use crate::memory::{LDS_BYTES, PRIVATE_BASE, SHARED_BASE};

const BUFFER_BYTES: usize = 5000;

/// The leading bits of the encodings, and how many they are.
const FORMATS: &[(u32, u32)] = &[
    (0b0, 1),
    (0b011_1111, 7),
    (0b011_1110, 7),
    (0b10, 2),
    (0b1011, 4),
    (0b1_0111_1101, 9),
    (0b1_0111_1110, 9),
    (0b1_0111_1111, 9),
    (0b11, 2),
    (0b11_0000, 6),
    (0b11_0100, 6),
    (0b1_1010_0111, 9),
    (0b11_0110, 6),
    (0b11_0111, 6),
    (0b11_1000, 6),
];

/// Mostly an instruction, and else whatever bytes came.
fn words(processor: Processor, random: &mut Random) -> Vec<u32> {
    let &(format, bits) = random.pick(FORMATS);
    loop {
        // Many fields must be zero, so some candidates have few bits set.
        let mut word = || (0..random.below(3)).fold(random.u32(), |word, _| word & random.u32());
        let mut words = vec![word() >> bits | format << (32 - bits), word()];
        if words[0] >> 31 == 0 && random.chance(40) {
            // SDWA or DPP.
            words[0] = words[0] & !0x1ff | *random.pick(&[0xf9, 0xfa]);
        }
        match decode(processor, bytemuck::cast_slice(&words)) {
            // GDS outlives a launch, so the levels would not start alike.
            Ok(instruction) if matches!(instruction.body, Body::DataShare(share) if share.gds) => {}
            Ok(instruction) => return words[..usize::from(instruction.size) / 4].into(),
            Err(_) if random.below(300) == 0 => return words,
            Err(_) => {}
        }
    }
}

/// Noise alone would make nearly every address fault, so many registers get plausible values.
fn plausible(wave: &mut Wave, random: &mut Random) {
    let buffer = wave.buffers[0].address;
    for first in (0..wave.s.len()).step_by(4) {
        if random.chance(75) {
            wave.set_pair(first, buffer + 4 * random.below(100) as u64);
            wave.s[first + 1] |=
                random.u32() << 16 & *random.pick(&[0, 0, 0x8000_0000, 0xc03f_0000]);
            wave.s[first + 2] = random.below(2 * BUFFER_BYTES) as u32;
            wave.s[first + 3] >>= *random.pick(&[8, 8, 26]);
        }
    }
    let rows = [0, 4, 16, 1].map(|step| lanes(|lane| (step * lane + 8) as u32));
    for pair in wave.v.chunks_exact_mut(2) {
        let base = *random.pick(&[buffer, buffer, 0, SHARED_BASE, PRIVATE_BASE]);
        if random.chance(70) {
            pair.copy_from_slice(&[*random.pick(&rows), [(base >> 32) as u32; LANES]]);
        }
    }
    wave.exec = *random.pick(&[u64::MAX, u64::MAX, wave.vcc, 1 << 40, 0]);
    wave.m0 = *random.pick(&[0, 3, 1000, !0, wave.m0]);
    // Rounding, denormals, the two clamps and IEEE; now and then indexing and the fork stack too.
    wave.mode = random.u32() & *random.pick(&[0x80_03f0, 0x80_03ff, 0x80_03ff, 0xe880_03ff]);
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut random = Random::new(processor.elf_machine().into());
    let case = |_| {
        let words = (0..3).flat_map(|_| words(processor, &mut random));
        let code: String = words.map(|word| format!(".long {word:#x};")).collect();
        let seed = random.u64();
        // The padding is for a last instruction that is longer than its random bytes.
        Case::new(code + "s_nop 0; s_nop 0")
            .vgprs(256)
            .lds(LDS_BYTES)
            .scratch(1024)
            .buffer(BUFFER_BYTES)
            .given(move |wave| plausible(wave, &mut Random::new(seed)))
            .may_do_anything()
    };
    (0..if full() { 2000 } else { 60 }).map(case).collect()
}
