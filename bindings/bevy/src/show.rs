//! A Bevy entity for each entity of the simulation that is to be seen, with a transform between two ticks.
//!
//! A shown entity moves from the pose that it had after the last step but one to that after the last. The first of those
//! is the one that was shown, and not the one that a rollback has put in its place, so a correction is a glide too.

use crate::simulation::{Scene, Simulation, SimulationSystems, add_follower};
use bevy_app::{App, FixedFirst, Plugin, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use bevy_transform::components::Transform;
use slotworld::{Observed, SideTable, Watcher};
use std::collections::HashMap;
use std::marker::PhantomData;

/// Marks a Bevy entity that shows one of the simulation's.
///
/// Give it its mesh or its sprite when it is `Added`, as components or as children. The plug-in sets its `Transform`, and
/// despawns it with its children.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Transform)]
#[non_exhaustive]
pub struct Shown<L: slotworld::Component> {
    /// The entity in the simulation.
    pub entity: slotworld::Entity,
    /// A copy of its look.
    pub look: L,
}

/// Finds the Bevy entity that shows an entity of the simulation.
#[derive(Resource, Debug, Default)]
pub struct ShownEntities {
    all: SideTable<Twin>,
    /// Those whose poses have changed since the last fixed step began. Only they take time in a frame.
    gliding: Vec<Glide>,
    /// Whether a fixed step is under way. A change at any other time has no step to glide through.
    is_stepping: bool,
}

#[derive(Debug)]
struct Twin {
    entity: Entity,
    /// The transform of its latest pose.
    goal: Transform,
    /// Its place among those that glide.
    glide: Option<usize>,
}

#[derive(Debug)]
struct Glide {
    simulated: slotworld::Entity,
    entity: Entity,
    start: Transform,
    goal: Transform,
}

impl ShownEntities {
    /// The Bevy entity that shows this one, if there is any.
    #[must_use]
    pub fn get(&self, simulated: slotworld::Entity) -> Option<Entity> {
        self.all.get(simulated).map(|twin| twin.entity)
    }

    fn show(
        &mut self,
        simulated: slotworld::Entity,
        shown: impl Component,
        goal: Transform,
        commands: &mut Commands,
    ) {
        let entity = commands.spawn((shown, goal)).id();
        self.all.insert(simulated, Twin { entity, goal, glide: None });
    }

    /// Gives its goal, if it was shown. Its glide, if it has one, finds no entity, and goes with the next step.
    fn hide(&mut self, simulated: slotworld::Entity, commands: &mut Commands) -> Option<Transform> {
        let twin = self.all.remove(simulated)?;
        commands.entity(twin.entity).try_despawn();
        Some(twin.goal)
    }

    /// Gives an entity a new goal, if it is shown. After a jump it is there at once.
    fn aim(&mut self, simulated: slotworld::Entity, goal: Transform, is_jump: bool) {
        let Some(twin) = self.all.get_mut(simulated).filter(|twin| twin.goal != goal) else { return };
        let at = *twin.glide.get_or_insert_with(|| {
            self.gliding.push(Glide { simulated, entity: twin.entity, start: twin.goal, goal });
            self.gliding.len() - 1
        });
        (twin.goal, self.gliding[at].goal) = (goal, goal);
        if is_jump || !self.is_stepping {
            self.gliding[at].start = goal;
        }
    }
}

/// Keeps a Bevy entity with [`Shown<L>`] and a `Transform` for each enabled entity that has a pose `P` and a look `L`. An
/// app has one such plug-in.
///
/// The **pose** is a component from which a transform in world space follows. The **look** is one that says how to draw
/// the entity, such as an enum of models. A Bevy entity lasts as long as the handle and the look stay the same, even if
/// rollbacks spawn that entity again and again. Another look, a load or another world brings a new one in the same frame.
///
/// It makes the world [track its writes](slotworld::World::track_writes), so that it takes time only for what changes.
pub struct ShowPlugin<P, L> {
    rules: Rules<P>,
    look: PhantomData<fn() -> L>,
}

struct Rules<P> {
    transform: fn(&P) -> Transform,
    is_jump: fn(&P, &P) -> bool,
}

impl<P, L> ShowPlugin<P, L> {
    /// Shows each entity at the transform that this function gives for its pose.
    #[must_use]
    pub fn new(transform: fn(&P) -> Transform) -> Self {
        Self { rules: Rules { transform, is_jump: |_, _| false }, look: PhantomData }
    }

    /// Says which changes from an old pose to a new one are jumps, such as through a portal. Those are not interpolated.
    #[must_use]
    pub fn jumps(mut self, is_jump: fn(&P, &P) -> bool) -> Self {
        self.rules.is_jump = is_jump;
        self
    }
}

/// What follows one scene.
struct Followers<P: slotworld::Component, L: slotworld::Component> {
    scene: Scene,
    entities: slotworld::Observer<(slotworld::With<P>, slotworld::With<L>)>,
    poses: Watcher<P>,
    looks: Watcher<L>,
    /// During an update, the entities that have appeared or were reissued.
    news: HashMap<slotworld::Entity, Observed>,
}

#[derive(Resource)]
struct Showing<P: slotworld::Component, L: slotworld::Component> {
    rules: Rules<P>,
    followers: Option<Followers<P, L>>,
}

impl<P, L> Plugin for ShowPlugin<P, L>
where
    P: slotworld::Component + Clone + PartialEq,
    L: slotworld::Component + Clone + PartialEq,
{
    fn build(&self, app: &mut App) {
        app.init_resource::<ShownEntities>();
        app.insert_resource(Showing::<P, L> { rules: Rules { ..self.rules }, followers: None });
        add_follower(app, follow::<P, L>);
        app.add_systems(FixedFirst, end_glides);
        let after_steps = RunFixedMainLoopSystems::AfterFixedMainLoop;
        app.add_systems(
            RunFixedMainLoop,
            interpolate.in_set(SimulationSystems::Interpolate).in_set(after_steps),
        );
    }

    /// With one name for all types, Bevy refuses a second such plug-in.
    fn name(&self) -> &str {
        "slotworld_bevy::ShowPlugin"
    }
}

fn follow<P, L>(
    simulation: Option<ResMut<Simulation>>,
    mut showing: ResMut<Showing<P, L>>,
    mut shown: ResMut<ShownEntities>,
    mut commands: Commands,
) where
    P: slotworld::Component + Clone + PartialEq,
    L: slotworld::Component + Clone + PartialEq,
{
    let Showing { rules, followers } = &mut *showing;
    if followers.take_if(|own| Some(own.scene) != simulation.as_deref().map(Simulation::scene)).is_some() {
        for (_, twin) in std::mem::take(&mut *shown).all {
            commands.entity(twin.entity).try_despawn();
        }
    }
    let Some(mut simulation) = simulation else { return };
    let Followers { entities, poses, looks, news, .. } = followers.get_or_insert_with(|| {
        simulation.world.track_writes();
        let (scene, entities) = (simulation.scene(), simulation.world.observer());
        Followers { scene, entities, poses: Watcher::new(), looks: Watcher::new(), news: HashMap::new() }
    });

    let world = &simulation.world;
    let show = |shown: &mut ShownEntities, entity, from: Option<Transform>, commands: &mut Commands| {
        let (pose, look) =
            world.get::<P>(entity).zip(world.get::<L>(entity)).expect("the observer asks for both");
        let transform = from.unwrap_or_else(|| (rules.transform)(pose));
        shown.show(entity, Shown { entity, look: look.clone() }, transform, commands);
    };
    entities.update(world, |observed| match observed {
        Observed::Vanished(entity) => _ = shown.hide(entity, &mut commands),
        Observed::Appeared(entity) => {
            show(&mut shown, entity, None, &mut commands);
            news.insert(entity, observed);
        }
        // A replay has spawned it again. If it is something else now, its look will tell.
        Observed::Reissued(entity) => _ = news.insert(entity, observed),
    });
    looks.update(world, |entity, _, _| {
        if news.get(&entity) != Some(&Observed::Appeared(entity))
            && let Some(last) = shown.hide(entity, &mut commands)
        {
            // The same entity with a new look goes on from where it was.
            show(&mut shown, entity, Some(last).filter(|_| !news.contains_key(&entity)), &mut commands);
        }
    });
    news.clear();
    poses.update(world, |entity, old, new| {
        if let Some((old, new)) = old.zip(new).filter(|_| shown.all.contains(entity)) {
            shown.aim(entity, (rules.transform)(new), (rules.is_jump)(old, new));
        }
    });
    shown.is_stepping = false;
}

/// A new step begins, so each glide of the last one has reached its goal.
fn end_glides(mut shown: ResMut<ShownEntities>, mut transforms: Query<&mut Transform>) {
    let ShownEntities { all, gliding, is_stepping } = &mut *shown;
    *is_stepping = true;
    for Glide { simulated, entity, goal, .. } in gliding.drain(..) {
        all.get_mut(simulated).into_iter().for_each(|twin| twin.glide = None);
        transforms.get_mut(entity).into_iter().for_each(|mut transform| _ = transform.set_if_neq(goal));
    }
}

fn interpolate(shown: Res<ShownEntities>, time: Res<Time<Fixed>>, mut transforms: Query<&mut Transform>) {
    let part = time.overstep_fraction();
    for Glide { entity, start, goal, .. } in &shown.gliding {
        if let Ok(mut transform) = transforms.get_mut(*entity) {
            transform.set_if_neq(Transform {
                translation: start.translation.lerp(goal.translation, part),
                rotation: start.rotation.slerp(goal.rotation, part),
                scale: start.scale.lerp(goal.scale, part),
            });
        }
    }
}
