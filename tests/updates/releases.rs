//! The release check.

use crate::support::*;
use serde::{Deserializer, Serializer};
use std::collections::BTreeMap;
use tempfile::{TempDir, tempdir};

fn kept<T: Saved>(values: &[T]) -> TempDir {
    let folder = tempdir().unwrap();
    unit::<T>().check_releases(&world_of(values), folder.path().join("saves")).unwrap();
    folder
}

fn check(schema: Schema, folder: &TempDir) -> Result<(), Error> {
    schema.check_releases(&World::new(), folder.path().join("saves"))
}

fn files(folder: &TempDir) -> usize {
    std::fs::read_dir(folder.path().join("saves")).unwrap().count()
}

macro_rules! flags {
    ($name:ident { $($flags:tt)* }) => {
        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
            struct $name: u8 { $($flags)* }
        }
    };
}

flags!(OldFlags { const WET = 1; const HOT = 2; });
flags!(MoreFlags { const WET = 1; const HOT = 2; const COLD = 4; });
flags!(Renumbered { const COLD = 1; const WET = 2; const HOT = 4; });

#[test]
fn it_keeps_one_save_and_one_text_for_each_schema() {
    let folder = kept(&[Health(1)]);
    unit::<Health>().check_releases(&world_of(&[Health(2)]), folder.path().join("saves")).unwrap();
    assert_eq!(files(&folder), 2);
    check(unit::<Health>().resource::<u8>("new"), &folder).unwrap();
    assert_eq!(files(&folder), 4);
    assert_says(check(Schema::new(), &folder).unwrap_err(), &[".sav", "no longer loads", "`unit`"]);
    assert_eq!(files(&folder), 4);
}

#[test]
fn it_finds_renumbered_bitflags_until_a_migration_or_an_upgrade_explains_them() {
    let folder = kept(&[OldFlags::WET]);
    let words = ["unit", r#"saved as "WET", and now loads as "COLD""#, "`migration`"];
    let second = || unit::<Renumbered>().version("unit", 2);
    assert_says(check(unit::<Renumbered>(), &folder).unwrap_err(), &words);
    assert_says(check(second().migration_by_name("unit", 1), &folder).unwrap_err(), &words);
    assert_says(
        check(unit::<Renumbered>().game_version(2).upgrade(1, |_| Ok(())), &folder).unwrap_err(),
        &words,
    );

    let shifted = |bits: u8| Renumbered::from_bits_retain(bits << 1);
    check(unit::<MoreFlags>(), &kept(&[OldFlags::WET])).unwrap();
    check(second().migration("unit", 1, shifted), &kept(&[OldFlags::WET])).unwrap();
    let upgrade = move |world: &mut World| {
        world.query_mut::<&mut Renumbered>().for_each(|it| *it = shifted(it.bits()));
        Ok(())
    };
    check(unit::<Renumbered>().game_version(2).upgrade(1, upgrade), &folder).unwrap();
}

#[test]
fn it_keeps_a_flag_that_was_added_later() {
    flags!(LaterRenumbered { const WET = 1; const HOT = 2; const COLD = 8; });
    let folder = kept(&[OldFlags::all()]);
    for _ in 0..2 {
        unit::<MoreFlags>()
            .check_releases(&world_of(&[MoreFlags::all()]), folder.path().join("saves"))
            .unwrap();
        assert_eq!(files(&folder), 4);
    }
    assert_says(check(unit::<LaterRenumbered>(), &folder).unwrap_err(), &["COLD"]);
}

/// It has the serde forms of the crate `enum-map`: a map from variants in a text, and a tuple in binary.
#[derive(Clone, Debug, PartialEq)]
struct EnumMap<const IS_REORDERED: bool>([u8; 2]);

const SLOTS: [[&str; 2]; 2] = [["Head", "Feet"], ["Feet", "Head"]];

impl<const IS_REORDERED: bool> Serialize for EnumMap<IS_REORDERED> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match out.is_human_readable() {
            true => out.collect_map(SLOTS[usize::from(IS_REORDERED)].iter().zip(self.0)),
            false => self.0.serialize(out),
        }
    }
}

impl<'de, const IS_REORDERED: bool> Deserialize<'de> for EnumMap<IS_REORDERED> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if !from.is_human_readable() {
            return Deserialize::deserialize(from).map(Self);
        }
        let map = BTreeMap::<String, u8>::deserialize(from)?;
        Ok(Self(SLOTS[usize::from(IS_REORDERED)].map(|slot| map[slot])))
    }
}

#[test]
fn it_finds_a_reordered_enum_map() {
    let folder = kept(&[EnumMap::<false>([1, 2])]);
    assert_says(check(unit::<EnumMap<true>>(), &folder).unwrap_err(), &["unit", "now loads as"]);
}

#[test]
fn it_finds_a_list_that_has_become_a_set() {
    let folder = kept(&[vec![1_u8, 1, 2]]);
    assert_says(check(unit::<std::collections::BTreeSet<u8>>(), &folder).unwrap_err(), &["`unit`"]);
}

#[test]
fn harmless_and_declared_changes_pass() {
    fn next() -> u32 {
        static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    }
    saved! {
        enum OldGait { Run, Walk }
        enum Gait { Swim, #[serde(alias = "Run")] Walk }
        struct Old { gait: OldGait, gold: u32, home: f32, flags: OldFlags }
        struct New {
            flags: MoreFlags,
            home: Option<f32>,
            #[serde(alias = "gold")] coins: u32,
            gait: Gait,
            #[serde(default = "next")] serial: u32,
        }
        struct Fewer { gold: u64, home: f64 }
        #[serde(deny_unknown_fields)]
        struct Strict { gold: u32 }
    }
    let folder = || kept(&[Old { gait: OldGait::Run, gold: 5, home: 0.1, flags: OldFlags::all() }]);
    check(unit::<New>(), &folder()).unwrap();
    check(Schema::new().sparse::<New>("hero").renamed("unit", "hero"), &folder()).unwrap();
    check(unit::<Fewer>().version("unit", 2).migration_by_name("unit", 1), &folder()).unwrap();
    check(Schema::new().component::<u32>("gold").split("unit", 1, |old: Old| (old.gold,)), &folder())
        .unwrap();
    check(unit::<Strict>().version("unit", 2).migration_by_name("unit", 1), &folder()).unwrap();
    check(Schema::new().dropped("unit"), &folder()).unwrap();
}

#[test]
fn a_game_whose_set_up_is_not_in_its_schema_passes_and_a_players_save_needs_no_text() {
    let (schema, mut sample, folder) =
        (unit::<Health>().pool_resource::<u8>("voices"), World::new(), tempdir().unwrap());
    sample.track::<Health>();
    sample.insert_resource(Pool::builder(2, || 0_u8, |_| ()).build().unwrap());
    let pool = sample.add_pool(EntityPool::new("wolves", 2).with(Health(1))).unwrap();
    sample.spawn_from(pool, ()).unwrap();
    sample.tick();
    (0..2).for_each(|_| schema.check_releases(&sample, folder.path()).unwrap());

    let upgraded = schema.clone().game_version(2).upgrade(1, |_| Ok(()));
    assert_says(
        upgraded.check_releases(&sample, folder.path()).unwrap_err(),
        &["`wolves`", "`Schema::set_up`"],
    );

    std::fs::write(folder.path().join("player.sav"), save_of(&[1_u8])).unwrap();
    assert_says(
        schema.check_releases(&sample, folder.path()).unwrap_err(),
        &["player.sav", "`u8` has become `u32`"],
    );
}
