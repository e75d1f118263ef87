//! What the fuzz targets share. They run in the folder that [`samples`] fills.

pub mod blank;
pub mod grammar;
pub mod guard;
pub mod listing;
pub mod samples;
pub mod sessions;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use gcnemu_isa_decode::Processor;
use gcnemu_isa_decode::generate::Random;
use libfuzzer_sys::Corpus;

/// An input that takes longer is not kept, since its mutants would take most of the time.
const SLOW: Duration = Duration::from_millis(100);

static BUDGET: LazyLock<Option<Duration>> = LazyLock::new(|| {
    let seconds = env::var("GCNEMU_FUZZ_SECONDS").ok()?;
    Some(Duration::from_secs(seconds.parse().expect("a number")))
});

/// Makes a fuzzer of `seeds: fn() -> Vec<Vec<u8>>` and `test: fn(&[u8])`. A target that uses the
/// command's sources has the command's allocator, and any other names one of [`guard`]'s.
#[macro_export]
macro_rules! target {
    ($seeds:ident, $test:ident $(, $allocator:path)?) => {
        $(#[global_allocator]
        static ALLOCATOR: $allocator = $allocator;)?

        libfuzzer_sys::fuzz_target!(
            init: $crate::sow($seeds),
            |input: &[u8]| -> libfuzzer_sys::Corpus { $crate::timed(|| $test(input)) }
        );
    };
}

pub fn sow(seeds: fn() -> Vec<Vec<u8>>) {
    if let Some(folder) = env::var_os("GCNEMU_FUZZ_SEEDS") {
        if files(".", "").is_empty() {
            samples::make();
        }
        for (index, seed) in seeds().iter().enumerate() {
            fs::write(Path::new(&folder).join(index.to_string()), seed).expect("a folder");
        }
    }
}

/// Also ends the run, since libFuzzer's own limit counts time that other processes got.
pub fn timed(test: impl FnOnce()) -> Corpus {
    let start = cpu_time();
    test();
    let end = cpu_time();
    if BUDGET.is_some_and(|budget| end > budget) {
        // SAFETY: libFuzzer handles this signal, by setting a flag that makes it finish.
        unsafe { libc::raise(libc::SIGUSR1) };
    }
    match end - start < SLOW {
        true => Corpus::Keep,
        false => Corpus::Reject,
    }
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The processor that a byte of an input stands for.
pub fn processor(byte: u8) -> Processor {
    static ALL: LazyLock<Vec<Processor>> = LazyLock::new(|| Processor::all().collect());
    ALL[usize::from(byte) % ALL.len()]
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The contents of a folder's files whose names end so, in order.
pub fn files(folder: impl AsRef<Path>, ending: &str) -> Vec<Vec<u8>> {
    let entries = folder.as_ref().read_dir().expect("a folder");
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.is_file() && path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// The same for text, in a folder of the repository.
pub fn texts(folder: &str, ending: &str) -> Vec<String> {
    let files = files(repository().join(folder), ending).into_iter();
    files.map(|file| String::from_utf8(file).unwrap()).collect()
}

/// An input whose first byte says how the rest is used.
pub fn tagged(tag: usize, rest: impl AsRef<[u8]>) -> Vec<u8> {
    [&[tag as u8], rest.as_ref()].concat()
}

/// For a target's own mutator: half the time `change` gives the text after the first byte anew.
pub fn mutate_text(
    (input, size, room, seed): (&mut [u8], usize, usize, u32),
    change: fn(u8, &str, &mut Random) -> Option<String>,
) -> usize {
    let mut random = Random::new(seed.into());
    let parts = input[..size].split_first().filter(|_| random.percent(50));
    match parts.and_then(|(&tag, text)| change(tag, str::from_utf8(text).ok()?, &mut random)) {
        Some(text) if text.len() < room => {
            input[1..][..text.len()].copy_from_slice(text.as_bytes());
            1 + text.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(input, size, room),
    }
}
