//! The job of recycling objects that own a buffer.

use crate::contender::Trial;
use crate::data::Digest;
use std::collections::VecDeque;

/// A bullet that remembers what it has hit.
#[derive(Debug)]
pub struct Piercing {
    id: u32,
    hits: Vec<u32>,
}

impl Piercing {
    #[inline]
    pub fn blank() -> Self {
        Self { id: 0, hits: Vec::with_capacity(16) }
    }

    #[inline]
    pub fn reset(&mut self) {
        self.hits.clear();
    }

    #[inline]
    pub fn fire(&mut self, id: u32) {
        self.id = id;
        self.hits.push(id ^ 1);
    }
}

/// A source of objects.
pub trait Recycler: 'static {
    type Handle: 'static;

    /// A blank or reset object, after [`Piercing::fire`].
    fn acquire(&mut self, id: u32) -> Self::Handle;
    fn release(&mut self, handle: Self::Handle);
    fn get<'a>(&'a self, handle: &'a Self::Handle) -> &'a Piercing;
}

/// Keeps `size` objects in use, and times replacing each of them, oldest first.
pub fn recycle<R: Recycler>(size: u32, mut source: R) -> Trial {
    let live: VecDeque<_> = (0..size).map(|id| source.acquire(id)).collect();
    Trial::new(
        (source, live, size),
        move |(source, live, next_id)| {
            for offset in 0..size {
                source.release(live.pop_front().expect("the size is not zero"));
                live.push_back(source.acquire(next_id.wrapping_add(offset)));
            }
            *next_id = next_id.wrapping_add(size);
        },
        |(source, live, _)| {
            let mut digest = Digest::default();
            for object in live.iter().map(|handle| source.get(handle)) {
                digest.words(object.hits.iter().copied().chain([object.id]));
            }
            digest.0
        },
    )
}
