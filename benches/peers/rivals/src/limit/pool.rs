//! A pool that keeps its live objects in one slice, behind checked generational handles.

use super::handle::{Handle, Slot};
use harness::drive::pool::{Piercing, Recycler};

/// The first `live` objects are in use. Each object keeps its slot for good, so there is no free list.
pub struct Pool {
    objects: Vec<Piercing>,
    /// The slot of each object.
    owners: Vec<u32>,
    slots: Vec<Slot>,
    live: usize,
}

impl Pool {
    pub fn new(size: u32) -> Self {
        Self {
            objects: (0..size).map(|_| Piercing::blank()).collect(),
            owners: (0..size).collect(),
            slots: (0..size).map(|row| Slot { generation: 0, row }).collect(),
            live: 0,
        }
    }
}

impl Recycler for Pool {
    type Handle = Handle;

    #[inline]
    fn acquire(&mut self, id: u32) -> Handle {
        let (row, slot) = (self.live, self.owners[self.live]);
        self.live += 1;
        self.objects[row].fire(id);
        self.slots[slot as usize].row = row as u32;
        Handle { slot, generation: self.slots[slot as usize].generation }
    }

    #[inline]
    fn release(&mut self, handle: Handle) {
        let Some(row) = handle.row(&self.slots) else { return };
        self.live -= 1;
        self.slots[handle.slot as usize].generation += 1;
        self.slots[self.owners[self.live] as usize].row = row as u32;
        self.owners.swap(row, self.live);
        self.objects.swap(row, self.live);
        self.objects[self.live].reset();
    }

    fn get<'a>(&'a self, handle: &'a Handle) -> &'a Piercing {
        &self.objects[handle.row(&self.slots).expect("it is in use")]
    }
}
