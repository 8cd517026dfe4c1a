//! `Arena` against a list of pairs.

use super::slots::Slots;
use slotworld::prelude::*;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Insert(u8),
    InsertWith(u8),
    Remove(u8),
    Swap(u8, u8),
    KeepBelow(u8),
    /// Drains, and drops the iterator after this many values.
    Drain(u8),
    Reserve(u8),
    Shrink,
    /// Goes on with a copy, made over the arena that the last copy replaced.
    CloneFrom,
    Reload,
}

impl Op {
    pub fn decode([kind, a, b, _]: [u8; 4]) -> Self {
        match kind % 32 {
            0..10 => Self::Insert(a),
            10..14 => Self::InsertWith(a),
            14..23 => Self::Remove(a),
            23..26 => Self::Swap(a, b),
            26 => Self::KeepBelow(a),
            27 => Self::Drain(a % 8),
            28 => Self::Reserve(a),
            29 => Self::Shrink,
            30 => Self::CloneFrom,
            _ => Self::Reload,
        }
    }
}

#[derive(Default)]
struct Model {
    slots: Slots,
    rows: Vec<(Handle<u8>, u8)>,
}

impl Model {
    fn insert(&mut self, value: u8) -> Handle<u8> {
        let handle = self.slots.mint();
        self.rows.push((handle, value));
        handle
    }

    fn row(&self, handle: Handle<u8>) -> Option<usize> {
        self.rows.iter().position(|row| row.0 == handle)
    }

    fn remove(&mut self, handle: Handle<u8>) -> Option<u8> {
        let row = self.row(handle)?;
        self.slots.kill(handle);
        Some(self.rows.swap_remove(row).1)
    }

    fn keep_below(&mut self, bound: u8) {
        for (handle, _) in self.rows.clone().into_iter().rev().filter(|row| row.1 >= bound) {
            self.remove(handle);
        }
    }
}

/// A `worn` arena starts with slots that are about to retire.
pub fn check(worn: bool, ops: &[Op]) {
    let (mut arena, mut spare, mut model) = (Arena::new(), Arena::new(), Model::default());
    if worn {
        let (slots, form) = Slots::worn();
        (model.slots, arena) = (slots, serde_json::from_value(form).unwrap());
    }
    for &op in ops {
        match op {
            Op::Insert(value) => assert_eq!(arena.insert(value), model.insert(value)),
            Op::InsertWith(value) => {
                let expected = model.insert(value);
                arena.insert_with(|handle| if handle == expected { value } else { !value });
            }
            Op::Remove(choice) => {
                let handle = model.slots.pick(choice);
                assert_eq!(arena.remove(handle), model.remove(handle));
            }
            Op::Swap(a, b) => {
                let (a, b) = (model.slots.pick(a), model.slots.pick(b));
                let rows = model.row(a).zip(model.row(b)).filter(|_| a != b);
                assert_eq!(
                    arena.get_disjoint_mut([a, b]).map(|[a, b]| std::mem::swap(a, b)).is_ok(),
                    rows.is_some()
                );
                if let Some((a, b)) = rows {
                    (model.rows[a].1, model.rows[b].1) = (model.rows[b].1, model.rows[a].1);
                }
            }
            Op::KeepBelow(bound) => {
                arena.retain(|_, value| *value < bound);
                model.keep_below(bound);
            }
            Op::Drain(count) => {
                assert!(arena.drain().take(count.into()).eq(model.rows.iter().copied().take(count.into())));
                model.keep_below(0);
            }
            Op::Reserve(more) => {
                arena.reserve(more.into());
                assert!(arena.capacity() >= arena.len() + usize::from(more));
            }
            Op::Shrink => arena.shrink_to_fit(),
            Op::CloneFrom => {
                spare.clone_from(&arena);
                std::mem::swap(&mut arena, &mut spare);
            }
            Op::Reload => arena = serde_json::from_slice(&serde_json::to_vec(&arena).unwrap()).unwrap(),
        }
        arena.check_invariants().unwrap();
        assert_eq!(arena.iter().map(|(handle, value)| (handle, *value)).collect::<Vec<_>>(), model.rows);
        for handle in model.slots.known() {
            assert_eq!(arena.get(handle), model.row(handle).map(|row| &model.rows[row].1));
        }
    }
}
