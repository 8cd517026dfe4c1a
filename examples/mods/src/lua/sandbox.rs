//! The globals of a script: no files, no clock, no random numbers and no hash order.
//!
//! This keeps an honest script from a desync. It does not bound the time or the memory of a hostile one.

use super::convert::{mark_as_map, sorted_entries};
use mlua::{Lua, LuaOptions, Nil, Result, StdLib, Table, Value};

pub fn new() -> Result<Lua> {
    let lua = Lua::new_with(StdLib::MATH | StdLib::STRING | StdLib::TABLE | StdLib::UTF8, LuaOptions::new())?;
    let globals = lua.globals();

    // The base library is always there, and these parts of it read files, run bytecode or differ between peers.
    for name in ["dofile", "loadfile", "load", "collectgarbage", "next"] {
        globals.set(name, Nil)?;
    }
    let math: Table = globals.get("math")?;
    math.set("random", Nil)?;
    math.set("randomseed", Nil)?;

    // Lua's own `pairs` has another order in each run, so this one goes by key.
    let pairs = lua.create_function(|lua, table: Table| {
        let mut entries = sorted_entries(&table)?.into_iter();
        lua.create_function_mut(move |_, ()| Ok(entries.next().map_or((Nil, Nil), |it| (it.key, it.value))))
    })?;
    globals.set("pairs", pairs)?;

    globals.set("null", Value::NULL)?;
    globals.set("map", lua.create_function(mark_as_map)?)?;
    Ok(lua)
}
