//! What `exec --debug` needs inside the program.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use gcnemu::inspect::Ready;
use gcnemu::{Finding, Result};
use gcnemu_prompt::Prompt;

use crate::report;
use crate::settings::Incident;

static INTERRUPT: OnceLock<Arc<AtomicBool>> = OnceLock::new();

extern "C" fn on_interrupt(_: libc::c_int) {
    INTERRUPT.get().inspect(|flag| flag.store(true, Relaxed));
}

/// Ctrl-C belongs to the debugger for as long as the launch lasts.
pub fn launch(prompt: &mut Prompt, ready: Ready, findings: &mut Vec<Finding>) -> Result<u64> {
    INTERRUPT.get_or_init(|| prompt.interrupt());
    // SAFETY: an action is plain data, and the handler only sets a flag.
    let programs = unsafe {
        libc::fflush(std::ptr::null_mut());
        let [mut own, mut programs]: [libc::sigaction; 2] = std::mem::zeroed();
        (own.sa_sigaction, own.sa_flags) = (on_interrupt as *const () as usize, libc::SA_RESTART);
        libc::sigaction(libc::SIGINT, &own, &mut programs);
        programs
    };
    let outcome = prompt.launch(ready, false, findings);
    // SAFETY: this is the action that the program had.
    unsafe { libc::sigaction(libc::SIGINT, &programs, std::ptr::null_mut()) };
    if std::mem::take(&mut prompt.has_failed) {
        report::record(Incident::BadInput);
    }
    if prompt.has_quit {
        // SAFETY: it ends the process. The program's handlers for that would wait for this launch.
        unsafe { libc::_exit(prompt.has_seen_bug().into()) }
    }
    outcome
}

/// Saves a program's source string, and makes its lines those of that file.
pub fn with_file(source: &str) -> Option<String> {
    let mut digest = DefaultHasher::new();
    source.hash(&mut digest);
    let folder = gcnemu_compile::cache_folder()?.join(format!("sources/{:016x}", digest.finish()));
    let path = std::path::absolute(folder.join("program.cl")).ok()?;
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(&path, source))
        .ok()?;
    let quoted = path
        .to_str()?
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    Some(format!(
        "#line 1 \"{quoted}\"\n{}",
        source.trim_start_matches('\u{feff}')
    ))
}
