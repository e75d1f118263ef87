//! Tests of the assembler that need no outside tool. The comparison with LLVM is in `conformance/`.

mod messages;
mod properties;

use gcnemu_isa_decode::*;

/// Integers, and names that have no value yet. A name's handle is its length.
struct Symbols;

impl Expressions for Symbols {
    fn evaluate(&mut self, text: &str, stop_at_bar: bool) -> Result<(Value, usize), SyntaxError> {
        if let Some(rest) = text.strip_prefix("--") {
            let (value, length) = Numbers.evaluate(rest, stop_at_bar)?;
            return Ok((value, length + 2));
        }
        if !text.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Numbers.evaluate(text, stop_at_bar);
        }
        let in_name = |letter: &u8| letter.is_ascii_alphanumeric() || b"_+".contains(letter);
        let length = text.bytes().take_while(in_name).count();
        Ok((Value::Deferred(length as u32), length))
    }
}

fn assemble_for(name: &str, text: &str) -> Result<Assembled, SyntaxError> {
    assemble(name.parse().expect("a known target"), text, &mut Symbols)
}

#[test]
fn a_symbol_leaves_a_field_to_fill() {
    let fixup = |text| {
        let Fixup {
            offset,
            kind,
            handle,
        } = assemble_for("gfx900", text).unwrap().fixup?;
        Some((offset, kind, handle))
    };
    assert_eq!(
        fixup("s_cbranch_scc0 again"),
        Some((0, FixupKind::Branch, 5))
    );
    assert_eq!(
        fixup("s_call_b64 s[0:1], f"),
        Some((0, FixupKind::Branch, 1))
    );
    assert_eq!(
        fixup("s_add_u32 s0, s0, table+4"),
        Some((4, FixupKind::Literal, 7))
    );
    assert_eq!(fixup("v_mov_b32 v0, lds"), Some((4, FixupKind::Literal, 3)));
    assert_eq!(fixup("s_branch 3"), None);
}

#[test]
fn only_numbered_registers_count_as_used() {
    let used = |text| {
        let assembled = assemble_for("gfx90a", text).unwrap();
        [
            assembled.next_free_sgpr,
            assembled.next_free_vgpr,
            assembled.next_free_agpr,
        ]
    };
    assert_eq!(used("global_load_dwordx4 a[4:7], v9, [s2, s3]"), [4, 10, 8]);
    assert_eq!(used("s_and_b64 vcc, exec, ttmp[4:5]"), [0, 0, 0]);
    assert_eq!(used("v_mov_b32 v255, s101"), [102, 256, 0]);
}
