//! Doing without a pool: a new `Box` and `Vec` for every object.

use harness::drive::pool::{Piercing, Recycler, recycle};
use harness::{Contender, Job, Role};

pub const CONTENDERS: &[Contender] = &[Contender {
    name: "Box",
    role: Role::Peer,
    enter: |job, size| (job == Job::Pool).then(|| recycle(size, Heap)),
}];

struct Heap;

impl Recycler for Heap {
    type Handle = Box<Piercing>;

    #[inline]
    fn acquire(&mut self, id: u32) -> Box<Piercing> {
        let mut object = Box::new(Piercing::blank());
        object.fire(id);
        object
    }

    #[inline]
    fn release(&mut self, _: Box<Piercing>) {}

    fn get<'a>(&'a self, handle: &'a Box<Piercing>) -> &'a Piercing {
        handle
    }
}
