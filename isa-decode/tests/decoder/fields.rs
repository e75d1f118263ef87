//! What the text of an instruction does not show: implied operands, units and renumbering.

use gcnemu_isa_decode::Operand::*;
use gcnemu_isa_decode::{Body, Vector, VectorEncoding, decode, sgpr};

use crate::{bytes, processor};

fn body(name: &str, hex: &str) -> Body {
    decode(processor(name), &bytes(hex))
        .expect("an instruction")
        .body
}

fn vector(name: &str, hex: &str) -> Vector {
    match body(name, hex) {
        Body::Vector(vector) => vector,
        other => panic!("{other:?}"),
    }
}

#[test]
fn short_encodings_fill_in_implied_operands() {
    // v_addc_u32_e32 v0, vcc, 0, v1, vcc
    let addc = vector("gfx803", "80020038");
    assert_eq!(addc.src, [Integer(0), Vgpr(1), Sgpr(sgpr::VCC)]);
    assert_eq!(addc.mask_dst, Sgpr(sgpr::VCC));
    // v_mac_f32_e32 v3, v1, v2
    assert_eq!(
        vector("gfx900", "0105062c").src,
        [Vgpr(1), Vgpr(2), Vgpr(3)]
    );
    // v_madmk_f32 v0, v1, 0x41200000, v2
    assert_eq!(
        vector("gfx900", "0105002e00002041").src,
        [Vgpr(1), Literal(0x4120_0000), Vgpr(2)]
    );
}

#[test]
fn mixed_precision_reports_neg_hi_as_abs() {
    // v_mad_mix_f32 v0, |v1|, v2, v3 op_sel_hi:[1,1,0]
    let mix = vector("gfx900", "0001a0d301050e1c");
    assert_eq!(
        (mix.abs, mix.encoding),
        (
            1,
            VectorEncoding::Packed {
                op_sel_hi: 3,
                neg_hi: 0
            }
        )
    );
}

#[test]
fn smrd_offsets_become_bytes() {
    // s_load_dwordx4 s[4:7], s[2:3], 0x9
    assert!(
        matches!(body("gfx600", "090382c0"), Body::ScalarMemory(load) if load.offset == Some(36))
    );
}

#[test]
fn gfx7_registers_take_gfx9_numbers() {
    // s_mov_b32 flat_scratch_hi, s102
    let Body::Scalar(copy) = body("gfx700", "6603e9be") else {
        panic!("not scalar")
    };
    assert_eq!(
        (copy.dst, copy.src[0]),
        (Sgpr(sgpr::FLAT_SCRATCH + 1), Sgpr(sgpr::XNACK_MASK))
    );
}

#[test]
fn an_atomic_has_a_destination_only_if_it_returns() {
    // flat_atomic_add v7, v[2:3], v4, with and without glc
    for (hex, dst) in [("000009dd02040007", Vgpr(7)), ("000008dd02040007", None)] {
        assert!(matches!(body("gfx900", hex), Body::Flat(atomic) if atomic.dst == dst));
    }
}
