//! Numbers of the named scalar registers, as gfx9 encodes them.
//!
//! The decoder renumbers older generations to match: gfx7's FLAT_SCRATCH becomes 102. Before gfx9,
//! 108 to 111 hold TBA and TMA and the trap temporaries start at 112. On gfx6 and gfx7, s102 and
//! s103 are ordinary registers; they take the numbers of XNACK_MASK, which those chips lack.

pub const FLAT_SCRATCH: u8 = 102;
pub const XNACK_MASK: u8 = 104;
pub const VCC: u8 = 106;
pub const TRAP_REGISTERS: std::ops::Range<u8> = 108..124;
pub const M0: u8 = 124;
pub const EXEC: u8 = 126;
