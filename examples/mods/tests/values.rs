//! What a script sees of the world, and what the world gets from a script.

mod common;

use common::Fixture;
use mods::village::{Field, Health, Resting};
use serde::{Deserialize, Serialize};
use slotworld::Data;

#[test]
fn a_script_selects_and_edits_native_components() {
    let mut it = Fixture::new("()");
    let resting = it.world.spawn((Field(7), Resting));
    it.run(
        "local awake = world:select({'field'}, {'resting'})
        assert(#awake == 1 and awake[1] == unit)
        local sleeper = world:select({'resting'})[1]
        assert(world:get(sleeper, 'resting') == null and world:get(unit, 'resting') == nil)
        assert(world:remove(sleeper, 'resting') and not world:remove(sleeper, 'resting'))
        world:set(unit, 'resting', null)
        world:set(unit, 'health', { now = world:get(sleeper, 'field'), max = 8 })",
    )
    .unwrap();
    assert_eq!(it.world.get(it.unit), Some(&Health { now: 7, max: 8 }));
    assert!(it.world.get::<Resting>(it.unit).is_some() && it.world.get::<Resting>(resting).is_none());
}

#[test]
fn an_entity_is_userdata_also_inside_a_value() {
    let mut it = Fixture::new("[entity]");
    let other = it.world.spawn((Resting,));
    it.run(&format!(
        "world:set(unit, 'thing', {{ unit, world:select({{'resting'}})[1] }})
        local same, other = table.unpack(world:get(unit, 'thing'))
        assert(type(same) == 'userdata' and same == unit and other ~= unit)
        assert(tostring(other) == '{other}' and other ~= '{other}')
        assert(({{ [unit] = true }})[same])"
    ))
    .unwrap();
    let stored = it.schema.get(&it.world, it.unit, "thing").unwrap().unwrap().to_data().unwrap();
    assert_eq!(stored, Data::List(vec![Data::Entity(it.unit), Data::Entity(other)]));
}

#[test]
fn getting_a_value_and_setting_it_again_changes_nothing() {
    for (shape, value) in [
        ("(bool, i64, f32, f64, char, str)", "{ false, math.mininteger, 0.1, 0.1, 'é', 'text' }"),
        ("[option<u8>]", "{ null, 2, null }"),
        ("{ a: option<entity>, b: option<entity> }", "{ b = unit }"),
        ("{ list: [u8], map: map<str, u8> }", "{ list = {}, map = {} }"),
        ("map<u8, str>", "map({ 'one', 'two' })"),
        ("map<entity, bool>", "{ [unit] = false }"),
        ("[<Idle: () | Follow: entity>]", "{ 'Idle', { Follow = unit } }"),
        ("()", "null"),
    ] {
        let mut it = Fixture::new(shape);
        it.run(&format!("world:set(unit, 'thing', {value})")).expect(shape);
        let before = it.schema.save(&it.world).unwrap();
        it.run(
            "local value = world:get(unit, 'thing')
            assert(world:remove(unit, 'thing'))
            world:set(unit, 'thing', value)",
        )
        .expect(shape);
        assert_eq!(it.schema.save(&it.world).unwrap(), before, "{shape}");
    }
}

/// Unlike a `BTreeMap`, this keeps a map's entries in the order in which they were read.
#[derive(Clone, Debug, PartialEq)]
struct AsRead(Vec<(String, u8)>);

impl Serialize for AsRead {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().cloned())
    }
}

impl<'de> Deserialize<'de> for AsRead {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> serde::de::Visitor<'de> for AsRead {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[test]
fn tables_are_read_and_walked_in_order_of_key() {
    let mut it = Fixture::new("()");
    it.schema = it.schema.component::<AsRead>("letters");
    it.run(
        "local letters, walked = {}, ''
        for code = 122, 97, -1 do letters[string.char(code)] = code end
        for letter in pairs(letters) do walked = walked .. letter end
        assert(walked == 'abcdefghijklmnopqrstuvwxyz', walked)
        world:set(unit, 'letters', letters)",
    )
    .unwrap();
    let sorted = (b'a'..=b'z').map(|code| (char::from(code).to_string(), code)).collect();
    assert_eq!(it.world.get(it.unit), Some(&AsRead(sorted)));
}

#[test]
fn a_script_has_no_files_clock_or_random_numbers() {
    let mut it = Fixture::new("()");
    for name in "io os package require debug dofile loadfile load next collectgarbage math.random".split(' ')
    {
        it.run(&format!("assert({name} == nil)")).expect(name);
    }
}
