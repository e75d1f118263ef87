//! A user's source file, as lines.

use std::io;
use std::path::{Path, PathBuf};

use gcnemu::{Error, Result};
use gcnemu_input::Limit;
use gcnemu_isa_decode::Target;

use super::process::MAX_FILE_BYTES;
use super::words;

const LIMIT: Limit = Limit {
    what: "a file to compare on",
    mib: MAX_FILE_BYTES >> 20,
};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

pub struct Source {
    pub path: PathBuf,
    text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        let refusal = |why: String| Error::input(why).at(path.display());
        let bytes = LIMIT.read(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => refusal(error.to_string())
                .note("if this is a second assembler, put --against before it"),
            _ => refusal(error.to_string()),
        })?;
        let source = Source {
            path: path.into(),
            text: gcnemu_input::text(&bytes),
        };
        if source.text.contains('\0') {
            return Err(refusal("not assembly source in UTF-8".into()));
        }
        if source.lines().iter().all(|line| line.code().is_empty()) {
            return Err(refusal("it has nothing to assemble".into()));
        }
        Ok(source)
    }

    pub fn folder(&self) -> &Path {
        let folder = self.path.parent().filter(|it| !it.as_os_str().is_empty());
        folder.unwrap_or(Path::new("."))
    }

    /// All but the blank ones.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let lines = (1..).zip(self.text.lines());
        let lines = lines.map(|(number, text)| Line { number, text });
        lines.filter(|line| !line.text.trim().is_empty()).collect()
    }

    pub fn place(&self, line: Line) -> String {
        format!("{}:{}", self.path.display(), line.number)
    }

    /// What its `.amdgcn_target` names.
    pub fn target(&self) -> Option<Target> {
        let operand = |line: &str| {
            let id = line
                .trim()
                .strip_prefix(".amdgcn_target")?
                .split('"')
                .nth(1)?;
            id[id.find("gfx")?..].parse().ok()
        };
        self.text.lines().find_map(operand)
    }
}

impl<'a> Line<'a> {
    /// The text before any comment.
    pub fn code(self) -> &'a str {
        let before = |text: &'a str, mark| text.split(mark).next().unwrap_or_default();
        let code = before(before(self.text, ";"), "//").trim();
        if code.starts_with('#') { "" } else { code }
    }

    pub fn is_instruction(self) -> bool {
        is_instruction(self.code())
    }

    /// Whether there is an instruction, perhaps after a label.
    pub fn has_instruction(self) -> bool {
        self.is_instruction() || is_instruction(self.after_label())
    }

    /// Whether it is a directive that brings in no instructions from elsewhere.
    pub fn is_directive(self) -> bool {
        let code = self.after_label();
        code.starts_with('.') && !code.starts_with(".include") && !code.starts_with(".end")
    }

    pub fn first_word(self) -> &'a str {
        self.code().split_whitespace().next().unwrap_or_default()
    }

    /// The same for all instructions, for all labels, and for each use of one directive.
    pub fn kind(self) -> &'a str {
        match self.first_word() {
            _ if self.is_instruction() => "instruction",
            word if word.ends_with(':') => "label",
            word => word,
        }
    }

    /// The bytes that `.p2align`, `.balign` or `.align` asks for.
    pub fn alignment(self) -> Option<usize> {
        let (name, operands) = self.after_label().split_once(char::is_whitespace)?;
        let (number, _) = words::integer(operands.split(',').next()?.trim())?;
        match name.to_lowercase().trim_end_matches(['w', 'l']) {
            ".p2align" => 1usize.checked_shl(number.try_into().ok()?),
            ".balign" | ".align" => number.try_into().ok(),
            _ => None,
        }
    }

    fn after_label(self) -> &'a str {
        let is_name = |name: &str| !name.contains(char::is_whitespace);
        let label = self
            .code()
            .split_once(':')
            .filter(|(name, _)| is_name(name));
        label.map_or(self.code(), |(_, rest)| rest.trim())
    }
}

/// Whether `code` is no label, directive or assignment. A macro's call passes too.
pub fn is_instruction(code: &str) -> bool {
    let rest = code.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let has_name = rest.len() < code.len() && !rest.starts_with(['.', '$']);
    has_name && !rest.trim_start().starts_with([':', '=']) && !code.contains("/*")
}

pub fn join(lines: &[Line]) -> String {
    lines.iter().flat_map(|line| [line.text, "\n"]).collect()
}
