//! The `world` that a script is lent for one step.

use super::convert::{to_data, to_lua};
use super::entity::LuaEntity;
use mlua::{Error, Nil, UserData, UserDataMethods, Value};
use slotworld::{Schema, World};

pub struct LuaWorld<'a> {
    pub schema: &'a Schema,
    pub world: &'a mut World,
}

impl UserData for LuaWorld<'_> {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        // The result is a list and not an iterator, so that the script can change the world in its loop.
        methods.add_method("select", |lua, this, (with, without): (Vec<String>, Option<Vec<String>>)| {
            let (with, without) = (with.iter(), without.iter().flatten());
            let found = this.schema.select(this.world, with.map(String::as_str), without.map(String::as_str));
            lua.create_sequence_from(found.map_err(Error::external)?.map(LuaEntity))
        });

        methods.add_method("get", |lua, this, (entity, name): (LuaEntity, String)| {
            match this.schema.get(this.world, entity.0, &name).map_err(Error::external)? {
                Some(value) => to_lua(lua, &value.to_data().map_err(Error::external)?),
                None => Ok(Nil),
            }
        });

        methods.add_method_mut("set", |_, this, (entity, name, value): (LuaEntity, String, Value)| {
            let data = to_data(&value).map_err(|error| Error::external(format!("`{name}`: {error}")))?;
            this.schema.set(this.world, entity.0, &name, &data).map_err(Error::external)
        });

        methods.add_method_mut("remove", |_, this, (entity, name): (LuaEntity, String)| {
            this.schema.remove(this.world, entity.0, &name).map_err(Error::external)
        });
    }
}
