//! The settings of an entity pool, and the components that its entities start with.

use crate::handle::Entity;
use crate::pool::Overflow;
#[cfg(feature = "serde")]
use crate::state::prefab::Prefab;
use crate::support::reserve::heap_bytes;
use crate::tables::{
    Component, NewRow, Overrides, Storage, Store, TableId, TypedStore, expect_no_nested_bundle, type_key,
};
use alloc::{boxed::Box, collections::TryReserveError, string::String, sync::Arc, vec::Vec};
use core::any::Any;
use core::fmt;

/// One of a pool's own components.
pub(crate) trait Part: Send + Sync {
    /// Gives a new entity a fresh value.
    fn push(&mut self, row: &mut NewRow<'_>);

    /// Shows what a fresh value looks like.
    fn preview(&mut self) -> &dyn Any;

    /// Swap-removes a value from its column, and keeps it for reuse if there is a place for it.
    fn recycle(&mut self, _: &mut dyn Store, _: TableId, _row: usize, _limit: usize) {}

    /// Has `dormant` values ready, and room for `total`.
    fn stock(&mut self, _dormant: usize, _total: usize) -> Result<(), TryReserveError> {
        Ok(())
    }

    /// Frees all but `dormant` values, and the room beyond `total`.
    fn trim(&mut self, _dormant: usize, _total: usize) {}

    /// Takes a column's values beyond `rows`, for as long as fewer than `dormant` are ready.
    #[cfg(feature = "serde")]
    fn take_back(&mut self, _: &mut dyn Store, _: TableId, _rows: usize, _dormant: usize) {}

    /// Extends a column to `rows`, for as long as more than `dormant` values are ready.
    #[cfg(feature = "serde")]
    fn hand_out(&mut self, _: &mut dyn Store, _: TableId, _rows: usize, _dormant: usize) {}

    /// The size of its list of dormant values.
    fn bytes(&self) -> usize {
        0
    }
}

struct Cloned<T>(T);

impl<T: Component + Clone> Part for Cloned<T> {
    fn push(&mut self, row: &mut NewRow<'_>) {
        row.push(self.0.clone());
    }

    fn preview(&mut self) -> &dyn Any {
        &self.0
    }
}

struct Recycled<T, C, R> {
    create: C,
    reset: R,
    dormant: Vec<T>,
}

impl<T, C: Fn() -> T, R: Fn(&mut T)> Recycled<T, C, R> {
    fn fill(&mut self, dormant: usize) {
        while self.dormant.len() < dormant {
            let mut value = (self.create)();
            (self.reset)(&mut value);
            self.dormant.push(value);
        }
    }
}

impl<T: Component, C: Fn() -> T + Send + Sync, R: Fn(&mut T) + Send + Sync> Part for Recycled<T, C, R> {
    fn push(&mut self, row: &mut NewRow<'_>) {
        self.fill(1);
        row.push(self.dormant.pop().expect("one was just made"));
    }

    fn preview(&mut self) -> &dyn Any {
        self.fill(1);
        &self.dormant[0]
    }

    fn recycle(&mut self, store: &mut dyn Store, table: TableId, row: usize, limit: usize) {
        let mut value = store.typed_mut::<T>().column_mut(table).swap_remove(row);
        if self.dormant.len() < limit.max(self.dormant.capacity()) {
            (self.reset)(&mut value);
            self.dormant.push(value);
        }
    }

    fn stock(&mut self, dormant: usize, total: usize) -> Result<(), TryReserveError> {
        self.dormant.try_reserve_exact(total.saturating_sub(self.dormant.len()))?;
        self.fill(dormant);
        Ok(())
    }

    fn trim(&mut self, dormant: usize, total: usize) {
        self.dormant.truncate(dormant);
        self.dormant.shrink_to(total);
    }

    #[cfg(feature = "serde")]
    fn take_back(&mut self, store: &mut dyn Store, table: TableId, rows: usize, dormant: usize) {
        let wanted = dormant.min(self.dormant.capacity()).saturating_sub(self.dormant.len());
        for row in (rows..store.len(table)).rev().take(wanted) {
            self.recycle(store, table, row, dormant);
        }
    }

    #[cfg(feature = "serde")]
    fn hand_out(&mut self, store: &mut dyn Store, table: TableId, rows: usize, dormant: usize) {
        let count = rows.saturating_sub(store.len(table)).min(self.dormant.len().saturating_sub(dormant));
        if count > 0 {
            store.typed_mut().column_mut(table).extend(self.dormant.drain(self.dormant.len() - count..));
        }
    }

    fn bytes(&self) -> usize {
        heap_bytes(&self.dormant)
    }
}

pub(crate) struct TypedPart {
    pub(crate) key: u64,
    /// An empty store of the type.
    pub(crate) model: Box<dyn Store>,
    pub(crate) recycled: bool,
    pub(crate) part: Box<dyn Part>,
}

/// The component that sets an entity's importance, and the user's function on it.
pub(crate) struct Importance {
    pub(crate) key: u64,
    pub(crate) of_value: Box<dyn Fn(&dyn Any) -> f64 + Send + Sync>,
    /// The same for a member, unless it lacks the component.
    pub(crate) of_member: Box<dyn Fn(&Storage, Entity) -> Option<f64> + Send + Sync>,
}

impl Importance {
    /// A member that has lost the component gets NaN, which is lowest.
    pub(super) fn of_entity(&self, storage: &Storage, member: Entity) -> f64 {
        (self.of_member)(storage, member).unwrap_or(f64::NAN)
    }
}

/// The settings of a pool of entities: a name, a limit, a policy, and what a member starts with. Give it to
/// [`World::add_pool`](crate::World::add_pool).
///
/// These settings are set-up and are not saved. The pool's members, their ages and its current
/// limit are.
///
/// ```
/// use slotworld::prelude::*;
/// #[derive(Clone)]
/// struct Pos(f32);
/// struct Hits(Vec<Entity>);
///
/// let mut world = World::new();
/// let bullets = world.add_pool(
///     EntityPool::new("bullets", 100)
///         .with(Pos(0.0))
///         .with_recycled(|| Hits(Vec::with_capacity(4)), |hits| hits.0.clear())
///         .overflow(Overflow::EvictOldest)
///         .lifetime(60),
/// )?;
/// let bullet = world.spawn_from(bullets, (Pos(5.0),))?.handle;
/// assert_eq!(world.get::<Pos>(bullet).unwrap().0, 5.0);
/// assert_eq!(world.pool_usage(bullets).unwrap().live, 1);
/// # Ok::<(), slotworld::Error>(())
/// ```
#[must_use = "give it to `World::add_pool`"]
pub struct EntityPool {
    pub(crate) name: String,
    pub(crate) limit: usize,
    pub(crate) overflow: Overflow,
    pub(crate) lifetime: Option<u32>,
    pub(crate) parts: Vec<TypedPart>,
    #[cfg(feature = "serde")]
    pub(crate) prefab: Option<Prefab>,
    pub(crate) importance: Option<Importance>,
}

impl EntityPool {
    /// A pool that refuses beyond `limit` entities, whose members start with no components.
    pub fn new(name: impl Into<String>, limit: usize) -> Self {
        let name = name.into();
        Self {
            name,
            limit,
            overflow: Overflow::Refuse,
            lifetime: None,
            parts: Vec::new(),
            #[cfg(feature = "serde")]
            prefab: None,
            importance: None,
        }
    }

    fn part<T: Component>(self, recycled: bool, part: Box<dyn Part>) -> Self {
        expect_no_nested_bundle(core::any::type_name::<T>());
        self.with_part(TypedPart {
            key: type_key::<T>(),
            model: Box::new(TypedStore::<T>::default()),
            recycled,
            part,
        })
    }

    pub(crate) fn with_part(mut self, part: TypedPart) -> Self {
        self.parts.retain(|other| other.key != part.key);
        self.parts.push(part);
        self
    }

    /// Adds a component for the members, replacing one of the same type. Each spawn gets a clone.
    ///
    /// The pool reserves for this mix of components, so include those that every spawn
    /// overrides.
    ///
    /// # Panics
    ///
    /// If `T` is a [bundle](crate::Bundle). Add its components one by one.
    pub fn with<T: Component + Clone>(self, template: T) -> Self {
        self.part::<T>(false, Box::new(Cloned(template)))
    }

    /// Adds a component that owns a buffer. `create` makes one per place up front, and a despawned
    /// entity's value is kept for the next spawn.
    ///
    /// `reset` runs on each new value and at each despawn. It must wipe everything that can affect
    /// play, because which dormant value a spawn gets is not part of the game's state.
    pub fn with_recycled<T: Component>(
        self,
        create: impl Fn() -> T + Send + Sync + 'static,
        reset: impl Fn(&mut T) + Send + Sync + 'static,
    ) -> Self {
        self.part::<T>(true, Box::new(Recycled { create, reset, dormant: Vec::new() }))
    }

    /// Makes each spawn one of this prefab. Its root is the member, so an eviction takes the rest along. The pool's own
    /// components override the root's, and it reserves for its limit of whole prefabs.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let (schema, mut world) = (Schema::new().component::<f32>("x"), World::new());
    /// let [rocket, flame] = [(); 2].map(|()| world.spawn((0.0_f32,)));
    /// world.set_parent(flame, rocket)?;
    /// let prefab = schema.prefab(&schema.save_entities(&world, [rocket, flame])?)?;
    /// world.clear();
    ///
    /// let rockets = world.add_pool(EntityPool::new("rockets", 8).prefab(&prefab).overflow(Overflow::EvictOldest))?;
    /// for x in 0..100_u8 {
    ///     world.spawn_from(rockets, (f32::from(x),))?;
    /// }
    /// assert_eq!(world.len(), 16);
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    #[cfg(feature = "serde")]
    pub fn prefab(self, prefab: &Prefab) -> Self {
        Self { prefab: Some(prefab.clone()), ..self }
    }

    /// Sets what the pool does when it is full.
    pub fn overflow(mut self, overflow: Overflow) -> Self {
        self.overflow = overflow;
        self
    }

    /// Sets the key of [`Overflow::EvictLeastImportant`], from a component that members start with. A member
    /// that has lost that component matters least.
    pub fn importance<T: Component, K: Into<f64>>(
        mut self,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
    ) -> Self {
        let key = Arc::new(key);
        let shared = key.clone();
        self.importance = Some(Importance {
            key: type_key::<T>(),
            of_value: Box::new(move |value| value.downcast_ref().map_or(f64::NAN, |value| key(value).into())),
            of_member: Box::new(move |storage, member| Some(shared(storage.get(member)?).into())),
        });
        self
    }

    /// Gives each spawn this [lifetime](crate::World::set_lifetime).
    pub fn lifetime(mut self, ticks: u32) -> Self {
        self.lifetime = Some(ticks);
        self
    }

    /// Whether one of its own components has this key.
    #[inline]
    #[cfg(feature = "serde")]
    pub(crate) fn has_part(&self, key: u64) -> bool {
        self.parts.iter().any(|part| part.key == key)
    }

    /// An empty store for each type that a member starts with.
    pub(crate) fn models(&self) -> impl Iterator<Item = &dyn Store> {
        let own = self.parts.iter().map(|part| &*part.model);
        #[cfg(feature = "serde")]
        let own = {
            let of_root = self.prefab.iter().flat_map(|prefab| &prefab.root().components);
            own.chain(of_root.filter(|value| !self.has_part(value.key)).map(|value| &*value.of.model))
        };
        own
    }

    /// Gives a new member those of its own components that are not overridden.
    #[inline]
    pub(crate) fn fill(&mut self, overrides: &impl Overrides, row: &mut NewRow<'_>) {
        self.parts.iter_mut().filter(|it| !overrides.has(it.key)).for_each(|it| it.part.push(row));
    }

    /// Has `dormant` of each recycled component ready, and room for `total`.
    pub(crate) fn stock(&mut self, dormant: usize, total: usize) -> Result<(), TryReserveError> {
        let spare = self.spare();
        self.parts.iter_mut().try_for_each(|it| it.part.stock(dormant + spare, total + spare))
    }

    /// Previewing a newcomer's importance while the pool is full takes one recycled value more.
    pub(super) fn spare(&self) -> usize {
        usize::from(self.overflow == Overflow::EvictLeastImportant)
    }

    /// The size of its components and of their lists of dormant values.
    pub(super) fn bytes(&self) -> usize {
        let parts =
            self.parts.iter().map(|it| size_of_val(&*it.part) + it.model.own_bytes() + it.part.bytes());
        self.name.capacity() + heap_bytes(&self.parts) + parts.sum::<usize>()
    }
}

impl fmt::Debug for EntityPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pool = f.debug_struct("EntityPool");
        pool.field("name", &self.name).field("limit", &self.limit).field("overflow", &self.overflow);
        pool.field("lifetime", &self.lifetime).finish_non_exhaustive()
    }
}
