//! A script's mistakes give a clear message, and leave the schema and the world usable.

mod common;

use common::Fixture;
use mods::lua::Script;
use mods::village::{self, Health};
use slotworld::Data;

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}

/// The one-line body must fail with these words and its line, and change nothing.
#[track_caller]
fn refused(it: &mut Fixture, body: &str, parts: &[&str]) {
    let before = it.schema.save(&it.world).unwrap();
    let message = it.run(body).expect_err(body);
    assert_says(&message, parts);
    assert!(message.contains("test.lua:2:"), "no line in: {message}");
    assert_eq!(it.schema.save(&it.world).unwrap(), before, "{body}");
    it.run("world:set(unit, 'field', world:get(unit, 'field') + 1)").unwrap();
}

#[test]
fn a_script_that_fails_to_load_defines_nothing() {
    for (mistake, parts) in [
        ("local = 3", &["syntax error", "bad.lua:2:"][..]),
        ("define('curse', 1, '{ power: int }')", &["the shape of `curse`", "bad.lua:2:"]),
        ("define('health', 1, 'u8')", &["`health`", "bad.lua:2:"]),
        ("define('a@b', 1, 'u8')", &["the name `a@b`", "bad.lua:2:"]),
        ("return 3", &["bad.lua must return the function"]),
    ] {
        let (mut schema, source) = (village::schema(), format!("define('fine', 1, 'u8')\n{mistake}"));
        let error = Script::load("bad.lua", &source, &mut schema).err().expect(mistake);
        assert_says(&error.to_string(), parts);
        assert!(schema.types().eq(village::schema().types()), "{mistake}");
    }
}

#[test]
fn a_bad_name_is_refused_with_the_good_ones() {
    let it = &mut Fixture::new("u8");
    for call in [
        "get(unit, 'helth')",
        "set(unit, 'helth', 1)",
        "remove(unit, 'helth')",
        "select({'helth'})",
        "select({'field'}, {'helth'})",
    ] {
        refused(it, &format!("world:{call}"), &["unknown name `helth`", "health"]);
    }
}

#[test]
fn a_bad_value_is_refused() {
    let it = &mut Fixture::new("{ damage: u8, by: entity }");
    for (value, parts) in [
        ("{ damage = 256, by = unit }", &["`thing`", "damage", "256"][..]),
        ("{ damage = 1.5, by = unit }", &["damage", "1.5"]),
        ("{ damage = 1 }", &["missing", "`by`"]),
        ("{ damage = 1, by = unit, colour = 2 }", &["unknown", "`colour`"]),
        ("{ damage = 1, by = tostring(unit) }", &["by", "expected an entity"]),
        ("{ damage = print, by = unit }", &["`thing`: a function cannot be stored"]),
        ("{ damage = 0 / 0, by = unit }", &["a NaN cannot be stored"]),
        ("{ damage = '\\xff', by = unit }", &["must be UTF-8"]),
        ("{ [{}] = 1 }", &["a key must be"]),
    ] {
        refused(it, &format!("world:set(unit, 'thing', {value})"), parts);
    }
    refused(it, "world:set(unit, 'health', { now = -1, max = 9 })", &["`health`", "now", "-1"]);
    refused(it, "world:get(tostring(unit), 'health')", &["expected an entity, got string"]);
}

#[test]
fn a_value_that_lua_cannot_hold_is_refused() {
    for (shape, value, words) in [
        ("u64", Data::Integer(u64::MAX.into()), "does not fit a Lua integer"),
        ("option<option<u8>>", Data::Some(Box::new(Data::Null)), "Lua has no form"),
    ] {
        let it = &mut Fixture::new(shape);
        it.schema.set(&mut it.world, it.unit, "thing", &value).unwrap();
        refused(it, "world:get(unit, 'thing')", &[words]);
    }
}

#[test]
fn a_cyclic_or_deep_table_is_refused() {
    let it = &mut Fixture::new("[^1]");
    let nested = |n| format!("local t = {{}} for _ = 2, {n} do t = {{ t }} end world:set(unit, 'thing', t)");
    it.run(&nested(32)).unwrap();
    refused(it, &nested(33), &["more than 32 levels deep"]);
    refused(it, "local t = {} t[1] = t world:set(unit, 'thing', t)", &["contains itself"]);
}

#[test]
fn a_huge_value_is_refused() {
    let (it, words) = (&mut Fixture::new("[u8]"), &["more than 65536 entries and bytes"]);
    let long = |n| format!("local t = {{}} for i = 1, {n} do t[i] = 0 end world:set(unit, 'thing', t)");
    it.run(&long(65_536)).unwrap();
    refused(it, &long(65_537), words);
    refused(it, "world:set(unit, 'thing', ('x'):rep(70000))", words);
    refused(it, "local t = {} for _ = 1, 30 do t = { t, t } end world:set(unit, 'thing', t)", words);
}

#[test]
fn of_several_mistakes_the_one_with_the_first_key_is_reported() {
    let body =
        "local t = { a = print } for i = 1, 500 do t['k' .. i] = 0 / 0 end world:set(unit, 'thing', t)";
    refused(&mut Fixture::new("map<str, f64>"), body, &["a function cannot be stored"]);
}

#[test]
fn a_step_cannot_define_a_component() {
    refused(&mut Fixture::new("u8"), "define('late', 1, 'u8')", &["only while a script loads"]);
}

#[test]
fn a_script_plays_on_after_a_failed_step() {
    let Fixture { mut schema, mut world, unit } = Fixture::new("u8");
    let source = "return function(world)
        local unit = world:select({'health'})[1]
        world:set(unit, 'health', { now = world:get(unit, 'health').now - 6, max = 9 })
    end";
    let script = Script::load("drain.lua", source, &mut schema).unwrap();
    assert_says(&script.step(&schema, &mut world).unwrap_err().to_string(), &["-1", "drain.lua:3:"]);
    world.get_mut::<Health>(unit).unwrap().now = 8;
    script.step(&schema, &mut world).unwrap();
    assert_eq!(world.get(unit), Some(&Health { now: 2, max: 9 }));
}
