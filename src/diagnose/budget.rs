//! Budgets: the sizes that a play-test reached, for reserving ahead of the next play.

use crate::error::{Error, checked_reserve};
use crate::schema::{Entry, Schema};
use crate::state::{MemoryKind, Prefab, Reservation, SavedKind};
use crate::support::{name::Quoted, reserve::reserve_total};
use crate::tables::{Store, TypedStore, type_key};
use crate::world::World;
use alloc::{collections::BTreeMap, collections::BTreeSet, string::String, vec, vec::Vec};
use core::fmt;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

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
    /// Events per tick, sparse components, edges, the objects of `Pool` resources, and at least 1 for any other
    /// resource.
    #[serde(deserialize_with = "distinct_names")]
    values: BTreeMap<String, u64>,
    /// The members of entity pools.
    #[serde(deserialize_with = "distinct_names")]
    pools: BTreeMap<String, u64>,
    /// By system name.
    #[serde(deserialize_with = "distinct_names")]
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
    /// The components, events and resources that they carry.
    #[serde(deserialize_with = "distinct_names")]
    values: BTreeMap<String, u64>,
    parallel: bool,
}

/// Reads a map, and refuses a name that comes twice, since one of its numbers would be lost.
fn distinct_names<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
    from: D,
) -> Result<BTreeMap<String, V>, D::Error> {
    struct Entries<V>(BTreeMap<String, V>);

    impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
        type Value = BTreeMap<String, V>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map by name")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self::Value, A::Error> {
            while let Some(name) = map.next_key::<String>()? {
                if self.0.contains_key(&name) {
                    return Err(de::Error::custom(format_args!(
                        "`{}` is given twice; keep one entry",
                        Quoted(&name)
                    )));
                }
                self.0.insert(name, map.next_value()?);
            }
            Ok(self.0)
        }
    }

    from.deserialize_map(Entries(BTreeMap::new()))
}

/// The name under which a system's queue has the prefabs that it spawns, and the values have the handles of the largest
/// prefab. No type can have it.
const PREFABS: &str = "@prefabs";

fn is_component(entry: &Entry) -> bool {
    entry.kind.role() == SavedKind::Component
}

impl Schema {
    /// The types that a budget's name stands for: its own, or those that it has been split into.
    fn budgeted(&self, name: &str, fits: fn(&Entry) -> bool) -> Result<Vec<&Entry>, Error> {
        let Some(entry) = self.lookup(name, fits)? else { return Ok(Vec::new()) };
        let parts = entry.steps_from(entry.version).flat_map(|(_, split)| &split.outputs);
        Ok(if entry.is_retired() {
            parts.filter_map(|part| self.by_key(part.0)).collect()
        } else {
            vec![entry]
        })
    }

    /// The peaks of every table, event channel, sparse set, relation, command queue and pool since the world was made
    /// or its [usage was reset](World::reset_usage). A `headroom` of 0.25 adds a quarter to each.
    ///
    /// It includes the first 2,048 tables that [`World::compact`] or [`World::shrink_to_fit`] have dropped.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSchema`].
    #[inline]
    pub fn budget(&self, world: &World, headroom: f64) -> Result<Budget, Error> {
        self.validate()?;
        let padded = |peak: usize| (peak as u64).saturating_add((peak as f64 * headroom + 0.999) as u64);
        let mut budget = Budget {
            hierarchy: world.states.hierarchy.reservation != Reservation::Unused,
            lifetimes: world.states.lifetimes.reservation != Reservation::Unused,
            ..Budget::default()
        };
        for table in world.storage.table_usage().filter(|table| table.is_ranked || table.rows.peak > 0) {
            let names =
                table.stores.iter().map(|&store| Ok(self.component_entry(world, store)?.name.clone()));
            budget.tables.push(TableBudget {
                components: names.collect::<Result<_, Error>>()?,
                rows: padded(table.rows.peak),
            });
        }
        for (key, state) in world.states.typed().filter(|(key, _)| self.locals.get(*key).is_none()) {
            match self.by_key(key) {
                Some(Entry { name, state: Some(declared), .. }) => {
                    budget.values.extend(declared.saved.peak(state).map(|peak| (name.clone(), padded(peak))));
                }
                // A resource's peak is always 1, and any other says that the game has used the state.
                _ if !state.is_empty()
                    || state.memory_kind() != MemoryKind::Resource && state.usage().peak > 0 =>
                {
                    return Err(self.undeclared(&world.states, key));
                }
                _ => {}
            }
        }
        if let handles @ 1.. = world.prefab_handles.capacity() {
            budget.values.insert(PREFABS.into(), handles as u64);
        }
        for pool in &world.states.pools.list {
            budget.pools.insert(pool.name().into(), padded(pool.limiter.usage.peak));
        }
        for (queue, _) in world.queues.usage() {
            let mut values = BTreeMap::new();
            for (model, size) in queue.payloads().filter(|(_, size)| size.peak > 0) {
                let (key, type_name) = model.identity();
                match self.entries.iter().find(|entry| entry.key == key && !entry.is_retired()) {
                    Some(entry) => _ = values.insert(entry.name.clone(), padded(size.peak)),
                    None if key == type_key::<Prefab>() => {
                        _ = values.insert(PREFABS.into(), padded(size.peak))
                    }
                    // A local resource has no name to reserve by.
                    None if self.local_types.get(key).is_some() => {}
                    None => {
                        return Err(Error::NotInSchema {
                            type_name,
                            run_time_name: None,
                            advice: "a command carried it, so declare it",
                        });
                    }
                }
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
    /// nothing, beyond what the game's own types and `Scratch` buffers do. The
    /// [memory report](World::memory_report) marks the systems in the budget that no schedule has.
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
                models.extend(
                    self.budgeted(name, is_component)?.into_iter().map(|entry| (&entry.name, &*entry.model)),
                );
            }
            let table = world.storage.table_like(models.into_values());
            checked_reserve(*rows, |rows| world.storage.reserve_rows(table, rows))?;
        }
        if budget.hierarchy {
            world.states.hierarchy.reservation = Reservation::EverySlot;
        }
        if budget.lifetimes {
            world.states.lifetimes.reservation = Reservation::EverySlot;
        }
        for (name, &items) in &budget.values {
            if name == PREFABS {
                checked_reserve(items, |handles| reserve_total(&mut world.prefab_handles, handles))?;
            } else if let Some(Entry { state: Some(declared), .. }) =
                self.lookup(name, |entry| !is_component(entry))?
            {
                declared.saved.reserve(&mut world.states, items)?;
            }
        }
        checked_reserve(rows, |_| world.fit())?;
        for (name, &members) in &budget.pools {
            if let Some(at) = self.find_pool(world, name)? {
                checked_reserve(members, |members| world.states.pools.list[at].stock(members))?;
            }
        }
        for (system, QueueBudget { count, values, parallel }) in &budget.commands {
            let mut payloads = Vec::new();
            let prefabs = TypedStore::<Prefab>::default();
            payloads.extend(values.get(PREFABS).map(|&count| (&prefabs as &dyn Store, count as usize)));
            for (name, &count) in values.iter().filter(|(name, _)| *name != PREFABS) {
                payloads.extend(
                    self.budgeted(name, |_| true)?.into_iter().map(|entry| (&*entry.model, count as usize)),
                );
            }
            checked_reserve(*count, |count| {
                world.queues.reserve(system, |sizes| {
                    sizes.parallel |= parallel;
                    sizes.reserve_commands(count);
                    payloads.into_iter().for_each(|(model, count)| sizes.reserve_payloads(model, count));
                })
            })?;
        }
        Ok(())
    }
}
