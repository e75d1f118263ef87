//! Single instructions, assembled by LLVM and run through the `gcnemu` crate on a known wave.
//!
//! A module gives the cases for a processor, and has a line in `main`:
//!
//! ```
//! pub fn cases(_: Processor) -> Vec<Case> {
//!     let load = Case::new("s_load_dword s2, s[0:1], 0; s_waitcnt 0; v_xor_b32 v0, s2, v1")
//!         .buffer(4)
//!         .given(|wave| {
//!             wave.set_pair(0, wave.buffers[0].address);
//!             wave.buffers[0].bytes[0] = 7;
//!             wave.exec = 0xff;
//!         })
//!         .expect(|wave| wave.write(0, |wave, lane| wave.v[1][lane] ^ 7))
//!         .expect(|wave| wave.s[2] = 7);
//!     vec![load, Case::new("s_trap 2").finds(FindingKind::Trap)]
//! }
//! ```
//!
//! Registers and memory start as noise, and whatever `expect` leaves alone must stay as it was.
//! Every case runs on each SIMD level and on `reference`, which must agree bit for bit.

mod alu;
mod control;
mod coverage;
mod coverage_page;
mod cross_lane;
mod formats;
mod fusion;
mod gfx950;
mod hardware_registers;
mod harness;
mod indexing;
mod launch;
mod matrix;
mod memory;
mod narrow;
mod random_code;
mod smoke;

use harness::{GENERATIONS, suites};

fn main() {
    let modules = [
        // One line for each module: its name, its processors and its cases.
        suites("matrix", matrix::PROCESSORS, matrix::cases),
        suites("formats", formats::PROCESSORS, formats::cases),
        suites("smoke", GENERATIONS, smoke::cases),
        suites("alu::scalar", alu::PROCESSORS, alu::scalar::cases),
        suites("alu::vector", alu::PROCESSORS, alu::vector::cases),
        suites("alu::rules", alu::PROCESSORS, alu::rules::cases),
        suites("narrow", &["gfx940", "gfx942", "gfx950"], narrow::cases),
        suites("gfx950", &["gfx950"], gfx950::cases),
        suites("control", GENERATIONS, control::cases),
        suites("cross_lane", GENERATIONS, cross_lane::cases),
        suites("hardware_registers", GENERATIONS, hardware_registers::cases),
        suites("indexing", GENERATIONS, indexing::cases),
        suites("wave_sync", GENERATIONS, launch::cases),
        suites("atomics", GENERATIONS, memory::atomics::cases),
        suites("buffer", GENERATIONS, memory::buffer::cases),
        suites("buffer", &["gfx940"], memory::buffer::cases),
        suites("data_share", GENERATIONS, memory::data_share::cases),
        suites("direct_to_lds", GENERATIONS, memory::direct::cases),
        suites("direct_to_lds", &["gfx940"], memory::direct::cases),
        suites("pointers", GENERATIONS, memory::pointers::cases),
        suites("scalar_memory", GENERATIONS, memory::scalar::cases),
        suites("transfers", GENERATIONS, memory::transfers::cases),
    ];
    let suites: Vec<_> = modules.into_iter().flatten().collect();
    let mut trials = vec![coverage::trial(&suites), coverage_page::trial()];
    trials.extend(alu::sequences::trials());
    trials.extend(suites.into_iter().map(harness::Suite::trial));
    trials.extend(launch::trials());
    trials.extend(harness::random_trials("patterns", memory::patterns::cases));
    trials.extend(harness::random_trials("random_code", random_code::cases));
    trials.extend(harness::random_trials("fusion", fusion::cases));
    gcnemu_conformance::run_trials(trials);
}
