//! Takes the values of a type through all that the library does with state. Only `Values` is generic.

use crate::formats::{FORMATS, Format};
use serde::{Serialize, de::DeserializeOwned};
use slotworld::{Data, Difference, prelude::*};
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub trait State: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> State for T {}

pub const NAME: &str = "it";

pub fn schema_of<T: State>() -> Schema {
    Schema::new().component::<T>(NAME)
}

pub fn holding<T: State>(value: T) -> (World, Entity) {
    let mut world = World::new();
    let entity = world.spawn((value,));
    (world, entity)
}

#[track_caller]
pub fn loaded(schema: &Schema, save: &[u8]) -> World {
    let mut world = World::new();
    schema.load(&mut world, save).unwrap();
    world
}

/// A schema that has none of the game's code.
#[track_caller]
pub fn adopting(save: &[u8]) -> Schema {
    let mut schema = Schema::new();
    schema.adopt(save).unwrap();
    schema
}

#[track_caller]
pub fn digest(schema: &Schema, world: &mut World) -> u64 {
    let digest = schema.digest(world).unwrap();
    assert_eq!(digest, schema.checksum(world).unwrap(), "the digest is not the checksum");
    digest
}

/// `make` gives values that all differ, and equal ones each time.
pub fn assert_works_everywhere<T: State>(make: fn() -> Vec<T>) {
    check(&Values { make, expected: make() }, true);
}

/// The same for a type that hides a hash map from the library, so that equal values may have different bytes.
pub fn assert_works_everywhere_in_any_order<T: State>(make: fn() -> Vec<T>) {
    check(&Values { make, expected: make() }, false);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Component,
    Tracked,
    Resource,
    Sparse,
    Relation,
    Event,
    KeptEvent,
}

/// Values are given by their numbers.
trait Subject {
    fn count(&self) -> usize;
    fn assert_survives_json(&self);
    fn schema(&self, role: Role) -> Schema;
    fn set_up(&self, role: Role) -> World;
    fn put(&self, role: Role, world: &mut World, holder: Entity, target: Entity, value: usize);
    fn assert_holds(&self, role: Role, world: &World, holder: Entity, target: Entity, value: usize);
}

struct Values<T> {
    make: fn() -> Vec<T>,
    expected: Vec<T>,
}

impl<T: State> Subject for Values<T> {
    fn count(&self) -> usize {
        self.expected.len()
    }

    fn assert_survives_json(&self) {
        for value in &self.expected {
            let json = serde_json::to_string(value).unwrap();
            assert_eq!(&serde_json::from_str::<T>(&json).unwrap(), value, "the test's own value is at fault");
        }
    }

    fn schema(&self, role: Role) -> Schema {
        match role {
            Role::Component | Role::Tracked => schema_of::<T>(),
            Role::Resource => Schema::new().resource::<T>(NAME),
            Role::Sparse => Schema::new().sparse::<T>(NAME),
            Role::Relation => Schema::new().relation::<T>(NAME),
            Role::Event | Role::KeptEvent => Schema::new().event::<T>(NAME),
        }
    }

    fn set_up(&self, role: Role) -> World {
        let mut world = World::new();
        match role {
            Role::Tracked => world.track::<T>(),
            Role::KeptEvent => world.keep_events::<T>(3),
            Role::Relation => world.add_relation(Relation::<T>::new()).unwrap(),
            _ => {}
        }
        world
    }

    fn put(&self, role: Role, world: &mut World, holder: Entity, target: Entity, value: usize) {
        let value = (self.make)().swap_remove(value);
        match role {
            Role::Component | Role::Tracked => world.insert(holder, (value,)).unwrap(),
            Role::Resource => _ = world.insert_resource(value),
            Role::Sparse => world.sparse_mut().insert(holder, value).unwrap(),
            Role::Relation => world.relate(holder, value, target).unwrap(),
            Role::Event | Role::KeptEvent => world.send(value),
        }
    }

    fn assert_holds(&self, role: Role, world: &World, holder: Entity, target: Entity, value: usize) {
        let found = match role {
            Role::Component | Role::Tracked => world.get::<T>(holder).cloned(),
            Role::Resource => world.resource::<T>().cloned(),
            Role::Sparse => world.sparse::<T>().get(holder).cloned(),
            Role::Relation => world.relations::<T>().get(holder, target).cloned(),
            Role::Event | Role::KeptEvent => {
                world.events::<T>().since(&mut EventCursor::default()).last().cloned()
            }
        };
        assert_eq!(found.as_ref(), Some(&self.expected[value]));
    }
}

/// One type in one role.
struct Case<'a> {
    subject: &'a dyn Subject,
    role: Role,
    schema: Schema,
    has_stable_bytes: bool,
    /// One for each value, and the same in every world.
    entities: Vec<Entity>,
}

/// Goes on after a step fails, since the others tell where the fault is.
fn check(subject: &dyn Subject, has_stable_bytes: bool) {
    use Role::*;
    subject.assert_survives_json();
    let mut failures = Vec::new();
    for role in [Component, Tracked, Resource, Sparse, Relation, Event, KeptEvent] {
        let mut world = World::new();
        let entities = (0..subject.count()).map(|_| world.spawn(())).collect();
        let case = Case { subject, role, schema: subject.schema(role), has_stable_bytes, entities };
        let steps: [(&str, fn(&Case)); 8] = [
            ("saves", saves),
            ("checkpoints", checkpoints),
            ("hashes", hashes_and_diffs),
            ("deltas", deltas),
            ("adoption", adoption),
            ("texts", texts),
            ("JSON by name", |case| by_name(case, false)),
            ("data by name", |case| by_name(case, true)),
        ];
        for (name, step) in steps {
            if catch_unwind(AssertUnwindSafe(|| step(&case))).is_err() {
                failures.push(format!("{name} of {role:?}"));
                eprintln!("(that was in {name} of {role:?})");
            }
        }
    }
    assert!(failures.is_empty(), "failed: {}", failures.join(", "));
}

impl Case<'_> {
    fn values(&self) -> std::ops::Range<usize> {
        0..self.entities.len()
    }

    fn empty(&self) -> World {
        let mut world = self.subject.set_up(self.role);
        self.entities.iter().for_each(|_| _ = world.spawn(()));
        world
    }

    fn put(&self, world: &mut World, holder: usize, value: usize) {
        let target = self.entities[(holder + 1) % self.entities.len()];
        self.subject.put(self.role, world, self.entities[holder], target, value);
    }

    fn assert_holds(&self, world: &World, holder: usize, value: usize) {
        let target = self.entities[(holder + 1) % self.entities.len()];
        // An event can be read only after the next tick.
        let later = matches!(self.role, Role::Event | Role::KeptEvent).then(|| {
            let mut later = self.load(&self.save(world));
            later.tick();
            later
        });
        self.subject.assert_holds(
            self.role,
            later.as_ref().unwrap_or(world),
            self.entities[holder],
            target,
            value,
        );
    }

    /// A world in which the first entity has this value.
    fn single(&self, value: usize) -> World {
        let mut world = self.empty();
        self.put(&mut world, 0, value);
        world
    }

    /// A world with every value side by side, and with a past for events and tracked changes.
    fn full(&self) -> World {
        let mut world = self.empty();
        for shift in [2, 1, 0] {
            world.tick();
            self.values().for_each(|n| self.put(&mut world, n, (n + shift) % self.entities.len()));
        }
        world
    }

    fn assert_is_full(&self, world: &World) {
        let has_one = matches!(self.role, Role::Resource | Role::Event | Role::KeptEvent);
        let first = if has_one { self.entities.len() - 1 } else { 0 };
        self.values().skip(first).for_each(|n| self.assert_holds(world, n, n));
    }

    #[track_caller]
    fn load(&self, save: &[u8]) -> World {
        let mut world = self.subject.set_up(self.role);
        self.schema.load(&mut world, save).unwrap();
        world
    }

    #[track_caller]
    fn save(&self, world: &World) -> Vec<u8> {
        self.schema.save(world).unwrap()
    }

    #[track_caller]
    fn assert_same(&self, first: &mut World, second: &mut World) {
        assert_eq!(digest(&self.schema, first), digest(&self.schema, second), "the digests differ");
        let mut differences = self.schema.diff(first, second).unwrap();
        differences.retain(|it| !matches!(it, Difference::HashOrder(_)));
        assert_eq!(differences, []);
        assert!(!self.has_stable_bytes || self.save(first) == self.save(second), "the saves differ");
    }
}

fn saves(case: &Case) {
    let mut buffer = Vec::new();
    let mut reload = |mut world: World| {
        // A schema that has met no value yet writes the same.
        case.subject.schema(case.role).save_into(&world, &mut buffer).unwrap();
        assert!(buffer == case.save(&world), "`save_into` and `save` differ");
        let mut later = case.load(&buffer);
        case.assert_same(&mut world, &mut later);
        later
    };
    case.values().for_each(|n| case.assert_holds(&reload(case.single(n)), 0, n));
    case.assert_is_full(&reload(case.full()));
    reload(case.empty());
}

fn checkpoints(case: &Case) {
    let (mut world, mut checkpoint) = (case.full(), Checkpoint::new());
    world.track_writes();
    case.schema.capture(&world, &mut checkpoint).unwrap();
    for n in case.values() {
        case.put(&mut world, 0, n);
        world.tick();
        digest(&case.schema, &mut world);
        case.schema.restore(&mut world, &checkpoint).unwrap();
        case.assert_is_full(&world);
    }
    case.assert_same(&mut world, &mut case.full());
}

fn hashes_and_diffs(case: &Case) {
    let mut worlds = Vec::from_iter(case.values().map(|n| case.single(n)));
    let digests = Vec::from_iter(worlds.iter_mut().map(|world| digest(&case.schema, world)));
    let backwards = case.subject.schema(case.role);
    for n in case.values().rev() {
        let mut again = case.single(n);
        assert_eq!(digest(&backwards, &mut again), digests[n], "value {n}, after later ones");
        assert_eq!(digest(&case.subject.schema(case.role), &mut again), digests[n], "value {n}, by itself");
        case.assert_same(&mut worlds[n], &mut again);
        for other in 0..n {
            assert_ne!(digests[other], digests[n], "values {other} and {n}");
            let differences = case.schema.diff(&worlds[other], &worlds[n]).unwrap();
            let is_real = |it: &Difference| !matches!(it, Difference::HashOrder(_));
            assert!(differences.iter().any(is_real), "values {other} and {n}: {differences:?}");
        }
    }
}

fn deltas(case: &Case) {
    let [walked, tracked] = [false, true].map(|tracks_writes| {
        let mut world = case.full();
        let save = case.save(&world);
        let no_code = adopting(&save);
        let (mut replica, mut viewer) = (case.load(&save), loaded(&no_code, &save));
        if tracks_writes {
            [&mut world, &mut replica, &mut viewer].into_iter().for_each(World::track_writes);
        }
        let (mut base, mut deltas) = (Checkpoint::new(), Vec::new());
        // First one entity has each value in turn. Then all come to have the first, one after another.
        let edits = case.values().rev().map(|n| (0, n)).chain(case.values().map(|n| (n, 0)));
        for (step, (holder, value)) in edits.enumerate() {
            case.schema.capture(&world, &mut base).unwrap();
            if step % 2 == 0 {
                world.tick();
            }
            case.put(&mut world, holder, value);
            let mut delta = Vec::new();
            case.schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
            case.schema.apply_delta(&mut replica, &delta).unwrap();
            case.assert_holds(&replica, holder, value);
            no_code.apply_delta(&mut viewer, &delta).expect("with no code");
            assert_eq!(digest(&no_code, &mut viewer), digest(&case.schema, &mut world));
            deltas.push(delta);
        }
        // A spawn into a table that exists names no type, and its values must be read all the same.
        for &original in &case.entities {
            case.schema.capture(&world, &mut base).unwrap();
            case.schema.duplicate(&mut world, [original]).unwrap();
            let mut delta = Vec::new();
            case.schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
            case.schema.apply_delta(&mut replica, &delta).unwrap();
            no_code.apply_delta(&mut viewer, &delta).expect("with no code");
        }
        case.assert_same(&mut world, &mut replica);
        case.assert_same(&mut world, &mut case.load(&no_code.save(&viewer).unwrap()));
        deltas
    });
    assert!(!case.has_stable_bytes || walked == tracked, "`track_writes` changes a delta");
}

fn adoption(case: &Case) {
    let mut world = case.full();
    let save = case.save(&world);
    let no_code = adopting(&save).component::<u8>("mark");
    let typed = case.schema.clone().component::<u8>("mark");
    let mut viewer = loaded(&no_code, &save);
    assert!(adopting(&save).save(&loaded(&adopting(&save), &save)).unwrap() == save, "the saves differ");

    let mut edit_both = |edit: &dyn Fn(&mut World)| {
        edit(&mut world);
        edit(&mut viewer);
        assert_eq!(digest(&no_code, &mut viewer), digest(&typed, &mut world));
        assert!(no_code.save(&viewer).unwrap() == typed.save(&world).unwrap(), "the saves differ");
    };
    edit_both(&|_| {});
    for &entity in case.entities.iter().step_by(2) {
        edit_both(&|world| world.insert(entity, (1_u8,)).unwrap());
    }
    for &entity in &case.entities {
        edit_both(&|world| _ = world.despawn(entity));
    }
}

fn texts(case: &Case) {
    let mut failures = BTreeSet::new();
    // A resource has only one value at a time.
    let singles = case.values().filter(|_| case.role == Role::Resource).map(|n| case.single(n));
    for mut world in singles.chain([case.full()]) {
        let save = case.save(&world);
        let (typed, no_code) = (&case.schema, &adopting(&save));
        for format in FORMATS {
            for (writer, reader, which) in [
                (typed, typed, "typed"),
                (no_code, no_code, "adopted"),
                (typed, no_code, "typed to adopted"),
                (no_code, typed, "adopted to typed"),
            ] {
                // RON has a syntax of its own for Rust's structs and enums, which a run-time type has not.
                if format!("{format:?}").contains("Ron") && which.contains(" to ") {
                    continue;
                }
                let carried = catch_unwind(AssertUnwindSafe(|| {
                    let carried = format.carry(&save, writer, reader);
                    if carried != save {
                        case.assert_same(&mut world, &mut case.load(&carried));
                        let has_code = !which.ends_with("adopted");
                        let mut read = if has_code { case.load(&carried) } else { loaded(reader, &carried) };
                        let found = digest(reader, &mut read);
                        assert_eq!(
                            found,
                            digest(typed, &mut world),
                            "{format:?}, {which}: the reader's digest"
                        );
                        // TOML's reader sorts keys, and only the type's code knows their order.
                        let is_sorted = matches!(format, Format::Toml | Format::ErasedToml) && !has_code;
                        assert!(!case.has_stable_bytes || is_sorted, "{format:?}, {which}: the saves differ");
                    }
                }));
                if carried.is_err() {
                    failures.insert(format!("{format:?} {which}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

/// Copies each value over another by its name, with the type's code and without.
fn by_name(case: &Case, as_data: bool) {
    if !matches!(case.role, Role::Component | Role::Sparse | Role::Resource) {
        return;
    }
    let (holder, is_resource) = (case.entities[0], case.role == Role::Resource);
    for n in case.values() {
        let saves = [n, (n + 1) % case.entities.len()].map(|n| case.save(&case.single(n)));
        for (schema, which) in [(&case.schema, "typed"), (&adopting(&saves[0]), "adopted")] {
            // With no code, a value is read in the form of the one that it replaces.
            let over = usize::from(which == "typed" || schema.types().all(|it| it.shape.contains("any")));
            let [from, mut to] = [0, over].map(|at| loaded(schema, &saves[at]));
            let value =
                if is_resource { schema.get_resource(&from, NAME) } else { schema.get(&from, holder, NAME) };
            let value = value.unwrap().unwrap();
            let (json, data): (String, Data) =
                (serde_json::to_string(&value).unwrap(), value.to_data().unwrap());
            let reader = &mut serde_json::Deserializer::from_str(&json);
            let set = match (is_resource, as_data) {
                (true, true) => schema.set_resource(&mut to, NAME, &data),
                (true, false) => schema.set_resource(&mut to, NAME, reader),
                (false, true) => schema.set(&mut to, holder, NAME, &data),
                (false, false) => schema.set(&mut to, holder, NAME, reader),
            };
            set.unwrap_or_else(|error| panic!("{which}, {json}: {error}"));
            case.assert_holds(&case.load(&schema.save(&to).unwrap()), 0, n);
        }
    }
}
