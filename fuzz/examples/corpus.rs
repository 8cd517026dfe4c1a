//! Writes the starting corpus: `cargo run --example corpus`. Run it when the file format changes. A seed has
//! its format in its name, so those of older formats stay.

use slotworld::prelude::*;
use slotworld_fuzz::game::{self, Health, Link, Ping, Score, Trail, entities};
use slotworld_fuzz::saves::{Armour, Cargo, Engine, SCHEMA, Sprite, played_world};
use slotworld_fuzz::tagged::{Note, Order, Post};
use std::{error::Error, fs, io, path::Path};
use xxhash_rust::xxh3::xxh3_64;

fn write(target: &str, name: &str, bytes: &[u8]) -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(name), bytes)
}

fn write_save(name: &str, save: &[u8], schema: &Schema) -> Result<(), Box<dyn Error>> {
    let name = format!("format-{}-{name}", slotworld::inspect(save)?.format_version);
    write("load", &name, save)?;
    Ok(write("text", &format!("{name}.json"), &serde_json::to_vec(&schema.to_text(save)?)?)?)
}

/// A small world with every kind of section and of value.
fn showcase() -> Result<World, Box<dyn Error>> {
    let mut world = game::new_world();
    let [gone, ship] = [1, 2].map(|health| world.spawn((Health(health),)));
    let turret = world.spawn_from(game::pool_id(3), (Link(ship), Sprite, Armour(9)))?.handle;
    let cargo = world.spawn((Cargo::Crate(vec![
        Cargo::Label("ore".into(), 'é'),
        Cargo::Reading { value: 0.5, wide: -1, valid: true },
        Cargo::Sealed(Some(Box::new(Cargo::Empty))),
        Cargo::Owners([(1, ship), (2, gone)].into()),
        Cargo::Marks(vec![(); 2]),
    ]),));
    world.set_parent(turret, ship)?;
    world.set_parent(cargo, turret)?;
    world.disable(cargo)?;
    world.insert_resource(Score(5));
    world.insert_resource((0..2).collect::<Arena<u8>>());
    world.resource_mut::<Pool<Trail>>().ok_or("no voices")?.acquire_with(|trail| trail.0.push(1))?;
    world.tick();
    world.despawn(gone);
    world.insert(ship, (Health(3),))?;
    world.send(Ping(1));
    world.tick();
    world.send(Ping(2));
    Ok(world)
}

fn main() -> Result<(), Box<dyn Error>> {
    for (target, kinds) in [
        ("containers", 0..10),
        ("world", 0..3),
        ("replay", 20..24),
        ("snapshots", 30..33),
        ("diagnose", 40..44),
        ("tracking", 50..54),
        ("shapes", 60..62),
    ] {
        for kind in kinds {
            let noise = (0..24).flat_map(|n| xxh3_64(&[kind, n]).to_le_bytes());
            write(target, &format!("kind-{kind}"), &[kind].into_iter().chain(noise).collect::<Vec<u8>>())?;
        }
    }

    let shape =
        "{ dmg: i32, by: option<entity>, jobs: [<Idle:()|Go/Walk:(f32,str)|Sub:^3>], bag: map<u8,bool> }";
    let value = r#"{"dmg":-3,"by":"1v1","jobs":["Idle",{"Go":[0.5,"home"]}],"bag":{"7":true}}"#;
    write("shapes", "typed", format!("\x02{shape}\n{value}").as_bytes())?;
    write("shapes", "saved", b"\x02{a:option<char>,b:<A:()|B:u8>}\n\x01x\x01\0\0\0\x07")?;

    let world = showcase()?;
    write_save("showcase", &SCHEMA.save(&world)?, &SCHEMA)?;
    write_save("chosen", &SCHEMA.save_entities(&world, entities(&world))?, &SCHEMA)?;
    write_save("played", &SCHEMA.save(&played_world(100, 12))?, &SCHEMA)?;
    write_save("empty", &SCHEMA.save(&World::new())?, &SCHEMA)?;

    let mut world = game::new_world();
    let tank = world.spawn((Health(1),));
    let rocket = world.spawn((Engine { thrust: 300, fuel_from: Some(tank) },));
    world.set_parent(tank, rocket)?;
    let goods = [(1, 0.5), (2, f32::NAN)].into();
    let stock = Order::Stock { goods, seen: [tank, rocket].into(), route: [((1, -1), i128::MIN)].into() };
    let post = Order::Guard(Post::Beside { whom: tank, names: vec!["$null".into()] });
    let order = Order::Both(Box::new(post), Some(Some(Box::new(stock))));
    world.insert(rocket, (order.clone(),))?;
    world.sparse_mut().insert(tank, Note { rank: 1, from: None })?;
    world.sparse_mut().insert(rocket, Note { rank: 2, from: Some(tank) })?;
    write_save("tagged", &SCHEMA.save(&world)?, &SCHEMA)?;

    let (alone, mut world) = (Schema::new().resource::<Order>("it"), World::new());
    world.insert_resource(order);
    let save = alone.save(&world)?;
    let text = serde_json::json!(alone.to_text(&save)?);
    write("tagged", "json", format!("\x01{}", text["resources"]["it@tagged"]).as_bytes())?;
    let [start, end] = [b"RSRC", b"TREE"].map(|tag| save.windows(4).position(|it| it == tag).unwrap_or(0));
    // The tag, two lengths, the name and the mark of a tagged list come before the value.
    write("tagged", "bytes", &[&[0], &save[start + 4 + 8 + 8 + 2 + 1..end]].concat())?;

    let mut world = showcase()?;
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    for (source, target) in [(b, a), (a, a), (a, c), (b, c)] {
        world.relate(source, game::Likes(7), target)?;
        world.sparse_mut().insert(source, game::Burning(2))?;
    }
    world.relate(a, game::InBag, b)?;
    world.relate(b, game::InBag, a)?;
    for ping in 3..6 {
        world.tick();
        world.send(Ping(ping));
    }
    write_save("sets", &SCHEMA.save(&world)?, &SCHEMA)?;
    write_save("sets-chosen", &SCHEMA.save_entities(&world, [a, b, c])?, &SCHEMA)?;

    let (old_schema, mut old) =
        (Schema::new().component::<(u8, u32)>("body").component::<Health>("health"), World::new());
    old.spawn(((1_u8, 2_u32),));
    old.spawn(((3_u8, 4_u32), Health(5)));
    write_save("split", &old_schema.save(&old)?, &old_schema)?;

    // The default limits accept this pool, and the untrusted ones refuse it.
    let mut world = game::new_world();
    world.set_pool_limit(game::pool_id(0), (1 << 16) + 1)?;
    write_save("large-pool", &SCHEMA.save(&world)?, &SCHEMA)?;

    let (old_schema, mut old) =
        (Schema::new().component::<u8>("shield").component::<u16>("smell"), World::new());
    old.spawn((1_u8, 2_u16));
    old.spawn((3_u8,));
    write_save("old", &old_schema.save(&old)?, &old_schema)
}
