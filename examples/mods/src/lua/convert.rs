//! Between Lua's values and slotworld's [`Data`].

use super::entity::LuaEntity;
use mlua::{Error, IntoLua, Lua, Result, Table, Value};
use slotworld::{Data, Entity};

/// A table that contains itself would never end without this limit.
const MAX_DEPTH: usize = 32;

/// Each entry of a table counts as one, and so does each byte of a string. Depth alone is no bound, since a few
/// tables that each hold the next one twice unfold into billions of values.
const MAX_SIZE: usize = 65_536;

/// The field of a metatable that marks its table as a map.
const MAP_MARK: &str = "__map";

pub fn to_lua(lua: &Lua, data: &Data) -> Result<Value> {
    match data {
        Data::Null => Ok(Value::NULL),
        Data::Some(_) => Err(Error::external("Lua has no form for a `Some` that holds no value")),
        Data::Bool(value) => Ok(Value::Boolean(*value)),
        Data::Integer(value) => i64::try_from(*value)
            .map(Value::Integer)
            .map_err(|_| Error::external(format!("{value} does not fit a Lua integer"))),
        Data::LargeInteger(value) => Err(Error::external(format!("{value} is too large for Lua"))),
        Data::Float(value) => Ok(Value::Number(*value)),
        Data::Text(text) => text.as_str().into_lua(lua),
        Data::Entity(entity) => LuaEntity(*entity).into_lua(lua),
        Data::List(items) => {
            let table = lua.create_table()?;
            items.iter().try_for_each(|item| table.raw_push(to_lua(lua, item)?))?;
            Ok(Value::Table(table))
        }
        Data::Map(entries) => {
            let table = lua.create_table()?;
            for (key, value) in entries {
                table.raw_set(to_lua(lua, key)?, to_lua(lua, value)?)?;
            }
            // Only a map whose keys are numbers can be mistaken for a list on its way back.
            let has_numbers = matches!(entries.first(), Some((Data::Integer(_), _)));
            Ok(Value::Table(if has_numbers { mark_as_map(lua, table)? } else { table }))
        }
        other => Err(Error::external(format!("Lua has no form for {other:?}"))),
    }
}

pub fn mark_as_map(lua: &Lua, table: Table) -> Result<Table> {
    table.set_metatable(Some(lua.create_table_from([(MAP_MARK, true)])?))?;
    Ok(table)
}

/// Neither the data nor the error depends on the order in which Lua keeps a table.
pub fn to_data(value: &Value) -> Result<Data> {
    Reader { size: 0 }.read(value, 0)
}

struct Reader {
    size: usize,
}

impl Reader {
    fn read(&mut self, value: &Value, depth: usize) -> Result<Data> {
        Ok(match value {
            Value::Nil => Data::Null,
            _ if value.is_null() => Data::Null,
            Value::Boolean(value) => Data::Bool(*value),
            Value::Integer(value) => Data::Integer((*value).into()),
            // Processors disagree on the bits of a NaN, so one in the world would be a desync.
            Value::Number(value) if value.is_nan() => return Err(Error::external("a NaN cannot be stored")),
            Value::Number(value) => Data::Float(*value),
            Value::String(text) => {
                self.count(text.as_bytes().len())?;
                let text = text.to_str().map_err(|_| Error::external("a string must be UTF-8"))?;
                Data::Text(text.to_string())
            }
            Value::Table(table) => self.read_table(table, depth)?,
            _ => match LuaEntity::of(value) {
                Some(entity) => Data::Entity(entity.0),
                None => return Err(Error::external(format!("a {} cannot be stored", value.type_name()))),
            },
        })
    }

    fn read_table(&mut self, table: &Table, depth: usize) -> Result<Data> {
        if depth == MAX_DEPTH {
            let message = format!("the table is more than {MAX_DEPTH} levels deep, or contains itself");
            return Err(Error::external(message));
        }
        // Counting comes first, so that a huge table is refused before it is copied.
        table.for_each(|_: Value, _: Value| self.count(1))?;
        let entries = sorted_entries(table)?;

        let is_marked = table.metatable().map_or(Ok(false), |meta| meta.raw_get(MAP_MARK))?;
        let is_list = !is_marked && entries.iter().zip(1..).all(|(entry, n)| entry.rank == Rank::Integer(n));
        let mut read = |value: &Value| self.read(value, depth + 1);
        if is_list {
            entries.iter().map(|it| read(&it.value)).collect::<Result<_>>().map(Data::List)
        } else {
            entries
                .iter()
                .map(|it| Ok((read(&it.key)?, read(&it.value)?)))
                .collect::<Result<_>>()
                .map(Data::Map)
        }
    }

    fn count(&mut self, size: usize) -> Result<()> {
        self.size += size;
        if self.size > MAX_SIZE {
            return Err(Error::external(format!("the value has more than {MAX_SIZE} entries and bytes")));
        }
        Ok(())
    }
}

/// A key in a form that has the same order in every run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bool(bool),
    Integer(i64),
    Text(Vec<u8>),
    Entity(Entity),
}

pub struct Entry {
    rank: Rank,
    pub key: Value,
    pub value: Value,
}

pub fn sorted_entries(table: &Table) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    table.for_each(|key: Value, value: Value| {
        let rank = match (&key, LuaEntity::of(&key)) {
            (Value::Boolean(key), _) => Rank::Bool(*key),
            (Value::Integer(key), _) => Rank::Integer(*key),
            (Value::String(key), _) => Rank::Text(key.as_bytes().to_vec()),
            (_, Some(entity)) => Rank::Entity(entity.0),
            // The message does not name the key, because Lua's order decides which bad one is met first.
            _ => return Err(Error::external("a key must be a boolean, an integer, a string or an entity")),
        };
        entries.push(Entry { rank, key, value });
        Ok(())
    })?;
    entries.sort_by(|a, b| a.rank.cmp(&b.rank));
    Ok(entries)
}
