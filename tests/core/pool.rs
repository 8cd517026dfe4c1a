//! `Pool`: reuse, hooks, policies, sizing and saving.

use crate::support::*;
use crate::threads::{Crowd, same_on_any_threads};
use rayon::prelude::*;
use serde_json::json;
use slotworld::{Error, PoolBuilder, PoolState, prelude::*};
use std::sync::{Arc, Mutex};

fn numbers(limit: usize, overflow: Overflow) -> Pool<f32> {
    Pool::builder(limit, || 0.0, |n| *n = 0.0).overflow(overflow).importance(|n| *n).build().unwrap()
}

fn add(pool: &mut Pool<f32>, value: f32) -> Handle<f32> {
    pool.acquire_with(|n| *n = value).unwrap().handle
}

fn reloaded(pool: &Pool<f32>, overflow: Overflow) -> Pool<f32> {
    let mut copy = numbers(1, overflow);
    add(&mut copy, -1.0);
    copy.load(serde_json::from_str(&serde_json::to_string(pool).unwrap()).unwrap());
    copy
}

/// What the hooks of [`Log::pool`] were called for.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<&'static str>>>);

impl Log {
    /// Its objects say whether they are fit for reuse.
    fn pool(&self, limit: usize) -> PoolBuilder<bool> {
        let [create, reset, destroy] = ["create", "reset", "destroy"].map(|hook| {
            let log = self.clone();
            move || log.0.lock().unwrap().push(hook)
        });
        let create = move || {
            create();
            true
        };
        Pool::builder(limit, create, move |_| reset()).validate(|fit| *fit).destroy(move |_| destroy())
    }

    fn take(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[test]
fn a_second_release_does_nothing_and_cannot_harm_the_next_occupant() {
    let mut pool = numbers(2, Overflow::Refuse);
    let old = add(&mut pool, 1.0);
    assert_eq!((pool.release(old), pool.release(old)), (true, false));
    let (a, b) = (add(&mut pool, 2.0), add(&mut pool, 3.0));
    assert!(a != b && !pool.release(old) && pool.get(old).is_none());
    assert_eq!((pool[a], pool[b]), (2.0, 3.0));
    assert!(pool.acquire().is_err());
}

#[test]
fn a_reused_object_has_no_leftovers_but_keeps_its_buffer() {
    let mut pool = Pool::builder(1, Hits::default, |hits| hits.0.clear()).build().unwrap();
    let first = pool.acquire_with(|hits| hits.0.extend([1, 2, 3])).unwrap().handle;
    let buffer = pool[first].0.as_ptr();
    pool.release(first);
    let second = pool.acquire().unwrap().handle;
    assert_eq!((pool[second].0.len(), pool[second].0.as_ptr()), (0, buffer));
}

#[test]
fn a_released_object_lets_go_of_what_it_held_at_once() {
    let texture = Arc::new(());
    let mut pool = Pool::builder(1, || None, |held| *held = None).build().unwrap();
    let sprite = pool.acquire_with(|held| *held = Some(texture.clone())).unwrap().handle;
    pool.release(sprite);
    assert_eq!(Arc::strong_count(&texture), 1);
}

#[test]
fn hooks_run_when_objects_are_made_released_found_unfit_and_dropped() {
    let log = Log::default();
    let mut pool = log.pool(2).build().unwrap();
    assert_eq!(log.take(), ["create", "reset", "create", "reset"]);
    let broken = pool.acquire_with(|fit| *fit = false).unwrap().handle;
    pool.release(broken);
    assert_eq!(log.take(), ["reset"]);
    let replacement = pool.acquire().unwrap().handle;
    assert!(pool[replacement]);
    assert_eq!(log.take(), ["destroy", "create", "reset"]);
    drop(pool);
    assert_eq!(log.take(), ["destroy", "destroy"]);
}

#[test]
fn every_way_to_empty_a_pool_kills_its_handles_and_frees_its_places() {
    for empty in [Pool::clear, |pool: &mut Pool<f32>| pool.retain(|_, _| false)] {
        let mut pool = numbers(5, Overflow::EvictOldest);
        let old = [1.0; 5].map(|value| add(&mut pool, value));
        empty(&mut pool);
        assert!((0..5).all(|_| pool.acquire().unwrap().evicted.is_none()));
        assert!(old.iter().all(|&handle| !pool.contains(handle)));
        assert_eq!(pool.as_slice(), [0.0; 5]);
    }
}

#[test]
fn iteration_sees_only_live_objects() {
    let left = same_on_any_threads(|| {
        let (mut pool, crowd) = (numbers(1000, Overflow::Refuse), Crowd::for_rows(500));
        (0..500).for_each(|n| _ = add(&mut pool, n as f32));
        pool.par_iter_mut().for_each(|(_, frames)| {
            crowd.join();
            *frames -= 497.0;
        });
        pool.retain(|_, frames| *frames > 0.0);
        assert_eq!([pool.iter().len(), pool.par_iter().count(), pool.values().len()], [2; 3]);
        pool.as_slice().to_vec()
    });
    assert_eq!(left.iter().sum::<f32>(), 3.0);
}

#[test]
fn a_full_pool_gives_the_value_back_and_counts_the_refusal() {
    let mut pool = numbers(100, Overflow::Refuse);
    (0..100).for_each(|_| _ = add(&mut pool, 1.0));
    let refused = pool.insert(7.0).unwrap_err();
    assert_eq!(refused.value, 7.0);
    assert!(matches!(refused.into(), Error::PoolFull { limit: 100, .. }));
    assert!(pool.acquire_with(|_| unreachable!("there is nothing to set up")).is_err());
    pool.release(pool.handles()[0]);
    assert_eq!(pool.usage().to_string(), "99/100 live, peak 100, 2 refused, 0 evicted, 0 growths");
    pool.reset_usage();
    assert_eq!(pool.usage().to_string(), "99/100 live, peak 99, 0 refused, 0 evicted, 0 growths");
}

#[test]
fn a_growing_pool_doubles_up_to_its_maximum() {
    let mut pool = numbers(0, Overflow::GrowTo(5));
    let limits = [0; 5].map(|_| pool.acquire().map(|_| pool.usage().limit).unwrap());
    assert_eq!((limits, pool.usage().growths), ([1, 2, 4, 4, 5], 4));
    assert!(pool.acquire().is_err());
}

#[test]
fn recycling_takes_the_oldest_also_after_a_clone_or_a_load() {
    let mut pool = numbers(3, Overflow::EvictOldest);
    let [a, b, c] = [1.0, 2.0, 3.0].map(|value| add(&mut pool, value));
    pool.release(a);
    let d = add(&mut pool, 4.0);
    for mut pool in [reloaded(&pool, Overflow::EvictOldest), pool.clone(), pool] {
        assert_eq!([0; 3].map(|_| pool.acquire().unwrap().evicted), [b, c, d].map(Some));
        assert!(!pool.contains(b) && pool.usage().evictions == 3);
    }
}

#[test]
fn the_quietest_sound_is_replaced_unless_the_newcomer_is_quieter() {
    let mut pool = numbers(4, Overflow::EvictLeastImportant);
    let [loud, older, newer, broken] = [0.9, 0.2, 0.2, f32::NAN].map(|volume| add(&mut pool, volume));
    let mut play = |volume: f32| pool.acquire_with(|n| *n = volume).ok().and_then(|it| it.evicted);
    let evicted = [0.5, 0.1, f32::NAN, 0.2, 0.5].map(&mut play);
    assert_eq!(evicted, [Some(broken), None, None, Some(older), Some(newer)]);
    assert_eq!((pool[loud], pool.usage().refusals), (0.9, 2));
}

#[test]
fn a_limit_of_zero_refuses_under_every_policy_that_cannot_grow() {
    use Overflow::*;
    for overflow in [Refuse, GrowTo(0), EvictOldest, EvictLeastImportant] {
        let mut pool = numbers(0, overflow);
        assert!(pool.acquire().is_err() && pool.insert(1.0).is_err() && pool.is_empty());
    }
}

#[test]
fn absurd_or_contradictory_settings_are_errors() {
    let builder = |limit| Pool::builder(limit, || 0_u8, |_| ());
    assert!(matches!(builder(usize::MAX).build(), Err(Error::TooLarge { .. })));
    assert_mentions(builder(5).overflow(Overflow::GrowTo(4)).build().unwrap_err(), &["5", "maximum 4"]);
    assert_mentions(builder(5).overflow(Overflow::EvictLeastImportant).build().unwrap_err(), &["importance"]);
    let mut pool = builder(5).build().unwrap();
    assert!(pool.set_limit(usize::MAX).is_err() && pool.try_reserve(usize::MAX).is_err());
    assert_eq!(pool.usage().limit, 5);
}

#[test]
fn trimming_after_a_spike_destroys_dormant_objects_only() {
    let log = Log::default();
    let mut pool = log.pool(1).overflow(Overflow::Grow).build().unwrap();
    let spike = [0; 8].map(|_| pool.acquire().unwrap().handle);
    pool.retain(|handle, _| spike[5..].contains(&handle));
    log.take();
    pool.set_limit(2).unwrap();
    pool.shrink_to_fit();
    assert_eq!(log.take(), ["destroy"; 5]);
    assert!(spike[5..].iter().all(|&handle| pool.contains(handle)));
    pool.set_limit(4).unwrap();
    assert_eq!(log.take(), ["create", "reset"]);
}

#[test]
fn a_saved_state_can_be_converted_to_another_type() {
    let mut old = numbers(2, Overflow::EvictOldest);
    let first = [1.5, 2.5].map(|value| add(&mut old, value))[0];
    let state: PoolState<f32> = serde_json::from_value(serde_json::to_value(&old).unwrap()).unwrap();
    let mut new =
        Pool::builder(9, String::new, String::clear).overflow(Overflow::EvictOldest).build().unwrap();
    new.load(state.map(|value| value.to_string()));
    assert_eq!(new.as_slice(), ["1.5", "2.5"]);
    assert_eq!(new.acquire().unwrap().evicted.map(Handle::to_bits), Some(first.to_bits()));
}

#[test]
fn an_impossible_pool_does_not_deserialize() {
    let live = json!({ "entries": [["1v1", 0], ["2v1", 0]], "free": [], "retired": [] });
    for (limit, ages, complaint) in [
        (u64::MAX, json!([]), "too large"),
        (2, json!(["1v1"]), "ages"),
        (2, json!(["1v1", "1v1"]), "ages"),
        (2, json!(["1v1", "2v2"]), "ages"),
    ] {
        let form = json!({ "limit": limit, "live": live, "ages": ages });
        assert_mentions(serde_json::from_value::<PoolState<u8>>(form).unwrap_err(), &[complaint]);
    }
}

#[test]
fn copying_a_smaller_pool_over_a_fuller_one_resets_the_surplus() {
    let (mut fuller, mut smaller) = (numbers(4, Overflow::EvictOldest), numbers(4, Overflow::EvictOldest));
    (1..=4).for_each(|n| _ = add(&mut fuller, n as f32));
    add(&mut smaller, 9.0);
    fuller.clone_from(&smaller);
    (0..3).for_each(|_| _ = fuller.acquire().unwrap());
    assert_eq!(fuller.as_slice(), [9.0, 0.0, 0.0, 0.0]);
    fuller.check_invariants().unwrap();
}

#[test]
fn shrinking_destroys_what_was_reserved_beyond_the_limit() {
    let token = Arc::new(());
    let for_hook = token.clone();
    let objects = || Arc::strong_count(&token) - 2;
    let builder = Pool::builder(3, move || for_hook.clone(), |_| ());
    let mut pool = builder.overflow(Overflow::EvictOldest).build().unwrap();
    assert_eq!(objects(), 4, "an evicting pool has one object for the newcomer");
    pool.try_reserve(50).unwrap();
    assert_eq!(objects(), 51);
    pool.shrink_to_fit();
    assert_eq!(objects(), 4);
}

#[test]
fn a_refusal_and_a_pool_print_what_matters() {
    let mut pool = numbers(1, Overflow::Refuse);
    add(&mut pool, 2.5);
    let refused = pool.insert(1.0).unwrap_err();
    assert_eq!(refused.to_string(), "the pool is full at its limit of 1");
    assert!(format!("{refused:?}").contains("PoolFull") && format!("{pool:?}").contains("[2.5]"));
}
