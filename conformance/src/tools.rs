//! Outside tools, and trials that depend on them.

use std::env;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;

use libtest_mimic::{Arguments, Failed, Trial};

/// Whether the long suites were asked for, with `GCNEMU_FULL=1`.
pub fn full() -> bool {
    env::var_os("GCNEMU_FULL").is_some_and(|value| value == "1")
}

/// Finds a program on `PATH`. An absolute path names any file or folder that must exist.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    if Path::new(name).is_absolute() {
        return Some(PathBuf::from(name)).filter(|path| path.exists());
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// A test that needs `tools`. Without one of them it is ignored, or fails if `CI` is set.
pub fn trial(
    name: impl Into<String>,
    tools: &[&str],
    test: impl FnOnce() -> Result<(), Failed> + Send + 'static,
) -> Trial {
    let Some(missing) = tools.iter().find(|tool| find_tool(tool).is_none()) else {
        return Trial::test(name, test);
    };
    let message = format!("{missing} is missing; conformance/run installs it");
    Trial::test(name, || Err(message.into()))
        .with_kind(format!("needs {missing}"))
        .with_ignored_flag(env::var_os("CI").is_none())
}

/// Runs the trials that the command line selects, and exits.
pub fn run_trials(trials: Vec<Trial>) -> ! {
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// Runs a tool with `input` on its standard input, whatever its exit status turns out to be.
pub fn run_tool(
    tool: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    input: impl AsRef<[u8]>,
) -> Result<Output, Failed> {
    let (tool, input) = (tool.as_ref(), input.as_ref());
    let mut child = Command::new(tool)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot start {}: {error}", tool.display()))?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    // Fed from a thread, since the tool may fill its output pipe before it has read everything.
    // A tool that stops reading early says why in its status, so the write's result is dropped.
    thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        Ok(child.wait_with_output()?)
    })
}

/// The standard output of a tool that must succeed.
pub fn tool_output(
    tool: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    input: impl AsRef<[u8]>,
) -> Result<Vec<u8>, Failed> {
    let output = run_tool(&tool, arguments, input)?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let tool = tool.as_ref().display();
        return Err(format!("{tool} failed ({}):\n{stderr}", output.status).into());
    }
    Ok(output.stdout)
}

/// [`tool_output`] as text.
pub fn tool_text(
    tool: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    input: impl AsRef<[u8]>,
) -> Result<String, Failed> {
    Ok(String::from_utf8(tool_output(tool, arguments, input)?)?)
}
