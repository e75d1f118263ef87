//! `gcnemu doctor`.

use gcnemu::{Gpu, Result};

use crate::{Status, console, library};

/// A missing tool is reported but is no failure: code objects run without any.
pub fn doctor() -> Result<Status> {
    let (chosen, levels) = (Gpu::new()?.simd(), Gpu::simd_levels().join(", "));
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let components = gcnemu_compile::survey();
    let platform = gcnemu_compile::cache_folder().map(|cache| library::unpack(&cache));
    console::out(|out| {
        let mut row = |label: &str, text: &str| writeln!(out, "{label:18}{text}");
        row("gcnemu", env!("CARGO_PKG_VERSION"))?;
        row("SIMD", &format!("{chosen} (GCNEMU_SIMD may be: {levels})"))?;
        row("threads", &threads.to_string())?;
        for component in &components {
            for (index, found) in component.found.iter().enumerate() {
                let label = if index == 0 { component.name } else { "" };
                let release = found
                    .release
                    .map_or(String::new(), |n| format!(" (LLVM {n})"));
                row(label, &format!("{}{release}", found.path.display()))?;
            }
            if let Some(advice) = &component.advice {
                row(component.name, &format!("missing ({})", component.purpose))?;
                advice.lines().try_for_each(|line| row("", line))?;
            }
        }
        match &platform {
            Some(Ok(folder)) => {
                row(
                    "OpenCL platform",
                    &folder.join(library::ICD_FILE).to_string_lossy(),
                )?;
                row(
                    "HIP runtime",
                    &folder.join(library::HIP_FOLDER).to_string_lossy(),
                )?;
            }
            Some(Err(error)) => row("OpenCL platform", error.message())?,
            None => {}
        }
        let lacking = components.iter().any(|c| c.found.is_empty() && !c.optional);
        let verdict = match lacking {
            true => "Code objects will run. OpenCL C source needs what is missing.",
            false => "Code objects and OpenCL C source will run.",
        };
        writeln!(out, "\n{verdict}")
    })?;
    Ok(Status::Fine)
}
