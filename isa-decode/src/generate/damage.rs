//! Ways to break a valid line. None of them reaches past the end of the line.

use super::writer::Writer;
use super::{Form, Random};
use crate::*;

/// Gives `None`, with the line untouched, where it does not apply.
type Damage = fn(&mut Writer) -> Option<()>;

const DAMAGES: &[(&str, Damage)] = &[
    ("constant bus", Writer::crowd_bus),
    ("literal", Writer::misplace_literal),
    ("alignment", Writer::misalign),
    ("register number", Writer::pass_last_register),
    ("register width", Writer::resize),
    ("register list", Writer::scramble_registers),
    ("operand kind", Writer::change_kind),
    ("constant range", Writer::oversize_constant),
    ("number range", Writer::push_number),
    ("input modifier", Writer::wrap_operand),
    ("missing operand", Writer::drop_operand),
    ("extra operand", Writer::add_operand),
    ("swapped operands", Writer::swap_operands),
    ("missing modifier", Writer::drop_modifier),
    ("repeated modifier", Writer::repeat_modifier),
    ("modifier order", Writer::reorder_modifiers),
    ("foreign modifier", Writer::add_modifier),
    ("encoding suffix", Writer::change_suffix),
    ("other target", Writer::move_to_other_target),
    ("misspelling", Writer::misspell),
];

const MODIFIERS: &str = "clamp mul:2 div:2 mul:3 op_sel:[1,0] op_sel:[0,1,0] op_sel:[0,0,0,1] \
    op_sel:[0,0,0,0,1] op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,0,1] neg:[1,0,0] row_shl:1 row_mirror \
    row_bcast:15 row_newbcast:1 row_share:1 row_xmask:1 quad_perm:[0,1,2] dpp8:[0,1,2,3,4,5,6,7] \
    row_mask:0x3 bank_mask:0x1 bound_ctrl:1 fi:1 dst_sel:WORD_1 dst_sel:BYTE_4 \
    dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:WORD_0 glc slc dlc scc sc0 sc1 nt noglc gds \
    lds tfe lwe offen idxen addr64 offset:0 offset:4 offset:-4 offset0:1 offset1:1 dmask:0x3 unorm \
    da r128 a16 d16 dim:SQ_RSRC_IMG_2D format:[BUF_FMT_32_FLOAT] format:22 cbsz:1 abid:1 blgp:1 \
    bitop3:1 high done compr vm";

const NAMES: &str = "m0 vcc vcc_lo vcc_hi exec exec_lo exec_hi scc vccz execz lds_direct null off \
    flat_scratch flat_scratch_lo xnack_mask xnack_mask_hi tba tba_lo tma_hi ttmp12 src_shared_base \
    src_private_limit src_pops_exiting_wave_id";

const OVERSIZED: &str = "65536 -32769 0x1ffff 0xffff0000 0x100000000 -0x80000001 \
    0xffffffff00000000 0xffffffffffffffef 0xffffffff80000000 0x3ff0000000000001 \
    0x4008000000000000 0x10000000000000000 65520.0 1e-8 5.96046448e-8 3.5e38 1e-40 1e-46 1e309 0.1 \
    1.0 0.15915494 0.15915494309189532";

impl Writer {
    /// Breaks the line, and says how.
    pub fn damage(&mut self) -> &'static str {
        loop {
            let (name, damage) = self.random.pick(DAMAGES);
            if damage(self).is_some() {
                return name;
            }
        }
    }

    fn word_of(&mut self, words: &'static str) -> &'static str {
        let words: Vec<&str> = words.split(' ').collect();
        self.random.pick(&words)
    }

    fn index_below(&mut self, count: usize) -> Option<usize> {
        (count > 0).then(|| self.random.below(count))
    }

    /// Rewrites an operand that has at least `fewest` registers, given that count and its text.
    fn replace(
        &mut self,
        fewest: u8,
        write: impl FnOnce(&mut Self, u8, &str) -> String,
    ) -> Option<()> {
        let places = 0..self.operands.len();
        let places: Vec<usize> = places
            .filter(|&n| self.operands[n].dwords >= fewest)
            .collect();
        let place = places[self.index_below(places.len())?];
        let old = std::mem::take(&mut self.operands[place].text);
        self.operands[place].text = write(self, self.operands[place].dwords, &old);
        Some(())
    }

    /// The file that an operand names, or any, with its size.
    fn file_of(&mut self, text: &str) -> (&'static str, i64) {
        let files = [
            ("v", 256),
            ("a", 256),
            ("s", self.sgpr_count()),
            ("ttmp", self.ttmp_count()),
        ];
        let named = files.into_iter().find(|(file, _)| text.starts_with(file));
        named.unwrap_or_else(|| self.random.pick(&files))
    }

    fn crowd_bus(&mut self) -> Option<()> {
        (self.form.mnemonic.starts_with("v_") && self.operands.len() > 1).then_some(())?;
        for n in 1..self.operands.len() {
            let dwords = self.operands[n].dwords;
            if (1..=2).contains(&dwords) && self.random.percent(80) {
                self.operands[n].text = self.readable_scalars(dwords);
            }
        }
        Some(())
    }

    fn misplace_literal(&mut self) -> Option<()> {
        for _ in 0..=self.random.below(2) {
            self.replace(1, |writer, _, _| writer.source_literal(writer.row.src[0]))?;
        }
        Some(())
    }

    fn misalign(&mut self) -> Option<()> {
        self.replace(2, |writer, dwords, old| {
            let (file, first) = (writer.file_of(old).0, writer.random.pick(&[1, 2, 3, 5, 6]));
            writer.spell(file, first, dwords)
        })
    }

    fn pass_last_register(&mut self) -> Option<()> {
        self.replace(1, |writer, dwords, old| {
            let (file, size) = writer.file_of(old);
            let first = size - i64::from(dwords) + writer.random.pick(&[1, 2, 4]);
            writer.spell(file, first.max(0), dwords)
        })
    }

    fn resize(&mut self) -> Option<()> {
        self.replace(1, |writer, dwords, old| {
            let count =
                writer
                    .random
                    .pick(&[dwords + 1, dwords - 1, dwords * 2, dwords / 2, 8, 16]);
            let file = writer.file_of(old).0;
            writer.spell(file, 0, if count == 0 { 2 } else { count })
        })
    }

    fn scramble_registers(&mut self) -> Option<()> {
        self.replace(1, |writer, _, old| {
            let file = writer.file_of(old).0;
            let shapes =
                "#[3:2] [#0,#2] [#1,#0] [v0,s1] [#[0:1]] #[0:] #[-1] #[0:1 [] [vcc_hi,vcc_lo]";
            writer.word_of(shapes).replace('#', file)
        })
    }

    fn change_kind(&mut self) -> Option<()> {
        self.replace(0, |writer, dwords, _| match writer.random.below(6) {
            0 => writer.vector_registers(dwords.max(1), false),
            1 => writer.vector_registers(dwords.max(1), true),
            2 => writer.readable_scalars(dwords.max(1)),
            3 => writer.inline_constant(Type::F32),
            _ => writer.word_of(NAMES).to_owned(),
        })
    }

    fn oversize_constant(&mut self) -> Option<()> {
        let is_number = |text: &str| text.trim_start_matches('-').starts_with(char::is_numeric);
        let place = self
            .operands
            .iter()
            .position(|operand| is_number(&operand.text))?;
        self.operands[place].text = self.word_of(OVERSIZED).to_owned();
        Some(())
    }

    /// Puts a number of a modifier or an immediate next to a power of two, where fields end.
    fn push_number(&mut self) -> Option<()> {
        let immediates = self
            .operands
            .iter_mut()
            .filter(|operand| operand.dwords == 0);
        let texts = immediates
            .map(|operand| &mut operand.text)
            .chain(&mut self.modifiers);
        let mut numbers: Vec<_> = texts
            .filter_map(|text| {
                let starts_number = |&at: &usize| {
                    text.as_bytes()[at].is_ascii_digit()
                        && (at == 0 || b":([, -".contains(&text.as_bytes()[at - 1]))
                };
                let starts: Vec<usize> = (0..text.len()).filter(starts_number).collect();
                (!starts.is_empty()).then_some((text, starts))
            })
            .collect();
        let chosen = (!numbers.is_empty()).then(|| self.random.below(numbers.len()))?;
        let (text, starts) = &mut numbers[chosen];
        let start = self.random.pick(starts);
        let length = text[start..]
            .bytes()
            .take_while(u8::is_ascii_alphanumeric)
            .count();
        let power = 1i64
            << self
                .random
                .pick(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 15, 16, 20, 21, 32]);
        let value = self
            .random
            .pick(&[power, power, power + 1, power - 1, -power, -power - 1]);
        let start_with_sign = start - usize::from(text[..start].ends_with('-'));
        text.replace_range(start_with_sign..start + length, &value.to_string());
        Some(())
    }

    fn wrap_operand(&mut self) -> Option<()> {
        self.replace(1, |writer, _, old| {
            let shapes =
                "-# |#| -|#| abs(#) neg(#) sext(#) --# |-#| abs(|#|) -neg(#) sext(-#) lit(#)";
            writer.word_of(shapes).replace('#', old)
        })
    }

    fn drop_operand(&mut self) -> Option<()> {
        let place = self.index_below(self.operands.len())?;
        self.operands.remove(place);
        Some(())
    }

    fn add_operand(&mut self) -> Option<()> {
        let extra = self.word_of("v1 s2 0 1 vcc off s[2:3]");
        self.operand(extra, 1);
        Some(())
    }

    fn swap_operands(&mut self) -> Option<()> {
        let place = self.index_below(self.operands.len().saturating_sub(1))?;
        self.operands.swap(place, place + 1);
        Some(())
    }

    fn drop_modifier(&mut self) -> Option<()> {
        let place = self.index_below(self.modifiers.len())?;
        self.modifiers.remove(place);
        Some(())
    }

    fn repeat_modifier(&mut self) -> Option<()> {
        let place = self.index_below(self.modifiers.len())?;
        self.modifiers.insert(place, self.modifiers[place].clone());
        Some(())
    }

    fn reorder_modifiers(&mut self) -> Option<()> {
        let place = self.index_below(self.modifiers.len().saturating_sub(1))?;
        self.modifiers.swap(place, place + 1);
        Some(())
    }

    fn add_modifier(&mut self) -> Option<()> {
        let (place, modifier) = (
            self.random.below(self.modifiers.len() + 1),
            self.word_of(MODIFIERS),
        );
        self.modifiers.insert(place, modifier.to_owned());
        Some(())
    }

    fn change_suffix(&mut self) -> Option<()> {
        let suffix = self.word_of("_e32 _e64 _sdwa _dpp _e64_dpp");
        (suffix != self.suffix).then(|| self.suffix = suffix)
    }

    /// Writes the line afresh for another chip: half of the time, an instruction that this one lacks.
    fn move_to_other_target(&mut self) -> Option<()> {
        let here = self.form.processor;
        let other = self.random.pick(&Processor::all().collect::<Vec<_>>());
        (other.generation() != self.generation).then_some(())?;
        let mut opcodes = vec![self.form.opcode];
        if self.random.percent(50) {
            let foreign = |opcode: &Opcode| {
                opcode
                    .mnemonic(other)
                    .is_some_and(|name| opcode.mnemonic(here) != Some(name))
            };
            opcodes = Opcode::ALL.iter().copied().filter(foreign).collect();
        }
        let forms = Form::of(other, opcodes[self.index_below(opcodes.len())?]);
        let form = forms[self.index_below(forms.len())?];
        *self = Writer::write(form, Random::new(self.random.bits()));
        Some(())
    }

    fn misspell(&mut self) -> Option<()> {
        let place = 2 + self.random.below(self.mnemonic.len() - 2);
        self.mnemonic.remove(place);
        Some(())
    }
}
