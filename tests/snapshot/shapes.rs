//! A type that changed is refused wherever the change is, and one that only grew is not.

use crate::game::assert_says;
use crate::odd::*;
use serde::{Deserialize, Deserializer, Serialize};
use slotworld::Error;
use slotworld::prelude::*;
use std::collections::BTreeMap;
use std::fmt::Debug;

/// [`Cargo`] after a change that keeps its size, and that serde alone would read with no error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Refitted {
    fuel: u32,
    #[serde(default)]
    barrels: f32,
}

/// Checks that a value comes back as itself, and is refused as a `New`.
#[track_caller]
fn guards<New: Value>(value: impl Value + PartialEq + Debug) {
    let file = save(value.clone());
    assert_eq!(value, load(&file).unwrap());
    let error = load::<New>(&file).err();
    assert_is_changed(error);
}

/// A shape shows the change if that is in a part which it has. Otherwise the value's names do.
#[track_caller]
fn assert_is_changed(error: Option<Error>) {
    assert!(matches!(error, Some(Error::ShapeChanged { .. } | Error::Value { .. })), "{error:?}");
}

#[test]
fn a_change_behind_a_key_that_refuses_made_up_values_is_refused() {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
    struct Interned(String);
    impl<'de> Deserialize<'de> for Interned {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            Ok(Self(<&str>::deserialize(from)?.to_owned()))
        }
    }
    guards::<BTreeMap<uuid::Uuid, Refitted>>(BTreeMap::from([(uuid::Uuid::max(), CARGO)]));
    guards::<BTreeMap<uuid::Uuid, Refitted>>(BTreeMap::<uuid::Uuid, Cargo>::new());
    guards::<BTreeMap<Interned, Refitted>>(BTreeMap::from([(Interned("hold".into()), CARGO)]));
    guards::<BTreeMap<Year, Refitted>>(Ledger::from([(Year(2001), CARGO)]));
    guards::<BTreeMap<Year, (u64, u64)>>(Ledger::from([(Year(2001), CARGO)]));
    guards::<(Year, Year, Option<Refitted>)>((Year(2001), Year(2002), Some(CARGO)));
    let late = vec![BTreeMap::new(), BTreeMap::from([(Year(1950), Ledger::from([(Year(1951), CARGO)]))])];
    guards::<Vec<BTreeMap<Year, BTreeMap<Year, Refitted>>>>(late);
}

#[test]
fn a_lost_field_is_noticed_although_another_has_its_name() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Ship<T> {
        crates: u8,
        hold: T,
    }
    let ledger = || BTreeMap::from([(Year(2001), Ship { crates: 1, hold: CARGO })]);
    type New = BTreeMap<Year, Ship<Refitted>>;
    guards::<New>(ledger());
    let refusal = schema_of::<New>().set_resource(&mut World::new(), "it", serde_json::json!(ledger()));
    assert_says(refusal.unwrap_err(), &["hold.crates`", "unknown field `crates`"]);
}

#[test]
fn an_unseen_part_with_no_values_can_change() {
    assert_eq!(load::<BTreeMap<Year, Refitted>>(&save(Ledger::new())).unwrap(), BTreeMap::new());
}

#[test]
fn a_type_that_becomes_picky_is_checked_against_the_real_bytes() {
    let file = save(BTreeMap::from([(1984_u16, CARGO)]));
    assert_eq!(load::<Ledger>(&file).unwrap()[&Year(1984)], CARGO);
    assert_says(load::<BTreeMap<Year, Refitted>>(&file).unwrap_err(), &["has changed", "`crates`"]);
}

#[test]
fn a_conversion_that_panics_on_made_up_text_is_saved_and_guarded() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(from = "String")]
    struct Channel(String);
    impl From<String> for Channel {
        fn from(name: String) -> Self {
            Self(format!("#{}", &name[1..]))
        }
    }
    guards::<(Channel, Refitted)>((Channel("#ops".into()), CARGO));
    guards::<Vec<(Channel, Channel, u32)>>(vec![(Channel("#a".into()), Channel("#b".into()), 0.5_f32)]);
    assert_eq!(load::<Vec<(Channel, u8)>>(&save(Vec::<(Channel, u8)>::new())).unwrap(), []);
}

#[test]
fn a_visitor_that_makes_its_field_s_type_is_not_recursion() {
    guards::<std::ops::RangeFrom<glam::Vec2>>(glam::IVec2::ONE..);
    guards::<std::ops::RangeTo<Refitted>>(..CARGO);
}

#[test]
fn a_change_far_down_or_after_many_parts_is_refused() {
    type Five<T> = (((((T,),),),),);
    type Twenty<T> = Five<Five<Five<Five<T>>>>;
    guards::<Option<Twenty<Twenty<f32>>>>(None::<Twenty<Twenty<u32>>>);
    type Chunk = Option<Box<[[[u8; 32]; 32]; 8]>>;
    guards::<(Chunk, Refitted)>((Chunk::None, CARGO));
}

#[test]
fn scenes_texts_events_and_unproven_saves_are_guarded_too() {
    fn schema<T: Value>() -> Schema {
        Schema::new().component::<BTreeMap<Year, T>>("log").event::<(Year, T)>("sold")
    }
    let (old, new, mut world) = (schema::<Cargo>(), schema::<Refitted>(), World::new());
    world.spawn((Ledger::new(),));
    let ship = world.spawn((Ledger::from([(Year(1969), CARGO)]),));
    let (proven, mut unproven) = (old.save(&world).unwrap(), Vec::new());
    old.save_into(&world, &mut unproven).unwrap();
    let json = serde_json::to_string(&old.to_text(&proven).unwrap()).unwrap();
    assert_eq!(old.from_text(&mut serde_json::Deserializer::from_str(&json)).unwrap(), proven);
    assert_eq!(unproven, proven);

    let scene = old.save_entities(&world, [ship]).unwrap();
    assert_is_changed(new.merge(&mut World::new(), &scene).err());
    assert_is_changed(new.to_text(&proven).err());
    let mut world = World::new();
    world.send((Year(1970), CARGO));
    assert_says(
        new.load(&mut World::new(), &old.save(&world).unwrap()).unwrap_err(),
        &["`sold`", "unknown field `crates`"],
    );
}

#[test]
fn a_migration_with_the_wrong_input_says_where_it_differs() {
    fn migrate<Old: Value>() -> Result<(), Error> {
        let schema =
            schema_of::<usize>().version("it", 2).migration("it", 1, |old: BTreeMap<u16, Old>| old.len());
        schema.load(&mut World::new(), &save(BTreeMap::from([(1969_u16, CARGO)])))
    }
    migrate::<Cargo>().unwrap();
    let error = migrate::<Refitted>().unwrap_err();
    assert!(matches!(error, Error::ShapeChanged { .. }) && !error.to_string().contains("new version"));
    assert_says(error, &["input of its migration from version 1", "Refitted", "`crates`"]);
}

#[test]
fn aliases_can_come_and_go_and_carry_a_new_name() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Renamed {
        #[serde(alias = "crates", alias = "load")]
        boxes: u32,
        #[serde(alias = "petrol")]
        fuel: u32,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Swapped {
        #[serde(alias = "petrol")]
        fuel: u32,
        crates: u32,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Single {
        #[serde(alias = "b")]
        a: u32,
    }
    let renamed = Renamed { boxes: 12, fuel: 70 };
    assert_eq!(load::<Vec<Renamed>>(&save(vec![CARGO])).unwrap(), std::slice::from_ref(&renamed));
    assert_eq!(load::<Cargo>(&save(renamed.clone())).unwrap(), CARGO);
    for file in [save(renamed), save(CARGO)] {
        assert_eq!(load::<Swapped>(&file).unwrap(), Swapped { fuel: 70, crates: 12 });
    }
    assert_eq!(slotworld::inspect(&save(Single { a: 1 })).unwrap().types[0].shape, "{a/b:u32}");
}

#[test]
fn a_variant_can_be_appended_or_inserted_but_not_removed() {
    macro_rules! trees {
        ($($name:ident { $($variants:tt)* })*) => {$(
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            enum $name { #[serde(rename = "ai:all")] All(Vec<(Year, $name)>), $($variants)* }
        )*};
    }
    trees! { Old { Wait } Appended { #[serde(alias = "Rest")] Wait, Flee(u8) } Inserted { Flee(u8), Wait } }
    let old = Some(Old::All(vec![(Year(2000), Old::Wait)]));
    let appended = Some(Appended::All(vec![(Year(2000), Appended::Wait)]));
    assert_eq!(load::<Option<Appended>>(&save(old.clone())).unwrap(), appended);
    assert_eq!(load::<Vec<Appended>>(&save(vec![Old::Wait])).unwrap(), [Appended::Wait]);
    assert_eq!(
        load::<Option<Inserted>>(&save(old)).unwrap(),
        Some(Inserted::All(vec![(Year(2000), Inserted::Wait)]))
    );
    guards::<Option<Old>>(appended);
}

#[test]
fn a_released_alias_list_still_loads_after_the_type_grows() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Grown {
        #[serde(alias = "Asleep", alias = "Bored")]
        Idle,
        #[serde(rename = "move:to/fro")]
        Patrol {
            #[serde(alias = "pace")]
            speed: u8,
            #[serde(alias = "rounds")]
            laps: u16,
        },
        Guard,
    }
    let schema = Schema::new().component::<Grown>("stance").dropped("ledger").dropped("quadrant");
    let mut world = World::new();
    schema.load(&mut world, include_bytes!("../golden/v1-shapes.sav")).unwrap();
    assert!(world.query::<&Grown>().iter().eq(&[Grown::Patrol { speed: 3, laps: 400 }, Grown::Idle]));
}
