//! A copy of a wave's registers, for showing to the user.

use gcnemu_isa_decode::sgpr;

use crate::program::Program;
use crate::simd::Lanes;
use crate::wave::{Rows, Wave};

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub sgprs: Vec<u32>,
    pub vgprs: Vec<Lanes>,
    pub agprs: Vec<Lanes>,
    pub vcc: u64,
    pub exec: u64,
    pub m0: u32,
    pub scc: bool,
    pub mode: u32,
}

impl Snapshot {
    pub(super) fn of(wave: &Wave, program: &Program) -> Snapshot {
        let file = |rows: &dyn Fn(u32) -> Option<Rows>| {
            let rows = (0..).map_while(rows);
            rows.map(|rows| *wave.row(rows.at(0))).collect()
        };
        let sgprs = program.sgprs.min(sgpr::FLAT_SCRATCH.into());
        Snapshot {
            sgprs: wave.scalars[..sgprs as usize].into(),
            vgprs: file(&|number| program.layout.vgprs(number, 1)),
            agprs: file(&|number| program.layout.agprs(number, 1)),
            vcc: wave.pair(sgpr::VCC),
            exec: wave.exec(),
            m0: wave.m0(),
            scc: wave.scc(),
            mode: wave.mode,
        }
    }
}
