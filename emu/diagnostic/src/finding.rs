//! A bug in a kernel, and where it showed.

use std::fmt;

use serde::Serialize;

/// The class of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An access to memory that the kernel was not given.
    OutOfBounds,
    /// A register beyond those that the kernel's descriptor allocates.
    RegisterLimit,
    /// Bytes that are no instruction of the target, or an instruction that cannot be used so.
    IllegalInstruction,
    /// The kernel trapped, as a failed assertion does.
    Trap,
    /// The kernel did not end.
    Hang,
    /// A register or LDS was used while a memory operation on it was outstanding.
    Waitcnt,
    /// Too few wait states came between two instructions.
    Hazard,
    /// Two waves accessed the same bytes in no certain order, and one of them wrote.
    Race,
    /// A value that nothing had written decided a branch or an address, or was stored.
    Uninitialized,
}

impl FindingKind {
    #[doc(hidden)]
    pub fn named(name: &str) -> crate::Result<FindingKind> {
        use FindingKind::*;
        let all = [
            OutOfBounds,
            RegisterLimit,
            IllegalInstruction,
            Trap,
            Hang,
            Waitcnt,
            Hazard,
            Race,
            Uninitialized,
        ];
        let found = all
            .into_iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name));
        let kinds = || format!("the kinds are {}", all.map(FindingKind::name).join(", "));
        found.ok_or_else(|| crate::Error::input("no such kind of finding").note(kinds()))
    }

    /// The name used in reports and in JSON, such as `out-of-bounds`.
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::OutOfBounds => "out-of-bounds",
            FindingKind::RegisterLimit => "register-limit",
            FindingKind::IllegalInstruction => "illegal-instruction",
            FindingKind::Trap => "trap",
            FindingKind::Hang => "hang",
            FindingKind::Waitcnt => "waitcnt",
            FindingKind::Hazard => "hazard",
            FindingKind::Race => "race",
            FindingKind::Uninitialized => "uninitialized",
        }
    }
}

impl Serialize for FindingKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A bug found in a running kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its class.
    pub kind: FindingKind,
    /// What happened, in one sentence.
    pub message: String,
    /// The kernel's name.
    pub kernel: String,
    /// Where it happened, and then the other instructions that had a part in it. A hang lists the
    /// waves that were still running.
    pub sites: Vec<Site>,
    /// Further lines of explanation.
    pub notes: Vec<String>,
    /// How many wave-instructions did this at this place. The sites are those of the first.
    pub count: u64,
}

/// One wave at one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// The instruction's address in the code object, as `llvm-objdump` shows it.
    pub pc: u64,
    /// The same place as `function+0x1c`, if a symbol covers it.
    pub symbol: Option<String>,
    /// The source file, if the code object has line tables.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u64>,
    /// The disassembly.
    pub instruction: String,
    /// The workgroup's id.
    pub workgroup: [u32; 3],
    /// The wave's index in its workgroup.
    pub wave: u32,
    /// The first lane at fault, if the fault belongs to a lane.
    pub lane: Option<u32>,
    /// All the lanes at fault, if a check knows them.
    pub lanes: Vec<u32>,
    /// The instruction's part in a finding that has several, such as `the earlier store`.
    pub role: Option<String>,
    /// What the wave was waiting for, if anything.
    pub waiting: Option<String>,
}

impl Finding {
    /// Internal to gcnemu: whether two launches have found the same thing.
    #[doc(hidden)]
    pub fn has_place_of(&self, other: &Finding) -> bool {
        let places = |finding: &Finding| {
            let mut sites = Vec::from_iter(
                finding
                    .sites
                    .iter()
                    .take(2)
                    .map(|site| (site.pc, site.instruction.clone())),
            );
            sites.sort();
            sites
        };
        self.kind == other.kind && self.kernel == other.kernel && places(self) == places(other)
    }

    #[doc(hidden)]
    pub fn new(kind: FindingKind, message: String, kernel: String, sites: Vec<Site>) -> Self {
        Finding {
            kind,
            message,
            kernel,
            sites,
            notes: Vec::new(),
            count: 1,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, kernel) = (self.kind.name(), &self.kernel);
        write!(f, "{kind} in kernel `{kernel}`: {}", self.message)?;
        for site in &self.sites {
            write!(f, "\n  {site}")?;
        }
        for note in &self.notes {
            write!(f, "\n  {note}")?;
        }
        if self.count > 1 {
            write!(f, "\n  it happened {} times", self.count)?;
        }
        Ok(())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.workgroup;
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(f, "{}:{line}: ", file.escape_debug())?;
        }
        write!(f, "workgroup ({x}, {y}, {z}), wave {}", self.wave)?;
        if self.lanes.len() > 1 {
            let runs = self
                .lanes
                .chunk_by(|lane, next| lane + 1 == *next)
                .map(|run| match run {
                    [first, .., last] => format!("{first}-{last}"),
                    _ => run[0].to_string(),
                });
            write!(f, ", lanes {}", Vec::from_iter(runs).join(","))?;
        } else if let Some(lane) = self.lane {
            write!(f, ", lane {lane}")?;
        }
        write!(f, ", pc {:#x}", self.pc)?;
        if let Some(symbol) = &self.symbol {
            write!(f, " <{symbol}>")?;
        }
        write!(f, ": {}", self.instruction)?;
        if let Some(role) = &self.role {
            write!(f, " ({role})")?;
        }
        if let Some(reason) = &self.waiting {
            write!(f, " (waiting {reason})")?;
        }
        Ok(())
    }
}
