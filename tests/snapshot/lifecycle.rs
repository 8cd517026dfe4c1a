//! `Added` and `Removed`, and kept changes: how they are sent, and how they are saved, rolled back and passed on.

use serde::{Deserialize, Serialize};
use slotworld::{Added, Change, Difference, EntityBuilder, Parallelism, RelationsMut, Removed, prelude::*};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Hp(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Curse {
    Of { caster: Entity },
    Plain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Holds(u8);

fn declared() -> Schema {
    Schema::new()
        .component::<Hp>("hp")
        .component::<u8>("other")
        .sparse::<Curse>("curse")
        .relation::<Holds>("holds")
}

fn schema() -> Schema {
    declared().set_up(|world| {
        world.report_lifecycle::<Hp>();
        world.report_lifecycle::<Curse>();
        world.report_lifecycle::<Holds>();
        world.keep_events::<Removed<Curse>>(3);
        world.keep_changes::<Hp>(3);
        world.add_relation(Relation::<Holds>::new().exclusive())
    })
}

/// The entities that have gained an `Hp` since the last call, and those that have lost one, with its value.
fn news(world: &mut World) -> (Vec<Entity>, Vec<(Entity, u32)>) {
    let added = world.events::<Added<Hp>>().pending().iter().map(|it| it.entity).collect();
    let removed = world.events::<Removed<Hp>>().pending().iter().map(|it| (it.entity, it.value.0)).collect();
    world.tick();
    (added, removed)
}

#[test]
fn every_way_to_gain_a_component_is_reported() {
    let (schema, builder) = (schema(), &mut EntityBuilder::new());
    let world = &mut schema.new_world().unwrap();
    let pool = world.add_pool(EntityPool::new("pool", 1).with(Hp(0))).unwrap();
    let bare = Vec::from_iter(world.spawn_batch((0..6).map(|_| (0_u8,))));

    let mut all = vec![world.spawn((Hp(1),)), world.spawner().spawn((Hp(1), 0_u8))];
    all.extend(world.spawn_batch([(Hp(1),), (Hp(2),)]));
    all.extend(world.spawn_columns((vec![Hp(1), Hp(2)],)).unwrap());
    all.push(world.spawn_built(builder.add(Hp(1))));
    all.push(world.spawn_from(pool, ()).unwrap().handle);
    world.insert(bare[0], (Hp(1),)).unwrap();
    world.insert_batch([(bare[1], (Hp(1),)), (bare[2], (Hp(1),)), (Entity::DANGLING, (Hp(1),))]);
    world.insert_built(bare[3], builder.add(Hp(1))).unwrap();
    schema.set(world, bare[4], "hp", serde_json::json!(1)).unwrap();
    all.extend(&bare[..5]);
    let scene = schema.save_entities(world, [all[0]]).unwrap();
    all.extend(schema.merge(world, &scene).unwrap().get(all[0]));
    all.extend(schema.duplicate(world, [all[0]]).unwrap().get(all[0]));
    all.push(world.spawn_prefab(&schema.prefab(&scene).unwrap(), ()).unwrap());
    assert_eq!(news(world), (all.clone(), vec![]));

    world.insert(all[0], (Hp(9), 0_u8)).unwrap();
    world.disable(all[0]).unwrap();
    world.remove::<u8>(all[0]);
    assert_eq!(news(world), (vec![], vec![]), "a new value and a move are neither");
}

#[test]
fn every_way_to_lose_a_component_is_reported_with_its_value() {
    let schema = schema();
    let world = &mut schema.new_world().unwrap();
    let pool =
        EntityPool::new("pool", 1).with_recycled(Hp::default, |hp| hp.0 = 0).overflow(Overflow::EvictOldest);
    let pool = world.add_pool(pool).unwrap();
    let mut all = Vec::from_iter(world.spawn_batch((0..10).map(|n| (Hp(n), 0_u8))));
    all.push(world.spawn_from(pool, (Hp(10),)).unwrap().handle);
    let (parent, last) = (world.spawn(()), world.spawn((Hp(12),)));
    news(world);

    world.remove::<Hp>(all[0]);
    world.remove_batch::<Hp>([all[0], all[1], all[2]]);
    assert!(world.remove_bundle::<(Hp, char)>(all[3]).is_none());
    world.remove_bundle::<(Hp, u8)>(all[3]);
    schema.remove(world, all[4], "hp").unwrap();
    world.despawn(all[5]);
    world.despawn_batch([all[5], all[6], all[7]]);
    world.set_parent(all[8], parent).unwrap();
    world.despawn(parent);
    world.set_lifetime(all[9], 1).unwrap();
    let newcomer = world.spawn_from(pool, (Hp(11),)).unwrap().handle;
    let expected = Vec::from_iter((0..9).chain([10]).map(|n| (all[n], n as u32)));
    assert_eq!(news(world), (vec![newcomer], expected.clone()));
    assert_eq!(
        world.events::<Removed<Hp>>().iter().last().map(|it| it.entity),
        Some(all[9]),
        "the tick has ended it"
    );

    world.clear();
    assert_eq!(news(world), (vec![], vec![(newcomer, 11), (last, 12)]));
}

#[test]
fn what_comes_and_goes_within_a_tick_is_seen_after_a_flush() {
    let mut world = schema().new_world().unwrap();
    let mut schedule = Schedule::new();
    schedule.add(|mut commands: Commands| {
        let brief = commands.spawn((Hp(4),));
        commands.despawn(brief);
    });
    schedule.flush().add(
        |born: EventReader<Added<Hp>>, gone: EventReader<Removed<Hp>>, mut seen: EventWriter<u32>| {
            assert_eq!(born.pending()[0].entity, gone.pending()[0].entity);
            seen.send(gone.pending()[0].value.0);
        },
    );
    schedule.run(&mut world).unwrap();
    assert_eq!(world.events::<u32>().pending(), [4]);
}

#[test]
fn an_edge_is_reported_with_its_target() {
    let mut world = schema().new_world().unwrap();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    world.relate(a, Holds(1), b).unwrap();
    world.relate(a, Holds(2), b).unwrap();
    world.relate(a, Holds(3), c).unwrap();
    world.relate(c, Holds(4), c).unwrap();
    world.relate(b, Holds(5), a).unwrap();
    world.unrelate::<Holds>(b, a);
    world.despawn(c);

    let added = world.events::<Added<Holds>>().pending().iter().map(|it| (it.entity, it.target.unwrap()));
    assert_eq!(Vec::from_iter(added), [(a, b), (a, c), (c, c), (b, a)]);
    let removed = world
        .events::<Removed<Holds>>()
        .pending()
        .iter()
        .map(|it| (it.entity, it.target.unwrap(), it.value.0));
    assert_eq!(Vec::from_iter(removed), [(a, b, 2), (b, a, 5), (c, c, 4), (a, c, 3)]);
}

#[test]
fn a_system_that_writes_a_set_reports_as_it_would_alone() {
    for parallelism in [Parallelism::Never, Parallelism::Always] {
        let mut world = schema().new_world().unwrap();
        let unit = world.spawn(());
        let mut schedule = Schedule::new();
        schedule.set_parallelism(parallelism);
        schedule.add(|gone: EventReader<Removed<Curse>>| assert!(gone.pending().is_empty()));
        schedule.add(move |mut curses: SparseMut<Curse>, _: EventReader<Removed<Curse>>| {
            curses.insert(unit, Curse::Of { caster: unit }).unwrap();
            curses.insert(unit, Curse::Plain).unwrap();
            curses.retain(|_, _| false);
        });
        schedule.add(move |mut holds: RelationsMut<Holds>| holds.relate(unit, Holds(1), unit));
        schedule.add(
            |born: EventReader<Added<Curse>>,
             gone: EventReader<Removed<Curse>>,
             held: EventReader<Added<Holds>>| {
                assert_eq!((born.pending().len(), held.pending().len()), (1, 1));
                assert!(gone.pending().iter().map(|it| &it.value).eq([&Curse::Plain]));
            },
        );
        schedule.run(&mut world).unwrap();
        world.check_invariants().unwrap();
    }
}

/// Leaves events of every age, of plain and of tagged values.
fn step(world: &mut World) {
    let ticks = world.ticks() as u32;
    let [a, b] = [ticks, ticks + 100].map(|hp| world.spawn((Hp(hp),)));
    world.sparse_mut().insert(a, Curse::Of { caster: b }).unwrap();
    world.relate(b, Holds(ticks as u8), a).unwrap();
    world.query_mut::<&mut Hp>().for_each(|hp| hp.0 += 1);
    world.tick();
    world.despawn(a);
}

fn played(schema: &Schema) -> World {
    let mut world = schema.new_world().unwrap();
    (0..6).for_each(|_| step(&mut world));
    world
}

#[track_caller]
fn assert_same(schema: &Schema, a: &mut World, b: &mut World) {
    assert_eq!(schema.diff(a, b).unwrap(), []);
    assert_eq!(schema.digest(a).unwrap(), schema.checksum(b).unwrap());
    assert_eq!(a.events::<Removed<Curse>>().pending(), b.events::<Removed<Curse>>().pending());
    assert!(schema.save(a).unwrap() == schema.save(b).unwrap());
}

#[test]
fn a_load_a_restore_and_a_delta_bring_the_events_and_send_none() {
    let schema = schema();
    let (mut world, mut other) = (played(&schema), played(&schema));
    step(&mut other);
    schema.load(&mut other, &schema.save(&world).unwrap()).unwrap();
    assert_same(&schema, &mut world, &mut other);

    let (mut base, mut delta, mut follower) = (Checkpoint::new(), Vec::new(), World::new());
    for _ in 0..5 {
        schema.capture(&world, &mut base).unwrap();
        schema.restore(&mut follower, &base).unwrap();
        assert_same(&schema, &mut world, &mut follower);
        step(&mut world);
        step(&mut follower);
        assert_same(&schema, &mut world, &mut follower);
        schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
        schema.apply_delta(&mut other, &delta).unwrap();
        assert_same(&schema, &mut world, &mut other);
    }
}

#[test]
fn texts_and_tools_with_no_code_keep_the_events() {
    let schema = schema();
    let mut world = played(&schema);
    let save = schema.save(&world).unwrap();
    let text = schema.to_text(&save).unwrap();
    let (json, ron) = (serde_json::to_string(&text).unwrap(), ron::to_string(&text).unwrap());
    assert!(schema.from_text(&mut serde_json::Deserializer::from_str(&json)).unwrap() == save);
    assert!(schema.from_text(&mut ron::Deserializer::from_str(&ron).unwrap()).unwrap() == save);
    let packed = rmp_serde::to_vec(&text).unwrap();
    assert!(schema.from_text(&mut rmp_serde::Deserializer::new(&packed[..])).unwrap() == save);

    let (mut tool, mut from_json, mut viewer) = (Schema::new(), Schema::new(), World::new());
    from_json.adopt(json.as_bytes()).unwrap();
    assert!(from_json.from_text(&mut serde_json::Deserializer::from_str(&json)).unwrap() == save);
    tool.adopt(&save).unwrap();
    tool.load(&mut viewer, &save).unwrap();
    assert!(tool.save(&viewer).unwrap() == save);
    let (mut base, mut delta) = (Checkpoint::new(), Vec::new());
    schema.capture(&world, &mut base).unwrap();
    step(&mut world);
    schema.delta_into(&mut base, &mut world, &mut delta).unwrap();
    tool.apply_delta(&mut viewer, &delta).unwrap();
    assert_eq!(tool.digest(&mut viewer).unwrap(), schema.digest(&mut world).unwrap());
}

#[test]
fn a_removed_value_follows_its_type_through_renames_migrations_and_splits() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Life(u64);
    let old = schema();
    let save = old.save(&played(&old)).unwrap();
    let renamed = || Schema::new().component::<Life>("life").version("life", 2).renamed("hp", "life");
    let migrated = renamed().migration("life", 1, |hp: Hp| Life(u64::from(hp.0) * 10));
    let split =
        renamed().component::<char>("rank").split("life", 1, |hp: Hp| (Life(u64::from(hp.0) * 10), 'a'));
    for plug_in in [migrated, split] {
        let mut new = Schema::new().dropped("curse").dropped("holds").set_up(|world| {
            world.report_lifecycle::<Life>();
            Ok(())
        });
        new.include(plug_in).unwrap();
        let mut world = new.new_world().unwrap();
        new.load(&mut world, &save).unwrap();
        assert!(world.events::<Removed<Life>>().pending().iter().map(|it| &it.value).eq([&Life(60)]));
        assert_eq!(world.events::<Added<Life>>().len(), 2);
    }
}

#[test]
fn an_upgrade_sends_none() {
    let old = schema();
    let mut world = played(&old);
    let new = schema().game_version(2).upgrade(1, |world| {
        world.clear();
        Ok(())
    });
    let (save, before) = (old.save(&world).unwrap(), world.events::<Removed<Hp>>().pending().to_vec());
    new.load(&mut world, &save).unwrap();
    assert!(world.is_empty() && world.events::<Removed<Hp>>().pending() == before);
}

#[test]
fn a_world_that_does_not_report_is_told_so_unless_its_set_up_means_it() {
    let (schema, mut bare) = (schema(), World::new());
    bare.track::<Hp>();
    let mut world = played(&schema);
    let save = schema.save(&world).unwrap();
    let error = schema.load(&mut bare, &save).unwrap_err().to_string();
    assert!(error.contains("world.report_lifecycle::<Curse>()"), "{error}");

    let mut patched = declared().new_world().unwrap();
    declared().load(&mut patched, &save).unwrap();
    assert!(patched.len() == world.len());
    assert!(schema.diff(&world, &patched).unwrap().contains(&Difference::SetUp("hp@removed".into())));

    let transient =
        Schema::new().transient_component("hp", Hp::default).sparse::<Curse>("curse").dropped("holds");
    transient.load(&mut transient.new_world().unwrap(), &save).unwrap();
    assert!(transient.digest(&mut world).unwrap_err().to_string().contains("`hp` is transient"));
}

#[test]
fn a_type_of_two_kinds_has_one_name_for_its_events_in_any_order() {
    let schemas = [
        Schema::new().component::<Hp>("a").relation::<Hp>("b"),
        Schema::new().relation::<Hp>("b").component::<Hp>("a"),
    ];
    let mut world = World::new();
    world.report_lifecycle::<Hp>();
    let unit = world.spawn((Hp(1),));
    world.relate(unit, Hp(2), unit).unwrap();
    world.despawn(unit);
    assert!(world.events::<Removed<Hp>>().pending().iter().map(|it| it.target).eq([None, Some(unit)]));
    assert!(schemas[0].save(&world).unwrap() == schemas[1].save(&world).unwrap());
    assert_eq!(schemas[0].types().count(), 2);
}

#[test]
fn a_slow_reader_of_changes_misses_none_or_is_told_how_many() {
    let schema = schema();
    let (mut world, mut cursor) = (schema.new_world().unwrap(), EventCursor::default());
    let [a, b] = [(); 2].map(|()| world.spawn((Hp(0),)));
    world.tick();
    world.get_mut::<Hp>(a).unwrap().0 = 1;
    world.despawn(b);
    world.tick();
    world.tick();
    let save = schema.save(&world).unwrap();
    schema.load(&mut world, &save).unwrap();

    let (changes, late) = (world.changes::<Hp>().unwrap(), &mut cursor.clone());
    assert_eq!(changes.missed(&cursor), 0);
    assert!(changes.since(&mut cursor).take(3).eq([Change::Added(a), Change::Added(b), Change::Removed(b)]));
    world.get_mut::<Hp>(a).unwrap().0 = 2;
    world.tick();
    let changes = world.changes::<Hp>().unwrap();
    assert!(changes.since(&mut cursor).eq([Change::Changed(a); 2]));
    assert_eq!((changes.missed(late), changes.since(late).len()), (2, 3));
}

#[test]
#[should_panic(expected = "call `World::keep_changes::<Hp>`")]
fn a_cursor_needs_the_changes_to_be_kept() {
    let mut world = World::new();
    world.track::<Hp>();
    world.changes::<Hp>().unwrap().since(&mut EventCursor::default()).count();
}

#[test]
fn a_reader_of_a_type_that_does_not_report_is_refused() {
    let mut world = World::new();
    world.reserve_events::<Removed<Hp>>(4);
    let error = Schedule::new().add(|_: EventReader<Removed<Hp>>| {}).run(&mut world).unwrap_err();
    assert!(
        error.to_string().contains("no `Removed<Hp>` is ever sent; call `World::report_lifecycle`"),
        "{error}"
    );
    assert!(std::panic::catch_unwind(|| World::new().events::<Added<Hp>>().len()).is_err());
}

#[test]
fn one_system_can_write_both_sets_of_a_type() {
    let mut world = World::new();
    world.report_lifecycle::<Hp>();
    let [a, b] = [(); 2].map(|()| world.spawn(()));
    let both = move |mut sparse: SparseMut<Hp>, mut edges: RelationsMut<Hp>| {
        sparse.insert(a, Hp(1)).and(edges.relate(b, Hp(2), a)).unwrap();
    };
    Schedule::new()
        .add(both)
        .add(move |mut sparse: SparseMut<Hp>| _ = sparse.remove(a))
        .run(&mut world)
        .unwrap();
    assert_eq!(news(&mut world), (vec![a, b], vec![(a, 1)]));
}
