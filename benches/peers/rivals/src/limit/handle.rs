//! Checked generational handles.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct Handle {
    pub slot: u32,
    pub generation: u32,
}

#[derive(Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Slot {
    pub generation: u32,
    pub row: u32,
}

impl Handle {
    /// The row that it stands for, unless it is stale.
    #[inline]
    pub fn row(self, slots: &[Slot]) -> Option<usize> {
        let slot = slots.get(self.slot as usize)?;
        (slot.generation == self.generation).then_some(slot.row as usize)
    }
}
