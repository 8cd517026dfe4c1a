//! A world with one villager, for a few lines of Lua to work on.

use mods::lua::Script;
use mods::village::{self, Field, Health};
use slotworld::prelude::*;

pub struct Fixture {
    pub schema: Schema,
    pub world: World,
    pub unit: Entity,
}

impl Fixture {
    /// The schema has a run-time component `thing` of this shape.
    pub fn new(shape: &str) -> Self {
        let (mut schema, mut world) = (village::schema(), World::new());
        schema.define("thing", 1, shape).unwrap();
        let unit = world.spawn((Field(0), Health { now: 5, max: 9 }));
        Self { schema, world, unit }
    }

    /// Runs the body as a step in which `world` and `unit` are known. It starts on line 2 of `test.lua`.
    pub fn run(&mut self, body: &str) -> Result<(), String> {
        let source =
            format!("return function(world) local unit = world:select({{'health'}})[1]\n{body}\nend");
        let script = Script::load("test.lua", &source, &mut self.schema).unwrap();
        script.step(&self.schema, &mut self.world).map_err(|error| error.to_string())
    }
}
