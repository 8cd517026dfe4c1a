//! What `track_writes` spares. `tests/model/tracking.rs` checks the results.

use crate::support::*;
use serde::{Deserialize, Serialize, Serializer};
use slotworld::prelude::*;
use std::cell::Cell;

thread_local!(static VISITS: Cell<usize> = const { Cell::new(0) });

/// Counts how often one is cloned, compared or encoded. The audit, whose share is fixed, does not count.
#[derive(Debug, Deserialize)]
struct Counted(u32);

impl Counted {
    fn visit(&self) -> u32 {
        VISITS.set(VISITS.get() + 1);
        self.0
    }
}

/// A digest's audit asks for a fingerprint first only if a type has something to drop.
impl Drop for Counted {
    fn drop(&mut self) {}
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        Self(self.visit())
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        self.visit() == other.0
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_audit = std::any::type_name::<S>().contains("fingerprint");
        if is_audit {
            return Err(serde::ser::Error::custom("the audit passes over this value"));
        }
        serializer.serialize_newtype_struct("Counted", &self.visit())
    }
}

/// A type for each kind of state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Of<const KIND: u8, T>(pub T);

pub const COMPONENT: u8 = 0;
pub const SPARSE: u8 = 1;
pub const RELATION: u8 = 2;
pub const RESOURCE: u8 = 3;

pub fn schema_of<T>() -> Schema
where
    T: slotworld::Component + Clone + Serialize + serde::de::DeserializeOwned,
{
    let schema = schema().component::<Of<COMPONENT, T>>("component").sparse::<Of<SPARSE, T>>("sparse");
    schema.relation::<Of<RELATION, T>>("relation").resource::<Of<RESOURCE, T>>("resource")
}

pub fn world_of<T: slotworld::Component>(len: u32, make: fn(u32) -> T) -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.track_writes();
    let still: Vec<Entity> =
        world.spawn_batch((0..len).map(|n| (Of::<COMPONENT, T>(make(n)), Pos(0)))).collect();
    for &entity in &still {
        world.sparse_mut().insert(entity, Of::<SPARSE, T>(make(1))).unwrap();
        world.relate(entity, Of::<RELATION, T>(make(2)), entity).unwrap();
    }
    world.insert_resource(Of::<RESOURCE, T>(make(3)));
    (world, still)
}

/// How many values a frame with a rollback visits, once the copies and caches have been filled.
fn visits_in_a_frame(len: u32, step: fn(&mut World, Entity)) -> usize {
    visits_after(|_, _| {}, len, step)
}

fn visits_after(before: fn(&Schema, &mut World), len: u32, step: fn(&mut World, Entity)) -> usize {
    let (schema, (mut world, still)) = (schema_of::<Counted>(), world_of(len, Counted));
    let (mut checkpoint, mut watcher) = (Checkpoint::new(), Watcher::<Of<COMPONENT, Counted>>::new());
    world.track::<Of<COMPONENT, Counted>>();
    before(&schema, &mut world);
    let mut frame = |step: &dyn Fn(&mut World)| {
        schema.capture(&world, &mut checkpoint).unwrap();
        step(&mut world);
        schema.restore(&mut world, &checkpoint).unwrap();
        step(&mut world);
        world.tick();
        schema.digest(&mut world).unwrap();
        watcher.update(&world, |_, _, _| {});
        schema.capture(&world, &mut checkpoint).unwrap();
    };
    frame(&|_| {});
    VISITS.set(0);
    frame(&|world| step(world, still[100]));
    VISITS.get()
}

#[test]
fn the_values_that_a_frame_visits_do_not_grow_with_the_world() {
    let steps: [fn(&mut World, Entity); 7] = [
        |world, it| world.get_mut::<Of<COMPONENT, Counted>>(it).unwrap().0.0 += 1,
        |world, it| world.query_mut::<&mut Of<COMPONENT, Counted>>().get_mut(it).unwrap().0.0 += 1,
        |world, it| world.sparse_mut::<Of<SPARSE, Counted>>().get_mut(it).unwrap().0.0 += 1,
        |world, it| world.relations_mut::<Of<RELATION, Counted>>().get_mut(it, it).unwrap().0.0 += 1,
        |world, _| world.resource_mut::<Of<RESOURCE, Counted>>().unwrap().0.0 += 1,
        |world, it| assert!(world.despawn(it)),
        |world, it| world.disable(it).unwrap(),
    ];
    for (number, step) in steps.into_iter().enumerate() {
        let [small, large] = [1024, 10_240].map(|len| visits_in_a_frame(len, step));
        assert!(small == large && (1..1500).contains(&large), "step {number} visits {small} and {large}");
    }
}

#[test]
fn reading_and_writing_other_types_visit_no_value() {
    let steps: [fn(&mut World, Entity); 3] = [
        |_, _| {},
        |world, _| world.query_mut::<(&mut Pos, &Of<COMPONENT, Counted>)>().for_each(|(pos, _)| pos.0 += 1),
        |world, _| {
            let idle = |resource: ResMut<Of<RESOURCE, Counted>>,
                        set: SparseMut<Of<SPARSE, Counted>>,
                        _: Query<&mut Of<COMPONENT, Counted>>| {
                assert!(resource.0.0 == 3 && !set.is_empty())
            };
            Schedule::new().add(idle).run(world).unwrap()
        },
    ];
    // A digest hashes the first row of a table's change record anew, since it is linked to the table before.
    assert_eq!(steps.map(|step| visits_in_a_frame(1024, step)), [1; 3]);
}

#[test]
fn tracking_stays_on_through_loads_restores_and_upkeep() {
    let befores: [fn(&Schema, &mut World); 5] = [
        |schema, world| schema.load(world, &schema.save(world).unwrap()).unwrap(),
        |schema, world| {
            let save = schema.save(world).unwrap();
            *world = World::new();
            world.track_writes();
            world.track::<Of<COMPONENT, Counted>>();
            schema.load(world, &save).unwrap();
        },
        |schema, world| {
            let (mut untracked, mut checkpoint) = (schema.new_world().unwrap(), Checkpoint::new());
            schema.load(&mut untracked, &schema.save(world).unwrap()).unwrap();
            schema.capture(&untracked, &mut checkpoint).unwrap();
            *world = World::new();
            world.track_writes();
            world.track::<Of<COMPONENT, Counted>>();
            schema.restore(world, &checkpoint).unwrap();
        },
        |_, world| world.shrink_to_fit(),
        |_, world| {
            let all: Vec<Entity> = world.query::<Entity>().iter().collect();
            world.insert_batch(all.into_iter().map(|entity| (entity, (Frozen,))));
            world.compact();
        },
    ];
    assert_eq!(befores.map(|before| visits_after(before, 1024, |_, _| {})), [1; 5]);
}
