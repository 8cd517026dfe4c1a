//! Reloading a changed mod leaves nothing of its old types behind.

use crate::heap::owned_by;
use crate::parts::{self, Part};
use serde_json::json;
use slotworld::prelude::*;

/// The bytes of a game, its checkpoint and its render world after this many reloads by the manual's recipe.
fn bytes_after(reloads: u32) -> [usize; 3] {
    let (mut schema, mut game, mut frame, mut view) =
        (parts::schema(), World::new(), Checkpoint::new(), World::new());
    let unit = (0..200).map(|mix| parts::spawn_mix(&mut game, mix)).last().unwrap();
    schema.define("mod.a", 1, "{ a: u32 }").unwrap();
    schema.set(&mut game, unit, "mod.a", json!({ "a": 7 })).unwrap();
    // This type's store comes after the mod's, so it moves when that one goes.
    game.insert(unit, (Part::<15>(3),)).unwrap();
    for old in 1..=reloads {
        let (save, mut next) = (schema.save(&game).unwrap(), parts::schema());
        next.define("mod.a", old + 1, &format!("{{ a: u32, b{old}/b{}: u32 }}", old - 1)).unwrap();
        schema = next.migration_by_name("mod.a", old);
        schema.load(&mut game, &save).unwrap();
        schema.capture(&game, &mut frame).unwrap();
        schema.restore(&mut view, &frame).unwrap();
    }
    for world in [&game, &view] {
        world.check_invariants().unwrap();
        assert_eq!(serde_json::to_value(schema.get(world, unit, "mod.a").unwrap()).unwrap()["a"], 7);
        assert_eq!(world.get::<Part<15>>(unit).unwrap().0, 3);
    }
    [owned_by(game), owned_by(frame), owned_by(view)]
}

#[test]
fn reloading_a_mod_leaks_nothing() {
    let (few, many) = (bytes_after(4), bytes_after(40));
    assert!((0..3).all(|at| many[at] < few[at] + 2_000), "{few:?} bytes, and then {many:?}");
}

#[test]
fn nor_does_adopting_the_sparse_components_of_one_mod_after_another() {
    let game = || Schema::new().sparse::<u16>("wet");
    let bytes_after = |mods: u32| {
        let (mut world, mut modded) = (World::new(), World::new());
        let unit = modded.spawn(());
        modded.sparse_mut().insert(unit, 1_u8).unwrap();
        modded.sparse_mut().insert(unit, 2_u16).unwrap();
        for number in 0..mods {
            let (save, mut schema) =
                (game().sparse::<u8>(&format!("mod{number}")).save(&modded).unwrap(), game());
            schema.adopt(&save).unwrap();
            world.clear();
            schema.load(&mut world, &save).unwrap();
            world.check_invariants().unwrap();
            assert_eq!(world.get::<u16>(unit), Some(&2));
        }
        owned_by(world)
    };
    assert!(bytes_after(40) < bytes_after(4) + 100);
}
