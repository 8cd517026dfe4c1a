//! `Arena` and `Pool`.

use harness::drive::arena::{self, Slots, Value};
use harness::drive::pool::{Piercing, Recycler, recycle};
use harness::{Job, Trial};
use slotworld::prelude::*;

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    if job != Job::Pool {
        return arena::enter::<Values>(job, size);
    }
    let pool = Pool::builder(size as usize, Piercing::blank, Piercing::reset).build();
    Some(recycle(size, Objects(pool.expect("the settings are valid"))))
}

#[derive(Default)]
struct Values(Arena<Value>);

impl Slots for Values {
    type Key = Handle<Value>;

    #[inline]
    fn insert(&mut self, value: Value) -> Self::Key {
        self.0.insert(value)
    }

    fn remove(&mut self, key: Self::Key) {
        self.0.remove(key);
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    fn get(&self, key: Self::Key) -> Option<&Value> {
        self.0.get(key)
    }

    #[inline]
    fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.values()
    }
}

struct Objects(Pool<Piercing>);

impl Recycler for Objects {
    type Handle = Handle<Piercing>;

    #[inline]
    fn acquire(&mut self, id: u32) -> Self::Handle {
        self.0.acquire_with(|object| object.fire(id)).expect("the pool has room").handle
    }

    #[inline]
    fn release(&mut self, handle: Self::Handle) {
        self.0.release(handle);
    }

    fn get<'a>(&'a self, handle: &'a Self::Handle) -> &'a Piercing {
        self.0.get(*handle).expect("it is in use")
    }
}
