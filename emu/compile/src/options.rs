//! Sorts the user's options, which are OpenCL's and clang's, by the step that needs them.

use std::path::PathBuf;

use gcnemu_diagnostic::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    Linked,
    Unlinked,
    Assembly,
    Module,
}

#[derive(Debug, Default)]
pub struct Options {
    pub is_hip: bool,
    pub output: Output,
    pub code_object_version: Option<u32>,
    /// The last `-O` option.
    pub optimisation: String,
    /// For the step that reads the source.
    pub preprocessor: Vec<String>,
    /// For every step.
    pub general: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// The value of `-cl-std`, in capitals; for HIP that of `-std`.
    pub standard: Option<String>,
    /// What `-cl-ext` switches on and off, in order.
    pub extensions: Vec<(bool, String)>,
    /// The last of `-create-library` and `-enable-link-options`.
    library_option: Option<String>,
}

/// The options that allow the device libraries to be less exact.
pub const PERMISSIONS: [&str; 4] = [
    "-cl-denorms-are-zero",
    "-cl-finite-math-only",
    "-cl-unsafe-math-optimizations",
    "-cl-fast-relaxed-math",
];
pub const ROUNDED_SQRT: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

const STANDARDS: &str = "CL1.0 CL1.1 CL1.2 CL2.0 CL3.0 CLC++ CLC++1.0 CLC++2021";
const INVALID: &str = "invalid build option: ";

/// Whether a build failed for its options, and not for its program.
pub fn is_option_error(error: &Error) -> bool {
    error.message().starts_with(INVALID)
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::input(format!("{INVALID}{reason}"))
}

/// The error for an option that clang refused, if that is what it `said`.
pub fn complaint_in(said: &str) -> Option<Error> {
    let about_options = [
        "unknown argument",
        "unknown warning option",
        "unsupported argument",
        "unsupported option",
        "invalid argument",
        "invalid value",
        "invalid integral value",
        "argument to '",
    ];
    // Options are read first, and no place in a file comes before the complaint.
    let (tool, reason) = said.lines().next()?.split_once("error: ")?;
    let is_about_options = about_options.iter().any(|start| reason.starts_with(start));
    (is_about_options && tool.matches(':').count() <= 1).then(|| invalid(reason))
}

const FOLDER_OPTIONS: &[&str] = &["-I", "-isystem", "-iquote", "-idirafter"];
const MACRO_OPTIONS: &[&str] = &["-D", "-U", "-include", "-imacros"];
const FORWARDING_OPTIONS: &[&str] = &["-Xclang", "-mllvm"];

impl Options {
    pub fn parse(words: &[String], is_hip: bool) -> Result<Options> {
        let mut options = Options {
            is_hip,
            optimisation: "-O2".into(),
            ..Options::default()
        };
        let mut words = words.iter().map(|word| word.trim_start());
        while let Some(word) = words.next() {
            let mut next = || {
                let missing = || invalid(format!("`{word}` needs a value"));
                words.next().ok_or_else(missing)
            };
            let mut preprocessor = FOLDER_OPTIONS.iter().chain(MACRO_OPTIONS);
            if let Some(name) = preprocessor.find(|name| word.starts_with(**name)) {
                let value = match word[name.len()..].trim_start() {
                    "" => next()?,
                    joined => joined,
                };
                options.add_preprocessor(name, value);
            } else if FORWARDING_OPTIONS.contains(&word) {
                match next()? {
                    value if value.starts_with("-cl-ext=") => options.add(value)?,
                    value => options.general.extend([word.into(), value.into()]),
                }
            } else {
                options.add(word)?;
            }
        }
        Ok(options)
    }

    fn add_preprocessor(&mut self, name: &str, value: &str) {
        let value = match name {
            "-D" | "-U" => value.to_owned(),
            _ => as_argument(value.as_ref()).display().to_string(),
        };
        if FOLDER_OPTIONS.contains(&name) {
            self.include_folders.push(value.clone().into());
        }
        self.preprocessor.extend([name.into(), value]);
    }

    fn add(&mut self, word: &str) -> Result<()> {
        if let Some(number) = word.strip_prefix("-mcode-object-version=") {
            let version = number.parse().ok().filter(|n| (2..=6).contains(n));
            let unknown = || invalid(format!("`{word}`: the versions are 2 to 6"));
            self.code_object_version = Some(version.ok_or_else(unknown)?);
        } else if self.is_hip && word.starts_with("-cl-") {
            return Err(invalid(format!("`{word}` is for OpenCL, not for HIP")));
        } else if let Some(name) = word.strip_prefix("-std=").filter(|_| self.is_hip) {
            self.standard = Some(name.into());
        } else if let Some(name) = word.strip_prefix("-cl-std=").or(word.strip_prefix("-std=")) {
            let name = name.to_ascii_uppercase();
            if !STANDARDS.split(' ').any(|known| known == name) {
                return Err(invalid(format!("`{word}`: the languages are {STANDARDS}")));
            }
            self.standard = Some(name);
        } else if let Some(list) = word.strip_prefix("-cl-ext=") {
            for item in list.split(',') {
                let name = item.strip_prefix(['+', '-']).unwrap_or(item);
                if name.is_empty() || name.contains(|c: char| c != '_' && !c.is_alphanumeric()) {
                    return Err(invalid(format!("`{word}`: write `-cl-ext=+name,-name`")));
                }
                self.extensions.push((!item.starts_with('-'), name.into()));
            }
        } else if let Some(reason) = refusal(word) {
            return Err(invalid(format!("`{word}` {reason}")));
        } else {
            match word {
                // The last two only allow a compiler to assume more.
                "" | "-cl-no-subgroup-ifp" | "-cl-strict-aliasing" => {}
                "-create-library" | "-enable-link-options" => {
                    self.library_option = Some(word.into());
                }
                // OpenCL 1.2 spells it so among the link options.
                "-cl-no-signed-zeroes" => self.general.push("-cl-no-signed-zeros".into()),
                "-c" if self.output == Output::Assembly => {}
                "-c" => self.output = Output::Unlinked,
                "-S" => self.output = Output::Assembly,
                "-cl-opt-disable" => self.optimisation = "-O0".into(),
                _ if word.starts_with("-O") => self.optimisation = word.into(),
                _ => self.general.push(word.into()),
            }
        }
        Ok(())
    }

    pub fn check_library_options(&self, links_modules: bool) -> Result<()> {
        match &self.library_option {
            Some(word) if !links_modules || self.output != Output::Module => {
                Err(invalid(format!("`{word}` is only for linking a library")))
            }
            _ => Ok(()),
        }
    }

    pub fn has(&self, option: &str) -> bool {
        self.general.iter().any(|word| word == option)
    }

    /// Whether the last of `-fNAME` and `-fno-NAME` is the first.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.general.iter().rev().find_map(|word| {
            let stem = word.strip_prefix("-f")?.strip_suffix(name)?;
            matches!(stem, "" | "no-").then_some(stem.is_empty())
        })
    }
}

/// Why an option cannot be passed on.
fn refusal(word: &str) -> Option<&'static str> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    if !word.is_empty() && !word.starts_with('-') || word == "-" || word == "--" {
        Some("is not an option")
    } else if starts(&["-mcpu", "-march", "-target", "--target", "--offload-arch"]) {
        Some("cannot be used: the target is set apart from the options")
    } else if starts(&[
        "-o",
        "--output",
        "-x",
        "-E",
        "-M",
        "-###",
        "--help",
        "--version",
    ]) || starts(&["-emit-", "-flto", "-fsyntax-only", "-save-temps", "-print-"])
    {
        Some("cannot be used: gcnemu chooses what clang reads and writes")
    } else {
        None
    }
}

/// A path that clang cannot take for an option or a response file.
pub fn as_argument(path: &std::path::Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => std::path::Path::new(".").join(path),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(words: &[&str]) -> Result<Options> {
        let words = words.iter().map(|word| word.to_string());
        Options::parse(&Vec::from_iter(words), false)
    }

    #[test]
    fn values_may_be_joined_or_apart() {
        let options = parse(&["-DA=1 + 2", "-D", "B", "-I my folder", "-I", "-odd"]).unwrap();
        let expected = [
            "-D",
            "A=1 + 2",
            "-D",
            "B",
            "-I",
            "my folder",
            "-I",
            "./-odd",
        ];
        assert_eq!(options.preprocessor, expected);
        assert_eq!(options.optimisation, "-O2");
    }

    #[test]
    fn options_that_would_derail_the_build_are_named() {
        for word in [
            "-o",
            "-E",
            "-mcpu=gfx906",
            "other.cl",
            "@more",
            "-I",
            "-Xclang",
        ] {
            assert!(parse(&[word]).unwrap_err().message().contains(word));
        }
        assert!(parse(&["-mcode-object-version=7"]).is_err());
    }
}
