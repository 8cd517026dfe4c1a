//! A uniform grid that finds the bullets near a point.

use crate::components::FIELD;
use crate::math::Vec2;
use slotworld::prelude::*;
use std::iter;

/// Cells along one side of the field.
const SIDE: usize = 128;
const END: u32 = u32::MAX;

/// One linked list per cell. It is rebuilt each frame before it is read, so it is not saved.
pub struct Grid {
    heads: Vec<u32>,
    entries: Vec<Entry>,
}

struct Entry {
    entity: Entity,
    at: Vec2,
    next: u32,
}

impl Grid {
    pub fn with_capacity(entities: usize) -> Self {
        Self { heads: vec![END; SIDE * SIDE], entries: Vec::with_capacity(entities) }
    }

    pub fn clear(&mut self) {
        self.heads.fill(END);
        self.entries.clear();
    }

    pub fn insert(&mut self, entity: Entity, at: Vec2) {
        let head = &mut self.heads[cell(at.y) * SIDE + cell(at.x)];
        let next = std::mem::replace(head, self.entries.len() as u32);
        self.entries.push(Entry { entity, at, next });
    }

    /// The nearest entity within `radius` of `at`.
    pub fn nearest(&self, at: Vec2, radius: f32) -> Option<Entity> {
        let span = |centre: f32| cell(centre - radius)..=cell(centre + radius);
        span(at.y)
            .flat_map(|row| span(at.x).flat_map(move |column| self.list(row * SIDE + column)))
            .map(|entry| ((entry.at - at).length_squared(), entry.entity))
            .filter(|(distance, _)| *distance <= radius * radius)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, entity)| entity)
    }

    fn list(&self, cell: usize) -> impl Iterator<Item = &Entry> {
        let entry = |index: u32| self.entries.get(index as usize);
        iter::successors(entry(self.heads[cell]), move |last| entry(last.next))
    }
}

/// The row or column of a coordinate. What lies outside the field counts to the edge.
fn cell(coordinate: f32) -> usize {
    ((coordinate * (SIDE as f32 / FIELD)) as usize).min(SIDE - 1)
}
