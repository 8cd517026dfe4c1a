//! A long column of numbers is written in batches and hashed in pieces, on the guess that all its values are alike.

use slotworld::prelude::*;

state! {
    struct Charge {
        level: u32,
        #[serde(default, skip_serializing_if = "is_zero")]
        spare: u16,
    }
}

fn is_zero(number: &u16) -> bool {
    *number == 0
}

#[test]
fn one_odd_value_survives_wherever_it_is_in_a_long_column() {
    let schema = Schema::new().component::<Charge>("charge").component::<u32>("number");
    for odd in [None, Some(0), Some(7), Some(10_923), Some(29_999)] {
        let charge = |n| Charge { level: n, spare: u16::from(Some(n) != odd) };
        let (mut world, mut loaded) = (World::new(), World::new());
        world.spawn_batch((0..30_000).map(|n| (charge(n), n)));
        let save = schema.save(&world).unwrap();
        let (file, check) = save.split_last_chunk().unwrap();
        assert_eq!(xxhash_rust::xxh3::xxh3_64(file).to_le_bytes(), *check, "{odd:?}");
        schema.load(&mut loaded, &save).unwrap();
        assert!(loaded.query::<&Charge>().iter().cloned().eq((0..30_000).map(charge)), "{odd:?}");
        world.track_writes();
        assert_eq!(schema.digest(&mut world).unwrap(), schema.checksum(&loaded).unwrap(), "{odd:?}");
    }
}
