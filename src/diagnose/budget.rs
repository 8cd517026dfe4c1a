//! Budgets: the sizes that a play-test reached, for reserving ahead of the next play.

use crate::error::{Error, checked_reserve};
use crate::schema::{Entry, SavedKind, Schema};
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, string::String, vec::Vec};
use serde::{Deserialize, Serialize};

/// The peak sizes of a play-test, with headroom, by schema name. Ship it in any serde format, and
/// [apply](Schema::apply_budget) it at start-up or per level. It is never part of the game's state.
/// It covers only what the play-test did, so include the worst bursts, or reserve for them by hand.
///
/// ```
/// use slotworld::prelude::*;
///
/// let schema = Schema::new().component::<u32>("spark");
/// let play = |world: &mut World| world.spawn_batch((0..100_u32).map(|age| (age,))).len();
/// let mut test = World::new();
/// play(&mut test);
/// let budget = schema.budget(&test, 0.25)?;
///
/// let mut world = World::new();
/// schema.apply_budget(&mut world, &budget)?;
/// play(&mut world);
/// assert_eq!(world.memory_report().grown().count(), 0);
/// # Ok::<(), slotworld::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    tables: Vec<TableBudget>,
    /// Events per tick, and the objects of `Pool` resources.
    values: BTreeMap<String, u64>,
    /// The members of entity pools.
    pools: BTreeMap<String, u64>,
    /// By system name.
    commands: BTreeMap<String, QueueBudget>,
    hierarchy: bool,
    lifetimes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TableBudget {
    components: BTreeSet<String>,
    rows: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct QueueBudget {
    count: u64,
    /// The components and events that they carry.
    values: BTreeMap<String, u64>,
    parallel: bool,
}

fn is_component(entry: &Entry) -> bool {
    entry.kind.role() == SavedKind::Component
}

fn can_be_queued(entry: &Entry) -> bool {
    entry.kind.role() != SavedKind::Resource
}

impl Schema {
    /// The peaks of every table, event channel, command queue and pool since the world was made or
    /// its [usage was reset](World::reset_usage). A `headroom` of 0.25 adds a quarter to each.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`].
    #[inline]
    pub fn budget(&self, world: &World, headroom: f64) -> Result<Budget, Error> {
        self.check_globals(world)?;
        let padded = |peak: usize| (peak as u64).saturating_add((peak as f64 * headroom + 0.999) as u64);
        let mut budget = Budget {
            hierarchy: world.hierarchy.in_use(),
            lifetimes: world.lifetimes.in_use(),
            ..Budget::default()
        };
        let tables = &world.storage.tables;
        for (_, table) in
            tables.all().iter().enumerate().filter(|(at, it)| *at < tables.ranked().len() || it.peak > 0)
        {
            let names =
                table.stores.iter().map(|&store| Ok(self.component_entry(world, store)?.name.clone()));
            budget.tables.push(TableBudget {
                components: names.collect::<Result<_, Error>>()?,
                rows: padded(table.peak),
            });
        }
        for (key, global) in world.globals.iter() {
            match self.by_key(key) {
                Some(Entry { name, global: Some(ops), .. }) => {
                    budget.values.extend(ops.peak(global).map(|peak| (name.clone(), padded(peak))));
                }
                _ if global.usage().is_some_and(|usage| usage.peak > 0) => {
                    return Err(Error::NotInSchema {
                        type_name: global.type_name(),
                        advice: global.advice(),
                    });
                }
                _ => {}
            }
        }
        for pool in &world.pools.list {
            budget.pools.insert(pool.name.clone(), padded(pool.limiter.usage.peak));
        }
        for queue in world.queues.list.iter().flatten() {
            let mut values = BTreeMap::new();
            for (store, room) in queue.payloads().filter(|(_, room)| room.peak > 0) {
                let ((key, type_name), advice) = (store.identity(), "a command carried it, so declare it");
                let entry = self.entries.iter().find(|entry| entry.key == key && can_be_queued(entry));
                values.insert(
                    entry.ok_or(Error::NotInSchema { type_name, advice })?.name.clone(),
                    padded(room.peak),
                );
            }
            let count = padded(queue.commands.peak);
            budget
                .commands
                .insert(queue.name.clone(), QueueBudget { count, values, parallel: queue.parallel });
        }
        Ok(budget)
    }

    /// Reserves all that a budget lists. Add the pools first, and call
    /// [`Schedule::prepare`](crate::Schedule::prepare) afterwards. The same play then allocates
    /// nothing, beyond what the game's own types and `Scratch` buffers do.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`], [`Error::UnknownPool`], or [`Error::TooLarge`] for a size above 2²⁷
    /// or beyond memory. The game's state is unchanged, but a part may have been reserved.
    #[inline]
    pub fn apply_budget(&self, world: &mut World, budget: &Budget) -> Result<(), Error> {
        self.validate()?;
        let rows = budget.tables.iter().fold(0_u64, |sum, table| sum.saturating_add(table.rows));
        let queued = budget.commands.values().flat_map(|queue| queue.values.values().chain([&queue.count]));
        let mut sizes = budget.values.values().chain(budget.pools.values()).chain(queued).chain([&rows]);
        sizes.try_for_each(|&size| checked_reserve(size, |_| Ok(())))?;

        for TableBudget { components, rows } in &budget.tables {
            let mut models = BTreeMap::new();
            for name in components {
                models.extend(self.lookup(name, is_component)?.map(|entry| (&entry.name, &*entry.model)));
            }
            let position = world.storage.table_like(models.into_values());
            checked_reserve(*rows, |rows| world.reserve_rows(position, rows))?;
        }
        let slots = world.storage.slots.index_capacity();
        checked_reserve(rows, |_| {
            world.hierarchy.reserve(if budget.hierarchy { slots } else { 0 })?;
            world.lifetimes.reserve(if budget.lifetimes { slots } else { 0 })
        })?;
        for (name, &items) in &budget.values {
            if let Some(Entry { global: Some(ops), .. }) = self.lookup(name, |entry| !is_component(entry))? {
                ops.reserve(&mut world.globals, items)?;
            }
        }
        for (name, &members) in &budget.pools {
            if let Some(at) = self.find_pool(world, name)? {
                checked_reserve(members, |members| world.pools.list[at].stock(members))?;
            }
        }
        for (system, QueueBudget { count, values, parallel }) in &budget.commands {
            let queue = world.queues.named(system);
            queue.parallel |= parallel;
            queue.reserve_commands(*count as usize);
            for (name, &count) in values {
                if let Some(entry) = self.lookup(name, can_be_queued)? {
                    queue.reserve_payloads(&*entry.model, count as usize);
                }
            }
            checked_reserve(*count, |_| queue.fit())?;
        }
        Ok(())
    }
}
