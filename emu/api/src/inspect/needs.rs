//! The least that a processor must have to run a kernel.

use std::fmt;

use gcnemu_device::{Demand, Processors, Resource, capabilities};
use gcnemu_isa_decode::{Action, Body, Opcode, Processor};
use gcnemu_object as object;

use super::reach::{Reached, walk};
use crate::KernelInfo;

#[derive(Clone)]
pub struct Need {
    /// A capability, a resource, or the mnemonic of an instruction that no capability accounts for.
    pub name: &'static str,
    /// For a resource.
    pub demand: Option<Demand>,
    pub example: Option<Example>,
    /// The processors that have it.
    pub targets: Processors,
}

/// An instruction that has a need.
#[derive(Clone)]
pub struct Example {
    /// From the start of the code object's image, as a disassembly has it.
    pub address: u64,
    pub text: String,
}

pub struct Requirements {
    pub needs: Vec<Need>,
    /// False if a call through a pointer could not be followed.
    pub is_complete: bool,
}

impl From<Reached> for Example {
    fn from(reached: Reached) -> Example {
        Example {
            address: reached.offset,
            text: reached.instruction.display(reached.processor).to_string(),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.demand {
            Some(demand) => demand.fmt(f),
            None => f.write_str(self.name),
        }
    }
}

impl Need {
    fn of_instruction(name: &'static str, targets: Processors, reached: Reached) -> Need {
        let (demand, example) = (None, Some(reached.into()));
        Need {
            name,
            demand,
            example,
            targets,
        }
    }

    /// A line of an error, unless `processor` has what is needed.
    pub(crate) fn shortfall(&self, processor: Processor) -> Option<String> {
        match (self.demand, &self.example) {
            (Some(demand), _) => shortfall(demand, processor),
            (None, Some(Example { address, text })) if !self.targets.contains(processor) => Some(
                format!("{processor} lacks {self}, needed by `{text}` at {address:#x}"),
            ),
            _ => None,
        }
    }
}

pub(crate) fn shortfall(demand: Demand, processor: Processor) -> Option<String> {
    let limit = demand.limit(processor);
    (!demand.is_met_by(processor))
        .then(|| format!("it needs {demand}, but {processor} has {limit}"))
}

pub(crate) fn demands(kernel: &KernelInfo, lds_bytes: u64, workgroup_size: u32) -> [Demand; 5] {
    let amounts = [
        (Resource::Lds, lds_bytes),
        (Resource::Scratch, kernel.scratch_bytes.into()),
        (Resource::WorkgroupSize, workgroup_size.into()),
        (Resource::Vgprs, kernel.vgprs.into()),
        (Resource::Sgprs, kernel.sgprs.into()),
    ];
    amounts.map(|(resource, amount)| Demand {
        resource,
        amount,
        workgroup_size,
    })
}

fn add_capabilities(needs: &mut Vec<Need>, reached: Reached) {
    for (name, targets) in capabilities(&reached.instruction) {
        if needs.iter().all(|need| need.name != name) {
            needs.push(Need::of_instruction(name, targets, reached));
        }
    }
}

/// The needs of the instructions that the code object's own processor cannot decode.
pub(crate) fn foreign_needs(unit: &object::CodeObject, kernel: &object::Kernel) -> Vec<Need> {
    let (own, mut needs) = (unit.target().processor, Vec::new());
    walk(unit, kernel, |reached| {
        if reached.processor != own {
            add_capabilities(&mut needs, reached);
        }
    });
    needs
}

impl Requirements {
    pub(crate) fn of(
        unit: &object::CodeObject,
        kernel: &object::Kernel,
        info: &KernelInfo,
    ) -> Self {
        let (mut needs, mut first_uses, mut lds_use) = (Vec::new(), Vec::new(), None);
        let mut is_used = vec![false; Opcode::ALL.len()];
        let is_complete = walk(unit, kernel, |reached| {
            let instruction = reached.instruction;
            add_capabilities(&mut needs, reached);
            if !std::mem::replace(&mut is_used[instruction.opcode as usize], true) {
                first_uses.push(reached);
            }
            if matches!(instruction.body, Body::DataShare(fields) if !fields.gds)
                && instruction.opcode.row().action != Action::Own
            {
                lds_use.get_or_insert(reached);
            }
        });
        let mut requirements = Requirements { needs, is_complete };
        requirements.add_instructions(first_uses);
        requirements.add_resources(info, lds_use);
        requirements
    }

    /// The processors that have all that is needed.
    pub fn targets(&self) -> Processors {
        (self.needs.iter()).fold(Processors::all(), |all, need| all & need.targets)
    }

    /// Adds the instructions that rule out further processors, the rarest first.
    fn add_instructions(&mut self, mut used: Vec<Reached>) {
        let owners = |reached: &Reached| Processors::with_opcode(reached.instruction.opcode);
        used.sort_by_cached_key(|reached| owners(reached).iter().count());
        let mut remaining = self.targets();
        for reached in used {
            let targets = owners(&reached);
            if remaining & targets != remaining {
                remaining = remaining & targets;
                let mnemonic = reached.instruction.opcode.mnemonic(reached.processor);
                self.needs
                    .extend(mnemonic.map(|name| Need::of_instruction(name, targets, reached)));
            }
        }
    }

    fn add_resources(&mut self, kernel: &KernelInfo, lds_use: Option<Reached>) {
        let least_size = kernel.required_work_items().unwrap_or(0);
        for demand in demands(kernel, kernel.lds_bytes.into(), least_size) {
            let targets = Processors::matching(|processor| demand.is_met_by(processor));
            let is_worth_listing = match demand.resource {
                Resource::Vgprs | Resource::Sgprs => targets != Processors::all(),
                _ => demand.amount != 0,
            };
            let example = lds_use.filter(|_| demand.resource == Resource::Lds);
            self.needs.extend(is_worth_listing.then(|| Need {
                name: demand.resource.name(),
                demand: Some(demand),
                example: example.map(Example::from),
                targets,
            }));
        }
    }
}
