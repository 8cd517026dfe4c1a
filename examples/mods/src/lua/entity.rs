//! An entity as Lua userdata, which a script can compare, print and use as a key, but cannot make up.

use mlua::{AnyUserData, Error, FromLua, IntoLua, Lua, MetaMethod, Result, Table, Value};
use mlua::{UserData, UserDataMethods};
use slotworld::Entity;

#[derive(Clone, Copy)]
pub struct LuaEntity(pub Entity);

/// The userdata itself. Only [`LuaEntity`] makes one, so that no entity has two.
struct Unique(Entity);

impl UserData for Unique {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(this.0.to_string()));
    }
}

impl LuaEntity {
    pub fn of(value: &Value) -> Option<Self> {
        Some(Self(value.as_userdata()?.borrow::<Unique>().ok()?.0))
    }
}

impl FromLua for LuaEntity {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Self::of(&value)
            .ok_or_else(|| Error::external(format!("expected an entity, got {}", value.type_name())))
    }
}

impl IntoLua for LuaEntity {
    /// An entity is always the same object. An `__eq` method would serve `==`, but table keys go by identity.
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let (known, bits) = (known_entities(lua)?, self.0.to_bits().cast_signed());
        if let Some(userdata) = known.raw_get::<Option<AnyUserData>>(bits)? {
            return Ok(Value::UserData(userdata));
        }
        let userdata = lua.create_userdata(Unique(self.0))?;
        known.raw_set(bits, &userdata)?;
        Ok(Value::UserData(userdata))
    }
}

/// The table is weak, so it does not grow with every entity that has ever lived.
fn known_entities(lua: &Lua) -> Result<Table> {
    if let Some(known) = lua.named_registry_value("entities")? {
        return Ok(known);
    }
    let known = lua.create_table()?;
    known.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
    lua.set_named_registry_value("entities", &known)?;
    Ok(known)
}
