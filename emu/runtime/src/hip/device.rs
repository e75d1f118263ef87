//! The one device: choosing its target, and the calls that select, describe or reset it.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gcnemu_device::{Card, Limits};
use gcnemu_isa_decode::{Processor, Target};
use gcnemu_object::bundle;

use super::attribute::{self, Attribute};
use super::{
    Code, Hip, allocation, error, event, give, limit, registry, require, schedule, stream,
};
use crate::machine::{self, Machine};
use crate::pointer::{In, Out};

pub const UUID: [u8; 16] = *b"gcnemu-device-00";
const BUS_ID: &str = "0000:00:00.0";

pub static FLAGS: AtomicU32 = AtomicU32::new(0);

pub struct Device {
    pub machine: &'static Machine,
    pub target: Target,
    pub limits: Limits,
    pub card: Option<Card>,
}

/// Memory does not settle the target, so a library that is loaded later still has its say.
pub fn machine() -> Hip<&'static Machine> {
    machine::machine().ok_or(Code::NoDevice)
}

pub fn device() -> Hip<&'static Device> {
    device_for(Vec::new)
}

/// If the target is still open, these count as those of one more file.
pub fn device_for(module_targets: impl FnOnce() -> Vec<Target>) -> Hip<&'static Device> {
    static DEVICE: OnceLock<Device> = OnceLock::new();
    let machine = machine()?;
    Ok(DEVICE.get_or_init(|| {
        let settings = &machine.settings;
        let target = match settings.target_is_given {
            true => settings.target,
            false => {
                let mut files = registry::targets_by_file();
                files.push(module_targets());
                best_target(&files, settings.target)
            }
        };
        Device {
            machine,
            target,
            limits: settings.limits(target.processor),
            card: settings.card(target.processor),
        }
    }))
}

/// A processor for which most of the files have code: `usual`, or else the first by name.
fn best_target(files: &[Vec<Target>], usual: Target) -> Target {
    let mut by_votes = BTreeMap::new();
    let others = Processor::all().filter(|processor| !processor.name().ends_with("generic"));
    for wanted in [usual].into_iter().chain(others.map(Target::from)) {
        let has_code = |file: &&Vec<Target>| file.iter().any(|&built| bundle::suits(built, wanted));
        by_votes
            .entry(files.iter().filter(has_code).count())
            .or_insert(wanted);
    }
    by_votes.pop_last().map_or(usual, |(_, target)| target)
}

pub fn check_ordinal(ordinal: i32) -> Hip {
    machine()?;
    require(ordinal == 0, Code::InvalidDevice)
}

fn give_text(out: Out<u8>, room: i32, text: &str) -> Hip {
    require(!out.is_null() && room > 0, Code::InvalidValue)?;
    let fitting = &text.as_bytes()[..text.len().min(room as usize - 1)];
    out.set_all(&[fitting, &[0]].concat());
    Ok(())
}

entries!(
    fn hipInit(flags: u32) -> Hip {
        machine().and(require(flags == 0, Code::InvalidValue))
    }

    fn hipGetDeviceCount(out: Out<i32>) -> Hip {
        give(out, machine().is_ok().into()).and(machine().map(drop))
    }

    #[also = "hipCtxGetDevice"]
    fn hipGetDevice(out: Out<i32>) -> Hip {
        hipDeviceGet(out, 0)
    }

    fn hipSetDevice(ordinal: i32) -> Hip {
        check_ordinal(ordinal)
    }

    fn hipDeviceGet(out: Out<i32>, ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        give(out, 0)
    }

    #[also = "hipChooseDeviceR0000"]
    #[also = "hipChooseDeviceR0600"]
    fn hipChooseDevice(out: Out<i32>, wishes: In<u8>) -> Hip {
        require(!wishes.is_null(), Code::InvalidValue)?;
        hipGetDevice(out)
    }

    fn hipDeviceGetByPCIBusId(out: Out<i32>, id: In<u8>) -> Hip {
        require(id.text().is_some_and(|id| id == BUS_ID), Code::InvalidValue)?;
        hipGetDevice(out)
    }

    fn hipDeviceGetPCIBusId(out: Out<u8>, room: i32, ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        give_text(out, room, BUS_ID)
    }

    fn hipDeviceGetName(out: Out<u8>, room: i32, ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        give_text(out, room, &device()?.target.to_string())
    }

    fn hipDeviceGetUuid(out: Out<[u8; 16]>, ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        give(out, UUID)
    }

    fn hipDeviceTotalMem(out: Out<u64>, ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        give(out, machine::memory_bytes())
    }

    fn hipDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, ordinal: i32) -> Hip {
        attribute::hipDeviceGetAttribute(major, Attribute::Major as u32, ordinal)?;
        attribute::hipDeviceGetAttribute(minor, Attribute::Minor as u32, ordinal)
    }

    fn hipDeviceCanAccessPeer(out: Out<i32>, ordinal: i32, peer: i32) -> Hip {
        check_ordinal(ordinal).and(check_ordinal(peer))?;
        give(out, 0)
    }

    /// There is no other device.
    #[also = "hipDeviceDisablePeerAccess"]
    fn hipDeviceEnablePeerAccess() -> Hip {
        Err(Code::InvalidDevice)
    }

    fn hipSetDeviceFlags(flags: u32) -> Hip {
        require(flags < 0x20, Code::InvalidValue).map(|()| FLAGS.store(flags, Relaxed))
    }

    #[also = "hipCtxGetFlags"]
    fn hipGetDeviceFlags(out: Out<u32>) -> Hip {
        give(out, FLAGS.load(Relaxed))
    }

    /// These are hints, which AMD's hardware ignores too.
    #[also = "hipDeviceSetSharedMemConfig"]
    fn hipDeviceSetCacheConfig(choice: u32) -> Hip {
        require(choice < 4, Code::InvalidValue)
    }

    fn hipDeviceGetCacheConfig(out: Out<u32>) -> Hip {
        const NO_PREFERENCE: u32 = 0;
        give(out, NO_PREFERENCE)
    }

    fn hipDeviceGetSharedMemConfig(out: Out<u32>) -> Hip {
        const FOUR_BYTE_BANKS: u32 = 1;
        give(out, FOUR_BYTE_BANKS)
    }

    #[also = "hipCtxSynchronize"]
    fn hipDeviceSynchronize() -> Hip {
        machine()?;
        schedule::finish_all()
    }

    fn hipDeviceReset() -> Hip {
        // A fault is what this call is there to clear.
        let _ = hipDeviceSynchronize();
        stream::STREAMS.clear();
        event::EVENTS.clear();
        registry::unload_all();
        allocation::clear();
        error::clear_fault();
        limit::reset();
        FLAGS.store(0, Relaxed);
        Ok(())
    }
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_suits_most_files() {
        let target = |name: &str| name.parse::<Target>().unwrap();
        for (files, best) in [
            (&[][..], "gfx900"),
            (&["gfx803 gfx900 gfx906"], "gfx900"),
            (&["gfx803 gfx900 gfx90a:xnack-", "gfx942 gfx90a"], "gfx90a"),
            (&["gfx9-4-generic"], "gfx942"),
            (&["gfx906 gfx803", ""], "gfx803"),
        ] {
            let files = files
                .iter()
                .map(|file| file.split_whitespace().map(target).collect());
            assert_eq!(
                best_target(&Vec::from_iter(files), target("gfx900")),
                target(best)
            );
        }
    }
}
