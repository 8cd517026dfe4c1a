//! `Arena`.

use crate::support::*;
use crate::threads::{Crowd, same_on_any_threads};
use rayon::prelude::*;
use serde_json::json;
use slotworld::{Error, prelude::*};

#[test]
fn a_value_can_learn_its_handle_in_a_new_or_a_reused_slot() {
    struct Node(Handle<Node>);
    let mut arena = Arena::new();
    let first = arena.insert_with(Node);
    assert_eq!(arena.remove(first).unwrap().0, first);
    for _ in 0..2 {
        let handle = arena.insert_with(Node);
        assert!(arena[handle].0 == handle && handle != first);
    }
}

#[test]
fn every_way_to_empty_an_arena_kills_its_handles_and_frees_its_slots() {
    let routes: [fn(&mut Arena<u32>); 5] = [
        |arena| arena.clear(),
        |arena| arena.retain(|_, _| false),
        |arena| assert!(arena.drain().map(|(_, value)| value).eq(0..10)),
        |arena| assert_eq!(arena.drain().take(5).count(), 5),
        |arena| std::mem::forget(arena.drain()),
    ];
    for empty in routes {
        let mut arena: Arena<u32> = (0..10).collect();
        let (old, capacity) = (arena.handles().to_vec(), arena.capacity());
        empty(&mut arena);
        assert!(arena.is_empty());
        arena.extend(10..20);
        assert!(old.iter().all(|&handle| arena.get(handle).is_none()));
        assert!(arena.handles().iter().all(|handle| handle.to_bits() as u32 <= 10), "no new slot is needed");
        assert_eq!(arena.capacity(), capacity);
        arena.check_invariants().unwrap();
    }
}

#[test]
fn indexing_with_a_stale_handle_panics_and_names_it() {
    let mut arena = Arena::new();
    let handle = arena.insert(1);
    arena[handle] += 1;
    assert_eq!(arena.remove(handle), Some(2));
    assert_mentions(panic_message(|| arena[handle]), &["1v1", "stale"]);
    assert_mentions(panic_message(|| arena[handle] = 0), &["1v1", "stale"]);
}

#[test]
fn disjoint_borrows_come_in_the_order_asked_or_say_what_is_wrong() {
    let mut arena = Arena::new();
    let [a, b, gone] = ['a', 'b', 'c'].map(|value| arena.insert(value));
    arena.remove(gone);
    assert_eq!(arena.get_disjoint_mut([b, a]).unwrap(), [&mut 'b', &mut 'a']);
    assert!(matches!(arena.get_disjoint_mut([a, b, a]), Err(Error::SameHandle)));
    assert!(matches!(arena.get_disjoint_mut([a, gone]), Err(Error::StaleHandle)));
}

#[test]
fn retain_visits_each_value_once_with_its_handle() {
    let mut arena: Arena<u32> = (0..9).collect();
    let (handles, mut visited) = (arena.handles().to_vec(), Vec::new());
    arena.retain(|handle, value| {
        visited.push(handle);
        *value *= 10;
        *value % 30 == 0
    });
    assert!(visited.iter().rev().eq(&handles));
    let left: Vec<u32> = handles.iter().filter_map(|&handle| arena.get(handle).copied()).collect();
    assert_eq!(left, [0, 30, 60]);
}

#[test]
fn all_iterators_agree_with_the_slices() {
    let mut arena: Arena<u32> = (0..5).collect();
    arena.remove(arena.handles()[1]);
    arena.values_mut().for_each(|value| *value += 10);
    (&mut arena).into_iter().for_each(|(_, value)| *value += 100);
    assert_eq!(arena.as_slice(), [110, 114, 112, 113]);
    let pairs: Vec<_> = arena.handles().iter().copied().zip(arena.values().copied()).collect();
    assert_eq!(arena.iter().len(), 4);
    assert!(arena.iter().rev().map(|(handle, value)| (handle, *value)).eq(pairs.iter().rev().copied()));
    assert!(arena.into_iter().eq(pairs));
}

#[test]
fn parallel_iterators_pair_each_value_with_its_handle() {
    let values = same_on_any_threads(|| {
        let (mut arena, crowd): (Arena<u64>, _) = ((0..1000).map(|_| 0).collect(), Crowd::for_rows(1000));
        arena.par_iter_mut().for_each(|(handle, value)| {
            crowd.join();
            *value = handle.to_bits();
        });
        arena.par_iter().map(|(handle, value)| handle.to_bits() == *value).collect::<Vec<_>>()
    });
    assert_eq!(values, [true; 1000]);
}

#[test]
fn reserving_and_shrinking_change_only_the_capacity() {
    let mut arena = Arena::with_capacity(100);
    assert!(arena.capacity() >= 100);
    let old: Vec<_> = (0..100).map(|value| arena.insert(value)).collect();
    arena.retain(|_, value| *value == 7);
    let mut untouched = arena.clone();
    arena.shrink_to_fit();
    assert!(arena.capacity() < 100);
    arena.reserve(500);
    assert!(arena.capacity() > 500);
    assert!((0..200).all(|value| arena.insert(value) == untouched.insert(value)));
    assert_eq!(old.iter().filter(|&&handle| arena.contains(handle)).count(), 1);
    assert_mentions(panic_message(|| arena.reserve(usize::MAX)), &["cannot reserve"]);
}

#[test]
fn clone_from_reuses_the_buffers_of_the_arena_and_of_its_values() {
    let source: Arena<Vec<u8>> = [vec![1], vec![2]].into_iter().collect();
    let mut target: Arena<Vec<u8>> = (0..8).map(|_| Vec::with_capacity(64)).collect();
    let buffers = (target.as_slice().as_ptr(), target.as_slice()[0].as_ptr());
    target.clone_from(&source);
    assert!(target.iter().eq(source.iter()));
    assert_eq!((target.as_slice().as_ptr(), target.as_slice()[0].as_ptr()), buffers);
}

#[test]
fn serde_keeps_the_order_and_the_handles_to_come() {
    let mut arena: Arena<u32> = (0..6).collect();
    let handles = arena.handles().to_vec();
    [4, 1, 3].into_iter().for_each(|at| assert!(arena.remove(handles[at]).is_some()));
    let config = bincode::config::standard();
    let bytes = bincode::serde::encode_to_vec(&arena, config).unwrap();
    let copies: [Arena<u32>; 3] = [
        bincode::serde::decode_from_slice(&bytes, config).unwrap().0,
        serde_json::from_str(&serde_json::to_string(&arena).unwrap()).unwrap(),
        ron::from_str(&ron::to_string(&arena).unwrap()).unwrap(),
    ];
    arena.extend(0..5);
    for mut copy in copies {
        copy.extend(0..5);
        assert!(copy.iter().eq(arena.iter()));
    }
}

#[test]
fn an_impossible_arena_does_not_deserialize() {
    for (form, complaint) in [
        (json!({ "entries": [["1v1", 0], ["1v2", 0]], "free": [], "retired": [] }), "listed twice"),
        (json!({ "entries": [["1v1", 0]], "free": ["1v2"], "retired": [] }), "both live and free"),
        (json!({ "entries": [], "free": ["1v2", "1v3"], "retired": [] }), "free twice"),
        (json!({ "entries": [["4000000000v1", 0]], "free": [], "retired": [] }), "outside"),
        (json!({ "entries": [], "free": [], "retired": [0] }), "outside"),
    ] {
        assert_mentions(serde_json::from_value::<Arena<u8>>(form).unwrap_err(), &[complaint]);
    }
}
