//! Access by name, and run-time components.

use crate::counter::{assert_no_allocation, bytes_in_use};
use crate::game::{self, Pos};
use serde_json::json;
use slotworld::{EntityBuilder, prelude::*};

fn schema() -> Schema {
    let mut schema = game::schema();
    schema.define("poison", 1, "{dmg:i32,by:option<entity>}").unwrap();
    schema
}

pub fn getting_and_setting_a_small_value_from_the_first_call() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Place {
        x: f32,
        y: f32,
        z: f32,
    }
    let (schema, mut world, mut text) = (schema().component::<Place>("place"), World::new(), [0; 64]);
    let unit = world.spawn((Pos(1), Place { x: 0.0, y: 0.0, z: 0.0 }));
    schema.set(&mut world, unit, "poison", json!({ "dmg": 0 })).unwrap();
    world.insert_resource(game::Score(0));
    let values = [json!(7), json!({ "x": 1, "y": 2, "z": 3 }), json!({ "by": unit, "dmg": 3 })];
    assert_no_allocation(|| {
        for (name, value) in ["pos", "place", "poison"].into_iter().zip(&values) {
            schema.set(&mut world, unit, name, value).unwrap();
            serde_json::to_writer(&mut text[..], &schema.get(&world, unit, name).unwrap()).unwrap();
        }
        schema.set_resource(&mut world, "score", &values[0]).unwrap();
        assert!(schema.select(&world, ["poison"], ["vel"]).unwrap().eq([unit]));
    });
    assert!(text.starts_with(br#"{"dmg":3,"by":"1v1"}"#));
}

pub fn a_budget_covers_run_time_components_with_rollbacks() {
    let (schema, value, mut builder) = (schema(), json!({ "dmg": 3 }), EntityBuilder::new());
    let mut play = |world: &mut World, ring: &mut CheckpointRing| {
        for frame in 0..40 {
            ring.capture(&schema, world, frame).unwrap();
            for is_replay in [false, true] {
                if is_replay {
                    ring.restore(&schema, world, frame).unwrap();
                }
                schema.add_to(builder.add(Pos(0)), "poison", &value).unwrap();
                let (first, second) = (world.spawn_built(&mut builder), world.spawn((Pos(1),)));
                schema.set(world, second, "poison", &value).unwrap();
                schema.remove(world, first, "poison").unwrap();
                schema.digest(world).unwrap();
            }
        }
    };
    let (mut tested, mut world, mut ring) = (World::new(), World::new(), CheckpointRing::new(3));
    play(&mut tested, &mut ring);
    schema.apply_budget(&mut world, &schema.budget(&tested, 0.0).unwrap()).unwrap();
    world.track_writes();
    ring.reserve(&schema, &world).unwrap();
    assert_no_allocation(|| play(&mut world, &mut ring));
    assert_eq!(schema.checksum(&world).unwrap(), schema.checksum(&tested).unwrap());
}

pub fn the_names_of_run_time_types_are_freed_with_their_schema() {
    let before = bytes_in_use();
    for number in 0..100 {
        let (mut schema, mut world, name) = (Schema::new(), World::new(), format!("mod{number}"));
        schema.define(&name, 1, &format!("{{{name}:u8}}")).unwrap();
        let unit = world.spawn(());
        schema.set(&mut world, unit, &name, json!({ &name: 1 })).unwrap();
        Schema::new().adopt(&schema.save(&world).unwrap()).unwrap();
    }
    assert_eq!(bytes_in_use(), before);
}
