//! The named prefabs of a text, and their instances. Those are expanded once the whole text has been read, so the save
//! holds plain entities.

use super::entity::{Definition, Instance, ParsedEntity, Value};
use super::parsed::{HANDLE, Parsed};
use crate::error::Error;
use crate::handle::Entity;
use crate::save::{Document, Place, SavedEntities, ValueReader};
use crate::schema::Matched;
use crate::state::{Links, TicksLeft};
use crate::support::name::Quoted;
use crate::tables::{TableId, Values};
use crate::value::{Mode, Pass, Quota, Rows};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{format, string::String, vec::Vec};
use core::mem::take;

/// How many prefabs can be inside each other, or extend each other.
const MAX_NESTING: usize = 32;

/// How many entities, edges and inner instances the instances of one text can expand to.
const MAX_EXPANDED: usize = 1 << 22;

/// What one instance of a prefab expands to.
#[derive(Clone, Copy, Default)]
struct Size {
    items: usize,
    bytes: usize,
    nesting: usize,
}

impl Size {
    fn add(&mut self, other: Self) {
        (self.items, self.bytes) =
            (self.items.saturating_add(other.items), self.bytes.saturating_add(other.bytes));
        self.nesting = self.nesting.max(other.nesting);
    }
}

/// A prefab that has been checked.
struct Checked<'a> {
    definition: Definition<'a>,
    root: usize,
    /// The position of each entity that has an id.
    positions: BTreeMap<Entity, usize>,
    size: Size,
}

/// The prefabs of a text while they are checked.
struct Library<'t, 'a> {
    text: &'t Parsed<'a>,
    unchecked: BTreeMap<String, Definition<'a>>,
    scenes: &'t [(&'t str, &'t [u8])],
    checked: BTreeMap<String, Checked<'a>>,
    /// The prefabs that are being checked, outermost first.
    open: Vec<String>,
}

fn mistake(place: &Place, cause: impl core::fmt::Display) -> Error {
    Error::corrupt(format_args!("{place}{cause}"))
}

impl<'a> Library<'_, 'a> {
    /// The size of an entity with all that its prefab brings.
    fn size_of(&mut self, entity: &ParsedEntity<'a>) -> Result<Size, Error> {
        let values: usize = entity.components.iter().map(|(_, bytes)| bytes.len()).sum();
        let mut size = Size { items: 1, bytes: values + 2 * HANDLE * entity.children.len(), nesting: 0 };
        if let Some(Instance { prefab, overrides, place }) = entity.instance.as_deref() {
            let name =
                prefab.as_ref().ok_or_else(|| mistake(place, "`fields` needs a `prefab` to override"))?;
            size.add(self.check(name, place)?);
            size.add(Size { bytes: overrides.iter().map(|it| it.bytes).sum(), ..Size::default() });
        }
        Ok(size)
    }

    /// Checks the prefab that is named at a place, unless that has been done, and gives its size.
    fn check(&mut self, name: &str, place: &Place) -> Result<Size, Error> {
        let known = self.checked.get(name).map(|checked| checked.size);
        if self.open.len() + known.map_or(1, |size| size.nesting) > MAX_NESTING {
            return Err(mistake(place, format_args!("prefabs can be nested {MAX_NESTING} deep at most")));
        } else if let Some(size) = known {
            return Ok(size);
        }
        let definition = self.take_definition(name, place)?;
        self.open.push(name.into());
        let bytes = definition.edges.iter().map(|(_, (_, bytes))| bytes.len()).sum();
        let mut size = Size { items: definition.edges.len(), bytes, nesting: 0 };
        for entity in &definition.entities {
            size.add(self.size_of(entity)?);
        }
        self.open.pop();
        size.nesting += 1;

        let children: BTreeSet<&Entity> = definition.entities.iter().flat_map(|it| &it.children).collect();
        let ids = || definition.entities.iter().map(|entity| entity.id).enumerate();
        let roots = Vec::from_iter(ids().filter(|(_, id)| id.is_none_or(|id| !children.contains(&id))));
        let [(root, _)] = roots[..] else {
            return Err(Error::corrupt(format_args!(
                "the prefab `{}` needs one root, but {} of its entities have no parent; list the others as `children`",
                Quoted(name),
                roots.len()
            )));
        };
        let positions = ids().filter_map(|(at, id)| Some((id?, at))).collect();
        self.checked.insert(name.into(), Checked { definition, root, positions, size });
        Ok(size)
    }

    fn take_definition(&mut self, name: &str, place: &Place) -> Result<Definition<'a>, Error> {
        if let Some(first) = self.open.iter().position(|open| open == name) {
            let circle =
                Vec::from_iter(self.open[first..].iter().map(|name| format!("`{}` > ", Quoted(name))));
            return Err(mistake(
                place,
                format_args!("the prefabs go in a circle: {}`{}`", circle.concat(), Quoted(name)),
            ));
        } else if let Some(definition) = self.unchecked.remove(name) {
            return Ok(definition);
        } else if let Some((_, scene)) = self.scenes.iter().find(|(own, _)| *own == name) {
            let definition = self.text.definition_of(scene);
            return definition
                .map_err(|error| mistake(place, format_args!("the prefab `{}`: {error}", Quoted(name))));
        }
        let own = self.unchecked.keys().chain(self.checked.keys()).chain(&self.open).map(String::as_str);
        let known = BTreeSet::from_iter(own.chain(self.scenes.iter().map(|(name, _)| *name)));
        Err(mistake(
            place,
            format_args!("unknown prefab `{}`{}", Quoted(name), super::names::expected(name, known)),
        ))
    }
}

impl<'a> Parsed<'a> {
    /// A prefab that has come as a scene, with its values at the versions that it has them in.
    fn definition_of(&self, scene: &[u8]) -> Result<Definition<'a>, Error> {
        let document = Document::parse(scene, &self.schema.limits)?;
        SavedEntities::validate(&document)?;
        let (own, text) = (document.game_version, self.game_version.unwrap_or(1));
        if own != text {
            let reason =
                format!("it has game version {own} and this text has {text}; bring the two to one version");
            return Err(Error::InvalidPrefab { reason });
        }
        let mut reader = ValueReader::new(self.schema, &document, self.schema.limits);
        let (mut entities, mut edges) = (Vec::<ParsedEntity<'a>>::new(), Vec::new());
        for table in &document.tables {
            let first = entities.len();
            let entity = |(row, &id)| ParsedEntity {
                id: Some(id),
                disabled: Some(row >= table.enabled),
                ..Default::default()
            };
            entities.extend(table.entities.iter().enumerate().map(entity));
            for column in &table.columns {
                let Some(column) = reader.decode(column, table.entities.len())? else { continue };
                for (row, entity) in entities[first..].iter_mut().enumerate() {
                    entity.set(value_in(&column, row)?);
                }
            }
        }
        let positions: BTreeMap<Entity, usize> = entities.iter().filter_map(|it| it.id).zip(0..).collect();
        for state in &document.states {
            if !state.typed_kind.is_set {
                let (name, noun) = (&document.types[state.values.declared].name, state.typed_kind.noun);
                return Err(Error::InvalidPrefab {
                    reason: format!("it holds `{}`, which is {noun}", Quoted(name)),
                });
            }
            let Some(column) = reader.decode(&state.values, state.section.count())? else { continue };
            for (row, (owner, target)) in state.section.owners() {
                match (target, value_in(&column, row)?) {
                    (Some(target), value) => edges.push(((owner, target), value)),
                    (None, value) => entities[positions[&owner]].set(value),
                }
            }
        }
        document
            .built_in::<Links>()
            .0
            .iter()
            .for_each(|(parent, child)| entities[positions[parent]].children.push(*child));
        document
            .built_in::<TicksLeft>()
            .0
            .iter()
            .for_each(|(it, ticks)| entities[positions[it]].lifetime = Some(*ticks));
        Ok(Definition { entities, edges, is_scene: true })
    }

    /// Checks every prefab, and adds what the instances stand for. `scenes` are the prefabs from outside the text.
    #[inline]
    pub(super) fn expand_instances(&mut self, scenes: &[(&str, &[u8])]) -> Result<(), Error> {
        let (instances, unchecked) = (take(&mut self.instances), take(&mut self.prefabs));
        let mut names = BTreeSet::from_iter(unchecked.keys().map(String::as_str));
        if let Some((name, _)) = scenes.iter().find(|(name, _)| !names.insert(name)) {
            return Err(Error::corrupt(format_args!("the prefab `{}` is given twice", Quoted(name))));
        }
        let mut library =
            Library { text: self, unchecked, scenes, checked: BTreeMap::new(), open: Vec::new() };
        while let Some(name) = library.unchecked.keys().next().cloned() {
            library.check(&name, &Place::default())?;
        }
        let mut size = Size::default();
        for entity in &instances {
            size.add(library.size_of(entity)?);
            if let Some(Instance { place, .. }) =
                entity.instance.as_deref().filter(|_| size.items > MAX_EXPANDED)
            {
                let cause = format_args!(
                    "the instances so far expand to more than {MAX_EXPANDED} entities and edges"
                );
                return Err(mistake(place, cause));
            }
        }
        // All of it is counted before any is made. The text has not earned that memory, as it has that of its own keys.
        self.progress.check_memory((size.items * BYTES_PER_ITEM) as u64)?;
        self.progress.spend_value(size.bytes)?;

        let checked = library.checked;
        for instance in &instances {
            let id = instance.id.unwrap_or_else(|| self.new_stand_in());
            let entity = self.expand(&checked, instance, id, &|entity| entity)?;
            self.add_expanded(entity)?;
        }
        Ok(())
    }

    /// An entity on top of its prefab's root, if it has one. The rest of that prefab is added to the text. `rename`
    /// gives the handles that the entity's own stand for.
    fn expand(
        &mut self,
        prefabs: &BTreeMap<String, Checked<'a>>,
        own: &ParsedEntity<'a>,
        id: Entity,
        rename: &dyn Fn(Entity) -> Entity,
    ) -> Result<ParsedEntity<'a>, Error> {
        let mut entity = match own.instance.as_ref().and_then(|it| prefabs.get(it.prefab.as_ref()?)) {
            Some(prefab) => self.add_all_but_root(prefabs, prefab, id)?,
            None => ParsedEntity { id: Some(id), ..ParsedEntity::default() },
        };
        entity.disabled = own.disabled.or(entity.disabled);
        entity.lifetime = own.lifetime.or(entity.lifetime);
        entity.children.extend(own.children.iter().map(|&child| rename(child)));
        for value in &own.components {
            entity.set(renamed(value.clone(), rename)?);
        }
        let Some(Instance { overrides, place, .. }) = own.instance.as_deref() else { return Ok(entity) };
        for fields in overrides {
            let name = &fields.matched.entry.name;
            let old = entity.components.iter().find(|(it, _)| it.entry.name == *name);
            let old = old.ok_or_else(|| {
                mistake(place, format_args!("the prefab has no `{name}`; give it whole, under `components`"))
            })?;
            let new = self.progress.go_to(place, || fields.apply(old, self.progress))?;
            entity.set(renamed(new, rename)?);
        }
        Ok(entity)
    }

    fn add_all_but_root(
        &mut self,
        prefabs: &BTreeMap<String, Checked<'a>>,
        Checked { definition, root, positions, .. }: &Checked<'a>,
        root_id: Entity,
    ) -> Result<ParsedEntity<'a>, Error> {
        let ids =
            (0..definition.entities.len()).map(|at| if at == *root { root_id } else { self.new_stand_in() });
        let ids = Vec::from_iter(ids);
        let outside = |entity| if definition.is_scene { Entity::DANGLING } else { entity };
        let rename = |entity| positions.get(&entity).map_or_else(|| outside(entity), |&at| ids[at]);
        let expanded = self.expand(prefabs, &definition.entities[*root], root_id, &rename)?;
        for (_, (own, &id)) in definition.entities.iter().zip(&ids).enumerate().filter(|(at, _)| at != root) {
            let entity = self.expand(prefabs, own, id, &rename)?;
            self.add_expanded(entity)?;
        }
        for ((source, target), value) in &definition.edges {
            self.add_edge((rename(*source), rename(*target)), renamed(value.clone(), &rename)?)?;
        }
        Ok(expanded)
    }

    /// A sparse component goes where the text has others of its type.
    fn add_expanded(&mut self, mut entity: ParsedEntity<'a>) -> Result<(), Error> {
        let components = entity.components.extract_if(.., |(it, _)| self.lists_as_sparse(it.entry)).collect();
        self.add_values_of(ParsedEntity { id: entity.id, components, ..ParsedEntity::default() }, "sparse")?;
        self.add_entity(entity)
    }
}

/// The memory that an expanded entity or edge takes until the save is whole, beside its values.
const BYTES_PER_ITEM: usize = 176;

/// One row of a decoded column, as a text's own values are held.
fn value_in<'a>((matched, values): &(Matched<'a>, Values), row: usize) -> Result<Value<'a>, Error> {
    let mut list = Vec::new();
    if let Some(codec) = matched.codec {
        let write = Pass::new(Some(&codec.form), Mode::Tagged)
            .run(&mut list, &|out| codec.coder.encode(&**values, TableId::ONLY, row..row + 1, out));
        write.map_err(|fault| matched.entry.error(fault))?;
    }
    Ok((*matched, list))
}

fn renamed<'a>(
    (matched, mut bytes): Value<'a>,
    rename: &dyn Fn(Entity) -> Entity,
) -> Result<Value<'a>, Error> {
    if let Some(codec) = matched.codec {
        let replaced =
            Rows::replace_entities((&mut bytes, true), 1, codec.shape(), &mut Quota::unlimited(), &mut {
                rename
            });
        replaced.map_err(|fault| matched.entry.error(fault))?;
    }
    Ok((matched, bytes))
}
