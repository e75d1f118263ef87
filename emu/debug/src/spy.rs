//! The observer: notes the addresses of one instruction, and passes new ones on to the checker.

use std::cell::RefCell;

use gcnemu_check::Watcher;
use gcnemu_core::{Observer, Purpose, Touch, Watched};
use gcnemu_expression::Space;

/// Some lanes of one instruction's access.
pub struct Touched {
    pub space: Space,
    pub purpose: Purpose,
    pub bytes: u32,
    pub lanes: u64,
    pub addresses: [u64; 64],
}

#[derive(Default)]
pub struct Notes<'a> {
    pub touches: Vec<Touched>,
    pub takes_touches: bool,
    pub watcher: Option<Watcher<'a>>,
    /// Whether the checker has yet to see what runs now.
    pub is_new: bool,
    /// The workgroup that runs, and the one that the checker takes to be running.
    pub running: u64,
    pub entered: Option<u64>,
}

pub struct Spy<'s, 'a>(pub &'s RefCell<Notes<'a>>);

impl Notes<'_> {
    pub fn is_checking(&self) -> bool {
        self.is_new && self.watcher.is_some()
    }

    #[inline]
    fn tell(&mut self, news: impl FnOnce(&mut Watcher)) {
        if let Some(watcher) = self.watcher.as_mut().filter(|_| self.is_new) {
            if self.entered.replace(self.running) != Some(self.running) {
                watcher.enter(self.running, 0);
            }
            news(watcher);
        }
    }
}

impl Observer for Spy<'_, '_> {
    fn enter(&mut self, number: u64, waves: usize) {
        let notes = &mut *self.0.borrow_mut();
        if let Some(watcher) = notes
            .watcher
            .as_mut()
            .filter(|_| notes.is_new && waves != 0)
        {
            watcher.enter(number, waves);
            notes.entered = Some(number);
        }
    }

    fn instruction(&mut self, id: u32, wave: &mut Watched) {
        self.0.borrow_mut().tell(|it| it.instruction(id, wave));
    }

    fn touch(&mut self, touch: &Touch, wave: &Watched) {
        let notes = &mut *self.0.borrow_mut();
        notes.tell(|it| it.touch(touch, wave));
        if notes.takes_touches {
            notes.touches.push(Touched {
                space: match touch.space {
                    gcnemu_core::Space::Global => Space::Global,
                    gcnemu_core::Space::Lds => Space::Lds,
                    gcnemu_core::Space::Scratch => Space::Scratch,
                },
                purpose: touch.purpose,
                bytes: touch.bytes,
                lanes: touch.lanes,
                addresses: std::array::from_fn(|lane| touch.address(lane)),
            });
        }
    }

    fn barrier(&mut self) {
        self.0.borrow_mut().tell(|it| it.barrier());
    }

    fn finish(&mut self) {
        self.0.borrow_mut().tell(|it| it.finish());
    }
}
