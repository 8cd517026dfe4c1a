//! Resources in snapshots. A resource is saved, or transient, or a [`Pool`], whose hooks no snapshot holds.

use super::Resource;
use crate::error::Error;
use crate::paged::{Cloner, Copier, Hashed, Stamps, Version};
use crate::pool::{Pool, PoolState};
use crate::state::difference::Difference;
use crate::state::kind::{State, StateId};
use crate::state::registry::States;
use crate::state::saved::{Advice, Declaration, Ops, Owner, Saved, TypedKind, incoming};
use crate::state::section::{Loaded, SavedKind, Section};
use crate::state::set_up::{SetUp, Setting};
use crate::state::spelling::{DeltaSpelling, Note, Receiving, Sending};
use crate::state::views::{TypedValues, ValueList};
use crate::tables::{Component, Stacks, Storage, TableId};
use crate::value::{Cloned, Fault, Limits, List, Raw, Sections, Summer, Tag};
use alloc::{boxed::Box, string::String, vec::Vec};
use core::any::Any;
use serde::Serialize;

const TAG: Tag = b"RSRC";

pub(crate) static RESOURCES: TypedKind = TypedKind {
    declared_as: SavedKind::Resource,
    noun: "a resource",
    advice: Advice {
        by_name: "; it is a resource, which only the calls that end in `_resource` take",
        in_text: "; it is a resource, and goes under the key `resources` at the top",
        ..Advice::NONE
    },
    is_set: false,
    tags: &[(TAG, None)],
    read: |_, _, _| Ok(Box::new(OneValue)),
    run_time: Declaration::of::<Raw, Resource<Raw>>,
    difference: |name, _| Difference::Resource(name),
};

/// A resource's section has nothing before the value.
#[derive(Default)]
pub(crate) struct OneValue;

impl Section for OneValue {
    fn count(&self) -> usize {
        1
    }

    fn write(&self, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|_| Ok(()))
    }
}

impl<T> Resource<T> {
    fn version(&self) -> Version<'_> {
        [self.stamps.settled(1); 2]
    }

    /// Makes the value that of `source`, unless it is known to be.
    fn copy_from(&mut self, source: &Self)
    where
        T: Clone,
    {
        if !self.stamps.is_same_as(&source.stamps, 1) {
            self.value_mut().clone_from(&source.value);
            self.stamps.copy_from(source.version()[0]);
        }
    }
}

impl<T: Component + Serialize> TypedValues for Resource<T> {
    type Value = T;

    fn positions(&self) -> (&Stamps, usize) {
        (&self.stamps, self.value.iter().len())
    }

    fn value_at(&self, _: usize) -> Option<&T> {
        self.get()
    }
}

impl<T: Component> Ops<Resource<T>> {
    fn capture_by(
        &self,
        from: Option<&States>,
        to: &mut States,
        cloner: &impl Cloner<Option<T>>,
        copier: &mut Copier<'_>,
    ) {
        let (resource, copy) = self.pair(from, to);
        resource.into_iter().for_each(|resource| copy.stamps.reserve_like(&resource.stamps));
        let differs =
            |it: &Resource<T>| !(copy.stamps.is_same_as(&it.stamps, 1) || copy.is_empty() && it.is_empty());
        let source = resource.map(|resource| (&resource.value, differs(resource)));
        copier.value(&mut copy.value, source, cloner);
        copier.stamps(&mut copy.stamps, resource.map(|resource| resource.version()[0]));
    }

    fn swap_values(&self, states: [&mut States; 2]) {
        let [a, b] = states.map(|states| self.make(states).value_mut());
        core::mem::swap(a, b);
    }
}

impl<T: Component + Clone + Serialize> Saved for Ops<Resource<T>> {
    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        Some(self.find(states)?)
    }

    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        self.make(to).copy_from(self.of(from));
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        self.capture_by(from, to, &Cloned, copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        section(TAG, &|out| out.values(self.of(states).get()))
    }

    fn vacate(&self, state: &mut dyn State, is_saved: bool) {
        if !is_saved {
            state.clear();
        }
    }

    /// A value that the world has is overwritten as in a restore, so that an `Arena` or a `Vec` keeps the
    /// room that the game has reserved in it.
    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        match (self.make(to).value_mut(), loaded.values::<T>().next()) {
            (Some(old), Some(new)) => old.clone_from(&new),
            (old, new) => *old = new,
        }
    }

    fn digest(&self, states: &mut Hashed<'_, States>, summer: &mut Summer) -> Result<u64, Fault> {
        states.with_sums(
            |states| Some(&mut self.find_mut(states)?.stamps),
            |states, sums| {
                let resource = self.of(states);
                let list = List { version: resource.version(), len: 1 };
                let weigh = |rows, most| resource.fingerprint_of(rows, most);
                summer.audited_sum(sums, list, &weigh, &mut |hasher, _| {
                    hasher.hash(|hasher| resource.get().map_or(Ok(()), |value| hasher.put_value(value)))
                })
            },
        )
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        self.in_both(states).into_iter().for_each(|(a, b)| a.stamps.swap_sums(&mut b.stamps));
    }

    fn exchange(&self, states: [&mut States; 2]) {
        self.swap_values(states);
    }

    fn reserve(&self, states: &mut States, _: u64) -> Result<(), Error> {
        self.make(states);
        Ok(())
    }

    fn put(&self, value: &mut dyn Any, _: Owner<'_>, states: &mut States, _: &Limits) -> Result<(), Error> {
        core::mem::swap(self.make(states).value_mut(), incoming(value));
        Ok(())
    }
}

/// For a resource whose presence is kept, and whose value this function makes.
struct Transient<T, F>(Ops<Resource<T>>, F);

impl<T, F: Fn() -> T> Cloner<Option<T>> for Transient<T, F> {
    fn overwrite(&self, to: &mut [Option<T>], from: &[Option<T>]) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = from.as_ref().map(|_| self.1()));
    }

    fn append(&self, to: &mut Vec<Option<T>>, from: &[Option<T>]) {
        to.extend(from.iter().map(|from| from.as_ref().map(|_| self.1())));
    }
}

impl<T: Component, F: Fn() -> T + Send + Sync> Saved for Transient<T, F> {
    fn restore(&self, from: &States, to: &mut States, _: &Storage) {
        *self.0.make(to).value_mut() = self.0.of(from).get().map(|_| self.1());
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        let (resource, copy) = self.0.pair(from, to);
        let source = resource.map(|resource| (&resource.value, resource.is_empty() != copy.is_empty()));
        copier.value(&mut copy.value, source, self);
    }

    fn write(&self, _: &States, section: Sections<'_>) -> Result<(), Fault> {
        OneValue.write(section)
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        *self.0.make(to).value_mut() = loaded.values().next();
    }

    fn exchange(&self, states: [&mut States; 2]) {
        self.0.swap_values(states);
    }

    fn reserve(&self, states: &mut States, _: u64) -> Result<(), Error> {
        self.0.make(states);
        Ok(())
    }
}

/// For a [`Pool`] resource. Its hooks are set-up, so a load or a delta fills the one that the world has.
struct Pooled<T> {
    ops: Ops<Resource<Pool<T>>>,
    name: String,
}

impl<T: Component + Clone> Pooled<T> {
    /// Fails unless the world has the pool, and it can be given this limit.
    fn check_limit(&self, limit: usize, states: &States, limits: &Limits) -> Result<(), Error> {
        let pool = self.ops.find(states).and_then(Resource::get);
        limits.check_pool(limit, pool.ok_or_else(|| states.pools.unknown(&self.name))?.usage().limit)
    }

    fn refill(&self, saved: PoolState<T>, states: &mut States) {
        if let Some(pool) = self.ops.make(states).get_mut() {
            pool.restart();
            pool.load(saved);
        }
    }
}

impl<T: Component + Clone + Serialize> Cloner<Option<Pool<T>>> for Pooled<T> {
    fn overwrite(&self, to: &mut [Option<Pool<T>>], from: &[Option<Pool<T>>]) {
        to.iter_mut().zip(from).for_each(|pair| match pair {
            (Some(copy), Some(pool)) => copy.clone_from(pool),
            (copy, pool) => *copy = pool.as_ref().map(Pool::snapshot),
        });
    }

    fn append(&self, to: &mut Vec<Option<Pool<T>>>, from: &[Option<Pool<T>>]) {
        to.extend(from.iter().map(|pool| pool.as_ref().map(Pool::snapshot)));
    }

    fn owned_bytes(&self, pools: &[Option<Pool<T>>]) -> usize {
        // Beside each object, a pool has its handle, its slot and its age.
        let each = size_of::<T>() + 48;
        pools
            .iter()
            .flatten()
            .map(|pool| pool.usage().peak * each + Cloned.owned_bytes(pool.as_slice()))
            .sum()
    }
}

impl<T: Component + Clone + Serialize> Saved for Pooled<T> {
    fn values<'a>(&self, states: &'a States) -> Option<&'a dyn ValueList> {
        self.ops.values(states)
    }

    fn set_up(&self, states: &States) -> SetUp {
        let pool = self.ops.find(states).and_then(Resource::get);
        SetUp::default().with(Setting::Limit, pool.map(|pool| pool.built_limit() as u32))
    }

    fn restore(&self, from: &States, to: &mut States, storage: &Storage) {
        self.ops.restore(from, to, storage);
    }

    fn capture(&self, from: Option<&States>, to: &mut States, copier: &mut Copier<'_>) {
        self.ops.capture_by(from, to, self, copier);
    }

    fn write(&self, states: &States, section: Sections<'_>) -> Result<(), Fault> {
        self.ops.write(states, section)
    }

    fn check(&self, loaded: &Loaded<'_>, states: &States, limits: &Limits) -> Result<(), Error> {
        self.check_limit(
            loaded.values.typed::<PoolState<T>>().column(TableId::ONLY)[0].limit(),
            states,
            limits,
        )
    }

    fn vacate(&self, state: &mut dyn State, _: bool) {
        let resource = (state as &mut dyn Any).downcast_mut::<Resource<Pool<T>>>();
        resource.and_then(Resource::get_mut).into_iter().for_each(Pool::restart);
    }

    fn install(&self, mut loaded: Loaded<'_>, to: &mut States, _: &Storage) {
        let built = loaded.set_up.and_then(|set_up| set_up.get(Setting::Limit));
        if let Some((pool, saved)) = self.ops.make(to).get_mut().zip(loaded.values::<PoolState<T>>().next()) {
            // A limit that play has never changed follows the set-up.
            let is_as_built = built == Some(saved.limit() as u32);
            pool.load(if is_as_built { saved.with_limit(pool.built_limit()) } else { saved });
        }
    }

    fn digest<'f>(&'f self, states: &mut Hashed<'_, States>, summer: &mut Summer<'f>) -> Result<u64, Fault> {
        self.ops.digest(states, summer)
    }

    fn swap_sums(&self, states: [&mut States; 2]) {
        self.ops.swap_sums(states);
    }

    fn spelling(&self) -> Option<&dyn DeltaSpelling> {
        Some(self)
    }

    fn peak(&self, state: &dyn State) -> Option<usize> {
        Some((state as &dyn Any).downcast_ref::<Resource<Pool<T>>>()?.get()?.usage().peak)
    }

    fn reserve(&self, states: &mut States, items: u64) -> Result<(), Error> {
        let pool = self.ops.make(states).get_mut();
        pool.map_or(Ok(()), |pool| pool.try_reserve((items as usize).saturating_sub(pool.len())))
    }

    fn put(
        &self,
        value: &mut dyn Any,
        _: Owner<'_>,
        states: &mut States,
        limits: &Limits,
    ) -> Result<(), Error> {
        incoming::<PoolState<T>>(value).take().into_iter().try_for_each(|saved| {
            self.check_limit(saved.limit(), states, limits).map(|()| self.refill(saved, states))
        })
    }
}

/// It is spelt as any resource is. But it has hooks and dormant objects that no delta carries, so it is filled where
/// it is, and a copy waits on the stacks. A note says whether there is one.
impl<T: Component + Clone + Serialize> DeltaSpelling for Pooled<T> {
    fn write_delta(&self, to: Sending<'_, '_>) -> Result<(), Fault> {
        let pool = self.ops.find(to.states[1]).and_then(Resource::get);
        to.out.size(pool.iter().len());
        to.out.pass.run(to.out.bytes, &|out| out.values(pool))
    }

    fn read_delta(&self, mut from: Receiving<'_, '_>) -> Result<(), Error> {
        let mut saved = None;
        if from.input.reader.presence()? {
            from.read_values(1)?;
            let limit = saved.insert(from.stacks.take::<PoolState<T>>()).limit();
            self.check_limit(limit, from.states, &from.input.quota.limits)?;
        }
        let pool = self.ops.make(from.states).value_mut();
        let old = if saved.is_some() { pool.as_ref().map(Pool::snapshot) } else { pool.take() };
        (from.note)([old.is_some().into(), 0]);
        old.into_iter().for_each(|old| from.stacks.put(old));
        saved.into_iter().for_each(|saved| self.refill(saved, from.states));
        Ok(())
    }

    fn undo(&self, [had_pool, _]: Note, [states, _]: [&mut States; 2], stacks: &mut Stacks) {
        match (self.ops.make(states).value_mut(), (had_pool == 1).then(|| stacks.take())) {
            (Some(pool), Some(old)) => pool.clone_from(&old),
            (pool, old) => *pool = old,
        }
    }
}

impl Declaration {
    pub(crate) fn transient<T: Component>(id: StateId, make: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self::new::<T>(&RESOURCES, id.key, Transient(Ops::new(id), make))
    }

    pub(crate) fn pool<T: Component + Clone + Serialize>(name: &str) -> Self {
        let id = StateId::of::<Resource<Pool<T>>>();
        Self::new::<PoolState<T>>(&RESOURCES, id.key, Pooled::<T> { ops: Ops::new(id), name: name.into() })
    }
}
