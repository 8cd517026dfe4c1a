//! Making templates of a world's entities: for a prefab, or for one duplicate.

use super::document::{Document, Encoded};
use super::merge::EntityMap;
use super::validation::SavedEntities;
use super::values::ValueReader;
use crate::error::Error;
use crate::handle::Entity;
use crate::schema::{Content, Entry, Schema};
use crate::state::{
    Chosen, Ends, Handles, Links, Member, PoolDocs, Prefab, SavedKind, SetValues, Source, Template,
    TicksLeft, Value, ValueType, View,
};
use crate::support::name::Quoted;
use crate::value::{Limits, Quota, Raw, Rows};
use crate::world::World;
use alloc::{boxed::Box, collections::BTreeMap, collections::BTreeSet, format, sync::Arc, vec::Vec};
use core::any::Any;

impl Schema {
    /// Decodes a scene once, for [`World::spawn_prefab`]. It is migrated and upgraded as in a [`merge`](Self::merge).
    ///
    /// The scene must have one root: an entity that all the others are descendants of. Membership of pools is left out,
    /// since it is [a pool that spawns a prefab](crate::EntityPool::prefab).
    ///
    /// # Errors
    ///
    /// [`Error::InvalidPrefab`] if it has no root, several, or a resource, and those of [`merge`](Self::merge).
    pub fn prefab(&self, scene: &[u8]) -> Result<Prefab, Error> {
        self.validate()?;
        let mut document = Document::parse(scene, &self.limits)?;
        let saved = SavedEntities::validate(&document)?;
        let mut names = document.states.iter().map(|state| &document.types[state.values.declared]);
        if let Some(resource) = names.find(|declared| declared.kind.role() == SavedKind::Resource) {
            let reason =
                format!("it holds the resource `{}`; take that out, or `merge` it", Quoted(&resource.name));
            return Err(Error::InvalidPrefab { reason });
        }
        document.built_in_mut::<PoolDocs>().0.clear();
        let mut world = World::new();
        self.merge_document(&mut world, document, &saved)?;

        let entities = world.storage.entities().collect();
        let chosen = Chosen { entities: &entities, keeps_outside: false };
        let mut template = self.template(&world, &self.scene(&world, chosen)?, chosen)?;
        let roots =
            Vec::from_iter(entities.iter().filter(|&&entity| world.hierarchy().parent(entity).is_none()));
        let [&root] = roots[..] else {
            let reason = match roots.len() {
                0 => "it has no entities".into(),
                count => format!(
                    "it needs one root, but {count} of its entities have no parent; make the others descendants of one"
                ),
            };
            return Err(Error::InvalidPrefab { reason });
        };
        template.root = template.reference(root).expect("it is a member");
        Ok(Prefab(Arc::new(template)))
    }

    /// Adds a copy of each of these entities to the world, and gives the handle of each one's copy.
    ///
    /// Where the entities refer to each other, their copies refer to the copies: in their values, in the
    /// hierarchy and by edges. What they refer to outside stays the same, so a copy keeps its parent, as the
    /// last child, and gets its own edges to outside targets. Nothing outside comes to refer to a copy.
    ///
    /// A value is cloned, unless it holds the handle of one of these entities. Such a value is copied through serde,
    /// and so loses what that skips. A transient one is made anew. The rest is as in
    /// [`save_entities`](Self::save_entities) and [`merge`](Self::merge): children are not chosen with their parent,
    /// and pooled entities join their pools. It allocates, and takes time for the chosen entities only.
    ///
    /// # Errors
    ///
    /// [`Error::PoolFull`] if a pool refuses a copy, and those of [`save_entities`](Self::save_entities).
    /// The world is then unchanged.
    ///
    /// ```
    /// # use slotworld::prelude::*;
    /// let schema = Schema::new().component::<[Entity; 2]>("joins");
    /// let mut world = World::new();
    /// let [street, house] = [(); 2].map(|()| world.spawn(()));
    /// let door = world.spawn(([house, street],));
    ///
    /// let copies = schema.duplicate(&mut world, [house, door])?;
    /// let [new_house, new_door] = [house, door].map(|original| copies.get(original).unwrap());
    /// assert_eq!(world.get(new_door), Some(&[new_house, street]));
    /// # Ok::<(), slotworld::Error>(())
    /// ```
    pub fn duplicate(
        &self,
        world: &mut World,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Result<EntityMap, Error> {
        let entities = entities.into_iter().collect();
        let chosen = Chosen { entities: &entities, keeps_outside: true };
        let mut document = self.scene(world, chosen)?;
        ValueReader::new(self, &document, self.limits.for_saving()).prove_own()?;
        self.admit_members(world, document.built_in_mut())?;
        let template = self.template(world, &document, chosen)?;

        let originals = document.tables.iter().flat_map(|table| table.entities.iter().copied());
        let new = Vec::from_iter(world.storage.slots().upcoming().take(template.members.len()));
        // A spawn that fails has used handles up, which would change the world.
        Handles(&template, &new).try_values()?;
        let copies = EntityMap::new(originals.zip(new).collect());
        world.spawn_copy(&template)?;
        for pool in &document.built_in::<PoolDocs>().0 {
            let at = self.find_pool(world, &pool.name)?.expect("the originals are in it");
            pool.members
                .iter()
                .filter_map(|&it| copies.get(it))
                .for_each(|copy| world.states.pools.join(at, copy));
        }
        Ok(copies)
    }

    /// `scene` is that of the chosen entities. It gives the structure, and the bytes of the values that hold handles.
    fn template(&self, world: &World, scene: &Document<'_>, chosen: Chosen<'_>) -> Result<Template, Error> {
        let members = scene.tables.iter().flat_map(|table| table.entities.iter().copied());
        let mut maker = ValueMaker { numbers: members.zip(0..).collect(), chosen };
        let entry_of = |values: &Encoded<'_>| {
            self.entry(&scene.types[values.declared].name).expect("it was written now")
        };
        let mut members = Vec::new();
        for table in &scene.tables {
            let (first, places) =
                (members.len(), table.entities.iter().filter_map(|&it| world.place(it).ok()));
            members.extend(places.clone().map(|place| Member {
                signature: world.storage.tables()[place.table()].signature(),
                components: Vec::with_capacity(table.columns.len()),
                is_enabled: place.is_enabled(),
                lifetime: None,
            }));
            for (column, entry) in table.columns.iter().map(|column| (column, entry_of(column))) {
                let store =
                    world.storage.store(world.storage.types().find(entry.key).expect("a table has it"));
                let places = Vec::from_iter(places.clone());
                let original = |row: usize| store.item(places[row].table(), places[row].row());
                let values = maker.values(entry, column.rows(places.len()), &original)?;
                members[first..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(member, value)| member.components.push(value));
            }
        }
        let mut sets = Vec::new();
        for (state, entry) in scene.states.iter().map(|state| (state, entry_of(&state.values))) {
            let (declared, owners) = (entry.state.clone().expect("it is a set"), state.section.owners());
            let by_row = BTreeMap::from_iter(owners.iter().copied());
            let original = |row: usize| value_in_set(entry, world, by_row[&row]);
            let values = maker.values(entry, state.values.rows(owners.len()), &original)?;
            let mut values = Vec::from_iter(values.into_iter().map(Some));
            let owned = |(row, (owner, target)): (usize, Ends)| {
                let value = values[row].take().expect("each row has one owner");
                (maker.numbers[&owner], target.map(|target| maker.reference(target)), value)
            };
            let sources = BTreeSet::from_iter(owners.iter().map(|(_, (owner, _))| owner));
            sets.push(SetValues {
                has_several_targets: sources.len() < owners.len(),
                declared: Box::new(declared),
                values: owners.into_iter().map(owned).collect(),
            });
        }
        for (entity, ticks) in &scene.built_in::<TicksLeft>().0 {
            members[maker.numbers[entity]].lifetime = Some(*ticks);
        }
        let links = scene.built_in::<Links>().0.iter();
        let links = links.map(|(parent, child)| (maker.reference(*parent), maker.numbers[child])).collect();
        Ok(Template {
            members,
            root: 0,
            numbers: maker.numbers.into_iter().collect(),
            links,
            sets,
            both_kinds: self.both_kinds.clone(),
        })
    }
}

fn value_in_set<'a>(entry: &Entry, world: &'a World, (owner, target): Ends) -> &'a dyn Any {
    let saved = entry.saved_in(&world.states).expect("the set has values");
    let at = match (saved.view(&world.states), target) {
        (View::Rows(rows), _) => rows.row_of(owner),
        (View::Pairs(pairs), Some(target)) => pairs.position_of([owner, target]),
        _ => None,
    };
    at.and_then(|at| saved.values(&world.states)?.item(at)).expect("the scene has listed it")
}

/// Decides for each value whether it can be cloned, and numbers the handles that it meets.
struct ValueMaker<'a> {
    numbers: BTreeMap<Entity, usize>,
    chosen: Chosen<'a>,
}

impl ValueMaker<'_> {
    fn reference(&self, entity: Entity) -> Result<usize, Entity> {
        self.numbers.get(&entity).copied().ok_or(entity)
    }

    /// Whether a spawn must replace this handle. In a prefab, a dead one becomes another dead one.
    fn replaces(&mut self, entity: Entity) -> bool {
        let next = self.numbers.len();
        if !self.chosen.keeps_outside && entity != Entity::DANGLING {
            self.numbers.entry(entity).or_insert(next);
        }
        self.numbers.contains_key(&entity)
    }

    /// `original` gives the value of a row, if it has a Rust type.
    fn values<'w>(
        &mut self,
        entry: &Entry,
        rows: Rows<'_>,
        original: &dyn Fn(usize) -> &'w dyn Any,
    ) -> Result<Vec<Value>, Error> {
        let of = Arc::new(ValueType { name: entry.name.clone(), model: entry.model.clone() });
        let value = |source| Value { key: entry.key, of: of.clone(), source };
        let codec = match &entry.content {
            Content::Saved(codec) => codec,
            Content::Made(make) => {
                return Ok((0..rows.count).map(|_| value(Source::Made(make.call.clone()))).collect());
            }
        };
        let quota = || Quota::new(Limits::OWN_VALUES, rows.bytes.len());
        rows.check(codec.shape(), &mut quota(), &mut |_, _| {}).map_err(|fault| entry.error(fault))?;
        let values = rows.split(codec.shape()).enumerate().map(|(row, raw)| {
            let mut has_handles = false;
            let checked = Rows::one(raw)
                .check(codec.shape(), &mut quota(), &mut |_, it| has_handles |= self.replaces(it));
            checked.map_err(|fault| entry.error(fault))?;
            Ok(value(match entry.original.map(|clone| clone(original(row))) {
                Some(original) if !has_handles => Source::Cloned(original),
                original => Source::Decoded(codec.clone(), Raw::new(raw), original),
            }))
        });
        values.collect()
    }
}
