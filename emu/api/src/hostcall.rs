//! Answers the calls that a running kernel makes to the host, as HIP's printf and assert do.
//!
//! ROCm's device library defines the protocol. A wave pops a packet from a stack of free ones, fills
//! in eight words for each lane, pushes it on a stack of ready ones, and sleeps until the host clears
//! the packet's flag. A longer message takes several packets.

use std::collections::HashMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};

use gcnemu_core::{HostBytes, Memory};
use gcnemu_object::printf;

use crate::{Error, Result};

/// More than the waves that any device holds, since a wave never waits for a packet.
const PACKETS: usize = 1 << 14;
const LANES: usize = 64;
const LANE_WORDS: usize = 8;
const PRINTF: u64 = 2;
/// For unfinished messages together, and for the text that waits for the end of a launch.
const MAX_BYTES: usize = 256 << 20;

// Places in the buffer, in 64-bit words.
const HEADERS_POINTER: usize = 0;
const PAYLOADS_POINTER: usize = 1;
const DOORBELL_POINTER: usize = 2;
const FREE_STACK: usize = 3;
const READY_STACK: usize = 4;
const INDEX_MASK: usize = 5;
/// An HSA signal without a mailbox, so that ringing it needs no interrupt.
const DOORBELL: usize = 8;
/// Each has the next packet, the active lanes, and the service below the flag.
const HEADERS: usize = 16;
const HEADER_WORDS: usize = 3;
const PAYLOADS: usize = HEADERS + HEADER_WORDS * PACKETS;
const WORDS: usize = PAYLOADS + PACKETS * LANES * LANE_WORDS;

pub(crate) struct HostCalls {
    pub address: u64,
    buffer: HostBytes,
    inbox: Mutex<Inbox>,
}

#[derive(Default)]
pub(crate) struct Inbox {
    unfinished: HashMap<u64, Vec<u8>>,
    unfinished_bytes: usize,
    messages: u64,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

fn damaged() -> Error {
    Error::input("the kernel damaged the buffer through which it calls the host")
}

impl HostCalls {
    pub fn new(memory: &mut Memory) -> Result<HostCalls> {
        let address = memory.allocate(8 * WORDS as u64, "the buffer for calls to the host")?;
        let calls = HostCalls {
            address,
            buffer: memory.share(address).ok_or_else(damaged)?,
            inbox: Mutex::default(),
        };
        calls.reset();
        Ok(calls)
    }

    /// Frees every packet, since a launch that was stopped may have held some.
    pub fn reset(&self) {
        let set = |word: usize, value: u64| self.buffer.word(word).store(value, SeqCst);
        let pointers = [
            (HEADERS_POINTER, HEADERS),
            (PAYLOADS_POINTER, PAYLOADS),
            (DOORBELL_POINTER, DOORBELL),
        ];
        for (pointer, word) in pointers {
            set(pointer, self.address + 8 * word as u64);
        }
        // A link is a packet's index below a tag, and zero ends a stack.
        let link = |packet: usize| if packet < PACKETS { PACKETS + packet } else { 0 } as u64;
        for packet in 0..PACKETS {
            set(HEADERS + HEADER_WORDS * packet, link(packet + 1));
        }
        set(FREE_STACK, link(0));
        set(READY_STACK, 0);
        set(INDEX_MASK, PACKETS as u64 - 1);
    }

    /// Gives whether any wave was waiting. `print` takes standard output as it comes.
    pub fn answer(&self, print: Option<fn(&str)>) -> Result<bool> {
        let word = |index: usize| self.buffer.word(index);
        if word(READY_STACK).load(SeqCst) == 0 {
            return Ok(false);
        }
        let store = |index, value| word(index).store(value, SeqCst);
        self.serve(|| word(READY_STACK).swap(0, SeqCst), print, store)?;
        Ok(true)
    }

    /// The same while no wave runs, but gives the addresses and words to write.
    pub fn replies(&self, print: Option<fn(&str)>) -> Result<Vec<(u64, u64)>> {
        let (mut words, link) = (Vec::new(), self.buffer.word(READY_STACK).load(SeqCst));
        let mut store = |index: usize, value| words.push((self.address + 8 * index as u64, value));
        if link != 0 {
            store(READY_STACK, 0);
            self.serve(|| link, print, store)?;
        }
        Ok(words)
    }

    fn serve(
        &self,
        take_ready: impl FnOnce() -> u64,
        print: Option<fn(&str)>,
        mut store: impl FnMut(usize, u64),
    ) -> Result<()> {
        let word = |index: usize| self.buffer.word(index);
        let mut inbox = self.inbox.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut link, mut ready) = (take_ready(), Vec::new());
        while link != 0 {
            if ready.len() == PACKETS {
                return Err(damaged());
            }
            ready.push(link as usize % PACKETS);
            link = word(HEADERS + HEADER_WORDS * (link as usize % PACKETS)).load(SeqCst);
        }
        for &packet in ready.iter().rev() {
            let header = HEADERS + HEADER_WORDS * packet;
            let lanes = word(header + 1).load(SeqCst);
            let service = word(header + 2).load(SeqCst) & u64::from(u32::MAX);
            if service != PRINTF {
                return Err(Error::unsupported(format!(
                    "the kernel calls the host for service {service}, as `malloc` on the device does; \
                     gcnemu has only printf"
                )));
            }
            for lane in (0..LANES).filter(|lane| lanes >> lane & 1 != 0) {
                let first = PAYLOADS + (packet * LANES + lane) * LANE_WORDS;
                let words = std::array::from_fn(|index| word(first + index).load(SeqCst));
                store(first, inbox.receive(words)?);
            }
            store(header + 2, service);
        }
        if let Some(print) = print {
            // A later call may complete the last character.
            let cut = str::from_utf8(&inbox.output).err();
            let cut = cut.filter(|error| error.error_len().is_none());
            let whole = cut.map_or(inbox.output.len(), |error| error.valid_up_to());
            print(&String::from_utf8_lossy(
                inbox.output.drain(..whole).as_slice(),
            ));
        }
        Ok(())
    }

    pub fn take_inbox(&mut self) -> Inbox {
        std::mem::take(self.inbox.get_mut().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Inbox {
    /// The first word has two flags, the count of the words that follow, and the message's number.
    /// Gives that word for the next packet, or after the last the length of the text.
    fn receive(&mut self, [descriptor, data @ ..]: [u64; LANE_WORDS]) -> Result<u64> {
        let (begins, ends) = (descriptor & 1 != 0, descriptor & 2 != 0);
        let (count, mut number) = (descriptor as usize >> 5 & 7, descriptor >> 8);
        if begins {
            (number, self.messages) = (self.messages, self.messages + 1);
            self.unfinished.insert(number, Vec::new());
            self.unfinished_bytes += 8;
        }
        let message = self.unfinished.get_mut(&number).ok_or_else(damaged)?;
        message.extend(data[..count].iter().flat_map(|word| word.to_le_bytes()));
        self.unfinished_bytes += 8 * count;
        if self.unfinished_bytes + self.output.len() + self.errors.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Error::input(format!("a launch may print {limit} MiB")));
        }
        if !ends {
            return Ok(number << 8 | descriptor & 0xfe);
        }
        let message = self.unfinished.remove(&number).unwrap_or_default();
        self.unfinished_bytes -= 8 + message.len();
        let (text, is_error) = printf::hip::message(&message).ok_or_else(damaged)?;
        match is_error {
            true => self.errors.extend(&text),
            false => self.output.extend(&text),
        }
        Ok(text.len() as u64)
    }
}
