//! The steps on a world's whole state: saves, scenes, texts, the ring, deltas, observers and watchers.

use crate::game::{Game, Own};
use crate::loops::term;
use crate::play::{Play, digest, expect, ok, status_of};
use crate::types::*;
use slotworld::{CheckpointRing, Observed, Observer, Watcher, With, WithSparse, Without, World};
use slotworld_c::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::slice;

const FRAMES: usize = 3;

pub struct Snapshots {
    buffer: Own<sw_buffer>,
    /// The last save and the last scene.
    saved: [Vec<u8>; 2],
    ring: Own<sw_ring>,
    model_ring: CheckpointRing,
    observers: [Own<sw_observer>; 2],
    by_table: Observer<(With<Pos>, Without<Tag>)>,
    by_row: Observer<WithSparse<Burn>>,
    watcher: Own<sw_watcher>,
    model_watcher: Watcher<Unit>,
}

impl Snapshots {
    pub fn new(game: &Game, world: *mut sw_world, model: &mut World) -> Self {
        let id = |of: Of| game.ids[of as usize];
        let observer = |terms: &[sw_term]| {
            Own::new(sw_observer_free, |out| unsafe {
                sw_observer_new(world, terms.as_ptr(), terms.len(), out)
            })
        };
        Self {
            buffer: Own::new(sw_buffer_free, |out| unsafe { sw_buffer_new(out) }),
            saved: Default::default(),
            ring: Own::new(sw_ring_free, |out| unsafe { sw_ring_new(FRAMES, out) }),
            model_ring: CheckpointRing::new(FRAMES),
            observers: [
                observer(&[term(SW_WITH, id(Of::Pos), 0), term(SW_WITHOUT, id(Of::Tag), 0)]),
                observer(&[term(SW_WITH, id(Of::Burn), 0)]),
            ],
            by_table: model.observer(),
            by_row: model.observer(),
            watcher: Own::new(sw_watcher_free, |out| unsafe { sw_watcher_new(world, id(Of::Unit), out) }),
            model_watcher: Watcher::new(),
        }
    }
}

/// What the callbacks have been told.
#[derive(Debug, Default, PartialEq)]
struct Heard {
    pairs: Vec<(u64, u64)>,
    values: Vec<(u64, Option<Unit>, Option<Unit>)>,
    /// Whether a callback has had a misaligned value, has failed to read its world, or has changed it.
    is_wrong: bool,
}

struct Listener(*mut sw_world, Heard);

impl Listener {
    fn user(&mut self) -> *mut c_void {
        std::ptr::from_mut(self).cast()
    }

    fn try_the_world(&mut self) {
        let statuses =
            unsafe { [sw_ticks(self.0, &mut 0), sw_tick(self.0), sw_query_open(self.0, null(), 0, &mut 0)] };
        self.1.is_wrong |= statuses != [SW_OK, SW_ERROR_LOCKED, SW_ERROR_LOCKED];
    }
}

unsafe extern "C" fn merged(saved: u64, entity: u64, user: *mut c_void) {
    unsafe { &mut *user.cast::<Listener>() }.1.pairs.push((saved, entity));
}

unsafe extern "C" fn observed(entity: u64, what: u32, user: *mut c_void) {
    let listener = unsafe { &mut *user.cast::<Listener>() };
    listener.1.pairs.push((entity, what.into()));
    listener.try_the_world();
}

unsafe extern "C" fn watched(entity: u64, before: *const c_void, after: *const c_void, user: *mut c_void) {
    let listener = unsafe { &mut *user.cast::<Listener>() };
    let read =
        |value: *const c_void| unsafe { value.cast::<[u8; Unit::SIZE]>().as_ref() }.map(|it| Unit::read(it));
    listener.1.values.push((entity, read(before), read(after)));
    listener.1.is_wrong |= !(before.addr() | after.addr()).is_multiple_of(8);
    listener.try_the_world();
}

impl Play<'_> {
    /// The buffer's bytes, after a call that gave this status.
    #[track_caller]
    fn filled(&self, status: sw_status) -> Vec<u8> {
        let (mut data, mut size) = (null(), 0);
        ok(unsafe { sw_buffer_data(self.snapshots.buffer.0, &mut data, &mut size) });
        let (end, bytes) =
            unsafe { slice::from_raw_parts(data.cast::<u8>(), size + 1) }.split_last().unwrap();
        assert!(*end == 0 && (status == SW_OK || bytes.is_empty()), "a failed call left {size} bytes");
        bytes.to_vec()
    }

    fn text_of(&self, save: &[u8]) -> Vec<u8> {
        ok(unsafe {
            sw_to_text(self.game.schema.0, save.as_ptr().cast(), save.len(), self.snapshots.buffer.0)
        });
        self.filled(SW_OK)
    }

    #[track_caller]
    fn same_save(&self, save: &[u8], expected: &[u8]) {
        if save != expected {
            let [text, expected] = [save, expected].map(|it| String::from_utf8(self.text_of(it)).unwrap());
            panic!("the save is {text}\nand that of the model is {expected}");
        }
    }

    pub fn compare_saves(&self) {
        ok(unsafe { sw_save(self.world, self.snapshots.buffer.0) });
        self.same_save(&self.filled(SW_OK), &self.game.model.save(&self.model).unwrap());
    }

    /// Now and then this cuts some bytes short, or flips one of their bits.
    fn damaged(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        let at = self.dice.below(bytes.len().max(1));
        match self.dice.below(16) {
            0 => bytes.truncate(at),
            1 if !bytes.is_empty() => bytes[at] ^= 1,
            _ => {}
        }
        bytes
    }

    pub fn save(&mut self) {
        let (game, buffer, choice) = (self.game, self.snapshots.buffer.0, self.dice.below(9));
        let slot = usize::from(choice % 2 == 1);
        let old = self.snapshots.saved[slot].clone();
        if choice < 2 || old.is_empty() {
            let (world, mut chosen) = (self.idle(), Vec::new());
            let status = if slot == 0 {
                unsafe { sw_save(world, buffer) }
            } else {
                chosen.extend((0..self.dice.below(5)).map(|_| self.entity().0));
                unsafe { sw_save_entities(world, chosen.as_ptr(), chosen.len(), buffer) }
            };
            if self.was_right(status) {
                ok(status);
                let expected = match slot {
                    0 => game.model.save(&self.model),
                    _ => game.model.save_entities(&self.model, chosen.into_iter().map(entity_of)),
                };
                self.snapshots.saved[slot] = expected.unwrap();
                self.same_save(&self.filled(status), &self.snapshots.saved[slot]);
            }
            self.filled(status);
        } else if choice < 4 {
            let text = self.text_of(&old);
            assert!(text == serde_json::to_vec_pretty(&game.model.to_text(&old).unwrap()).unwrap());
            let is_cut = self.dice.one_in(8);
            let size = if is_cut { self.dice.below(text.len()) } else { text.len() };
            let status = unsafe { sw_from_text(game.schema.0, text.as_ptr().cast(), size, buffer) };
            expect(status, if is_cut { SW_ERROR_DATA } else { SW_OK });
            let save = self.filled(status);
            if !is_cut {
                let json = &mut serde_json::Deserializer::from_slice(&text);
                self.same_save(&save, &game.model.from_text(json).unwrap());
                if self.text_of(&save) != text {
                    self.same_save(&save, &old);
                }
            }
        } else if slot == 0 && (choice < 8 || old.len() > 2000) {
            let (world, save) = (self.idle(), self.damaged(old));
            let status = unsafe { sw_load(world, save.as_ptr().cast(), save.len()) };
            self.mirror(status, |model| status_of(game.model.load(model, &save)));
        } else {
            let (world, scene) = (self.idle(), self.damaged(old));
            let mut listener = Listener(world, Heard::default());
            let status =
                unsafe { sw_merge(world, scene.as_ptr().cast(), scene.len(), Some(merged), listener.user()) };
            self.mirror(status, |model| {
                let map = game.model.merge(model, &scene);
                let pairs =
                    map.iter().flat_map(|map| map.iter()).map(|(old, new)| (old.to_bits(), new.to_bits()));
                assert_eq!(listener.1.pairs, pairs.collect::<Vec<_>>());
                status_of(map)
            });
        }
    }

    pub fn roll_back(&mut self) {
        let (world, schema, ring) = (self.idle(), &self.game.model, self.snapshots.ring.0);
        let frames: Vec<_> = self.snapshots.model_ring.frames().collect();
        let (next, choice) = (frames.last().map_or(0, |last| last + 1), self.dice.below(16));
        let frame = if frames.is_empty() || self.dice.one_in(10) { next } else { self.dice.pick(&frames) };
        match if frames.is_empty() && self.dice.one_in(2) { 2 } else { choice } {
            0 => {
                let status = unsafe { sw_ring_reserve(ring, world, self.dice.pick(&[0, 1 << 20])) };
                self.mirror(status, |_| SW_OK);
                if status == SW_OK {
                    self.snapshots.model_ring.clear();
                }
            }
            1..8 => {
                let frame = if choice == 1 { frame } else { next };
                let status = unsafe { sw_ring_capture(ring, world, frame) };
                if self.was_right(status) {
                    expect(status, status_of(self.snapshots.model_ring.capture(schema, &self.model, frame)));
                }
            }
            8..12 => {
                let status = unsafe { sw_ring_restore(ring, world, frame) };
                if self.was_right(status) {
                    expect(
                        status,
                        status_of(self.snapshots.model_ring.restore(schema, &mut self.model, frame)),
                    );
                }
            }
            _ => {
                self.fault(frame == next, SW_ERROR_NO_FRAME);
                let status = unsafe { sw_delta(ring, world, frame, self.snapshots.buffer.0) };
                if self.was_right(status) {
                    ok(status);
                    self.replicate(frame, self.filled(status));
                }
                self.filled(status);
            }
        }
        let frames: Vec<_> = self.snapshots.model_ring.frames().collect();
        self.list(&|to, room, count| unsafe { sw_ring_frames(ring, to, room, count) }, &|_| frames.clone());
    }

    /// Applies the C world's delta to a replica in each language, and the model's delta to one in C.
    fn replicate(&mut self, frame: u64, delta: Vec<u8>) {
        let (schema, mut typed_delta) = (&self.game.model, Vec::new());
        let base = self.snapshots.model_ring.get_mut(frame).unwrap();
        let save = schema.save(base.world().unwrap()).unwrap();
        schema.delta_into(base, &mut self.model, &mut typed_delta).unwrap();
        let (replica, mut typed_replica) = (self.game.new_world(), schema.new_world().unwrap());
        let goal = schema.digest(&mut self.model).unwrap();
        for delta in [&typed_delta, &delta] {
            ok(unsafe { sw_load(replica.0, save.as_ptr().cast(), save.len()) });
            let start = digest(replica.0);
            let apply = |size| unsafe { sw_apply_delta(replica.0, delta.as_ptr().cast(), size) };
            expect(apply(self.dice.below(delta.len())), SW_ERROR_DATA);
            assert_eq!(digest(replica.0), start);
            ok(apply(delta.len()));
            expect(apply(delta.len()), if start == goal { SW_OK } else { SW_ERROR_WRONG_BASE });
            assert_eq!(digest(replica.0), goal);
        }
        schema.load(&mut typed_replica, &save).unwrap();
        schema.apply_delta(&mut typed_replica, &delta).unwrap();
        assert_eq!(schema.digest(&mut typed_replica).unwrap(), goal);
        let (mut count, buffer) = (usize::MAX, self.snapshots.buffer.0);
        ok(unsafe { sw_diff(self.world, replica.0, buffer, &mut count) });
        assert_eq!((count, self.filled(SW_OK)), (0, Vec::new()));
        self.text_of(&save);
        expect(unsafe { sw_diff(self.world, null_mut(), buffer, &mut count) }, SW_ERROR_NULL);
        self.filled(SW_ERROR_NULL);
    }

    pub fn follow(&mut self) {
        let (world, choice) = (self.idle(), self.dice.below(3));
        let (mut listener, mut expected) = (Listener(world, Heard::default()), Heard::default());
        let status = match self.snapshots.observers.get(choice) {
            Some(observer) => unsafe {
                sw_observer_update(observer.0, world, Some(observed), listener.user())
            },
            None => unsafe {
                sw_watcher_update(self.snapshots.watcher.0, world, Some(watched), listener.user())
            },
        };
        if !self.was_right(status) {
            return assert_eq!(listener.1, expected);
        }
        ok(status);
        let note = |observed| {
            let (entity, what) = match observed {
                Observed::Appeared(entity) => (entity, SW_APPEARED),
                Observed::Vanished(entity) => (entity, SW_VANISHED),
                Observed::Reissued(entity) => (entity, SW_REISSUED),
            };
            expected.pairs.push((entity.to_bits(), what.into()));
        };
        match choice {
            0 => self.snapshots.by_table.update(&self.model, note),
            1 => self.snapshots.by_row.update(&self.model, note),
            _ => self.snapshots.model_watcher.update(&self.model, |entity, before, after| {
                expected.values.push((entity.to_bits(), before.cloned(), after.cloned()));
            }),
        }
        assert_eq!(listener.1, expected);
    }
}
