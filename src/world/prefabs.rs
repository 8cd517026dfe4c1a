//! Spawning prefabs, and making room for them.

use super::definition::World;
use crate::error::Error;
use crate::handle::Entity;
use crate::state::{Declaration, Handles, Member, Prefab, SetValues, Setting, Template};
use crate::support::reserve::{expect_room, reserve_total};
use crate::support::unwind::Finally;
use crate::tables::{Bundle, NewRow, Overrides};
use crate::value::Limits;
use alloc::{collections::TryReserveError, format};

/// The handles of a template that has no more than these need no room in the world.
const FEW_HANDLES: usize = 16;

/// Spawns a template's root.
type SpawnRoot<'a> = &'a mut dyn FnMut(&mut World, &Member, Handles<'_>) -> Result<Entity, Error>;

fn declaration_of(set: &SetValues) -> &Declaration {
    set.declared.downcast_ref().expect("a template is made with declarations")
}

impl World {
    /// Spawns a prefab's entities with their components, children, edges, sparse components and lifetimes, and gives
    /// its root. `overrides` take the place of the root's components, or join them.
    ///
    /// The entities get the handles that a [merge](crate::Schema::merge) of the scene would give, and the handles in
    /// their values are changed to match. A value that holds such a handle is decoded anew, so it loses what serde
    /// skips. Any other value is cloned. After [`reserve_prefab`](Self::reserve_prefab), only the values themselves
    /// allocate.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidPrefab`] if an override is of a type that the root has as a sparse component, or if the prefab's
    /// edges break this world's rules. [`Error::Value`] if a value's `Deserialize` refuses its new handles; what has
    /// been spawned is then despawned.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<f32>("x").component::<Entity>("held_by");
    /// let mut workshop = World::new();
    /// let goblin = workshop.spawn((0.0_f32,));
    /// let club = workshop.spawn((goblin,));
    /// workshop.set_parent(club, goblin)?;
    /// let prefab = schema.prefab(&schema.save_entities(&workshop, [goblin, club])?)?;
    ///
    /// let mut world = World::new();
    /// for x in [3.0_f32, 4.0] {
    ///     let goblin = world.spawn_prefab(&prefab, (x,))?;
    ///     let club = world.hierarchy().children(goblin).next().unwrap();
    ///     assert_eq!((world.get(goblin), world.get(club)), (Some(&x), Some(&goblin)));
    /// }
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, overrides: B) -> Result<Entity, Error> {
        self.check_prefab(prefab, &|key| overrides.has(key))?;
        self.spawn_prefab_in(None, prefab, overrides)
    }

    /// Fails if a spawn would lose an edge, or give the root a type twice. `is_given` knows the overrides' keys.
    #[inline]
    pub(crate) fn check_prefab(
        &self,
        Prefab(template): &Prefab,
        is_given: &dyn Fn(u64) -> bool,
    ) -> Result<(), Error> {
        for set in &template.sets {
            let Some((_, target, first)) = set.values.first() else { continue };
            let is_exclusive = || declaration_of(set).saved.set_up(&self.states).has(Setting::Exclusive);
            let mistake = if set.has_several_targets && is_exclusive() {
                "is exclusive in this world, but one of its entities has several targets"
            } else if target.is_none()
                && is_given(first.key)
                && set.values.iter().any(|it| it.0 == template.root)
            {
                "is a sparse component, which no bundle can override; add it after the spawn, with `insert_sparse` or `sparse_mut`"
            } else {
                continue;
            };
            return Err(Error::InvalidPrefab { reason: format!("`{}` {mistake}", first.of.name) });
        }
        Ok(())
    }

    /// With the position of a pool, that pool's own components come between the prefab's and the overrides.
    pub(crate) fn spawn_prefab_in<B: Overrides>(
        &mut self,
        pool: Option<usize>,
        Prefab(template): &Prefab,
        overrides: B,
    ) -> Result<Entity, Error> {
        let mut overrides = Some(overrides);
        self.spawn_template(template, &mut |world, root, handles| {
            world.spawn_member(root, (pool, overrides.take().expect("a prefab has one root")), handles)
        })
    }

    /// Spawns a template as it is.
    pub(crate) fn spawn_copy(&mut self, template: &Template) -> Result<Entity, Error> {
        self.spawn_template(template, &mut |world, root, handles| {
            world.spawn_member(root, (None, ()), handles)
        })
    }

    #[inline]
    fn spawn_member<B: Overrides>(
        &mut self,
        member: &Member,
        (pool, overrides): (Option<usize>, B),
        handles: Handles<'_>,
    ) -> Result<Entity, Error> {
        let base = match pool {
            Some(at) => self.states.pools.list[at].member_table(&mut self.storage),
            None => member.table(&mut self.storage),
        };
        let table = self.storage.table_with_room(base, &overrides, &mut self.states);
        let mut settings = pool.map(|at| &mut self.states.pools.list[at].settings);
        let fill = |overrides: &B, row: &mut NewRow<'_>| {
            settings.iter_mut().for_each(|settings| settings.fill(overrides, row));
            let is_given = |key| overrides.has(key) || settings.as_ref().is_some_and(|it| it.has_part(key));
            member
                .components
                .iter()
                .filter(|it| !is_given(it.key))
                .try_for_each(|value| value.push(row, handles))
        };
        let entity = self.storage.spawn_with((table, member.is_enabled), overrides, fill)?;
        if self.reports_in(table) {
            self.report_spawn(entity);
        }
        Ok(entity)
    }

    fn spawn_template(&mut self, template: &Template, spawn_root: SpawnRoot<'_>) -> Result<Entity, Error> {
        // Values refer to entities that come after their own, so the handles are foreseen.
        let count = template.numbers.len();
        let (mut few, mut many) =
            ([Entity::DANGLING; FEW_HANDLES], core::mem::take(&mut self.prefab_handles));
        many.resize(if count > FEW_HANDLES { count } else { 0 }, Entity::DANGLING);
        let handles = few.get_mut(..count).unwrap_or(&mut many);
        handles.iter_mut().zip(self.storage.slots().upcoming()).for_each(|(handle, next)| *handle = next);

        // After an error or a panic in a `Clone`, no part of the prefab stays.
        let members = &handles[..template.members.len()];
        let mut world = Finally::new(&mut *self, |world| _ = world.despawn_batch(members.iter().copied()));
        world.spawn_all(Handles(template, handles), spawn_root)?;
        world.cancel();
        let root = members.get(template.root).copied().unwrap_or(Entity::DANGLING);
        self.prefab_handles = many;
        Ok(root)
    }

    fn spawn_all(
        &mut self,
        handles @ Handles(template, new): Handles<'_>,
        spawn_root: SpawnRoot<'_>,
    ) -> Result<(), Error> {
        template.both_kinds.iter().for_each(|model| self.storage.allow_as_sparse(&**model));
        for (number, member) in template.members.iter().enumerate() {
            let entity = match number == template.root {
                true => spawn_root(self, member, handles)?,
                false => self.spawn_member(member, (None, ()), handles)?,
            };
            if let Some(ticks) = member.lifetime {
                self.states.lifetimes.set_beside(&self.states.pools, &self.storage, entity, ticks);
            }
        }
        if let dead @ [_, ..] = &new[template.members.len()..] {
            self.storage.table_for_spent_handles(dead.len());
            self.storage.spend_handles(dead);
        }
        for &(parent, child) in &template.links {
            self.states.hierarchy.prepare(&self.storage);
            self.states.hierarchy.attach(new[child], handles.get(parent));
        }
        for set in &template.sets {
            let declared = declaration_of(set);
            for &(owner, target, ref value) in &set.values {
                let owner = Some(((new[owner], target.map(|target| handles.get(target))), &self.storage));
                value.lend(handles, &mut |value| {
                    let put = declared.saved.put(value, owner, &mut self.states, &Limits::OWN_VALUES);
                    put.expect("a set takes any value for live entities");
                })?;
            }
        }
        Ok(())
    }

    /// Makes room for this many spawns of a prefab: for its rows, links, lifetimes, sparse components and edges.
    ///
    /// The room is added to all that has been reserved, since prefabs share tables. So call it once for each prefab.
    /// An override of a type that the root lacks leads to another table, which needs its own
    /// [`reserve`](Self::reserve).
    ///
    /// # Panics
    ///
    /// If that much memory cannot be had.
    pub fn reserve_prefab(&mut self, Prefab(template): &Prefab, spawns: usize) {
        for member in &template.members {
            let table = member.table(&mut self.storage);
            expect_room(self.storage.reserve_more_rows(table, spawns));
        }
        expect_room(self.reserve_beside_rows(template, spawns).and_then(|()| self.fit()));
    }

    /// Adds room for all but the rows of this many spawns. The caller then fits the world.
    pub(super) fn reserve_beside_rows(
        &mut self,
        template: &Template,
        spawns: usize,
    ) -> Result<(), TryReserveError> {
        if !template.links.is_empty() {
            self.states.hierarchy.reservation.note_use();
        }
        if template.members.iter().any(|member| member.lifetime.is_some()) {
            self.states.lifetimes.reservation.note_use();
        }
        for set in &template.sets {
            let (declared, values) = (declaration_of(set), &set.values);
            let room = self.states.by_key(declared.key).map_or(0, |set| set.usage().capacity);
            // If this fails, the set grows as it is filled.
            let _ = declared
                .saved
                .reserve(&mut self.states, room.saturating_add(spawns.saturating_mul(values.len())) as u64);
        }
        if let dead @ 1.. = template.numbers.len() - template.members.len() {
            let table = self.storage.table_for_spent_handles(dead);
            self.storage.reserve_more_rows(table, dead)?;
        }
        let handles = Some(template.numbers.len()).filter(|&count| count > FEW_HANDLES);
        reserve_total(&mut self.prefab_handles, handles.unwrap_or(0))
    }
}
