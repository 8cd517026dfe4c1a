//! Playing with a script's types, which have shapes and no layouts.

use crate::game::assert_says;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotworld::prelude::*;
use slotworld::{Change, Error, HostLayout, Origin, Parallelism, RunTimeObserver, RunTimeQuery, RunTimeRef};
use slotworld::{
    RunTimeColumn, RunTimeType, RunTimeValue, RunTimeWatcher, RunTimeWorld, SavedKind, System, Term,
};

#[derive(Clone)]
struct Types {
    name: RunTimeType,
    bag: RunTimeType,
    hp: RunTimeType,
    curse: RunTimeType,
    log: RunTimeType,
    shout: RunTimeType,
    owes: RunTimeType,
}

fn script() -> (Schema, Types) {
    let mut schema = Schema::new();
    let hp = schema.define_with_layout(SavedKind::Component, "hp", 1, &HostLayout::primitive("u8")).unwrap();
    let mut define = |kind, name, shape| schema.define_as(kind, name, 1, shape).unwrap();
    let types = Types {
        name: define(SavedKind::Component, "name", "str"),
        bag: define(SavedKind::Component, "bag", "[u16]"),
        hp,
        curse: define(SavedKind::Sparse, "curse", "option<str>"),
        log: define(SavedKind::Resource, "log", "[str]"),
        shout: define(SavedKind::Event, "shout", "{by:entity,words:str}"),
        owes: define(SavedKind::Relation, "owes", "[u32]"),
    };
    (schema, types)
}

#[derive(Clone, Serialize, Deserialize)]
struct Shout {
    by: Entity,
    words: String,
}

/// The same types in Rust.
fn native() -> Schema {
    let schema = Schema::new().component::<String>("name").component::<Vec<u16>>("bag").component::<u8>("hp");
    let schema = schema.sparse::<Option<String>>("curse").resource::<Vec<String>>("log");
    schema.event::<Shout>("shout").relation::<Vec<u32>>("owes")
}

fn value(of: &RunTimeType, value: impl Serialize) -> RunTimeValue {
    of.read(json!(value)).unwrap()
}

fn shown(value: Option<RunTimeRef<'_>>) -> Value {
    json!(value.map(RunTimeRef::value))
}

fn get(world: &World, entity: Entity, of: &RunTimeType) -> Value {
    shown(RunTimeWorld::from(world).get(entity, of).unwrap())
}

fn set(world: &mut World, entity: Entity, of: &RunTimeType, new: impl Serialize) {
    world.run_time().set(entity, value(of, new).as_ref()).unwrap();
}

fn spawn_named(world: &mut World, types: &Types, name: &str) -> Entity {
    world.run_time().spawn(Origin::Nothing, &[value(&types.name, name).as_ref()]).unwrap()
}

fn with(of: &RunTimeType) -> RunTimeQuery {
    RunTimeQuery::new().add(of, Term::With).unwrap().clone()
}

fn matching(world: &mut RunTimeWorld<'_>, query: &RunTimeQuery) -> Vec<Entity> {
    let mut all = Vec::new();
    world.for_each_chunk(query, |entities, _| all.extend(entities)).unwrap();
    all
}

/// A text that is too long to be held without an allocation.
fn long() -> String {
    "long ".repeat(20)
}

#[track_caller]
fn assert_wrong_use<T>(outcome: Result<T, Error>, words: &str) {
    match outcome.map(drop) {
        Err(Error::WrongUse { reason, .. }) => assert_says(reason, &[words]),
        other => panic!("{other:?} should say {words:?}"),
    }
}

#[test]
fn each_kind_of_type_is_saved_and_hashed_as_its_rust_type() {
    let ((schema, t), mut ours, mut theirs) = (script(), World::new(), World::new());
    let [a, b, c] = ["a", &long(), "c"].map(|name| spawn_named(&mut ours, &t, name));
    let mut world = ours.run_time();
    // These come before the world has met their types.
    assert!(!world.remove(a, &t.curse).unwrap() && !world.unrelate(a, &t.owes, b).unwrap());
    assert!(!world.remove_resource(&t.log).unwrap() && !world.remove(a, &t.bag).unwrap());
    world.insert(a, &[value(&t.bag, [1, 2]).as_ref(), value(&t.name, long()).as_ref()]).unwrap();
    assert!(world.remove(b, &t.name).unwrap());
    for entity in [c, a, b] {
        world.set(entity, value(&t.curse, long()).as_ref()).unwrap();
        world.relate(entity, value(&t.owes, [7; 30]).as_ref(), c).unwrap();
        world.relate(a, value(&t.owes, [8]).as_ref(), entity).unwrap();
        world.send(value(&t.shout, Shout { by: entity, words: long() }).as_ref()).unwrap();
    }
    world.set(a, value(&t.curse, ()).as_ref()).unwrap();
    world.set_resource(value(&t.log, [long()]).as_ref()).unwrap();
    assert_eq!(world.sparse_entities(&t.curse).unwrap(), [c, a, b]);
    assert!(world.targets(a, &t.owes).unwrap().eq([c, a, b]) && world.sources(b, &t.owes).unwrap().eq([a]));

    assert_eq!(["a", &long(), "c"].map(|name| theirs.spawn((name.to_string(),))), [a, b, c]);
    theirs.insert(a, (vec![1_u16, 2], long())).unwrap();
    theirs.remove::<String>(b);
    for entity in [c, a, b] {
        theirs.sparse_mut().insert(entity, Some(long())).unwrap();
        theirs.relate(entity, vec![7_u32; 30], c).unwrap();
        theirs.relate(a, vec![8_u32], entity).unwrap();
        theirs.send(Shout { by: entity, words: long() });
    }
    theirs.sparse_mut().insert(a, None::<String>).unwrap();
    theirs.insert_resource(vec![long()]);

    for doomed in [c, b, a] {
        assert_eq!(schema.save(&ours).unwrap(), native().save(&theirs).unwrap());
        assert_eq!(schema.digest(&mut ours).unwrap(), native().digest(&mut theirs).unwrap());
        for world in [&mut ours, &mut theirs] {
            world.despawn(doomed);
            world.tick();
            world.check_invariants().unwrap();
        }
    }
}

#[test]
fn a_kind_that_needs_a_rust_type_cannot_be_defined_and_a_name_has_one_kind() {
    let (mut schema, _) = script();
    for kind in [SavedKind::TransientComponent, SavedKind::TransientResource, SavedKind::PagedResource] {
        assert_says(schema.define_as(kind, "new", 1, "[u8]").unwrap_err(), &["`new`", "needs a Rust type"]);
    }
    assert!(matches!(schema.define_as(SavedKind::Event, "name", 1, "str"), Err(Error::InvalidSchema { .. })));
    assert_eq!(schema.types().count(), 7);
}

#[test]
fn a_type_of_the_wrong_kind_or_a_dead_entity_is_refused_and_changes_nothing() {
    let ((schema, t), mut world) = (script(), World::new());
    let [unit, dead] = ["a", "b"].map(|name| spawn_named(&mut world, &t, name));
    world.despawn(dead);
    let before = schema.save(&world).unwrap();
    let [name, log, curse] = [value(&t.name, "x"), value(&t.log, ["x"]), value(&t.curse, "x")];
    let (name, log, curse, owes) = (name.as_ref(), log.as_ref(), curse.as_ref(), value(&t.owes, [1]));
    let mut script = world.run_time();
    assert_wrong_use(script.spawn(Origin::Nothing, &[name, curse]), "`curse` is a sparse component");
    assert_wrong_use(script.spawn(Origin::Nothing, &[name, name]), "`name` is listed twice");
    assert_wrong_use(script.insert(unit, &[name, name]), "`name` is listed twice");
    assert_wrong_use(script.set(unit, log), "`log` is a resource");
    assert_wrong_use(script.get(unit, &t.log), "`log` is a resource");
    assert_wrong_use(script.remove(unit, &t.owes), "`owes` is a relation");
    assert_wrong_use(script.set_resource(name), "a resource is needed");
    assert_wrong_use(script.send(log), "an event is needed");
    assert_wrong_use(script.relate(unit, name, unit), "a relation is needed");
    assert_wrong_use(script.track(&t.curse), "a component is needed");
    assert_wrong_use(script.changes(&t.name), "`name` is not tracked");
    assert_wrong_use(script.reserve(&[&t.name, &t.log], 1), "`log` is a resource");
    assert_wrong_use(RunTimeWatcher::new(&t.curse), "a component is needed");
    assert_wrong_use(EntityPool::new("pool", 1).with_run_time(log), "a component is needed");
    assert_wrong_use(RunTimeQuery::new().add(&t.curse, Term::Read), "has no columns");
    assert_wrong_use(with(&t.name).add(&t.name, Term::Without), "listed twice");
    for outcome in [
        script.set(dead, name),
        script.set(dead, curse),
        script.insert(dead, &[name]),
        script.relate(unit, owes.as_ref(), dead),
    ] {
        assert!(matches!(outcome, Err(Error::NoSuchEntity { .. })));
    }
    assert!(script.get(dead, &t.name).unwrap().is_none() && !script.remove(dead, &t.name).unwrap());
    assert_eq!(schema.save(&world).unwrap(), before);
}

/// Tries each call that writes values and moves no entity. The unit has a name.
fn writes(world: &mut RunTimeWorld<'_>, t: &Types, unit: Entity) -> [Result<(), Error>; 9] {
    [
        world.set(unit, value(&t.name, "new").as_ref()),
        world.for_each_chunk(RunTimeQuery::new().add(&t.hp, Term::MaybeWrite).unwrap(), |_, _| {}),
        world.set(unit, value(&t.curse, "new").as_ref()),
        world.remove(unit, &t.curse).map(drop),
        world.set_resource(value(&t.log, ["new"]).as_ref()),
        world.remove_resource(&t.log).map(drop),
        world.send(value(&t.shout, Shout { by: unit, words: long() }).as_ref()),
        world.relate(unit, value(&t.owes, [1]).as_ref(), unit),
        world.unrelate(unit, &t.owes, unit).map(drop),
    ]
}

/// Tries each call that needs the whole world. The unit has no bag.
fn moves(world: &mut RunTimeWorld<'_>, t: &Types, unit: Entity) -> [Result<(), Error>; 8] {
    [
        world.spawn(Origin::Nothing, &[]).map(drop),
        world.spawn_columns(1, &[]).map(drop),
        world.set(unit, value(&t.bag, [1]).as_ref()),
        world.insert(unit, &[value(&t.bag, [1]).as_ref()]),
        world.remove(unit, &t.name).map(drop),
        world.reserve(&[&t.name], 1),
        world.track(&t.name),
        world.add_relation(&t.owes, Relation::new()),
    ]
}

fn reads(world: &mut RunTimeWorld<'_>, t: &Types, unit: Entity) -> [Result<(), Error>; 10] {
    [
        world.get(unit, &t.name).map(drop),
        world.get(unit, &t.curse).map(drop),
        world.sparse_entities(&t.curse).map(drop),
        world.resource(&t.log).map(drop),
        world.events(&t.shout).map(drop),
        world.edge(unit, &t.owes, unit).map(drop),
        world.targets(unit, &t.owes).map(drop),
        world.sources(unit, &t.owes).map(drop),
        world.for_each_chunk(RunTimeQuery::new().add(&t.hp, Term::MaybeRead).unwrap(), |_, _| {}),
        world.for_each_chunk(&with(&t.curse), |_, _| {}),
    ]
}

#[test]
fn a_world_that_is_lent_to_be_read_refuses_every_write() {
    let ((_, t), mut world) = (script(), World::new());
    let unit = spawn_named(&mut world, &t, "a");
    let world = &mut RunTimeWorld::from(&world);
    reads(world, &t, unit).into_iter().for_each(Result::unwrap);
    for outcome in writes(world, &t, unit).into_iter().chain(moves(world, &t, unit)) {
        assert_wrong_use(outcome, "lent only to be read");
    }
}

#[test]
fn a_system_reaches_just_what_it_has_declared() {
    let ((_, t), mut world) = (script(), World::new());
    let (unit, all) =
        (spawn_named(&mut world, &t, "a"), [&t.name, &t.bag, &t.hp, &t.curse, &t.log, &t.shout, &t.owes]);
    for (may_read, may_write) in [(false, false), (true, false), (false, true), (true, true)] {
        let (own, declared) = (t.clone(), |is_declared| if is_declared { &all[..] } else { &[] });
        let system = System::run_time(declared(may_read), declared(may_write), move |world, _| {
            for outcome in reads(world, &own, unit) {
                if may_read || may_write {
                    outcome.unwrap()
                } else {
                    assert_wrong_use(outcome, "reads or writes")
                }
            }
            for outcome in writes(world, &own, unit) {
                if may_write { outcome.unwrap() } else { assert_wrong_use(outcome, "this system writes") }
            }
            moves(world, &own, unit)
                .into_iter()
                .for_each(|it| assert_wrong_use(it, "a running system cannot"));
            // A filter by a component needs no declaration.
            assert_eq!(matching(world, &with(&own.name)), [unit]);
        });
        Schedule::new().add(system).run(&mut world).unwrap();
        assert_eq!(get(&world, unit, &t.name), if may_write { "new" } else { "a" });
    }
}

#[test]
fn a_system_that_fails_or_panics_gives_back_what_it_has_borrowed() {
    for parallelism in [Parallelism::Never, Parallelism::Always] {
        for panics in [false, true] {
            let ((_, t), mut world, mut schedule) = (script(), World::new(), Schedule::new());
            let (unit, own) = (spawn_named(&mut world, &t, "a"), t.clone());
            let system = System::run_time(&[], &[&t.name, &t.curse], move |world, commands| {
                world.set(unit, value(&own.curse, "x").as_ref())?;
                commands.spawn_run_time(Origin::Nothing, &[value(&own.name, long()).as_ref()])?;
                assert!(!panics, "this panic is part of the test");
                world.resource(&own.log).map(drop)
            });
            schedule.set_parallelism(parallelism).add(system.named("rude"));
            schedule.add(System::run_time(&[], &[&t.bag], |_, _| {}));
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| schedule.run(&mut world))) {
                Ok(outcome) => assert_says(outcome.unwrap_err(), &["rude"]),
                Err(_) => assert!(panics),
            }
            assert_eq!([get(&world, unit, &t.name), get(&world, unit, &t.curse)], ["a", "x"]);
            world.check_invariants().unwrap();
        }
    }
}

/// Systems that use every kind of type. Some share none that they write, and so can run side by side.
fn game(t: &Types, parallelism: Parallelism) -> Schedule {
    type Step = fn(&Types, &mut RunTimeWorld<'_>, &mut Commands<'_>) -> Result<(), Error>;
    let mut schedule = Schedule::new();
    let mut add = |name: &str, reads: &[&RunTimeType], writes: &[&RunTimeType], step: Step| {
        let own = t.clone();
        let system = System::run_time(reads, writes, move |world, commands| step(&own, world, commands));
        schedule.add(system.named(name.to_string()));
    };
    add("breed", &[], &[], |t, world, commands| {
        let (name, hp) = (value(&t.name, "x".repeat(world.ticks() as usize * 5)), value(&t.hp, 6));
        commands.spawn_run_time(Origin::Nothing, &[name.as_ref()])?;
        let child = commands.spawn_run_time(Origin::Nothing, &[name.as_ref(), hp.as_ref()])?;
        commands.insert_run_time(child, &[value(&t.bag, [0]).as_ref()])
    });
    add("age", &[], &[&t.hp], |t, world, commands| {
        world.for_each_chunk(RunTimeQuery::new().add(&t.hp, Term::Write)?, |entities, columns| {
            let [RunTimeColumn::Write(hps)] = columns else { unreachable!() };
            hps.iter_mut().for_each(|hp| *hp -= 1);
            entities.iter().zip(&**hps).filter(|(_, hp)| **hp == 0).for_each(|(&it, _)| commands.despawn(it));
        })
    });
    add("hoard", &[], &[&t.bag], |t, world, _| {
        for unit in matching(world, &with(&t.bag)) {
            let mut bag = shown(world.get(unit, &t.bag)?);
            bag.as_array_mut().unwrap().extend(vec![json!(world.ticks()); 9]);
            world.set(unit, t.bag.read(bag)?.as_ref())?;
        }
        Ok(())
    });
    add("curse", &[&t.name], &[&t.curse], |t, world, _| {
        for unit in matching(world, &with(&t.hp)) {
            if !world.remove(unit, &t.curse)? {
                world.set(unit, t.curse.read(shown(world.get(unit, &t.name)?))?.as_ref())?;
            }
        }
        Ok(())
    });
    add("shout", &[&t.curse], &[&t.shout], |t, world, _| {
        for by in matching(world, &with(&t.curse)) {
            world.send(
                t.shout.read(json!({ "by": by, "words": shown(world.get(by, &t.curse)?) }))?.as_ref(),
            )?;
        }
        Ok(())
    });
    add("lend", &[&t.bag], &[&t.owes], |t, world, _| {
        for pair in matching(world, &with(&t.bag)).windows(2) {
            world.relate(pair[0], t.owes.read(shown(world.get(pair[1], &t.bag)?))?.as_ref(), pair[1])?;
        }
        Ok(())
    });
    add("listen", &[&t.shout], &[&t.log], |t, world, _| {
        let heard = Vec::from_iter(world.events(&t.shout)?.map(|shout| shown(Some(shout))["words"].clone()));
        world.set_resource(value(&t.log, heard).as_ref())
    });
    schedule.set_parallelism(parallelism);
    schedule
}

fn step(schedule: &mut Schedule, world: &mut World) {
    schedule.run(world).unwrap();
    assert_eq!(schedule.skipped_commands(), 0);
    world.tick();
}

#[test]
fn systems_side_by_side_give_what_they_give_one_after_another() {
    let (schema, t) = script();
    let [serial, parallel] = [Parallelism::Never, Parallelism::Always].map(|parallelism| {
        let (mut world, mut schedule) = (World::new(), game(&t, parallelism));
        let mut play = |_| {
            step(&mut schedule, &mut world);
            schema.save(&world).unwrap()
        };
        Vec::from_iter((0..20).map(&mut play))
    });
    assert!(serial == parallel);
    let mut world = World::new();
    native().load(&mut world, &parallel[19]).unwrap();
    assert_eq!(world.len(), 26);
    assert_eq!(world.resource::<Vec<String>>().map(Vec::len), Some(3));
    assert!(!world.relations::<Vec<u32>>().is_empty());
}

#[test]
fn a_game_with_tracked_writes_rolls_back_and_replicates_exactly() {
    let ((schema, t), mut ring) = (script(), CheckpointRing::new(4));
    let [mut world, mut replica, mut plain] = [(); 3].map(|()| World::new());
    let (mut schedule, mut reference) = (game(&t, Parallelism::Always), game(&t, Parallelism::Never));
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    [&mut world, &mut replica].into_iter().for_each(World::track_writes);
    for world in [&mut world, &mut replica, &mut plain] {
        [&t.bag, &t.hp].into_iter().for_each(|of| world.run_time().track(of).unwrap());
    }
    for frame in 0..16 {
        schema.capture(&world, &mut base).unwrap();
        ring.capture(&schema, &world, frame).unwrap();
        (0..2).for_each(|_| step(&mut schedule, &mut world));
        ring.restore(&schema, &mut world, frame).unwrap();
        step(&mut schedule, &mut world);
        step(&mut reference, &mut plain);
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema.apply_delta(&mut replica, &delta).unwrap();
        for world in [&mut world, &mut replica] {
            assert_eq!(schema.digest(world).unwrap(), schema.digest(&mut plain).unwrap());
            assert_eq!(schema.save(world).unwrap(), schema.save(&plain).unwrap());
            world.check_invariants().unwrap();
        }
    }
    let differences = schema.check_step(&mut world, |world| step(&mut schedule, world)).unwrap();
    assert!(differences.is_empty(), "{differences:?}");
}

#[test]
fn a_budget_covers_the_tables_states_and_commands_of_run_time_types() {
    let (schema, t) = script();
    let play = |world: &mut World| {
        let mut schedule = game(&t, Parallelism::Never);
        schedule.prepare(world).unwrap();
        (0..30).for_each(|_| step(&mut schedule, world));
        Vec::from_iter(world.memory_report().grown().map(|it| it.name.to_string()))
    };
    let [mut test, mut world] = [(); 2].map(|()| World::new());
    [&mut test, &mut world].into_iter().for_each(|world| world.run_time().track(&t.bag).unwrap());
    let grown = play(&mut test);
    assert!(
        ["curse", "shout", "owes"].iter().all(|name| grown.iter().any(|it| it.contains(name))),
        "{grown:?}"
    );
    let shipped = serde_json::to_string(&schema.budget(&test, 0.0).unwrap()).unwrap();
    schema.apply_budget(&mut world, &serde_json::from_str(&shipped).unwrap()).unwrap();
    assert_eq!(play(&mut world), [""; 0]);
    assert_eq!(schema.save(&world).unwrap(), schema.save(&test).unwrap());
}

#[test]
fn what_is_reserved_by_hand_does_not_grow() {
    let ((_, t), mut world) = (script(), World::new());
    for of in [&t.name, &t.curse, &t.shout, &t.owes, &t.log] {
        world.run_time().reserve(&[of], 100).unwrap();
        assert!(matches!(world.run_time().reserve(&[of], usize::MAX), Err(Error::TooLarge { .. })), "{of:?}");
    }
    world.tick();
    for _ in 0..100 {
        let unit = spawn_named(&mut world, &t, "a");
        set(&mut world, unit, &t.curse, "x");
        let mut script = world.run_time();
        script.relate(unit, value(&t.owes, [1]).as_ref(), unit).unwrap();
        script.send(value(&t.shout, Shout { by: unit, words: "x".into() }).as_ref()).unwrap();
        script.set_resource(value(&t.log, ["x"]).as_ref()).unwrap();
    }
    world.tick();
    assert_eq!(Vec::from_iter(world.memory_report().grown().map(|it| it.name.to_string())), [""; 0]);
}

#[test]
fn commands_keep_their_own_values_among_refused_skipped_and_typed_ones() {
    let ((_, t), mut world, mut schedule) = (script(), World::new(), Schedule::new());
    let pool = EntityPool::new("one", 1).with_run_time(value(&t.name, "member").as_ref()).unwrap();
    let (pool, own) = (world.add_pool(pool).unwrap(), t.clone());
    let [unit, dead] = ["a", "b"].map(|name| spawn_named(&mut world, &t, name));
    world.despawn(dead);
    schedule.add(System::run_time(&[], &[], move |_, commands| {
        let ([lost, last], bag) =
            (["lost", &long()].map(|name| value(&own.name, name)), value(&own.bag, [4]));
        assert_wrong_use(commands.spawn_run_time(Origin::Nothing, &[lost.as_ref(); 2]), "listed twice");
        assert_wrong_use(commands.insert_run_time(unit, &[value(&own.curse, "x").as_ref()]), "sparse");
        commands.insert_run_time(dead, &[lost.as_ref(), bag.as_ref()])?;
        let member = commands.spawn_run_time(Origin::Pool(pool), &[bag.as_ref()])?;
        let refused = commands.spawn_run_time(Origin::Pool(pool), &[lost.as_ref()])?;
        commands.insert_run_time(refused, &[lost.as_ref()])?;
        commands.insert(member, (5_u64,));
        commands.insert_run_time(unit, &[])?;
        commands.insert_run_time(unit, &[last.as_ref()])
    }));
    schedule.run(&mut world).unwrap();
    let member = world.pool_members(pool).next().unwrap();
    assert_eq!((schedule.skipped_commands(), world.len(), world.get::<u64>(member)), (3, 2, Some(&5)));
    assert_eq!([get(&world, member, &t.name), get(&world, member, &t.bag)], [json!("member"), json!([4])]);
    assert_eq!(get(&world, unit, &t.name), long());
}

#[test]
fn a_prefab_takes_overrides_directly_and_through_a_command() {
    let ((schema, t), mut world) = (script(), World::new());
    let [root, child] = ["root", "child"].map(|name| spawn_named(&mut world, &t, name));
    world.set_parent(child, root).unwrap();
    set(&mut world, root, &t.curse, long());
    let prefab = schema.prefab(&schema.save_entities(&world, [root, child]).unwrap()).unwrap();
    let (name, bag) = (value(&t.name, long()), value(&t.bag, [3]));
    world.run_time().spawn(Origin::Prefab(&prefab), &[name.as_ref(), bag.as_ref()]).unwrap();
    let spawn = System::run_time(&[], &[], move |_, commands| {
        commands.spawn_run_time(Origin::Prefab(&prefab), &[bag.as_ref(), name.as_ref()]).map(drop)
    });
    Schedule::new().add(spawn).run(&mut world).unwrap();
    let roots = matching(&mut world.run_time(), &with(&t.bag));
    assert_eq!((roots.len(), world.len()), (2, 6));
    for root in roots {
        let child = world.hierarchy().children(root).next().unwrap();
        assert_eq!([get(&world, root, &t.name), get(&world, root, &t.curse)], [long(), long()]);
        assert_eq!(get(&world, child, &t.name), "child");
    }
}

#[test]
fn a_pool_starts_members_from_its_template_and_evicts_by_a_run_time_importance() {
    let ((_, t), mut world) = (script(), World::new());
    let pool = EntityPool::new("bags", 2).overflow(Overflow::EvictLeastImportant);
    let pool = pool.with_run_time(value(&t.bag, vec![0; 40]).as_ref()).unwrap();
    let pool = pool.run_time_importance(&t.bag, |bag| shown(Some(bag)).as_array().unwrap().len() as f64);
    let pool = world.add_pool(pool).unwrap();
    let spawn = |world: &mut World, len: Option<usize>| {
        let bag = len.map(|len| value(&t.bag, vec![1; len]));
        world.run_time().spawn(Origin::Pool(pool), bag.as_ref().map(RunTimeValue::as_ref).as_slice())
    };
    let [usual, small] = [None, Some(2)].map(|len| spawn(&mut world, len).unwrap());
    assert_eq!(get(&world, usual, &t.bag), json!(vec![0; 40]));
    assert!(matches!(spawn(&mut world, Some(1)), Err(Error::PoolFull { .. })));
    let middle = spawn(&mut world, Some(3)).unwrap();
    assert!(!world.contains(small));
    set(&mut world, usual, &t.bag, [1]);
    let last = spawn(&mut world, None).unwrap();
    assert!(world.pool_members(pool).eq([middle, last]));
}

fn changes(world: &World, of: &RunTimeType) -> Vec<Change> {
    RunTimeWorld::from(world).changes(of).unwrap().collect()
}

#[test]
fn tracking_watchers_and_observers_follow_values_of_any_length() {
    for tracks_writes in [false, true] {
        let ((schema, t), mut world, mut checkpoint) = (script(), World::new(), Checkpoint::new());
        if tracks_writes {
            world.track_writes();
        }
        world.run_time().track(&t.name).unwrap();
        let mut watcher = RunTimeWatcher::new(&t.name).unwrap();
        let mut observer =
            RunTimeObserver::new(&mut world, with(&t.name).add(&t.curse, Term::Without).unwrap().clone());
        let mut look = |world: &World| {
            let (mut watched, mut observed) = (Vec::new(), Vec::new());
            watcher.update(world, |entity, old, new| watched.push((entity, json!([shown(old), shown(new)]))));
            observer.update(world, |it| observed.push(it));
            watched.sort_by_key(|(entity, _)| entity.to_bits());
            (watched, observed)
        };
        let [a, b, c] = ["a", "b", "c"].map(|name| spawn_named(&mut world, &t, name));
        world.tick();
        assert_eq!(changes(&world, &t.name), [a, b, c].map(Change::Added));
        assert_eq!(look(&world).1, [a, b, c].map(Observed::Appeared));
        schema.capture(&world, &mut checkpoint).unwrap();

        set(&mut world, a, &t.name, long());
        set(&mut world, b, &t.name, "b");
        set(&mut world, b, &t.bag, [1]);
        world.run_time().remove(c, &t.name).unwrap();
        world.tick();
        assert_eq!(changes(&world, &t.name), [Change::Removed(c), Change::Changed(a)]);
        let watched = vec![(a, json!(["a", long()])), (c, json!(["c", null]))];
        assert_eq!(look(&world), (watched, vec![Observed::Vanished(c)]));

        set(&mut world, b, &t.curse, "x");
        assert_eq!(look(&world), (vec![], vec![Observed::Vanished(b)]));

        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(changes(&world, &t.name), [a, b, c].map(Change::Added));
        let (watched, observed) = look(&world);
        assert_eq!(watched, [(a, json!([long(), "a"])), (c, json!([null, "c"]))]);
        assert!(observed.len() == 2 && [b, c].iter().all(|&it| observed.contains(&Observed::Appeared(it))));
    }
}

fn set_up(world: &mut World, t: &Types) -> Result<(), Error> {
    world.run_time().add_relation(&t.owes, Relation::new().exclusive().despawn_sources())?;
    world.run_time().track(&t.name)
}

/// A world with that set-up, in which the first entity owes the second, and has had a new name since the last tick.
fn indebted(t: &Types) -> (World, [Entity; 2]) {
    let mut world = World::new();
    set_up(&mut world, t).unwrap();
    let [a, b] = ["a", "b"].map(|name| spawn_named(&mut world, t, name));
    world.run_time().relate(a, value(&t.owes, [1]).as_ref(), b).unwrap();
    world.tick();
    set(&mut world, a, &t.name, long());
    (world, [a, b])
}

type Transfer = fn(&Schema, &mut World, &mut World) -> Result<(), Error>;

/// Each way to give the second world the state of the first.
const TRANSFERS: [Transfer; 3] = [
    |schema, from, to| schema.load(to, &schema.save(from)?),
    |schema, from, to| {
        let mut checkpoint = Checkpoint::new();
        schema.capture(from, &mut checkpoint).and_then(|()| schema.restore(to, &checkpoint))
    },
    |schema, from, to| {
        let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
        schema.capture(to, &mut base)?;
        schema.delta_into(&mut base, from, &mut delta).and_then(|()| schema.apply_delta(to, &delta))
    },
];

#[test]
fn a_new_world_with_the_set_up_goes_on_tracking_and_keeps_the_rules() {
    let (schema, t) = script();
    let own = t.clone();
    let schema = schema.set_up(move |world| set_up(world, &own));
    for transfer in TRANSFERS {
        let ((mut from, [a, b]), mut world) = (indebted(&t), schema.new_world().unwrap());
        transfer(&schema, &mut from, &mut world).unwrap();
        assert_eq!(schema.save(&world).unwrap(), schema.save(&from).unwrap());
        world.tick();
        assert_eq!(changes(&world, &t.name), [Change::Changed(a)]);
        world.despawn(b);
        assert!(!world.contains(a));
    }
}

#[test]
fn a_new_world_without_the_set_up_takes_none_from_a_save_and_a_bare_world_takes_the_rules() {
    let (schema, t) = script();
    let (from, [a, b]) = indebted(&t);
    for (mut world, takes_rules) in [(schema.new_world().unwrap(), false), (World::new(), true)] {
        schema.load(&mut world, &schema.save(&from).unwrap()).unwrap();
        assert_wrong_use(world.run_time().changes(&t.name), "not tracked");
        world.despawn(b);
        assert_eq!(world.contains(a), !takes_rules);
        world.tick();
        schema.load(&mut World::new(), &schema.save(&world).unwrap()).unwrap();
    }
}

#[test]
fn tracking_that_starts_after_a_load_goes_on_from_the_record_in_the_save() {
    let ((schema, t), mut world) = (script(), World::new());
    let (from, [a, _]) = indebted(&t);
    schema.load(&mut world, &schema.save(&from).unwrap()).unwrap();
    world.run_time().track(&t.name).unwrap();
    world.tick();
    assert_eq!(changes(&world, &t.name), [Change::Changed(a)]);
}

#[test]
fn an_adopted_type_takes_its_set_up_from_the_save_even_in_a_new_world() {
    let ((schema, t), mut bare) = (script(), Schema::new());
    let (from, [a, b]) = indebted(&t);
    let save = schema.save(&from).unwrap();
    assert_eq!(bare.adopt(&save).unwrap(), ["name", "owes"]);
    let mut world = bare.new_world().unwrap();
    bare.load(&mut world, &save).unwrap();
    assert_eq!(bare.save(&world).unwrap(), save);
    world.despawn(b);
    assert!(!world.contains(a));
}

#[test]
fn a_type_that_is_defined_after_it_was_adopted_is_set_up_by_the_game() {
    let ((schema, t), mut late) = (script(), Schema::new());
    let (from, [a, b]) = indebted(&t);
    let save = schema.save(&from).unwrap();
    late.adopt(&save).unwrap();
    let (mut defined, mut including) = (late.clone(), late);
    defined.define_as(SavedKind::Relation, "owes", 1, "[u32]").unwrap();
    including.include(schema).unwrap();
    for schema in [defined, including] {
        let owes = t.owes.clone();
        let schema = schema.set_up(move |world| world.run_time().add_relation(&owes, Relation::new()));
        let mut world = schema.new_world().unwrap();
        schema.load(&mut world, &save).unwrap();
        world.despawn(b);
        assert!(world.contains(a));
    }
}

#[test]
fn a_relation_refuses_other_rules_and_rules_that_its_edges_break() {
    let ((_, t), mut world) = (script(), World::new());
    let (mut ruled, [a, b]) = indebted(&t);
    set_up(&mut ruled, &t).unwrap();
    assert_wrong_use(
        ruled.run_time().add_relation(&t.owes, Relation::new()),
        "`owes` cannot get these rules",
    );
    ruled.run_time().relate(a, value(&t.owes, [2]).as_ref(), a).unwrap();
    assert!(ruled.run_time().targets(a, &t.owes).unwrap().eq([a]));

    assert_eq!([(); 2].map(|()| world.spawn(())), [a, b]);
    let mut script = world.run_time();
    [a, b].into_iter().for_each(|target| script.relate(a, value(&t.owes, [1]).as_ref(), target).unwrap());
    assert_wrong_use(script.add_relation(&t.owes, Relation::new().exclusive()), "cannot get these rules");
}
