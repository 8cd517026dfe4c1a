//! `Observer`, and a side table that follows it.

use crate::support::*;
use Observed::*;
use slotworld::{QueryFilter, prelude::*};

fn news<F: QueryFilter>(observer: &mut Observer<F>, world: &World) -> Vec<Observed> {
    let mut news = Vec::new();
    observer.update(world, |observed| news.push(observed));
    news
}

#[test]
fn it_reports_what_left_its_filter_and_then_what_entered() {
    let mut world = World::new();
    let [despawned, stripped, disabled, moved] = spawn_row(&mut world);
    let mut observer = world.observer::<With<Pos>>();
    assert_eq!(news(&mut observer, &world), [despawned, stripped, disabled, moved].map(Appeared));
    world.despawn(despawned);
    let [heir] = spawn_row(&mut world);
    world.remove::<Pos>(stripped);
    world.disable(disabled).unwrap();
    world.insert(moved, (Frozen,)).unwrap();
    let expected = [Vanished(despawned), Vanished(stripped), Vanished(disabled), Appeared(heir)];
    assert_eq!(news(&mut observer, &world), expected);
    assert_eq!(news(&mut observer, &world), []);
}

#[test]
fn after_a_rollback_it_tells_a_revived_enemy_from_a_reissued_handle() {
    let (schema, mut world, mut checkpoint) = (schema(), World::new(), Checkpoint::new());
    let mut observer = world.observer::<()>();
    let [_bystander, enemy] = spawn_row(&mut world);
    schema.capture(&world, &mut checkpoint).unwrap();
    let mispredicted = world.spawn((Pos(7),));
    world.despawn(enemy);
    news(&mut observer, &world);

    schema.restore(&mut world, &checkpoint).unwrap();
    assert_eq!(world.spawn((Pos(8),)), mispredicted);
    assert_eq!(news(&mut observer, &world), [Appeared(enemy), Reissued(mispredicted)]);

    schema.capture(&world, &mut checkpoint).unwrap();
    for _ in 0..10 {
        schema.restore(&mut world, &checkpoint).unwrap();
        assert_eq!(news(&mut observer, &world), []);
    }
}

#[test]
fn a_side_table_follows_a_load_back_to_an_older_generation() {
    let (schema, mut world, mut sprites) = (schema(), World::new(), SideTable::new());
    let mut observer = world.observer::<With<Pos>>();
    let mut draw = |world: &World| {
        observer.update(world, |observed| match observed {
            Appeared(entity) | Reissued(entity) => {
                _ = sprites.insert(entity, world.get::<Pos>(entity).unwrap().0)
            }
            Vanished(entity) => _ = sprites.remove(entity),
        });
        sprites.iter().map(|(entity, sprite)| (entity, *sprite)).collect::<Vec<_>>()
    };
    let [old, kept] = spawn_row(&mut world);
    let bytes = schema.save(&world).unwrap();
    world.despawn(old);
    let new = world.spawn((Pos(5),));
    world.insert(kept, (Pos(6),)).unwrap();
    assert_eq!(draw(&world), [(new, 5), (kept, 6)]);
    schema.load(&mut world, &bytes).unwrap();
    assert_eq!(draw(&world), [(old, 0), (kept, 1)]);
}
