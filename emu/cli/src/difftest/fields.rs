//! The parts of a decoded instruction, by name.

use gcnemu_isa_decode::{
    Body, Format, Generation, Instruction, Operand, Processor, Vector, VectorEncoding, decode,
};

type Fields = Vec<(&'static str, String)>;

/// Lists fields of `$owner` under their own names, and then others under the names given.
macro_rules! named {
    ($owner:expr => $($field:ident),* $(; $($name:literal = $value:expr),*)?) => {
        vec![
            $((stringify!($field), format!("{:?}", $owner.$field)),)*
            $($(($name, format!("{:?}", $value)),)*)?
        ]
    };
}

/// The instruction that `bytes` are, with nothing left over.
pub fn exactly_one(processor: Processor, bytes: &[u8]) -> Result<Instruction, String> {
    match decode(processor, bytes) {
        Ok(instruction) if usize::from(instruction.size) == bytes.len() => Ok(instruction),
        Ok(_) => Err("more than one instruction".into()),
        Err(_) if bytes.is_empty() => Err("no code".into()),
        Err(error) => Err(error.to_string()),
    }
}

/// The names of the fields that both have, with different values.
pub fn differing(processor: Processor, pair: &[Instruction; 2]) -> Vec<&'static str> {
    let [first, second] = pair.map(|instruction| {
        let mut fields =
            named!(instruction => opcode; "encoding" = encoding(processor, &instruction));
        fields.extend(of_body(instruction.body));
        fields
    });
    let differs = |(name, value): &&(_, _)| second.iter().any(|it| it.0 == *name && it.1 != *value);
    first.iter().filter(differs).map(|field| field.0).collect()
}

fn of_body(body: Body) -> Fields {
    match body {
        Body::Scalar(it) => named!(it => dst, immediate; "src0" = it.src[0], "src1" = it.src[1]),
        Body::ScalarMemory(it) => named!(it => data, base, offset, soffset, cache, probe),
        Body::Vector(it) => of_vector(it),
        Body::DataShare(it) => {
            named!(it => dst, address, offset, gds; "data0" = it.data[0], "data1" = it.data[1])
        }
        Body::Flat(it) => named!(it => segment, dst, address, saddr, data, offset, lds, cache),
        Body::Buffer(it) => named!(it => data, address, resource, soffset, offset, offen, idxen,
            addr64, lds, tfe, format, cache),
        Body::Image(it) => named!(it => data, address, resource, sampler, dmask, unorm, da, r128,
            a16, d16, tfe, lwe, cache),
        Body::Export(it) => named!(it => target, enable, src, compressed, done, valid_mask),
        Body::Interpolate(it) => {
            [named!(it => attribute, channel, high), of_vector(it.vector)].concat()
        }
    }
}

fn of_vector(vector: Vector) -> Fields {
    let [a, b, c] = vector.src;
    let common = named!(vector => dst, mask_dst, neg, abs, op_sel, clamp, omod;
        "src0" = a, "src1" = b, "src2" = c);
    let own = match vector.encoding {
        VectorEncoding::Short | VectorEncoding::Long => Vec::new(),
        VectorEncoding::Packed { op_sel_hi, neg_hi } => {
            named!(vector => ; "op_sel_hi" = op_sel_hi, "neg_hi" = neg_hi)
        }
        VectorEncoding::Sdwa(it) => named!(it => dst_sel, dst_unused, src_sel, sign_extend),
        VectorEncoding::Dpp(it) => {
            named!(it => row_mask, bank_mask, bound_ctrl; "dpp_ctrl" = it.control)
        }
        VectorEncoding::Matrix(it) => named!(it => cbsz, abid, blgp, scale),
        VectorEncoding::TruthTable(table) => named!(vector => ; "bitop3" = table),
    };
    [common, own].concat()
}

/// The encoding, under the name that the generator gives it.
pub fn encoding(processor: Processor, instruction: &Instruction) -> String {
    let shortest = instruction.opcode.spelling(processor).map(|it| it.format);
    let vector = match instruction.body {
        Body::Vector(vector) => Some(vector),
        Body::Interpolate(it) => Some(it.vector),
        _ => None,
    };
    match (vector.map(|it| it.encoding), shortest) {
        (Some(VectorEncoding::Sdwa(_)), _) => "SDWA".into(),
        (Some(VectorEncoding::Dpp(_)), _) => "DPP".into(),
        (_, Some(Format::Vop3p | Format::Scaled)) => "VOP3P".into(),
        (Some(VectorEncoding::Long), _) => "VOP3".into(),
        (_, Some(Format::Smem)) if processor.generation() < Generation::Gfx8 => "SMRD".into(),
        (_, format) => format.map_or_else(String::new, |it| format!("{it:?}").to_uppercase()),
    }
}

/// What an ALU instruction reads.
pub fn sources(instruction: &Instruction) -> Vec<Operand> {
    let mut sources = match instruction.body {
        Body::Scalar(it) => it.src.to_vec(),
        Body::Vector(it) => it.src.to_vec(),
        _ => Vec::new(),
    };
    sources.retain(|&source| source != Operand::None);
    sources
}

/// The positions of the set bits that mean nothing to the decoder, though they may to a chip.
pub fn ignored_bits(processor: Processor, bytes: &[u8]) -> Vec<usize> {
    let original = decode(processor, bytes);
    let is_ignored = |&bit: &usize| {
        let mut cleared = bytes.to_vec();
        cleared[bit / 8] &= !(1 << (bit % 8));
        cleared != bytes && decode(processor, &cleared) == original
    };
    (0..8 * bytes.len()).filter(is_ignored).collect()
}
