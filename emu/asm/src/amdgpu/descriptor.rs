//! The 64-byte kernel descriptor of version 3 on, to and from the fields of `.amdhsa_kernel`.

use gcnemu_device::Limits;
use gcnemu_isa_decode::{Generation, Processor, Target};

use super::bits::{Bits, bits};
use super::identity::xnack_possible;

pub const SIZE: usize = 64;
/// Where the distance from the descriptor to the kernel's entry is stored.
pub const ENTRY_OFFSET: usize = 16;

const RSRC3: u16 = 44;
const RSRC1: u16 = 48;
const RSRC2: u16 = 52;
const PROPERTIES: u16 = 56;
const PRELOAD: u16 = 58;

const VGPR_BLOCKS: Bits = bits(RSRC1, 0, 6);
const SGPR_BLOCKS: Bits = bits(RSRC1, 6, 4);
const USER_SGPRS: Bits = bits(RSRC2, 1, 5);
const ACCUM_BLOCKS: Bits = bits(RSRC3, 0, 6);
const MAX_PRELOADED_DWORDS: u64 = 16;

pub struct Field {
    /// What follows `.amdhsa_`.
    pub name: &'static str,
    role: Role,
    /// `None` if it is required, or worked out from other fields.
    default: Option<u64>,
    chips: Chips,
}

#[derive(Clone, Copy)]
enum Role {
    Stored(Bits),
    /// Stored, and each unit of it takes this many user SGPRs.
    UserSgprs(Bits, u64),
    /// A yes or no that only enters the count of SGPRs.
    Reserves,
    /// Stored after some arithmetic.
    Count,
}

#[derive(Clone, Copy)]
enum Chips {
    All,
    Since(Generation),
    /// Up to gfx90a, after which the hardware sets up scratch.
    ManualScratch(Generation),
}

const fn field(name: &'static str, role: Role, default: Option<u64>, chips: Chips) -> Field {
    Field {
        name,
        role,
        default,
        chips,
    }
}

use {Chips::*, Generation::*, Role::*};

/// In the order in which LLVM prints them.
#[rustfmt::skip]
pub const FIELDS: &[Field] = &[
    field("group_segment_fixed_size",         Stored(bits(0, 0, 32)),               Some(0), All),
    field("private_segment_fixed_size",       Stored(bits(4, 0, 32)),               Some(0), All),
    field("kernarg_size",                     Stored(bits(8, 0, 32)),               Some(0), All),
    field("user_sgpr_count",                  Count,                                None,    All),
    field("user_sgpr_private_segment_buffer", UserSgprs(bits(PROPERTIES, 0, 1), 4), Some(0), ManualScratch(Gfx6)),
    field("user_sgpr_dispatch_ptr",           UserSgprs(bits(PROPERTIES, 1, 1), 2), Some(0), All),
    field("user_sgpr_queue_ptr",              UserSgprs(bits(PROPERTIES, 2, 1), 2), Some(0), All),
    field("user_sgpr_kernarg_segment_ptr",    UserSgprs(bits(PROPERTIES, 3, 1), 2), Some(0), All),
    field("user_sgpr_dispatch_id",            UserSgprs(bits(PROPERTIES, 4, 1), 2), Some(0), All),
    field("user_sgpr_flat_scratch_init",      UserSgprs(bits(PROPERTIES, 5, 1), 2), Some(0), ManualScratch(Gfx6)),
    field("user_sgpr_kernarg_preload_length", UserSgprs(bits(PRELOAD, 0, 7), 1),    Some(0), Since(Cdna2)),
    field("user_sgpr_kernarg_preload_offset", UserSgprs(bits(PRELOAD, 7, 9), 0),    Some(0), Since(Cdna2)),
    field("user_sgpr_private_segment_size",   UserSgprs(bits(PROPERTIES, 6, 1), 1), Some(0), All),
    field("uses_dynamic_stack",               Stored(bits(PROPERTIES, 11, 1)),      Some(0), All),
    field("system_sgpr_private_segment_wavefront_offset", Stored(bits(RSRC2, 0, 1)), Some(0), ManualScratch(Gfx6)),
    field("enable_private_segment",           Stored(bits(RSRC2, 0, 1)),            Some(0), Since(Cdna3)),
    field("system_sgpr_workgroup_id_x",       Stored(bits(RSRC2, 7, 1)),            Some(1), All),
    field("system_sgpr_workgroup_id_y",       Stored(bits(RSRC2, 8, 1)),            Some(0), All),
    field("system_sgpr_workgroup_id_z",       Stored(bits(RSRC2, 9, 1)),            Some(0), All),
    field("system_sgpr_workgroup_info",       Stored(bits(RSRC2, 10, 1)),           Some(0), All),
    field("system_vgpr_workitem_id",          Stored(bits(RSRC2, 11, 2)),           Some(0), All),
    field("next_free_vgpr",                   Count,                                None,    All),
    field("next_free_sgpr",                   Count,                                None,    All),
    field("accum_offset",                     Count,                                None,    Since(Cdna2)),
    field("reserve_vcc",                      Reserves,                             Some(1), All),
    field("reserve_flat_scratch",             Reserves,                             Some(1), ManualScratch(Gfx7)),
    field("reserve_xnack_mask",               Reserves,                             None,    Since(Gfx8)),
    field("float_round_mode_32",              Stored(bits(RSRC1, 12, 2)),           Some(0), All),
    field("float_round_mode_16_64",           Stored(bits(RSRC1, 14, 2)),           Some(0), All),
    field("float_denorm_mode_32",             Stored(bits(RSRC1, 16, 2)),           Some(0), All),
    field("float_denorm_mode_16_64",          Stored(bits(RSRC1, 18, 2)),           Some(3), All),
    field("dx10_clamp",                       Stored(bits(RSRC1, 21, 1)),           Some(1), All),
    field("ieee_mode",                        Stored(bits(RSRC1, 23, 1)),           Some(1), All),
    field("fp16_overflow",                    Stored(bits(RSRC1, 26, 1)),           Some(0), Since(Gfx9)),
    field("tg_split",                         Stored(bits(RSRC3, 16, 1)),           Some(0), Since(Cdna2)),
    field("exception_fp_ieee_invalid_op",     Stored(bits(RSRC2, 24, 1)),           Some(0), All),
    field("exception_fp_denorm_src",          Stored(bits(RSRC2, 25, 1)),           Some(0), All),
    field("exception_fp_ieee_div_zero",       Stored(bits(RSRC2, 26, 1)),           Some(0), All),
    field("exception_fp_ieee_overflow",       Stored(bits(RSRC2, 27, 1)),           Some(0), All),
    field("exception_fp_ieee_underflow",      Stored(bits(RSRC2, 28, 1)),           Some(0), All),
    field("exception_fp_ieee_inexact",        Stored(bits(RSRC2, 29, 1)),           Some(0), All),
    field("exception_int_div_zero",           Stored(bits(RSRC2, 30, 1)),           Some(0), All),
];

impl Field {
    pub fn named(name: &str) -> Option<&'static Field> {
        FIELDS.iter().find(|field| field.name == name)
    }

    pub fn exists_on(&self, processor: Processor) -> bool {
        let generation = processor.generation();
        match self.chips {
            All => true,
            Since(first) => generation >= first,
            ManualScratch(first) => (first..Cdna3).contains(&generation),
        }
    }

    /// The processors that have the field, in words.
    pub fn availability(&self) -> String {
        let name = |generation| match generation {
            Gfx6 => "gfx6",
            Gfx7 => "gfx7",
            Gfx8 => "gfx8",
            Gfx9 => "gfx9",
            Cdna1 => "gfx908",
            Cdna2 => "gfx90a",
            Cdna3 => "gfx940",
            Cdna4 => "gfx950",
        };
        match self.chips {
            All => "every processor".into(),
            Since(first) => format!("{} and later", name(first)),
            ManualScratch(first) => format!("{} to gfx90a", name(first)),
        }
    }

    /// Whether the value may depend on symbols that are defined further on.
    pub fn may_wait(&self) -> bool {
        !matches!(self.role, UserSgprs(..))
            && !matches!(
                self.name,
                "user_sgpr_count" | "kernarg_size" | "reserve_xnack_mask"
            )
    }

    fn max(&self) -> u64 {
        match self.role {
            _ if self.name == "user_sgpr_kernarg_preload_length" => MAX_PRELOADED_DWORDS,
            Stored(bits) | UserSgprs(bits, _) => bits.max(),
            Reserves => 1,
            Count => u32::MAX.into(),
        }
    }
}

/// The fields that a block gives, with their values.
pub type Settings = [(&'static Field, i64)];

/// Why some settings make no descriptor.
pub struct Refusal {
    /// The field to blame, which may be one that is missing.
    pub field: &'static str,
    pub message: String,
}

fn refuse<T>(field: &'static str, cause: impl std::fmt::Display) -> Result<T, Refusal> {
    let message = format!("`.amdhsa_{field}` {cause}");
    Err(Refusal { field, message })
}

struct Values<'a>(&'a Settings);

impl Values<'_> {
    fn given(&self, name: &str) -> Option<u64> {
        let found = self.0.iter().find(|(field, _)| field.name == name);
        found.map(|&(_, value)| value as u64)
    }

    fn get(&self, name: &'static str) -> Result<u64, Refusal> {
        let value = self.given(name).or_else(|| Field::named(name)?.default);
        value.map_or_else(|| refuse(name, "is required"), Ok)
    }
}

/// The descriptor, with its entry offset left zero.
pub fn encode(target: Target, settings: &Settings) -> Result<[u8; SIZE], Refusal> {
    for &(field, value) in settings {
        if value as u64 > field.max() {
            let max = field.max();
            return refuse(field.name, format!("is {value}, outside 0 to {max}"));
        }
    }
    let (values, processor) = (Values(settings), target.processor);
    let (mut bytes, mut implied) = ([0; SIZE], 0);
    for field in FIELDS.iter().filter(|field| field.exists_on(processor)) {
        if let Stored(bits) | UserSgprs(bits, _) = field.role {
            bits.set(&mut bytes, values.get(field.name)?);
        }
        if let UserSgprs(bits, each) = field.role {
            implied += each * bits.get(&bytes);
        }
    }
    let user = user_sgprs(&values, implied)?;
    USER_SGPRS.set(&mut bytes, user);
    VGPR_BLOCKS.set(&mut bytes, vgpr_blocks(&values, processor)?);
    SGPR_BLOCKS.set(&mut bytes, sgpr_blocks(&values, target, user)?);
    if processor.generation() >= Cdna2 {
        ACCUM_BLOCKS.set(&mut bytes, accum_blocks(&values)?);
    }
    Ok(bytes)
}

fn user_sgprs(values: &Values, implied: u64) -> Result<u64, Refusal> {
    const LENGTH: &str = "user_sgpr_kernarg_preload_length";
    let (preloaded, size) = (values.get(LENGTH)?, values.get("kernarg_size")?);
    let end = 4 * (values.get("user_sgpr_kernarg_preload_offset")? + preloaded);
    if preloaded != 0 && size != 0 && end > size {
        let cause = format!("reaches byte {end} of a kernarg segment of {size}");
        return refuse(LENGTH, cause);
    }
    let (count, max) = (values.given("user_sgpr_count"), USER_SGPRS.max());
    match count.unwrap_or(implied) {
        count if count < implied => refuse(
            "user_sgpr_count",
            format!("is {count}, but {implied} user SGPRs are enabled"),
        ),
        count if count > max => {
            refuse("user_sgpr_count", format!("is {count}, outside 0 to {max}"))
        }
        count => Ok(count),
    }
}

/// How the hardware is told a count: the granules that it takes, less one.
fn blocks(count: u64, granule: u64) -> u64 {
    count.max(1).div_ceil(granule) - 1
}

fn vgpr_blocks(values: &Values, processor: Processor) -> Result<u64, Refusal> {
    let limits = Limits::of(processor);
    let (count, max) = (values.get("next_free_vgpr")?, limits.vgprs_per_simd);
    if count > max.into() {
        return refuse("next_free_vgpr", format!("is {count}, outside 0 to {max}"));
    }
    Ok(blocks(count, limits.vgpr_granule.into()))
}

fn accum_blocks(values: &Values) -> Result<u64, Refusal> {
    let offset = values.get("accum_offset")?;
    let vgprs = values.get("next_free_vgpr")?.max(1).next_multiple_of(4);
    if !(4..=256).contains(&offset) || !offset.is_multiple_of(4) {
        let cause = format!("is {offset}, but must be a multiple of 4 from 4 to 256");
        return refuse("accum_offset", cause);
    }
    if offset > vgprs {
        let cause = format!("is {offset}, past the {vgprs} VGPRs of `.amdhsa_next_free_vgpr`");
        return refuse("accum_offset", cause);
    }
    Ok(blocks(offset, 4))
}

/// The SGPRs above the numbered ones. They lie in a fixed order, so the highest one decides.
pub fn extra_sgprs(processor: Processor, vcc: bool, flat_scratch: bool, xnack: bool) -> u64 {
    match processor.generation() {
        Gfx6 | Gfx7 if flat_scratch => 4,
        Gfx6 | Gfx7 => 2 * u64::from(vcc),
        generation if flat_scratch || generation >= Cdna3 => 6,
        _ if xnack => 4,
        _ => 2 * u64::from(vcc),
    }
}

/// Two chips start a wave properly only if it has exactly this many SGPRs.
fn fixed_sgprs(processor: Processor) -> Option<u64> {
    matches!(processor.name(), "gfx802" | "gfx805").then_some(96)
}

fn max_numbered_sgprs(processor: Processor, extra: u64) -> u64 {
    let addressable = Limits::of(processor).addressable_sgprs.into();
    match fixed_sgprs(processor) {
        Some(fixed) => fixed - extra,
        None if processor.generation() < Gfx8 => addressable - extra,
        None => addressable,
    }
}

fn sgpr_blocks(values: &Values, target: Target, user: u64) -> Result<u64, Refusal> {
    let (processor, xnack) = (target.processor, xnack_possible(target));
    if values.given("reserve_xnack_mask") == Some((!xnack).into()) {
        let mut cause = format!("must be {} for {target}", u8::from(xnack));
        if xnack && target.xnack.is_none() {
            cause += &format!("; 0 is for the target {target}:xnack-");
        }
        return refuse("reserve_xnack_mask", cause);
    }
    let vcc = values.get("reserve_vcc")? != 0;
    let flat_scratch = values.get("reserve_flat_scratch")? != 0;
    let extra = extra_sgprs(processor, vcc, flat_scratch, xnack);
    let count = values.get("next_free_sgpr")?;
    let max = max_numbered_sgprs(processor, extra);
    if count > max {
        return refuse("next_free_sgpr", format!("is {count}, outside 0 to {max}"));
    }
    // Preloaded arguments need their registers even if no instruction names them.
    let preloads = values.get("user_sgpr_kernarg_preload_length")? != 0;
    let count = if preloads { count.max(user) } else { count };
    Ok(blocks(fixed_sgprs(processor).unwrap_or(count + extra), 8))
}

/// The settings that come closest to `bytes`. Some descriptors have bits that no field sets.
pub fn decode(target: Target, bytes: &[u8; SIZE]) -> Vec<(&'static Field, i64)> {
    let processor = target.processor;
    let count = |field: Bits, granule: u64| (field.get(bytes) + 1) * granule;
    let extra = extra_sgprs(processor, true, true, false);
    let value = |field: &Field| match (field.role, field.name) {
        (Stored(bits) | UserSgprs(bits, _), _) => Some(bits.get(bytes)),
        (Reserves, _) => None,
        (Count, "user_sgpr_count") => Some(USER_SGPRS.get(bytes)),
        (Count, "accum_offset") => Some(count(ACCUM_BLOCKS, 4)),
        (Count, "next_free_sgpr") => {
            Some((count(SGPR_BLOCKS, 8) - extra).min(max_numbered_sgprs(processor, extra)))
        }
        (Count, _) => Some(count(
            VGPR_BLOCKS,
            Limits::of(processor).vgpr_granule.into(),
        )),
    };
    let fields = FIELDS.iter().filter(|field| field.exists_on(processor));
    (fields.filter_map(|field| Some((field, value(field)? as i64)))).collect()
}
