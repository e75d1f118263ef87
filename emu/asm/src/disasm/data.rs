//! Bytes as directives.

use super::put;

const LINE_BYTES: usize = 16;

pub fn print(mut bytes: &[u8]) -> String {
    let mut out = String::new();
    while !bytes.is_empty() {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let taken = if zeros >= LINE_BYTES || zeros == bytes.len() {
            let whole = if zeros == bytes.len() {
                zeros
            } else {
                zeros & !3
            };
            put!(out, "\t.zero {whole}");
            whole
        } else if let Some(text) = string(bytes) {
            put!(out, "\t.asciz {}", quoted(text));
            text.len() + 1
        } else if bytes.len() >= 4 {
            let size = bytes.len().min(LINE_BYTES) & !3;
            put!(out, "\t{}", words(&bytes[..size]));
            size
        } else {
            let numbers = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}")));
            put!(out, "\t.byte {}", numbers.join(", "));
            bytes.len()
        };
        bytes = &bytes[taken..];
    }
    out
}

pub fn dwords(bytes: &[u8]) -> impl Iterator<Item = u32> {
    (bytes.as_chunks().0.iter()).map(|&word| u32::from_le_bytes(word))
}

pub fn words(bytes: &[u8]) -> String {
    let words = Vec::from_iter(dwords(bytes).map(|word| format!("{word:#010x}")));
    format!(".long {}", words.join(", "))
}

/// The C string at the start, if it is too long to be chance.
fn string(bytes: &[u8]) -> Option<&[u8]> {
    let is_text = |byte: &&u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    let length = bytes.iter().take(4096).take_while(is_text).count();
    (length >= 6 && bytes.get(length) == Some(&0)).then(|| &bytes[..length])
}

fn quoted(text: &[u8]) -> String {
    // Assemblers know all of Rust's escapes for these characters but one.
    format!("\"{}\"", text.escape_ascii()).replace("\\'", "'")
}
