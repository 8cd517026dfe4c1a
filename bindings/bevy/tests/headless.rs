//! The plug-ins in an app with no window, in which two frames pass for each fixed step.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use bevy_transform::prelude::*;
use serde::{Deserialize, Serialize};
use slotworld::{Effect, prelude as sim};
use slotworld_bevy::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Pos(f32);
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Vel(f32);
type Look = char;
type Sound = u8;

/// The cosmetic child of a shown entity.
#[derive(Component)]
struct Model(Look);

/// What the next fixed step does before the simulation's own.
#[derive(Resource, Default)]
struct BeforeStep(Option<Action>);

type Action = Box<dyn FnOnce(&mut Simulation) + Send + Sync>;

#[derive(Resource, Default)]
struct Heard(Vec<String>);

fn schema() -> sim::Schema {
    sim::Schema::new()
        .component::<Pos>("pos")
        .component::<Vel>("vel")
        .component::<Look>("look")
        .event::<Sound>("sound")
}

fn simulation() -> Simulation {
    let mut schedule = sim::Schedule::new();
    schedule.add(|mut all: sim::Query<(&mut Pos, &Vel)>| all.for_each(|(pos, vel)| pos.0 += vel.0));
    Simulation::new(sim::World::new(), schedule)
}

fn dress(new: Query<(Entity, &Shown<Look>), Added<Shown<Look>>>, mut commands: Commands) {
    for (entity, shown) in &new {
        commands.entity(entity).with_child((Model(shown.look), Transform::IDENTITY));
    }
}

fn listen(mut messages: MessageReader<EffectMessage<Sound>>, mut heard: ResMut<Heard>) {
    heard.0.extend(messages.read().map(|message| match message.0 {
        Effect::Happened { event, .. } => format!("+{event}"),
        Effect::Cancelled { event, .. } => format!("-{event}"),
        Effect::Confirmed { event, .. } => format!("!{event}"),
    }));
}

struct Game(App);

impl Game {
    fn new() -> Self {
        Self::with(ShowPlugin::new(|pos: &Pos| Transform::from_xyz(pos.0, 0.0, 0.0)))
    }

    /// Its next frame has no step, and the one after that has one.
    fn with(show: ShowPlugin<Pos, Look>) -> Self {
        let before_step = |mut simulation: If<ResMut<Simulation>>, mut work: ResMut<BeforeStep>| {
            work.0.take().into_iter().for_each(|work| work(&mut simulation));
        };
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin))
            .add_plugins((StepPlugin, show, EffectsPlugin::<Sound>::default()))
            .insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(20)))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)))
            .insert_resource(simulation())
            .init_resource::<BeforeStep>()
            .init_resource::<Heard>()
            .add_systems(FixedUpdate, before_step.before(SimulationSystems::Step))
            .add_systems(Update, (dress, listen))
            .update();
        Self(app)
    }

    fn sim(&mut self) -> &mut sim::World {
        &mut self.0.world_mut().resource_mut::<Simulation>().into_inner().world
    }

    fn before_step(&mut self, work: impl FnOnce(&mut Simulation) + Send + Sync + 'static) {
        self.0.insert_resource(BeforeStep(Some(Box::new(work))));
    }

    /// Plays some frames, and gives what a renderer would draw in each.
    fn frames(&mut self, count: usize) -> String {
        let frame = |_| {
            self.0.update();
            let world = self.0.world_mut();
            let mut models = world.query::<(&Model, &GlobalTransform)>();
            let mut drawn =
                Vec::from_iter(models.iter(world).map(|(it, at)| format!("{}{}", it.0, at.translation().x)));
            drawn.sort();
            drawn.join(" ")
        };
        Vec::from_iter((0..count).map(frame)).join(", ")
    }

    fn twin(&self, entity: sim::Entity) -> Option<Entity> {
        self.0.world().resource::<ShownEntities>().get(entity)
    }

    fn heard(&mut self) -> String {
        std::mem::take(&mut self.0.world_mut().resource_mut::<Heard>().0).join(" ")
    }

    fn checkpoint(&mut self) -> sim::Checkpoint {
        let mut checkpoint = sim::Checkpoint::new();
        schema().capture(self.sim(), &mut checkpoint).unwrap();
        checkpoint
    }
}

#[test]
fn an_entity_glides_between_ticks_and_comes_to_rest_at_its_pose() {
    let mut game = Game::new();
    let ship = game.sim().spawn((Pos(0.0), Vel(2.0), 's'));
    game.sim().spawn((Pos(9.0), Vel(1.0)));
    assert_eq!(game.frames(6), "s0, s0, s1, s2, s3, s4");
    assert_eq!(game.sim().ticks(), 3);
    game.sim().insert(ship, (Vel(0.0),)).unwrap();
    assert_eq!(game.frames(4), "s5, s6, s6, s6");
}

#[test]
fn a_slow_frame_plays_several_steps_and_shows_the_last_two() {
    let mut game = Game::new();
    game.sim().spawn((Pos(0.0), Vel(2.0), 's'));
    game.0.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(70)));
    assert_eq!(game.frames(2), "s5, s12");
}

#[test]
fn rotation_and_scale_are_interpolated_too() {
    let mut game = Game::with(ShowPlugin::new(|pos: &Pos| {
        let mut transform = Transform::from_scale([1.0 + pos.0; 3].into());
        transform.rotate_z(pos.0);
        transform
    }));
    let ship = game.sim().spawn((Pos(0.0), Vel(1.0), 's'));
    game.frames(3);
    let shown = game.0.world().get::<Transform>(game.twin(ship).unwrap()).unwrap();
    assert!(shown.scale.x == 1.5 && (shown.rotation.to_axis_angle().1 - 0.5).abs() < 1e-4, "{shown:?}");
}

#[test]
fn a_jump_is_not_interpolated() {
    let show = ShowPlugin::new(|pos: &Pos| Transform::from_xyz(pos.0, 0.0, 0.0));
    let mut game = Game::with(show.jumps(|old, new| (old.0 - new.0).abs() > 50.0));
    let ship = game.sim().spawn((Pos(0.0), Vel(2.0), 's'));
    game.frames(3);
    game.before_step(move |it| it.world.insert(ship, (Pos(100.0),)).unwrap());
    assert_eq!(game.frames(4), "s102, s102, s102, s103");
}

#[test]
fn an_entity_is_shown_while_it_is_enabled_and_has_a_pose_and_a_look() {
    let mut game = Game::new();
    let [a, b, c, d, e] = ['a', 'b', 'c', 'd', 'e'].map(|look| game.sim().spawn((Pos(1.0), look)));
    assert_eq!(game.frames(1), "a1 b1 c1 d1 e1");
    game.sim().despawn(a);
    game.sim().insert(b, ('B',)).unwrap();
    game.sim().disable(b).unwrap();
    game.sim().remove::<Look>(c);
    game.sim().remove::<Pos>(d);
    game.sim().insert(e, ('E', Pos(5.0))).unwrap();
    assert_eq!(game.frames(1), "E5");
    game.sim().insert(b, ('x', Pos(2.0))).unwrap();
    game.sim().enable(b).unwrap();
    game.sim().insert(c, ('C',)).unwrap();
    assert_eq!(game.frames(2), "C1 E5 x2, C1 E5 x2");
}

#[test]
fn a_replayed_spawn_keeps_its_bevy_entity_and_a_correction_glides() {
    let mut game = Game::new();
    let start = game.checkpoint();
    let bullet = game.sim().spawn((Pos(0.0), Vel(2.0), 'b'));
    assert_eq!(game.frames(5), "b0, b0, b1, b2, b3");
    let twin = game.twin(bullet);
    game.before_step(move |it| {
        schema().restore(&mut it.world, &start).unwrap();
        assert_eq!(it.world.spawn((Pos(0.0), Vel(4.0), 'b')), bullet);
        (0..2).for_each(|_| it.step().unwrap());
    });
    assert_eq!(game.frames(4), "b4, b8, b12, b14");
    assert_eq!(game.twin(bullet), twin);
}

#[test]
fn a_rollback_leaves_no_ghost_and_brings_back_what_was_wrongly_despawned() {
    let mut game = Game::new();
    let victim = game.sim().spawn((Pos(7.0), 'v'));
    let start = game.checkpoint();
    let [bullet, _] = ['b', 'c'].map(|look| game.sim().spawn((Pos(1.0), look)));
    game.sim().despawn(victim);
    assert_eq!(game.frames(1), "b1 c1");
    game.before_step(move |it| {
        schema().restore(&mut it.world, &start).unwrap();
        assert_eq!(it.world.spawn((Pos(90.0), 'r')), bullet);
    });
    assert_eq!(game.frames(2), "r90 v7, r90 v7");
}

#[test]
fn a_load_replaces_every_bevy_entity_within_one_frame() {
    let mut game = Game::new();
    let ship = game.sim().spawn((Pos(0.0), Vel(2.0), 's'));
    let save = schema().save(game.sim()).unwrap();
    game.sim().spawn((Pos(5.0), 'x'));
    game.frames(9);
    let twin = game.twin(ship);
    game.before_step(move |it| schema().load(&mut it.world, &save).unwrap());
    assert_eq!(game.frames(4), "s2, s2, s2, s3");
    assert_ne!(game.twin(ship), twin);
}

#[test]
fn a_paused_game_shows_a_restore_exactly() {
    let mut game = Game::new();
    game.sim().spawn((Pos(0.0), Vel(2.0), 's'));
    let start = game.checkpoint();
    game.frames(7);
    game.0.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(game.frames(1), "s5");
    schema().restore(game.sim(), &start).unwrap();
    assert_eq!(game.frames(2), "s0, s0");
}

#[test]
fn the_simulation_or_its_world_can_be_replaced_or_removed() {
    let mut game = Game::new();
    game.sim().spawn((Pos(1.0), 'a'));
    game.sim().send::<Sound>(1);
    assert_eq!((game.frames(3), game.heard()), ("a1, a1, a1".into(), "+1".into()));

    *game.sim() = sim::World::new();
    game.sim().spawn((Pos(2.0), 'a'));
    game.sim().send::<Sound>(2);
    assert_eq!((game.frames(2), game.heard()), ("a2, a2".into(), "!1 +2".into()));

    game.0.world_mut().remove_resource::<Simulation>();
    assert_eq!((game.frames(2), game.heard()), (", ".into(), "!2".into()));
    game.0.insert_resource(simulation());
    game.sim().spawn((Pos(3.0), 'b'));
    assert_eq!(game.frames(1), "b3");
}

#[test]
fn nothing_that_bevy_does_to_a_shown_entity_changes_the_game() {
    let (mut game, mut alone) = (Game::new(), simulation());
    let [ship, rock] = ['s', 'r'].map(|look| {
        alone.world.spawn((Pos(0.0), Vel(2.0), look));
        game.sim().spawn((Pos(0.0), Vel(2.0), look))
    });
    game.frames(2);
    let [shown_ship, shown_rock] = [ship, rock].map(|it| game.twin(it).unwrap());
    game.0
        .world_mut()
        .entity_mut(shown_ship)
        .insert(Transform::from_xyz(99.0, 0.0, 0.0))
        .with_child(Name::new("smoke"));
    game.0.world_mut().despawn(shown_rock);
    assert_eq!(game.frames(2), "s1, s2");

    (0..2).for_each(|_| alone.step().unwrap());
    assert_eq!(schema().save(game.sim()).unwrap(), schema().save(&alone.world).unwrap());
    game.sim().despawn(rock);
    assert_eq!(game.frames(1), "s3");
}

#[test]
fn a_replayed_event_is_one_message_and_a_wrong_guess_is_cancelled() {
    let mut game = Game::new();
    let start = game.checkpoint();
    [1, 2].into_iter().for_each(|sound| game.sim().send::<Sound>(sound));
    game.frames(5);
    assert_eq!(game.heard(), "+1 +2");
    game.before_step(move |it| {
        schema().restore(&mut it.world, &start).unwrap();
        it.world.send::<Sound>(1);
        it.step().unwrap();
        it.world.send::<Sound>(3);
        it.step().unwrap();
    });
    game.frames(2 * 118);
    assert_eq!(game.heard(), "-2 +3");
    game.frames(1);
    assert_eq!(game.heard(), "!1");
    game.before_step(|it| it.confirm(100));
    game.frames(2);
    assert_eq!(game.heard(), "!3");
}

#[test]
fn a_frame_looks_only_at_what_has_moved() {
    static COMPARED: AtomicUsize = AtomicUsize::new(0);

    #[derive(Clone)]
    struct Counted(f32);

    impl PartialEq for Counted {
        fn eq(&self, other: &Self) -> bool {
            COMPARED.fetch_add(1, Relaxed);
            self.0 == other.0
        }
    }

    let (mut world, mut schedule, mut app) = (sim::World::new(), sim::Schedule::new(), App::new());
    world.spawn_batch((0..10_000).map(|_| (Counted(0.0), 't')));
    world.spawn_batch((0..3).map(|_| (Counted(0.0), Vel(1.0), 's')));
    schedule.add(|mut all: sim::Query<(&mut Counted, &Vel)>| all.for_each(|(pos, vel)| pos.0 += vel.0));
    let moved = |moved: Query<(), Changed<Transform>>, mut heard: ResMut<Heard>| {
        heard.0.push(moved.count().to_string())
    };
    app.add_plugins((
        TimePlugin,
        StepPlugin,
        ShowPlugin::<Counted, Look>::new(|it| Transform::from_xyz(it.0, 0.0, 0.0)),
    ))
    .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
    .insert_resource(Simulation::new(world, schedule))
    .init_resource::<Heard>()
    .add_systems(Update, moved);
    (0..3).for_each(|_| app.update());
    COMPARED.store(0, Relaxed);
    (0..5).for_each(|_| app.update());
    assert_eq!(app.world().resource::<Heard>().0[3..], ["3"; 5]);
    assert!(COMPARED.load(Relaxed) <= 5 * 32, "{COMPARED:?}");
}

#[test]
fn a_new_look_does_not_interrupt_a_glide() {
    let mut game = Game::new();
    let hero = game.sim().spawn((Pos(0.0), Vel(2.0), 'w'));
    game.frames(3);
    game.before_step(move |it| it.world.insert(hero, ('j',)).unwrap());
    assert_eq!(game.frames(3), "j2, j3, j4");
}

#[test]
fn a_retry_sounds_again_and_a_load_forgets_the_confirmed_tick() {
    let mut game = Game::new();
    let (start, save) = (game.checkpoint(), schema().save(game.sim()).unwrap());
    for _ in 0..2 {
        game.sim().send::<Sound>(1);
        game.frames(5);
        schema().restore(game.sim(), &start).unwrap();
        game.frames(1);
        assert_eq!(game.heard(), "+1 !1");
    }
    game.0.world_mut().resource_mut::<Simulation>().confirm(45);
    schema().load(game.sim(), &save).unwrap();
    game.sim().send::<Sound>(2);
    game.frames(4);
    assert_eq!(game.heard(), "+2");
}

#[test]
fn the_only_tick_of_a_simulation_that_comes_and_goes_around_the_step_is_heard() {
    let mut game = Game::new();
    let insert = |mut commands: Commands| {
        let mut new = simulation();
        new.world.send::<Sound>(9);
        commands.insert_resource(new);
    };
    let remove = |mut commands: Commands| commands.remove_resource::<Simulation>();
    game.0.add_systems(
        FixedUpdate,
        (insert.before(SimulationSystems::Step), remove.after(SimulationSystems::Step)),
    );
    game.frames(2);
    assert_eq!(game.heard(), "+9 !9");
}
