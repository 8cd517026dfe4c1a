//! A budget with tables, sets, events, both kinds of pool, the hierarchy, lifetimes and commands.

use crate::formats::*;
use crate::game::*;
use crate::pinned::*;
use slotworld::{Budget, prelude::*};

const BUDGETS: [Golden; 6] = texts!("budget");

fn burst(mut commands: Commands) {
    let [a, ..] = cast();
    for n in 0..3 {
        let spark = commands.spawn_child(a, (Pos(n, n), Hp(1)));
        commands.set_lifetime(spark, 2);
        commands.insert_sparse(spark, Burn(1, a));
        commands.relate(spark, Likes(n), a);
        commands.send(Hit(a));
    }
    commands.spawn_from(PoolId::new("oldest"), (Pos(7, 7),));
    commands.insert_resource(Score(3));
}

fn play(world: &mut World) {
    let mut schedule = Schedule::new();
    schedule.add(burst).prepare(world).unwrap();
    STEPS[..2].iter().for_each(|step| step(world));
    for _ in 0..3 {
        schedule.run(world).unwrap();
        world.tick();
    }
}

pub fn budget_in(file: &Golden) -> Budget {
    match extension(file) {
        "json" => serde_json::from_slice(file.bytes).unwrap(),
        "ron" => ron::de::from_bytes(file.bytes).unwrap(),
        "toml" => toml::from_slice(file.bytes).unwrap(),
        "cbor" => ciborium::from_reader(file.bytes).unwrap(),
        _ => rmp_serde::from_slice(file.bytes).unwrap(),
    }
}

#[test]
fn the_budget_is_written_as_released() {
    let mut world = set_up();
    play(&mut world);
    let budget = schema().budget(&world, 0.25).unwrap();
    for file in BUDGETS {
        file.assert_is(&write_like(&file, &budget));
    }
}

#[test]
fn each_budget_covers_the_play_and_changes_no_state() {
    for file in BUDGETS {
        let mut world = set_up();
        schema().apply_budget(&mut world, &budget_in(&file)).unwrap();
        play(&mut world);
        // The report also marks a pool whose policy has raised its limit, which no budget prevents.
        let report = world.memory_report();
        assert!(report.grown().map(|it| &it.name).eq(["grow", "grow_to"]), "{}: {report}", file.name);
        assert_digest(&schema(), &mut world, 0x0d6c_1e11_6eda_be57);
    }
}
