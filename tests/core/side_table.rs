//! `SideTable`.

use crate::support::*;
use slotworld::prelude::*;
use std::rc::Rc;

#[test]
fn a_slot_takes_generations_in_any_order_and_hands_back_what_it_displaces() {
    let mut world = World::new();
    let [older] = spawn_row(&mut world);
    world.despawn(older);
    let [newer] = spawn_row(&mut world);
    let mut table = SideTable::new();
    assert_eq!(table.insert(newer, "new"), None);
    assert_eq!((table.contains(older), table.remove(older)), (false, None));
    assert_eq!(table.insert(older, "old"), Some((newer, "new")));
    assert_eq!((table.get(older), table.get(newer), table.len()), (Some(&"old"), None, 1));
}

#[test]
fn it_holds_thread_bound_values_in_slot_order_and_drops_them_when_told() {
    let [a, b, c] = spawn_row(&mut World::new());
    let (texture, mut table) = (Rc::new(()), SideTable::with_capacity(3));
    [c, a, b].into_iter().for_each(|entity| _ = table.insert(entity, (0, texture.clone())));
    table.iter_mut().zip(1..).for_each(|((_, value), n)| value.0 = n);
    table.retain(|entity, _| entity != b);
    assert!(table.iter().map(|(entity, value)| (entity, value.0)).eq([(a, 1), (c, 3)]));
    assert_eq!((table.len(), Rc::strong_count(&texture)), (2, 3));
    table.clear();
    assert!(table.is_empty() && Rc::strong_count(&texture) == 1);
}

#[test]
fn the_dangling_entity_cannot_have_a_value() {
    assert_mentions(panic_message(|| SideTable::new().insert(Entity::DANGLING, ())), &["DANGLING"]);
}

#[test]
fn a_side_table_is_collected_and_indexed() {
    let mut world = World::new();
    let [a, b, absent] = [(); 3].map(|()| world.spawn(()));
    let mut table: SideTable<u8> = [(a, 1), (b, 2)].into_iter().collect();
    table[b] += 1;
    assert_eq!((table[a], table[b], table.len()), (1, 3, 2));
    assert!(std::panic::catch_unwind(|| table[absent]).is_err());
}

#[test]
fn a_side_table_is_looped_over_owned_and_borrowed() {
    let [a, _, c, d] = spawn_row(&mut World::new());
    let mut table: SideTable<u8> = [(c, 3), (d, 4), (a, 1)].into_iter().collect();
    table.remove(d);
    for (_, value) in &mut table {
        *value *= 2;
    }
    assert!((&table).into_iter().eq([(a, &2), (c, &6)]));
    let mut owned = table.into_iter();
    assert_eq!((owned.len(), owned.next(), owned.len()), (2, Some((a, 2)), 1));
    assert_eq!([owned.next(), owned.next(), owned.next()], [Some((c, 6)), None, None]);
}
