//! What is wrong with a RON file, be it a device file or a launch file.

use std::fmt::Display;

use gcnemu_diagnostic::Error;

pub fn misread(error: ron::error::SpannedError, text: &str, file: impl Display) -> Error {
    let cause = match error.code {
        _ if text.trim().is_empty() => return Error::input("the file is empty").at(file),
        ron::Error::ExceededRecursionLimit => "brackets are nested too deeply".into(),
        code => code.to_string(),
    };
    Error::input(cause).at(format!("{file}:{}", error.span.end.line))
}
