//! A plain model of which handles a container gives out.

use serde_json::{Value, json};
use slotworld::Handle;

const LAST_GENERATION: u64 = 1 << 31;

#[derive(Clone, Default)]
pub struct Slots {
    count: u64,
    /// The bits that the free slots give next, last first.
    free: Vec<u64>,
    issued: Vec<u64>,
}

impl Slots {
    /// Two slots that are close to retiring, and the serde form of an arena that has them.
    pub fn worn() -> (Self, Value) {
        let (first, second) = (LAST_GENERATION - 2, LAST_GENERATION);
        let slots = Self { count: 2, free: vec![second << 32 | 2, first << 32 | 1], issued: Vec::new() };
        (
            slots,
            json!({ "entries": [], "free": [format!("1v{first}"), format!("2v{second}")], "retired": [] }),
        )
    }

    pub fn mint<T>(&mut self) -> Handle<T> {
        let bits = self.free.pop().unwrap_or_else(|| {
            self.count += 1;
            1 << 32 | self.count
        });
        self.issued.push(bits);
        Handle::from_bits(bits).unwrap()
    }

    pub fn kill<T>(&mut self, handle: Handle<T>) {
        if handle.to_bits() >> 32 < LAST_GENERATION {
            self.free.push(handle.to_bits() + (1 << 32));
        }
    }

    /// Every handle so far, newest first, live or not, then those that the free slots will give.
    pub fn known<T>(&self) -> impl Iterator<Item = Handle<T>> {
        self.issued.iter().rev().chain(&self.free).filter_map(|&bits| Handle::from_bits(bits))
    }

    pub fn pick<T>(&self, choice: u8) -> Handle<T> {
        self.known().nth(usize::from(choice % 12)).unwrap_or(Handle::DANGLING)
    }
}
