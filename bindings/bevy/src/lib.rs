//! Runs a slotworld simulation inside Bevy, and shows it smoothly through rollbacks and loads.
//!
//! | To | Add |
//! |---|---|
//! | step the [`Simulation`] at Bevy's fixed rate | [`StepPlugin`] |
//! | keep a Bevy entity with a `Transform` for each entity that is to be seen | [`ShowPlugin`] |
//! | get a message for each event, once | [`EffectsPlugin`] |
//!
//! Nothing flows back from Bevy to the simulation, so nothing that is done to a Bevy entity can desync the game.
//!
//! ```
//! use bevy_app::App;
//! use bevy_transform::components::Transform;
//! use slotworld::{Schedule, World};
//! use slotworld_bevy::{ShowPlugin, ShownEntities, Simulation, StepPlugin};
//!
//! let mut world = World::new();
//! let ship = world.spawn((3.0_f32, "ship.png"));
//! let show = ShowPlugin::<f32, &str>::new(|&x| Transform::from_xyz(x, 0.0, 0.0));
//!
//! let mut app = App::new();
//! app.add_plugins((bevy_time::TimePlugin, StepPlugin, show));
//! app.insert_resource(Simulation::new(world, Schedule::new())).update();
//! let shown = app.world().resource::<ShownEntities>().get(ship).unwrap();
//! assert_eq!(app.world().get::<Transform>(shown).unwrap().translation.x, 3.0);
//! ```

mod effects;
mod show;
mod simulation;

pub use effects::{EffectMessage, EffectsPlugin};
pub use show::{ShowPlugin, Shown, ShownEntities};
pub use simulation::{Simulation, SimulationSystems, StepPlugin};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
