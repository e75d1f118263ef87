//! Target ids against the processors that llc lists.

use std::collections::HashSet;

use gcnemu_conformance::{Failed, run_tool, tool_text};
use gcnemu_isa_decode::{Processor, Target, TargetError};

const TRIPLE: &str = "-mtriple=amdgcn-amd-amdhsa";

pub fn check() -> Result<(), Failed> {
    let listed = processors("llc-22")?;
    let current = listed.iter().map(|name| ("llc-22", name));
    let older = processors("llc-19")?;
    let dropped = older.iter().filter(|name| !listed.contains(name));
    let mut seen = HashSet::new();
    for (llc, name) in current.chain(dropped.map(|name| ("llc-19", name))) {
        let parsed = name.parse::<Target>();
        if name.starts_with("generic") {
            // `generic` and `generic-hsa` stand for no chip.
            assert_eq!(parsed, Err(TargetError::UnknownProcessor(name.clone())));
        } else if name.starts_with("gfx1") {
            assert_eq!(parsed, Err(TargetError::Wave32(name.clone())));
            assert!(parsed.unwrap_err().to_string().contains(name));
        } else {
            seen.insert(parsed?.processor);
            check_modes(llc, name)?;
        }
    }
    assert_eq!(seen, Processor::all().collect());
    Ok(())
}

fn processors(llc: &str) -> Result<Vec<String>, Failed> {
    let help = String::from_utf8(run_tool(llc, [TRIPLE, "-mcpu=help"], "")?.stderr)?;
    let name = |line: &str| Some(line.split_once("- Select the")?.0.trim().to_owned());
    let (processors, _) = help.split_once("Available features").ok_or("no list")?;
    Ok(processors.lines().filter_map(name).collect())
}

/// Asked for both modes, llc writes the processor's own name with the modes that it has.
fn check_modes(llc: &str, name: &str) -> Result<(), Failed> {
    let arguments = [
        TRIPLE,
        &format!("-mcpu={name}"),
        "-mattr=+xnack,-sramecc",
        "--amdhsa-code-object-version=6",
    ];
    let listing = tool_text(llc, arguments, "")?;
    let (_, rest) = listing.split_once("amdhsa--").ok_or("no target id")?;
    let (id, _) = rest.split_once('"').ok_or("no target id")?;
    let mut spelt = name.to_owned();
    for mode in [":xnack", ":sramecc"] {
        for sign in ['+', '-'] {
            let text = format!("{name}{mode}{sign}");
            assert_eq!(text.parse::<Target>().is_ok(), id.contains(mode), "{text}");
        }
    }
    spelt.extend(
        [":xnack+", ":sramecc-"]
            .into_iter()
            .filter(|mode| id.contains(mode)),
    );
    assert_eq!(spelt.parse::<Target>()?.to_string(), id);
    Ok(())
}
