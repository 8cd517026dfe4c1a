//! The simulation's events as Bevy's messages.

use crate::simulation::{Simulation, SimulationSystems, Stepping, add_follower};
use bevy_app::{App, FixedUpdate, Plugin};
use bevy_ecs::prelude::*;
use serde::Serialize;
use slotworld::{Effect, Effects, WorldId};
use std::sync::Arc;

/// What has become of one of the simulation's events. Each is `Happened` once, however often its tick is replayed.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
pub struct EffectMessage<T: Send + Sync + 'static>(pub Effect<T>);

type MakeReader<T> = Arc<dyn Fn(&mut slotworld::World) -> Effects<T> + Send + Sync>;

/// Writes an [`EffectMessage<T>`] for what happens to each of the simulation's events of the type `T`.
pub struct EffectsPlugin<T>(MakeReader<T>);

impl<T: slotworld::Component + Clone + Serialize> Default for EffectsPlugin<T> {
    /// As [`World::effects`](slotworld::World::effects).
    fn default() -> Self {
        Self(Arc::new(slotworld::World::effects))
    }
}

impl<T: slotworld::Component + Clone> EffectsPlugin<T> {
    /// As [`World::effects_by`](slotworld::World::effects_by): two events of one tick are the same if their keys are.
    #[must_use]
    pub fn by<K: Serialize + 'static>(key: fn(&T) -> K) -> Self {
        Self(Arc::new(move |world| world.effects_by(key)))
    }
}

#[derive(Resource)]
struct Reader<T: 'static> {
    make: MakeReader<T>,
    /// That of the world which it follows now.
    effects: Option<(WorldId, Effects<T>)>,
    /// The tick at which it last saw that world.
    last_seen: u64,
}

impl<T: slotworld::Component + Clone> Plugin for EffectsPlugin<T> {
    fn build(&self, app: &mut App) {
        app.add_message::<EffectMessage<T>>();
        app.insert_resource(Reader { make: Arc::clone(&self.0), effects: None, last_seen: 0 });
        add_follower(app, write_messages::<T>);
        // A system just before or after the step may insert or remove the simulation, and that tick must be heard too.
        let around = (write_messages::<T>.before(Stepping), write_messages::<T>.after(Stepping));
        app.add_systems(FixedUpdate, around.chain().in_set(SimulationSystems::Step));
    }
}

fn write_messages<T: slotworld::Component + Clone>(
    simulation: Option<ResMut<Simulation>>,
    mut reader: ResMut<Reader<T>>,
    mut messages: MessageWriter<EffectMessage<T>>,
) {
    let Reader { make, effects, last_seen } = &mut *reader;
    let mut write = |effect: Effect<&T>| _ = messages.write(EffectMessage(effect.map(T::clone)));
    let present = simulation.as_ref().map(|simulation| simulation.world.id());
    if let Some((_, old)) = effects.take_if(|(own, _)| Some(*own) != present) {
        old.finish(&mut write);
        *last_seen = 0;
    }
    let Some(mut simulation) = simulation else { return };
    let (_, effects) = effects.get_or_insert_with(|| (simulation.world.id(), make(&mut simulation.world)));
    let confirmed = simulation.confirmed(std::mem::replace(last_seen, simulation.world.ticks()));
    effects.update(&simulation.world, confirmed, write);
}
