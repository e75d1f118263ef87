//! Memory and instructions by their addresses.

use std::collections::VecDeque;

use base64::prelude::{BASE64_STANDARD, Engine};
use gcnemu::{Error, Result};
use gcnemu_expression::{Expression, Place, Space, State, Write};
use serde_json::{Value, json};

use super::stopped::Stopped;
use super::threads::source_of;
use super::wire::Request;

const MAX_BYTES: u64 = 16 << 20;
const MAX_INSTRUCTIONS: u64 = 1 << 16;

/// It is an expression too.
pub fn reference_to(space: Space, address: u64) -> String {
    match space {
        Space::Global => format!("{address:#x}"),
        Space::Lds => format!("local#{address:#x}"),
        Space::Scratch => format!("private_lane#{address:#x}"),
    }
}

pub fn number_in(reference: &str) -> Result<u64> {
    let hexadecimal = reference
        .strip_prefix("0x")
        .map(|it| u64::from_str_radix(it, 16));
    (hexadecimal.unwrap_or(reference.parse()))
        .map_err(|_| Error::input(format!("`{reference}` is no address")))
}

impl Stopped<'_, '_, '_> {
    /// LDS and private memory are those of the wave and lane in focus.
    fn address_in(&self, request: &Request) -> Result<(Space, u64)> {
        let (view, reference) = (
            self.session.view()?,
            request.get::<String>("memoryReference")?,
        );
        let value = Expression::parse(&reference)?.evaluate(&view)?;
        let (space, address) = value.address(&view, self.session.focus.lane)?;
        Ok((
            space,
            address.wrapping_add_signed(request.or_default("offset")?),
        ))
    }

    pub fn read_memory(&self, request: &Request) -> Result<Value> {
        let ((space, address), view) = (self.address_in(request)?, self.session.view()?);
        let count = request.get::<u64>("count")?.min(MAX_BYTES) as usize;
        let (mut bytes, mut read, mut step) = (vec![0; count], 0, count);
        while step != 0 {
            let (at, part) = (
                address.wrapping_add(read as u64),
                &mut bytes[read..read + step],
            );
            match view.read(space, at, self.session.focus.lane, part) {
                Some(()) => (read, step) = (read + step, step.min(count - read - step)),
                None => step /= 2,
            }
        }
        let data = BASE64_STANDARD.encode(&bytes[..read]);
        Ok(
            json!({"address": format!("{address:#x}"), "data": data, "unreadableBytes": count - read}),
        )
    }

    pub fn write_memory(&mut self, request: &Request) -> Result<Value> {
        let ((space, address), focus) = (self.address_in(request)?, self.session.focus);
        let bytes = BASE64_STANDARD.decode(request.get::<String>("data")?);
        let bytes =
            bytes.map_err(|error| Error::input(format!("`data` is not base64: {error}")))?;
        let (lane, len) = (focus.lane as u8, bytes.len() as u32);
        let place = Place::Memory {
            space,
            address,
            lane,
            len,
        };
        self.session
            .write(focus.wave, vec![Write { place, bytes }])?;
        Ok(json!({"bytesWritten": len}))
    }

    /// Gives exactly as many as are asked for, with fillers where there is no code.
    pub fn disassemble(&self, request: &Request) -> Result<Value> {
        let (code, (_, address)) = (self.session.code(), self.address_in(request)?);
        let (skip, count) = (
            request.or_default::<i64>("instructionOffset")?,
            request.get::<u64>("instructionCount")?,
        );
        if skip.unsigned_abs().max(count) > MAX_INSTRUCTIONS {
            return Err(Error::input(format!(
                "up to {MAX_INSTRUCTIONS} instructions can be listed"
            )));
        }
        let start_of = |offset: u64| code.starts_before(offset).last().unwrap_or(offset & !3);
        let (mut offset, mut earlier) = (start_of(code.offset_of(address)), VecDeque::new());
        for _ in skip..0 {
            if earlier.is_empty() {
                earlier.extend(code.starts_before(offset.wrapping_sub(4)));
            }
            offset = earlier.pop_back().unwrap_or(offset.wrapping_sub(4));
        }
        let size = |offset: u64| code.listing(offset).next().map_or(4, |it| it.size.into());
        let offsets = std::iter::successors(Some(offset), |&it| Some(it.wrapping_add(size(it))));
        let instructions = offsets.skip(skip.max(0) as usize).take(count as usize).map(|offset| {
            let address = format!("{:#x}", code.base.wrapping_add(offset));
            let Some(listed) = code.listing(offset).next() else {
                return json!({"address": address, "instruction": "??", "presentationHint": "invalid"});
            };
            let mut bytes = vec![0; listed.size.into()];
            let _ = self.session.view().map(|view| view.read(Space::Global, code.base + offset, 0, &mut bytes));
            let bytes = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
            let mut shown = json!({"address": address, "instruction": listed.text, "instructionBytes": bytes.join(" ")});
            let function = listed.symbol.as_deref().and_then(|it| it.strip_suffix("+0x0"));
            if let Some(symbol) = function.or(code.label_at(offset)) {
                shown["symbol"] = symbol.into();
            }
            if let Some(position) = code.source().position(offset) {
                shown["line"] = (position.line + self.adapter.first_line - 1).into();
                shown["location"] = source_of(&position);
            }
            shown
        });
        Ok(json!({"instructions": Value::from_iter(instructions)}))
    }
}
