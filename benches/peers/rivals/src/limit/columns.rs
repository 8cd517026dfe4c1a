//! `Vec` columns behind checked generational handles.

use super::handle::{Handle, Slot};
use bytemuck::cast_slice;
use harness::data::*;
use harness::drive::world::Ecs;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One table. `rot` and `life` are either as long as `pos` or empty.
#[derive(Default, Serialize, Deserialize)]
pub struct Columns {
    slots: Vec<Slot>,
    free: Vec<u32>,
    owners: Vec<u32>,
    pub pos: Vec<Pos>,
    pub vel: Vec<Vel>,
    rot: Vec<Rot>,
    life: Vec<Life>,
    /// The component that comes and goes, by slot. It is no part of a snapshot.
    #[serde(skip)]
    toggled: Vec<Option<Life>>,
}

impl Columns {
    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&Pos> {
        self.pos.get(handle.row(&self.slots)?)
    }

    #[inline]
    pub fn set_toggled(&mut self, handle: Handle, life: Option<Life>) {
        if handle.row(&self.slots).is_some() {
            if self.toggled.len() < self.slots.len() {
                self.toggled.resize(self.slots.len(), None);
            }
            self.toggled[handle.slot as usize] = life;
        }
    }

    #[inline]
    fn claim(&mut self) -> Handle {
        let row = self.owners.len() as u32;
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot { generation: 0, row });
            self.slots.len() as u32 - 1
        });
        self.owners.push(slot);
        self.slots[slot as usize].row = row;
        Handle { slot, generation: self.slots[slot as usize].generation }
    }

    /// Adds rows with a `Pos` and a `Vel`, a column at a time.
    fn extend(&mut self, ids: Range<u32>) {
        let recycled = ids.len().min(self.free.len());
        (0..recycled).for_each(|_| _ = self.claim());
        let (slot, row, fresh) =
            (self.slots.len() as u32, self.owners.len() as u32, (ids.len() - recycled) as u32);
        self.slots.extend((row..row + fresh).map(|row| Slot { generation: 0, row }));
        self.owners.extend(slot..slot + fresh);
        self.pos.extend(ids.clone().map(pos));
        self.vel.extend(ids.map(vel));
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.slots.clone_from(&source.slots);
        self.free.clone_from(&source.free);
        self.owners.clone_from(&source.owners);
        self.pos.clone_from(&source.pos);
        self.vel.clone_from(&source.vel);
        self.rot.clone_from(&source.rot);
        self.life.clone_from(&source.life);
    }

    pub fn hash(&mut self) -> u64 {
        let columns: [&[u8]; 7] = [
            cast_slice(&self.slots),
            cast_slice(&self.free),
            cast_slice(&self.owners),
            cast_slice(&self.pos),
            cast_slice(&self.vel),
            cast_slice(&self.rot),
            cast_slice(&self.life),
        ];
        columns.iter().fold(0, |hash, bytes| xxh3_64_with_seed(bytes, hash))
    }
}

impl Ecs for Columns {
    type Entity = Handle;

    fn new() -> Self {
        Self::default()
    }

    fn clear(&mut self) {
        self.copy_from(&Self::default());
        self.toggled.clear();
    }

    #[inline]
    fn spawn_body(&mut self, (pos, vel, rot, life): Body) {
        self.spawn_mover((pos, vel));
        self.rot.push(rot);
        self.life.push(life);
    }

    #[inline]
    fn spawn_mover(&mut self, (pos, vel): Mover) -> Handle {
        self.pos.push(pos);
        self.vel.push(vel);
        self.claim()
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        self.rot.extend(ids.clone().map(rot));
        self.spawn_bullets(ids);
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        self.life.extend(ids.clone().map(Life));
        self.extend(ids);
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<Handle>) {
        let first = self.owners.len();
        self.extend(ids);
        let handle = |&slot: &u32| Handle { slot, generation: self.slots[slot as usize].generation };
        handles.extend(self.owners[first..].iter().map(handle));
    }

    #[inline]
    fn despawn(&mut self, handle: Handle) {
        let Some(row) = handle.row(&self.slots) else { return };
        self.slots[handle.slot as usize].generation += 1;
        self.free.push(handle.slot);
        self.owners.swap_remove(row);
        self.pos.swap_remove(row);
        self.vel.swap_remove(row);
        if !self.rot.is_empty() {
            self.rot.swap_remove(row);
        }
        if !self.life.is_empty() {
            self.life.swap_remove(row);
        }
        if let Some(&moved) = self.owners.get(row) {
            self.slots[moved as usize].row = row as u32;
        }
    }

    fn step(&mut self) {
        self.pos.iter_mut().zip(&self.vel).for_each(|(pos, vel)| advance(pos, vel));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        for (row, &slot) in self.owners.iter().enumerate() {
            let toggled = self.toggled.get(slot as usize).and_then(Option::as_ref);
            digest.row(&self.pos[row], &self.vel[row], self.rot.get(row), self.life.get(row).or(toggled));
        }
        digest.0
    }
}
