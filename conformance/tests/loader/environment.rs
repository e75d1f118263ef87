//! Compiling as the environment shapes it: the cache, odd file names and missing tools.
//!
//! Each case runs this program again as a child, with its own variables and current folder.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, thread};

use gcnemu_compile::{Source, compile, survey};
use gcnemu_conformance::{Trial, find_tool, trial};
use gcnemu_object::CodeObject;
use tempfile::TempDir;

use crate::support::*;

const CHILD: &str = "LOADER_TEST_CHILD";

pub fn trials() -> Vec<Trial> {
    vec![
        trial(
            "environment::cache_follows_its_inputs",
            LLVM,
            cache_follows_its_inputs,
        ),
        trial("environment::cache_troubles", LLVM, cache_troubles),
        trial("environment::odd_file_names", LLVM, odd_file_names),
        trial("environment::unusual_hosts", LLVM, unusual_hosts),
        trial("environment::missing_tools", LLVM, missing_tools),
    ]
}

/// Compiles the file in the first argument and prints its kernel's name, or else what went wrong.
pub fn serve_as_child() {
    if env::var_os(CHILD).is_none() {
        return;
    }
    let arguments: Vec<String> = env::args().skip(1).collect();
    let source = Source::File(arguments[0].as_ref());
    let compiled = compile(source, "gfx900".parse().unwrap(), &arguments[1..]);
    match compiled.and_then(|compiled| CodeObject::parse(&compiled.bytes)) {
        Ok(code) => print!("{}", code.kernels()[0].name),
        Err(error) => {
            let missing = survey()
                .into_iter()
                .filter(|part| part.advice.is_some() && !part.optional);
            print!(
                "{error}\nmissing {:?}",
                Vec::from_iter(missing.map(|part| part.name))
            );
        }
    }
    std::process::exit(0);
}

/// A folder with its own cache, and a clang that counts how often it runs.
struct Workshop(TempDir);

impl Workshop {
    fn new() -> Outcome<Workshop> {
        let workshop = Workshop(tempfile::tempdir()?);
        let clang = find_tool("clang-22").ok_or("no clang")?;
        let (runs, wrapper) = (workshop.path("runs"), workshop.path("bin/clang-22"));
        let script = format!("#!/bin/sh\nprintf . >> {runs:?}\nexec {clang:?} \"$@\"\n");
        workshop.write("bin/clang-22", &script)?;
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755))?;
        Ok(workshop)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> Outcome {
        fs::create_dir_all(self.path(name).parent().ok_or("no folder")?)?;
        Ok(fs::write(self.path(name), text)?)
    }

    fn compile(&self, arguments: &[&str], variables: &[(&str, &str)]) -> String {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(arguments).current_dir(&self.0).env(CHILD, "1");
        command
            .env("GCNEMU_CACHE", "cache")
            .env("GCNEMU_CLANG", "bin/clang-22");
        let output = command.envs(variables.iter().copied()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Whether clang has run since the last time of asking.
    fn ran(&self) -> bool {
        fs::remove_file(self.path("runs")).is_ok()
    }
}

fn cache_follows_its_inputs() -> Outcome {
    let shop = Workshop::new()?;
    let check = |option: &str, name: &str| {
        for runs in [true, false] {
            assert_eq!(
                shop.compile(&["src/k.cl", "-Ia", "-Ib c", option], &[]),
                name
            );
            assert_eq!(shop.ran(), runs, "{name}");
        }
    };
    shop.write("src/k.cl", "#include \"name.h\"\nkernel void NAME() {}")?;
    shop.write("b c/name.h", "#define NAME one")?;
    check("-O1", "one");
    check("-Done=two", "two");
    shop.write("b c/name.h", "#define NAME three")?;
    check("-O1", "three");
    // A new header that is found sooner.
    shop.write("a/name.h", "#define NAME four")?;
    check("-O1", "four");
    shop.write("src/name.h", "#define NAME five")?;
    check("-O1", "five");
    shop.write("src/k.cl", "kernel void six() {}")?;
    check("-O1", "six");
    let wrapper = fs::read_to_string(shop.path("bin/clang-22"))?;
    shop.write("bin/clang-22", &(wrapper + "# another compiler\n"))?;
    check("-O1", "six");
    Ok(())
}

fn cache_troubles() -> Outcome {
    let shop = Workshop::new()?;
    shop.write("k.cl", "kernel void k() {}")?;
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(shop.compile(&["k.cl"], &[]), "k"));
        }
    });
    let entries = fs::read_dir(shop.path("cache"))?.collect::<Result<Vec<_>, _>>()?;
    assert_eq!((entries.len(), shop.ran()), (1, true));
    let mut entry = fs::read(entries[0].path())?;
    entry[1000] ^= 1;
    fs::write(entries[0].path(), entry)?;
    assert_eq!((&*shop.compile(&["k.cl"], &[]), shop.ran()), ("k", true));
    assert_eq!(
        shop.compile(&["k.cl"], &[("GCNEMU_CACHE", "k.cl/cache")]),
        "k"
    );
    Ok(())
}

fn odd_file_names() -> Outcome {
    let shop = Workshop::new()?;
    for name in ["-o.cl", "-", "@k.cl", "my $kernel; #1.CL"] {
        shop.write(name, "kernel void k() {}")?;
        for runs in [true, false] {
            assert_eq!(
                (&*shop.compile(&[name], &[]), shop.ran()),
                ("k", runs),
                "{name}"
            );
        }
    }
    assert!(
        shop.compile(&["absent.cl"], &[])
            .contains("cannot read absent.cl")
    );
    Ok(())
}

/// The shell sets the process up as a host program might, and then becomes the child.
fn unusual_hosts() -> Outcome {
    let shop = Workshop::new()?;
    let (good, bad) = (shop.path("good.cl"), shop.path("bad.cl"));
    shop.write("good.cl", "kernel void k(int i) { printf(\"%d\", i); }")?;
    shop.write("bad.cl", "kernel void k() { __asm(\"v_oops\"); }")?;
    let clang = find_tool("clang-22").ok_or("no clang")?;
    let script = format!("#!/bin/sh\n[ -z \"$LD_PRELOAD\" ] && exec {clang:?} \"$@\"\n");
    shop.write("bin/clang-22", &script)?;
    for setting in [
        "trap '' CHLD",
        "exec <&- 2>&-",
        "mkdir gone; cd gone; rmdir ../gone",
        "export LD_PRELOAD=libm.so.6",
    ] {
        for (file, expected) in [(&good, "k"), (&bad, "error: cannot compile")] {
            let mut command = Command::new("bash");
            command.args(["-c", &format!("{setting}; exec \"$0\" \"$1\" -g")]);
            command.arg(env::current_exe()?).arg(file);
            command.current_dir(&shop.0).env(CHILD, "1");
            command.env("GCNEMU_CACHE", good.join("no cache"));
            command.env("GCNEMU_CLANG", shop.path("bin/clang-22"));
            let said = String::from_utf8(command.output()?.stdout)?;
            assert!(said.starts_with(expected), "{setting}: {said}");
            assert_eq!(said.contains("v_oops"), *file == bad, "{setting}: {said}");
        }
    }
    Ok(())
}

fn missing_tools() -> Outcome {
    let shop = Workshop::new()?;
    shop.write("k.cl", "kernel void k() {}")?;
    let says = |variables: &[(&str, &str)], words: &[&str]| {
        let said = shop.compile(&["k.cl"], variables);
        assert!(words.iter().all(|word| said.contains(word)), "{said}");
    };
    says(
        &[("GCNEMU_CLANG", "bin/absent")],
        &["GCNEMU_CLANG is bin/absent", "[\"clang\""],
    );
    says(
        &[("GCNEMU_DEVICE_LIBS", "bin")],
        &["opencl.bc", "apt install rocm-device-libs"],
    );
    says(
        &[("PATH", "bin")],
        &["apt install lld-22", "missing [\"lld\"]"],
    );
    assert_eq!(shop.compile(&["k.cl", "-c"], &[("PATH", "bin")]), "k");
    // A kernel that calls no built-in function never reads the libraries.
    for name in ["opencl.bc", "ocml.bc", "ockl.bc"] {
        shop.write(&format!("junk/{name}"), "not bitcode")?;
    }
    let junk = [("GCNEMU_DEVICE_LIBS", "junk")];
    assert_eq!(shop.compile(&["k.cl"], &junk), "k");
    // A ROCm install is found without PATH, so only a machine without one can lack clang.
    if !fs::exists("/opt/rocm")? {
        let nothing = [
            ("GCNEMU_CLANG", ""),
            ("PATH", "none"),
            ("ROCM_PATH", "none"),
        ];
        says(
            &nothing,
            &[
                "apt install clang-22 lld-22",
                "missing [\"clang\", \"lld\"]",
            ],
        );
    }
    fs::create_dir_all(shop.path("rocm/llvm/bin"))?;
    symlink(
        find_tool("clang-22").ok_or("no clang")?,
        shop.path("rocm/llvm/bin/clang"),
    )?;
    let only_rocm = [
        ("GCNEMU_CLANG", ""),
        ("PATH", "none"),
        ("ROCM_PATH", "rocm"),
    ];
    assert_eq!(shop.compile(&["k.cl"], &only_rocm), "k");
    Ok(())
}
