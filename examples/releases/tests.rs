use crate::release_3::{ARROWS, Burning, Chest, Gait, Weather};
use crate::release_5::{Bank, Fuse, Health, Hero, OwnedBy, Owner, Purse, Speed};
use crate::{SAVES, load_all, release_1, release_2, release_3, release_4, release_5};
use slotworld::{Error, prelude::*};

const RELEASES: [(fn() -> Schema, fn(&mut World) -> Result<(), Error>); 5] = [
    (release_1::schema, release_1::play),
    (release_2::schema, release_2::play),
    (release_3::schema, release_3::play),
    (release_4::schema, release_4::play),
    (release_5::schema, release_5::play),
];

/// A release's schema, and the world that it saves.
fn release(number: usize) -> (Schema, World) {
    let (schema, play) = RELEASES[number - 1];
    let mut world = schema().new_world().unwrap();
    play(&mut world).unwrap();
    (0..number).for_each(|_| world.tick());
    (schema(), world)
}

/// This is the one test that a game needs.
#[test]
fn every_kept_save_still_loads() {
    let (schema, sample) = release(5);
    schema.check_releases(&sample, SAVES).unwrap();
}

#[test]
fn each_release_passed_that_check_in_its_day() {
    let folder = tempfile::tempdir().unwrap();
    for number in 1..=RELEASES.len() {
        let (schema, sample) = release(number);
        schema.check_releases(&sample, folder.path()).unwrap();
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2 * number);
    }
}

#[test]
fn the_save_of_each_release_has_the_right_values_in_the_last() {
    let worlds = load_all().unwrap();
    assert!(worlds.iter().map(World::ticks).eq(1..=5));
    for mut world in worlds {
        let release = world.ticks();
        let [chest, hero, foe, bomb] =
            ["1v1", "2v1", "3v1", "4v1"].map(|handle| handle.parse::<Entity>().unwrap());
        let (quests, traps) = (u32::from(release >= 2), u32::from(release >= 3));
        let ada = Hero { belt: vec![4, 5, 6], title: "Ada".into(), home: Some(chest), xp: 200, quests };
        assert_eq!((world.get(hero), world.get(chest)), (Some(&ada), Some(&Chest { lock: 2, traps })));
        assert_eq!((world.get(hero), world.get(foe)), (Some(&Gait::Run), Some(&Gait::Dead)));
        assert_eq!((world.get(hero), world.get(hero)), (Some(&Health(90)), Some(&Speed(1.5))));
        assert_eq!(
            (world.get(bomb), world.sparse().get(bomb)),
            (Some(&Fuse { ticks: 120 }), Some(&Burning(7)))
        );
        assert_eq!(world.resource(), Some(&Bank(42)));
        assert_eq!(world.resource(), Some(if release == 1 { &Weather::Clear } else { &Weather::Rain }));
        assert_eq!(world.pool_usage(ARROWS).map(|usage| (usage.live, usage.limit)), Some((1, 16)));
        assert_eq!(world.query::<&Purse>().count() + world.query::<&Owner>().count(), 0);

        assert!(world.relations::<OwnedBy>().targets(bomb).eq([hero]));
        world.despawn(hero);
        assert!(!world.contains(bomb));
    }
}
