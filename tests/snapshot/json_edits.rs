//! Values that go through JSON between `get` and `set`.

use crate::game::*;
use crate::text_formats::Saved;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotworld::{Data, prelude::*};
use std::collections::BTreeMap;

fn holding<T: Saved>(value: T) -> (Schema, World, Entity) {
    let mut world = World::new();
    let unit = world.spawn((value,));
    (Schema::new().component::<T>("it"), world, unit)
}

/// The value has this JSON, and keeps its bits through that: as a Rust type and as a run-time type.
#[track_caller]
fn assert_survives<T: Saved>(value: T, expected: serde_json::Value) {
    let (typed, mut world, unit) = holding(value);
    let (save, mut adopted) = (typed.save(&world).unwrap(), Schema::new());
    adopted.adopt(&save).unwrap();
    for schema in [typed, adopted] {
        schema.load(&mut world, &save).unwrap();
        let got = schema.get(&world, unit, "it").unwrap();
        let (tree, text) = (json!(got), serde_json::to_string(&got).unwrap());
        assert_eq!(tree, expected);
        schema.set(&mut world, unit, "it", tree).unwrap();
        assert_eq!(schema.save(&world).unwrap(), save);
        schema.set(&mut world, unit, "it", &mut serde_json::Deserializer::from_str(&text)).unwrap();
        assert_eq!(schema.save(&world).unwrap(), save);
    }
}

#[test]
fn an_infinity_survives_wherever_it_is() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Sight {
        range: Option<f32>,
        name: String,
    }
    assert_survives(f32::INFINITY, json!("inf"));
    assert_survives(
        Sight { range: Some(f32::INFINITY), name: "inf".into() },
        json!({ "range": "inf", "name": "inf" }),
    );
    assert_survives(vec![Some(f64::NEG_INFINITY), None, Some(0.5)], json!(["-inf", null, 0.5]));
    assert_survives(BTreeMap::from([(7_u8, (f32::INFINITY, entity(1, 1)))]), json!({ "7": ["inf", "1v1"] }));
    assert_survives(
        Order::Go { to: pos(f32::INFINITY), within: 1.0 },
        json!({ "Go": { "to": { "x": "inf", "y": "-inf" }, "within": 1.0 } }),
    );
}

#[test]
fn a_nan_keeps_its_bits() {
    assert_survives((f32::from_bits(0x7fc0_0000), f64::from_bits(0x7ff8 << 48)), json!(["NaN", "NaN"]));
    assert_survives(
        (Some(f32::from_bits(0xffc0_0000)), f64::from_bits(0x7ff8 << 48 | 7)),
        json!(["NaN:ffc00000", "NaN:7ff8000000000007"]),
    );
}

#[test]
fn resources_sparse_components_and_listings_spell_an_infinity_too() {
    let (schema, mut world) =
        (Schema::new().resource::<Option<f64>>("far").sparse::<f32>("heat"), World::new());
    let unit = world.spawn(());
    schema.set_resource(&mut world, "far", json!("inf")).unwrap();
    schema.set(&mut world, unit, "heat", json!("-inf")).unwrap();
    assert_eq!(world.resource(), Some(&Some(f64::INFINITY)));
    assert_eq!(json!(schema.get_resource(&world, "far").unwrap()), json!("inf"));
    assert_eq!(json!(schema.values(&world, unit).unwrap()[0].value), json!("-inf"));
}

#[test]
fn finite_floats_are_read_as_exactly_as_json_reads_them() {
    // Read as an `f64` first, the digits of this number round to its neighbour.
    assert_survives(7.038531e-26_f32, json!(7.038531e-26_f32));
    assert_survives((f32::MAX, -0.0_f32, f64::MIN_POSITIVE), json!((f32::MAX, -0.0, f64::MIN_POSITIVE)));
    let (schema, mut world, unit) = holding(0.0_f32);
    // With its feature `arbitrary_precision`, serde_json hands a number over as the last of these.
    for number in [json!(-3), json!(-3.0), json!({ "$serde_json::private::Number": "-3.0" })] {
        world.remove::<f32>(unit);
        schema.set(&mut world, unit, "it", number).unwrap();
        assert_eq!(world.get(unit), Some(&-3.0_f32));
    }
    for wrong in [json!("1.5"), json!("NaN:00000000"), json!("NaN:7ff8000000000007"), json!(null), json!({})]
    {
        assert_says(schema.set(&mut world, unit, "it", wrong).unwrap_err(), &["`it`", "f32"]);
    }
}

#[test]
fn a_value_that_json_would_change_is_an_error() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(f32),
        Text(String),
    }
    fn written<T: Saved>(value: T) -> Result<String, serde_json::Error> {
        let (schema, world, unit) = holding(value);
        serde_json::to_string(&schema.get(&world, unit, "it").unwrap())
    }
    assert_eq!(written(Loose::Number(1.5)).unwrap(), "1.5");
    assert_says(written(Loose::Number(f32::INFINITY)).unwrap_err(), &["`it`", "JSON", "to_data"]);
    assert_says(written(Some(None::<u8>)).unwrap_err(), &["`it`", "JSON", "to_data"]);
    assert_survives(vec![Some(Burning), None], json!([{}, null]));
}

#[test]
fn an_erased_serializer_gets_no_null_for_an_infinity() {
    let (schema, world, unit) = holding(Some(f32::INFINITY));
    let value: &dyn erased_serde::Serialize = &schema.get(&world, unit, "it").unwrap();
    assert_eq!(json!(value), json!("inf"));
}

#[test]
fn a_number_is_not_taken_for_a_handle() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Argument {
        Entity(Entity),
        Sound(Handle<u8>),
        Pool(PoolId),
        Number(u64),
    }
    let (schema, mut world, unit) = holding(Argument::Number(0));
    for bits in [7, unit.to_bits(), Entity::DANGLING.to_bits(), u64::MAX >> 1] {
        schema.set(&mut world, unit, "it", json!(bits)).unwrap();
        assert_eq!(world.get(unit), Some(&Argument::Number(bits)));
        schema
            .set(&mut world, unit, "it", &mut ron::Deserializer::from_str(&bits.to_string()).unwrap())
            .unwrap();
        assert_eq!(world.get(unit), Some(&Argument::Number(bits)));
        schema.set(&mut world, unit, "it", &Data::Integer(bits.into())).unwrap();
        assert_eq!(world.get(unit), Some(&Argument::Number(bits)));
    }
    schema.set(&mut world, unit, "it", json!(unit)).unwrap();
    assert_eq!(world.get(unit), Some(&Argument::Entity(unit)));
}

#[test]
fn a_number_where_only_an_entity_fits_is_an_error() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Follow { leader: Entity },
    }
    let (schema, mut world, unit) = holding(Tagged::Follow { leader: Entity::DANGLING });
    let set = schema.set(&mut world, unit, "it", json!({ "kind": "Follow", "leader": unit.to_bits() }));
    assert_says(set.unwrap_err(), &["expected a handle"]);

    let (schema, mut world, unit) = holding(Entity::DANGLING);
    let number = serde_json::Number::from(unit.to_bits());
    assert_says(Entity::deserialize(&number).unwrap_err(), &["expected a handle"]);
    assert_says(schema.set(&mut world, unit, "it", number).unwrap_err(), &["expected a handle"]);
    let plain: value::U64Deserializer<value::Error> = unit.to_bits().into_deserializer();
    assert_says(schema.set(&mut world, unit, "it", plain).unwrap_err(), &["expected a handle"]);
}
