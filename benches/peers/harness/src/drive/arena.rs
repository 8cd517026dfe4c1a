//! Jobs on an arena of 24-byte values.

use crate::contender::Trial;
use crate::job::Job;
use crate::random::shuffled;

pub type Value = [u64; 3];

/// The calls that every arena has.
pub trait Slots: Default + 'static {
    type Key: Copy + 'static;

    fn insert(&mut self, value: Value) -> Self::Key;
    fn remove(&mut self, key: Self::Key);
    fn clear(&mut self);
    fn get(&self, key: Self::Key) -> Option<&Value>;
    fn values(&self) -> impl Iterator<Item = &Value>;
}

#[inline]
fn value(id: u32) -> Value {
    [id.into(), 1, 2]
}

fn filled<A: Slots>(size: u32) -> (A, Vec<A::Key>) {
    let mut arena = A::default();
    let keys = (0..size).map(|id| arena.insert(value(id))).collect();
    (arena, shuffled(keys))
}

#[inline]
fn sum<'a>(values: impl Iterator<Item = &'a Value>) -> u64 {
    values.map(|value| value[0]).sum()
}

pub fn enter<A: Slots>(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::ArenaInsert => Trial::prepared(
            A::default(),
            A::clear,
            move |arena| (0..size).for_each(|id| _ = arena.insert(value(id))),
            |arena| sum(arena.values()),
        ),
        Job::ArenaGet => {
            let (arena, keys) = filled::<A>(size);
            Trial::new(
                0,
                move |total| *total += sum(keys.iter().filter_map(|&key| arena.get(key))),
                |total| *total,
            )
        }
        Job::ArenaIterate => {
            let (mut arena, keys) = filled::<A>(size * 10);
            keys[size as usize..].iter().for_each(|&key| arena.remove(key));
            Trial::new(0, move |total| *total += sum(arena.values()), |total| *total)
        }
        _ => return None,
    })
}
