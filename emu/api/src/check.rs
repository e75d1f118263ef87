//! Asking for a launch to be checked.

use gcnemu_check::Options;

use crate::Result;

/// Makes a [`Launch`](crate::Launch) look for missing waits and wait states, races, uninitialized
/// values, accesses outside LDS, scratch or the arguments, and hangs.
///
/// The launch then runs on one thread, and fails with all that was found.
///
/// ```
/// use gcnemu::{BuildOptions, Check, CodeObject, FindingKind, Gpu, Launch};
///
/// let source = "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,1)\n v_add_u32 v2, v0, v1";
/// let mut gpu = Gpu::new()?;
/// let kernel = gpu.load(&CodeObject::assemble(source, &BuildOptions::new())?)?.kernel("instructions")?;
/// let launch = Launch::workgroups(&[1], &[64]).check(&Check::new());
/// let error = gpu.launch(&kernel, &launch).unwrap_err();
/// assert_eq!(error.findings()[0].kind, FindingKind::Waitcnt);
/// # Ok::<(), gcnemu::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Check(pub(crate) Options);

impl Check {
    /// All checks, with waves and workgroups in their usual order.
    pub fn new() -> Check {
        Check::default()
    }

    /// Shuffles the schedule, in the same way each time for one seed.
    pub fn seed(mut self, seed: u64) -> Check {
        self.0.seed = Some(seed);
        self
    }

    /// Also reports a race whose write leaves the value as it was.
    pub fn equal_writes(mut self) -> Check {
        self.0.reports_equal_writes = true;
        self
    }

    /// Hides findings by `KIND` or `KIND@PLACE`. The kind may be `*`. A place is `FILE:LINE`, a pc
    /// such as `0x1a40`, or the name of a kernel, function or file, with `*` and `?` as wildcards.
    pub fn suppress(mut self, rule: &str) -> Result<Check> {
        let parsed = rule.parse().map_err(|error: crate::Error| {
            error.at(format_args!("cannot suppress `{}`", rule.escape_debug()))
        });
        self.0.suppressions.push(parsed?);
        Ok(self)
    }

    /// Internal to gcnemu.
    #[doc(hidden)]
    pub fn hides(&self, finding: &crate::Finding) -> bool {
        self.0.suppressions.iter().any(|rule| rule.hides(finding))
    }
}
