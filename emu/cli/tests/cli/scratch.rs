//! A folder to run gcnemu in, with links to programs/ and kernels.cl.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Scratch(TempDir);

pub struct Ran {
    line: String,
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The commands that `--help` lists.
pub fn subcommands() -> Vec<String> {
    let help = Scratch::empty().gcnemu("--help").exits(0).stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    let names = Vec::from_iter(names.filter(|name| *name != "help").map(String::from));
    assert!(names.contains(&"run".into()), "{help}");
    names
}

fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled")
}

impl Scratch {
    pub fn empty() -> Self {
        Scratch(TempDir::new().unwrap())
    }

    pub fn new() -> Self {
        let scratch = Scratch::empty();
        symlink(repository().join("programs"), scratch.path("programs")).unwrap();
        let kernels = repository().join("emu/cli/tests/cli/kernels.cl");
        symlink(kernels, scratch.path("kernels.cl")).unwrap();
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of the files in a folder that end like this, in order.
    pub fn list(&self, folder: &str, ending: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names = Vec::from_iter(names.filter(|name| name.ends_with(ending)));
        names.sort();
        names
    }

    /// `line` is split into words as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.inside(env!("CARGO_BIN_EXE_gcnemu"));
        command.args(shlex::split(line).unwrap());
        command
    }

    fn inside(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("GCNEMU_CACHE", cache());
        command
    }

    pub fn gcnemu(&self, line: &str) -> Ran {
        Ran::new(line, self.command(line).output().unwrap())
    }

    /// A line for bash, which has this folder as its home, and gcnemu and `bin/` on its path.
    pub fn shell_command(&self, line: &str) -> Command {
        let own = Path::new(env!("CARGO_BIN_EXE_gcnemu")).parent().unwrap();
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = [own.into(), self.path("bin")].into_iter();
        let path = std::env::join_paths(folders.chain(std::env::split_paths(&inherited)));
        let mut command = self.inside("bash");
        command.args(["-e", "-o", "pipefail", "-c", line]);
        command
            .env("PATH", path.unwrap())
            .env("HOME", self.0.path());
        command.env_remove("ZDOTDIR");
        command
    }

    pub fn shell(&self, line: &str) -> Ran {
        Ran::new(line, self.shell_command(line).output().unwrap())
    }

    /// Runs a kernel of kernels.cl; `line` starts with its name.
    pub fn kernel(&self, line: &str) -> Ran {
        self.gcnemu(&format!("run kernels.cl --kernel {line}"))
    }

    /// Argument 0 after a kernel of kernels.cl, as JSON text.
    pub fn values(&self, line: &str) -> String {
        let ran = self.kernel(&format!("{line} --print 0 --json")).exits(0);
        ran.json()["printed"][0]["values"].to_string()
    }
}

impl Ran {
    pub fn new(line: &str, output: Output) -> Self {
        Ran {
            line: line.into(),
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    fn require(self, holds: bool, what: String) -> Self {
        let Ran {
            line,
            status,
            stdout,
            stderr,
        } = &self;
        assert!(
            holds,
            "`{line}` should {what}; it gave {status:?}:\n{stdout}{stderr}"
        );
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let holds = self.status == Some(status);
        self.require(holds, format!("exit with {status}"))
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.require(holds, format!("say {text:?}"))
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.require(holds, format!("not say {text:?}"))
    }

    #[track_caller]
    pub fn refuses(self, message: &str) -> Self {
        self.exits(2).says(message)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("standard output is one JSON value")
    }
}
