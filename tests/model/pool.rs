//! `Pool` and `SharedPool` against the model of their policy.

use super::policy::{LIMIT, Policy, importance, level};
use super::slots::Slots;
use slotworld::{PoolBuilder, prelude::*};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Acquire(u8),
    Insert(u8),
    Release(u8),
    Write(u8, u8),
    KeepBelow(u8),
    SetLimit(u8),
    Reserve(u8),
    Shrink,
    /// Copies the pool, spoils it with this many acquisitions, and copies it back.
    RollBack(u8),
    /// The same through serde.
    Reload(u8),
}

impl Op {
    pub fn decode([kind, a, b, _]: [u8; 4]) -> Self {
        match kind % 32 {
            0..13 => Self::Acquire(a),
            13..17 => Self::Insert(a),
            17..24 => Self::Release(a),
            24..26 => Self::Write(a, b),
            26 => Self::KeepBelow(a),
            27 => Self::SetLimit(a % 10),
            28 => Self::Reserve(a % 10),
            29 => Self::Shrink,
            30 => Self::RollBack(a % 6),
            _ => Self::Reload(a % 6),
        }
    }
}

/// A live object holds one value, so a leftover shows as a second.
type Object = Vec<u8>;

fn builder(overflow: Overflow) -> PoolBuilder<Object> {
    let builder = Pool::builder(LIMIT, || vec![u8::MAX], Vec::clear).overflow(overflow);
    builder.importance(|object| importance(object[0])).validate(|object| object.capacity() > 1)
}

struct Model {
    slots: Slots,
    policy: Policy<Handle<Object>>,
    values: BTreeMap<Handle<Object>, u8>,
}

impl Model {
    fn acquire(&mut self, value: u8) -> Option<(Handle<Object>, Option<Handle<Object>>)> {
        let evicted = self.policy.make_room(level(value), |member| level(self.values[&member]))?;
        evicted.map(|victim| self.release(victim));
        let handle = self.slots.mint();
        self.policy.join(handle);
        self.values.insert(handle, value);
        Some((handle, evicted))
    }

    fn release(&mut self, handle: Handle<Object>) -> bool {
        let was_live = self.values.remove(&handle).is_some();
        if was_live {
            self.policy.leave(handle);
            self.slots.kill(handle);
        }
        was_live
    }

    /// Plays moves that will be undone. The counters are not state, so they stay as the moves leave them.
    fn spoil(&mut self, pool: &mut Pool<Object>, count: u8) {
        pool.retain(|_, object| object[0] % 2 == count % 2);
        (0..count).for_each(|value| drop(pool.acquire_with(|object| object.push(value))));
        let (kept, usage) = (self.policy.usage, &mut self.policy.usage);
        *usage = pool.usage();
        (usage.live, usage.limit) = (kept.live, kept.limit);
    }
}

pub fn check(overflow: Overflow, ops: &[Op]) {
    let mut pool = builder(overflow).build().unwrap();
    let (slots, live) = Slots::worn();
    pool.load(
        serde_json::from_value(serde_json::json!({ "limit": LIMIT, "live": live, "ages": [] })).unwrap(),
    );
    let mut model = Model { slots, policy: Policy::new(overflow), values: BTreeMap::new() };
    let mut copy = pool.clone();
    for &op in ops {
        match op {
            Op::Acquire(value) => {
                let acquired = pool.acquire_with(|object| object.push(value));
                assert_eq!(acquired.ok().map(|it| (it.handle, it.evicted)), model.acquire(value));
            }
            Op::Insert(value) => {
                let inserted = pool.insert(vec![value]).map(|it| (it.handle, it.evicted));
                assert_eq!(
                    inserted.map_err(|refused| refused.value),
                    model.acquire(value).ok_or(vec![value])
                );
            }
            Op::Release(choice) => {
                let handle = model.slots.pick(choice);
                assert_eq!(pool.release(handle), model.release(handle));
            }
            Op::Write(choice, value) => {
                let handle = model.slots.pick(choice);
                pool.get_mut(handle).into_iter().for_each(|object| object[0] = value);
                model.values.entry(handle).and_modify(|old| *old = value);
            }
            Op::KeepBelow(bound) => {
                for &handle in pool.handles().iter().rev() {
                    assert!(model.values[&handle] < bound || model.release(handle));
                }
                pool.retain(|_, object| object[0] < bound);
            }
            Op::SetLimit(limit) => {
                pool.set_limit(limit.into()).unwrap();
                model.policy.usage.limit = limit.into();
            }
            Op::Reserve(more) => pool.try_reserve(more.into()).unwrap(),
            Op::Shrink => pool.shrink_to_fit(),
            Op::RollBack(count) => {
                copy.clone_from(&pool);
                model.spoil(&mut pool, count);
                pool.clone_from(&copy);
                assert_eq!(pool.handles(), copy.handles());
            }
            Op::Reload(count) => {
                let saved = serde_json::to_string(&pool).unwrap();
                model.spoil(&mut pool, count);
                pool.load(serde_json::from_str(&saved).unwrap());
                assert_eq!(serde_json::to_string(&pool).unwrap(), saved);
            }
        }
        pool.check_invariants().unwrap();
        assert_eq!((pool.usage(), pool.iter().len()), (model.policy.usage, model.values.len()));
        for handle in model.slots.known() {
            assert_eq!(
                pool.get(handle).map(|it| &it[..]),
                model.values.get(&handle).map(std::slice::from_ref)
            );
        }
    }
}

/// `overflow` must not evict. Operations that a shared pool lacks do nothing.
pub fn check_shared(overflow: Overflow, ops: &[Op]) {
    let pool = builder(overflow).build_shared().unwrap();
    let (mut policy, mut leases) = (Policy::new(overflow), Vec::new());
    for (number, &op) in ops.iter().enumerate() {
        match op {
            Op::Acquire(value) | Op::Insert(value) => {
                let lease = pool.acquire();
                assert_eq!(lease.is_ok(), policy.make_room(None, |_| None).is_some());
                if let Ok(mut lease) = lease {
                    lease.push(value);
                    policy.join(number);
                    leases.push((number, value, lease));
                }
            }
            Op::Release(choice) if !leases.is_empty() => {
                policy.leave(leases.remove(usize::from(choice) % leases.len()).0);
            }
            Op::SetLimit(limit) => {
                pool.set_limit(limit.into()).unwrap();
                policy.usage.limit = limit.into();
            }
            _ => {}
        }
        assert_eq!(pool.usage(), policy.usage);
        assert!(leases.iter().all(|(_, value, lease)| **lease == [*value]));
    }
}
