//! Why a wave cannot go on. The dispatcher adds the place, and makes it an error.

use gcnemu_diagnostic::FindingKind;

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// `None` when the kernel may be right, but does something that gcnemu lacks.
    pub kind: Option<FindingKind>,
    pub message: String,
    pub lane: Option<u32>,
}

pub(crate) type Faulting<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Box<Fault> {
        Box::new(Fault {
            kind: Some(kind),
            message: message.into(),
            lane: None,
        })
    }

    pub fn illegal(message: impl Into<String>) -> Box<Fault> {
        Fault::new(FindingKind::IllegalInstruction, message)
    }

    /// Hardware would drop the write.
    pub fn indexed_destination() -> Box<Fault> {
        let message = "the index moves the destination beyond the registers that the kernel's descriptor allocates";
        Fault::new(FindingKind::RegisterLimit, message)
    }

    /// `what` completes "gcnemu does not model …".
    pub fn unsupported(what: impl std::fmt::Display) -> Box<Fault> {
        Box::new(Fault {
            kind: None,
            message: format!("gcnemu does not model {what}"),
            lane: None,
        })
    }

    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Fault> {
        self.lane = Some(lane as u32);
        self
    }
}
