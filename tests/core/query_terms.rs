//! `Has`, and queries whose items are structs.

use crate::support::*;
use slotworld::{Has, Named, Parallelism, prelude::*, query_struct};

query_struct! {
    /// Attributes, comments and visibilities pass through.
    #[derive(Debug, PartialEq)]
    pub struct Mover<'a> {
        /// The handle.
        pub entity: Entity,
        pub(crate) pos: &'a mut Pos,
        vel: Option<&'a Vel>,
        frozen: Has<Frozen>,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Seen<'w, T> { value: &'w T, entity: Entity }

    struct Wide<'a> {
        a: Entity, b: Entity, c: Entity, d: Entity, e: Entity, f: Entity, g: Entity, h: Entity, i: Entity,
        j: Entity, k: Entity, l: Entity, seen: Option<Named<Seen<'a, Vel>>>, pos: &'a mut Pos,
    }
}

impl Mover<'_> {
    fn step(self) {
        self.pos.0 += if self.frozen { 0 } else { self.vel.map_or(1, |vel| vel.0) };
    }
}

fn three() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let entities = [world.spawn((Pos(0),)), world.spawn((Pos(0), Vel(10))), world.spawn((Pos(0), Frozen))];
    (world, entities)
}

#[test]
fn has_answers_for_every_entity_in_every_kind_of_loop() {
    let (mut world, [plain, _, frozen]) = three();
    let mut query = world.query_mut::<Has<Frozen>>();
    assert!(query.iter().eq([false, false, true]) && query.slices().eq([false, false, true]));
    assert_eq!([plain, frozen, Entity::DANGLING].map(|it| query.get(it)), [Some(false), Some(true), None]);
    assert_eq!(query.get_disjoint_mut([frozen, plain]).unwrap(), [true, false]);
    assert_eq!(query.par_fold(|| 0, |sum, has| sum + u8::from(has), |a, b| a + b), 1);
    assert!(world.query::<Has<Hits>>().iter().eq([false; 3]));
}

#[test]
fn has_conflicts_with_nothing_and_holds_while_the_column_is_lent() {
    fn write(mut query: Query<(&mut Vel, Has<Vel>)>) {
        query.for_each(|(_, has)| assert!(has));
    }
    fn ask(query: Query<Has<Vel>>) {
        assert!(query.iter().eq([false, true, false]));
    }
    let mut schedule = Schedule::new();
    schedule.set_parallelism(Parallelism::Always).add(write).add(ask).run(&mut three().0).unwrap();
    assert_eq!(schedule.plan(), "stage 1\n  write\n  ask\nflush\n");
}

#[test]
fn a_named_query_visits_what_its_tuple_does_in_every_kind_of_loop() {
    fn step(mut movers: Query<Named<Mover>>, mut commands: Commands) {
        movers.par_for_each_with(&mut commands, |_, mover| mover.step());
    }
    let (mut world, [plain, moving, frozen]) = three();
    let mut movers = world.query_mut::<Named<Mover>>();
    let expected = Mover { entity: moving, pos: &mut Pos(0), vel: Some(&Vel(10)), frozen: false };
    assert_eq!(movers.get_mut(moving), Some(expected));
    assert_eq!(movers.as_read_only().get(frozen), Some((frozen, &Pos(0), None, true)));
    assert_eq!(movers.slices_mut().map(|(entities, ..)| entities.len()).sum::<usize>(), 3);
    movers.iter_mut().for_each(Mover::step);
    movers.for_each(Mover::step);
    movers.par_for_each(Mover::step);
    movers.get_disjoint_mut([moving, plain]).unwrap().into_iter().for_each(Mover::step);
    Schedule::new().add(step).run(&mut world).unwrap();
    assert_eq!(positions(&world), [5, 50, 0]);

    let seen = world.query::<Named<Seen<Vel>>>();
    assert_eq!((seen.single().unwrap(), seen.get(plain)), (Seen { value: &Vel(10), entity: moving }, None));
}

#[test]
fn a_named_query_nests_and_passes_twelve_fields() {
    let (mut world, [_, moving, _]) = three();
    for Wide { a, b, c, d, e, f, g, h, i, j, k, l, seen, pos } in world.query_mut::<Named<Wide>>() {
        assert_eq!([b, c, d, e, f, g, h, i, j, k, l], [a; 11]);
        assert_eq!(seen.is_some(), a == moving);
        pos.0 = seen.map_or(1, |seen| seen.value.0);
    }
    assert_eq!(positions(&world), [1, 10, 1]);
}

#[test]
fn a_named_query_conflicts_as_its_tuple_does() {
    let mut world = World::new();
    assert_mentions(panic_message(|| world.query_mut::<(Named<Mover>, &Pos)>().count()), &["Pos", "twice"]);
    let clash = |_: Query<Named<Mover>>, _: Query<Named<Seen<Pos>>>| {};
    assert_mentions(Schedule::new().add(clash).run(&mut world).unwrap_err(), &["Pos", "ParamSet"]);
    let apart = |_: Query<Named<Seen<Vel>>>, _: Query<&mut Vel, Without<Vel>>| {};
    Schedule::new().add(apart).run(&mut world).unwrap();
}
