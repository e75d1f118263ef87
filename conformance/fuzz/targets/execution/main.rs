//! Any code from any state: it reaches no memory of the host's, and SIMD changes no result.
//!
//! An input is a [`Header`] and then machine code. It runs as one wave, on a SIMD level and on
//! `reference`. A fault may leave its instruction half done, so there only the reports are compared,
//! and the code runs again without that instruction.

#![no_main]

mod state;

use std::cell::Cell;
use std::sync::Arc;

use gcnemu_core::{
    Clocks, Code, Cooperation, Dispatch, Group, Halt, HostBytes, InitialState, Level, Memory,
    Monitor, Program, Stage,
};
use gcnemu_fuzz::guard::Fenced;
use gcnemu_fuzz::target;
use gcnemu_isa_decode::usage::{REGISTERS, SCC, VGPRS, register_name};
use gcnemu_isa_decode::{Numbers, Processor, assemble, decode, generate};
use state::{BUFFERS, CODE, HEADER_BYTES, Header, noise};

target!(seeds, test, gcnemu_fuzz::guard::Fencing);

const S_NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
const S_ENDPGM: [u8; 4] = 0xbf81_0000u32.to_le_bytes();
const MAX_BLOCKS: u32 = 12;
const MAX_FAULTS: usize = 3;

/// What random lines would seldom be: the sequences that are fused, and plain accesses.
const IDIOMS: [&str; 5] = [
    "v_ashrrev_i32 v3, 31, v2; v_lshlrev_b64 v[2:3], 2, v[2:3]; v_mov_b32 v5, s9;
     v_add_co_u32 v2, vcc, s8, v2; v_addc_co_u32 v3, vcc, v5, v3, vcc; flat_load_dword v4, v[2:3]",
    "v_add_co_u32 v2, vcc, v4, v2; v_addc_co_u32 v3, vcc, v5, v3, vcc; v_cmp_eq_u32 vcc, v1, v2",
    "global_load_dword v1, v2, s[8:9]; global_store_dwordx4 v[2:3], v[4:7], off offset:16",
    "ds_read2_b32 v[4:5], v2 offset1:1; ds_write_b64 v2, v[4:5]; ds_add_u32 v2, v4",
    "buffer_store_dword v1, v2, s[8:11], 0 offen; buffer_load_dword v1, off, s[8:11], 0 offset:4",
];

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (tag, processor) in Processor::all().enumerate() {
        let mut random = generate::Random::new(tag as u64);
        let lines = generate::lines(processor, tag as u64, 0).take(1200);
        let lines = Vec::from_iter(lines.map(|line| line.text));
        let idioms = IDIOMS.iter().cycle().take(30).map(|it| it.to_string());
        for text in lines.chunks(3).map(|it| it.join(";")).chain(idioms) {
            let mut seed = Header::random(tag as u8, &mut random);
            for line in text.split(';') {
                let assembled = assemble(processor.into(), line.trim(), &mut Numbers);
                seed.extend(assembled.iter().flat_map(|it| it.as_bytes()));
            }
            seeds.push(seed);
        }
    }
    seeds
}

fn test(input: &[u8]) {
    let Some((header, code)) = input.split_first_chunk::<HEADER_BYTES>() else {
        return;
    };
    let header = Header(header);
    let mut code = [code.as_chunks().0, &[S_NOP, S_ENDPGM]].concat();
    for _ in 0..MAX_FAULTS {
        let bytes = code.as_flattened();
        let [wanted, found] = [Level::REFERENCE, header.level()].map(|it| run(header, bytes, it));
        if let Some(difference) = wanted.difference(&found) {
            let (level, listing) = (header.level().name(), listing(header.processor(), bytes));
            panic!("reference and {level} differ in {difference}\n{listing}");
        }
        let offset = wanted.group.pc(0).wrapping_sub(CODE) as usize;
        if wanted.fault.is_none() || offset >= bytes.len() || !offset.is_multiple_of(4) {
            return;
        }
        let size = decode(header.processor(), &bytes[offset..]).map_or(4, |it| it.size);
        code[offset / 4..][..usize::from(size) / 4].fill(S_NOP);
    }
}

struct Ending {
    fault: Option<String>,
    has_ended: bool,
    group: Group,
    /// The buffers, LDS and each lane's scratch.
    memory: [Vec<u8>; 4],
}

fn run(header: Header, code: &[u8], level: Level) -> Ending {
    let mut memory = Memory::default();
    let size = header.buffer_bytes();
    // The first touches the guard page after it, and the second the one before it.
    let fenced = [
        Fenced::new(size, 8),
        Fenced::new(size, 4096),
        Fenced::new(code.len(), 4),
    ];
    let contents = [
        (BUFFERS[0], noise(size)),
        (BUFFERS[1], noise(size)),
        (CODE, code),
    ];
    let attached = std::array::from_fn::<_, 3, _>(|index| {
        let (address, contents) = contents[index];
        // SAFETY: `fenced` has that many bytes, and is not dropped before their last use.
        let bytes = unsafe { HostBytes::borrowed(fenced[index].start(), contents.len()) };
        bytes.write(0, contents);
        memory.attach_at(address, bytes.clone(), "a buffer");
        bytes
    });
    memory.restrict_writes(CODE, 0..0);
    let image = Code {
        target: header.processor().into(),
        base: CODE,
        executable: std::iter::once(0..code.len() as u64).collect(),
        functions: Vec::new(),
        source_line: Box::new(|_| None),
    };
    let program = Program::new("k".into(), Arc::new(image), header.registers(), level);
    let launch = Dispatch {
        size: [64, 1, 1],
        block: [64, 1, 1],
        lds_bytes: header.lds_bytes(),
        scratch_bytes_per_lane: header.scratch_bytes(),
        initial: InitialState {
            pc: CODE,
            ..InitialState::default()
        },
        resident_workgroups: 1,
        cooperation: Cooperation::No,
        answer_calls: &|| Ok(false),
        max_instructions: None,
        monitor: &Monitor::new(),
        name_of: &|_| None,
    };
    let stage = Stage::new(&program, &mut memory, &launch).unwrap();
    let mut runner = stage.runner(&program, None);
    let mut group = runner.start(0).unwrap();
    header.set(&mut group);

    let blocks = Cell::new(0);
    let goes_on = || blocks.replace(blocks.get() + 1) < MAX_BLOCKS;
    let now = Clocks {
        cycles: 1,
        real_time: 2,
    };
    let halt = loop {
        match runner.run_ahead(&mut group, 0, now, &goes_on) {
            Halt::Budget | Halt::Barrier | Halt::Sleep if goes_on() => {}
            halt => break halt,
        }
    };
    let mut lds = vec![0; header.lds_bytes() as usize];
    group.read_lds(0, &mut lds);
    let mut scratch = vec![0; 64 * header.scratch_bytes() as usize];
    for (lane, bytes) in scratch
        .chunks_mut(header.scratch_bytes().max(1) as usize)
        .enumerate()
    {
        group.read_scratch(0, lane, 0, bytes);
    }
    assert!(attached[2].to_vec() == code, "the code was written");
    Ending {
        has_ended: matches!(halt, Halt::End),
        fault: match halt {
            Halt::Fault(error) => Some(error.to_string()),
            _ => None,
        },
        group,
        memory: [attached[0].to_vec(), attached[1].to_vec(), lds, scratch],
    }
}

impl Ending {
    fn difference(&self, other: &Ending) -> Option<String> {
        // A loop may be cut short at different places.
        if [self, other]
            .iter()
            .any(|it| it.fault.is_none() && !it.has_ended)
        {
            return None;
        }
        if self.fault.is_some() || other.fault.is_some() {
            let (own, other) = (&self.fault, &other.fault);
            return (own != other).then(|| format!("the report:\n{own:?}\n{other:?}"));
        }
        let (own, others) = (&self.group, &other.group);
        for register in 0..=SCC {
            let values = [own, others].map(|group| group.scalar(0, register));
            if values[0] != values[1] {
                return Some(format!("{}: {values:#x?}", register_name(register)));
            }
        }
        for register in VGPRS..REGISTERS as u16 {
            if let [Some(a), Some(b)] = [own, others].map(|group| group.row(0, register))
                && a != b
            {
                return Some(format!("{}:\n{a:x?}\n{b:x?}", register_name(register)));
            }
        }
        let rest = |group: &Group| (group.mode(0), group.executed(0), group.counters(0));
        if rest(own) != rest(others) {
            return Some(format!(
                "MODE or counts: {:?}, {:?}",
                rest(own),
                rest(others)
            ));
        }
        let index = (0..4).find(|&index| self.memory[index] != other.memory[index])?;
        Some(["buffer 0", "buffer 1", "LDS", "scratch"][index].into())
    }
}

fn listing(processor: Processor, mut code: &[u8]) -> String {
    let mut text = format!("; {processor}\n");
    while !code.is_empty() {
        let instruction = decode(processor, code).ok();
        text += &instruction.map_or("?".into(), |it| it.display(processor).to_string());
        text += "\n";
        code = &code[instruction.map_or(4, |it| it.size.into())..];
    }
    text
}
