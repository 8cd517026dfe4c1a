//! The Lua binding. It reaches components by name, so it knows nothing of the game.
//!
//! A script defines its components and returns the function that plays one step:
//!
//! | In Lua | Does |
//! |---|---|
//! | `define(name, version, shape)` | defines a component, while the script loads |
//! | `world:select(with, without)` | lists entities by the names of their components; `without` is optional |
//! | `world:get(entity, name)` | gives a copy of a component, or `nil` if the entity lacks it |
//! | `world:set(entity, name, value)` | adds or replaces a component |
//! | `world:remove(entity, name)` | removes a component, and says whether it was there |
//! | `null` | stands for `None` or a marker's value, since a table cannot hold `nil` |
//! | `map(table)` | marks a table as a map, which one with the keys 1 to n would not be otherwise |

mod convert;
mod entity;
mod sandbox;
mod world;

use mlua::{Error, Function, Lua, Result, Value, chunk::ChunkMode};
use slotworld::{Schema, World};
use world::LuaWorld;

/// A script that has been loaded.
pub struct Script {
    lua: Lua,
    step: Function,
}

impl Script {
    /// Runs a script's top level, and adds its components to the schema. After an error the schema is unchanged.
    pub fn load(name: &str, source: &str, schema: &mut Schema) -> Result<Self> {
        let (lua, mut extended) = (sandbox::new()?, schema.clone());
        let returned = lua.scope(|scope| {
            let define = scope.create_function_mut(|_, (name, version, shape): (String, u32, String)| {
                extended.define(&name, version, &shape).map_err(Error::external)
            })?;
            lua.globals().set("define", define)?;
            // The `@` makes Lua report the name as that of a file.
            lua.load(source).set_name(format!("@{name}")).set_mode(ChunkMode::Text).call(())
        })?;
        let Value::Function(step) = returned else {
            return Err(Error::runtime(format!("{name} must return the function that plays a step")));
        };

        // A schema is not rolled back, so it must not change during play.
        let too_late = |_: &Lua, ()| Err::<(), _>(Error::runtime("`define` works only while a script loads"));
        lua.globals().set("define", lua.create_function(too_late)?)?;
        *schema = extended;
        Ok(Self { lua, step })
    }

    /// Plays one step. A call that fails changes nothing, but the script's writes before it stay. To undo those
    /// too, restore a checkpoint.
    pub fn step(&self, schema: &Schema, world: &mut World) -> Result<()> {
        self.lua.scope(|scope| self.step.call(scope.create_userdata(LuaWorld { schema, world })?))
    }
}
