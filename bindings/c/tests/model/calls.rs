//! The steps that are one call on a world's entities or values.

#![allow(clippy::unit_arg, reason = "one of the bundles is `()`")]

use crate::game::pool_id;
use crate::play::{Given, Play, bundled, found, status_of, values};
use crate::types::*;
use slotworld::{Entity, EntityBuilder, World};
use slotworld_c::*;

/// Past this many entities, no step spawns hundreds more.
const CROWD: usize = 100;

fn built(given: &[Given]) -> EntityBuilder {
    let mut builder = EntityBuilder::new();
    given.iter().for_each(|it| typed!(component it.of, T => _ = builder.add(T::read(&it.bytes))));
    builder
}

pub fn bits(entities: impl Iterator<Item = Entity>) -> Vec<u64> {
    entities.map(Entity::to_bits).collect()
}

/// Checks the bytes that a call has copied out, and gives its status.
#[track_caller]
fn copied<T: Host>(bytes: &[u8], expected: Option<&T>) -> sw_status {
    match expected {
        Some(value) => assert_eq!(&T::read(bytes), value),
        None => assert!(bytes.iter().all(|&byte| byte == 0), "an absent value is not zeros"),
    }
    found(expected.is_some())
}

#[track_caller]
fn same<T: PartialEq + std::fmt::Debug>(given: T, expected: T) -> sw_status {
    assert_eq!(given, expected);
    SW_OK
}

/// The status of a call that gives nothing, after the model has made it.
fn done(model: &mut World, call: impl FnOnce(&mut World)) -> sw_status {
    call(model);
    SW_OK
}

impl Play<'_> {
    pub fn spawn(&mut self) {
        let (world, game, mut new) = (self.idle(), self.game, 0);
        match self.dice.below(8) {
            0..3 => {
                let given = self.components();
                let status = unsafe { sw_spawn(world, values(&given).as_ptr(), given.len(), &mut new) };
                self.mirror(status, |model| same(new, model.spawn_built(&mut built(&given)).to_bits()));
            }
            3 => {
                // A chunk that has handles ends after 256 rows.
                let is_many = self.dice.one_in(16) && self.model.len() < CROWD;
                let count = if is_many { 260 } else { self.dice.below(5) };
                let (given, mut new) = (self.bundle(count), vec![0; count]);
                let status = unsafe {
                    sw_spawn_many(world, count, values(&given).as_ptr(), given.len(), new.as_mut_ptr())
                };
                self.mirror(status, |model| {
                    same(new, bits(bundled!(given, row => model.spawn_batch((0..count).map(row)))))
                });
            }
            4 => {
                let given = self.bundle(1);
                let status = unsafe {
                    sw_spawn_prefab(world, game.prefab.0, values(&given).as_ptr(), given.len(), &mut new)
                };
                self.mirror(status, |model| {
                    let root = bundled!(given, row => model.spawn_prefab(&game.model_prefab, row(0)));
                    same(new, root.unwrap().to_bits())
                });
            }
            _ => {
                let (pool, given) = (self.pool(), self.bundle(1));
                let status = unsafe {
                    sw_spawn_from(world, pool.as_ptr(), values(&given).as_ptr(), given.len(), &mut new)
                };
                self.mirror(status, |model| {
                    let pool = pool_id(pool);
                    let member =
                        bundled!(given, row => model.spawn_from(pool, row(0)).map_err(|it| it.error));
                    assert_eq!(new, member.as_ref().map_or(0, |it| it.handle.to_bits()));
                    status_of(member)
                });
            }
        }
    }

    pub fn restructure(&mut self) {
        if self.dice.one_in(8) {
            let (world, list, mut count) = (self.idle(), [(); 3].map(|()| self.handle()), 0);
            let status = unsafe { sw_despawn_many(world, list.as_ptr(), list.len(), &mut count) };
            return self.mirror(status, |model| same(count, model.despawn_batch(list.map(entity_of))));
        }
        let (handle, entity) = self.entity();
        match self.dice.below(7) {
            0 => {
                let status = unsafe { sw_despawn(self.idle(), handle) };
                self.mirror(status, |model| found(model.despawn(entity)));
            }
            1 => {
                let status = unsafe { sw_disable(self.idle(), handle) };
                self.mirror(status, |model| status_of(model.disable(entity)));
            }
            2 => {
                let status = unsafe { sw_enable(self.idle(), handle) };
                self.mirror(status, |model| status_of(model.enable(entity)));
            }
            3 | 4 => {
                let given = self.components();
                let status = unsafe { sw_insert(self.idle(), handle, values(&given).as_ptr(), given.len()) };
                self.mirror(status, |model| status_of(model.insert_built(entity, &mut built(&given))));
            }
            _ => {
                let of = self.kind(OF_AN_ENTITY);
                self.uses(of, true);
                let world = if of.is_component() { self.idle() } else { self.anywhere() };
                let status = unsafe { sw_remove(world, handle, self.id(of)) };
                self.mirror(status, |model| match of {
                    Of::Burn => found(model.sparse_mut::<Burn>().remove(entity).is_some()),
                    _ => typed!(component of, T => found(model.remove::<T>(entity).is_some())),
                });
            }
        }
    }

    pub fn write_value(&mut self) {
        match self.dice.below(10) {
            0 => {
                let (world, mut it) = (self.anywhere(), self.one_of(&[Of::Score]));
                self.uses(it.of, true);
                let status = unsafe { sw_set_resource(world, it.id, it.data(), it.size) };
                self.mirror(status, |model| {
                    done(model, |model| _ = model.insert_resource(Score::read(&it.bytes)))
                });
            }
            1 => {
                let of = self.kind(&[Of::Score]);
                self.uses(of, true);
                let status = unsafe { sw_remove_resource(self.anywhere(), self.id(of)) };
                self.mirror(status, |model| found(model.remove_resource::<Score>().is_some()));
            }
            2 | 3 => {
                let (world, mut it) = (self.anywhere(), self.one_of(&[Of::Hit]));
                self.uses(it.of, true);
                let status = unsafe { sw_send(world, it.id, it.data(), it.size) };
                self.mirror(status, |model| done(model, |model| model.send(Hit::read(&it.bytes))));
            }
            choice => {
                let of = if choice == 4 { Of::Burn } else { self.kind(OF_AN_ENTITY) };
                let ((handle, entity), mut it) = (self.entity(), self.given(of, 1));
                self.uses(it.of, true);
                let moves = it.of.is_component() && !it.of.is_on(&self.model, entity);
                let world = if moves { self.idle() } else { self.anywhere() };
                let status = unsafe { sw_set(world, handle, it.id, it.data(), it.size) };
                self.mirror(status, |model| match it.of {
                    Of::Burn => status_of(model.sparse_mut().insert(entity, Burn::read(&it.bytes))),
                    _ => status_of(model.insert_built(entity, &mut built(&[it]))),
                });
            }
        }
    }

    pub fn read_value(&mut self) {
        let (world, mut is_so) = (self.anywhere(), self.dice.one_in(2));
        match self.dice.below(12) {
            0 => {
                let mut it = self.one_of(&[Of::Score]);
                self.uses(it.of, false);
                let status = unsafe { sw_get_resource(world, it.id, it.data(), it.size) };
                self.mirror(status, |model| copied(&it.bytes, model.resource::<Score>()));
            }
            1 | 2 => {
                let (mut it, index) = (self.one_of(&[Of::Hit]), self.dice.pick(&[0, 0, 1, 2, usize::MAX]));
                self.uses(it.of, false);
                let status = unsafe { sw_event(world, it.id, index, it.data(), it.size) };
                self.mirror(status, |model| {
                    match copied(&it.bytes, model.events::<Hit>().iter().nth(index)) {
                        SW_ABSENT => SW_DONE,
                        status => status,
                    }
                });
            }
            3 => {
                let (handle, mut ticks, mut count) = (self.handle(), 0, 0);
                let status = unsafe { sw_contains(world, handle, &mut is_so) };
                self.mirror(status, |model| same(is_so, model.contains(entity_of(handle))));
                let status = unsafe { sw_ticks(self.anywhere(), &mut ticks) };
                self.mirror(status, |model| same(ticks, model.ticks()));
                let status = unsafe { sw_count(self.whole(), &mut count) };
                self.mirror(status, |model| same(count, model.len()));
            }
            4 => {
                let (handle, entity) = self.entity();
                let status = unsafe { sw_is_enabled(world, handle, &mut is_so) };
                self.mirror(status, |model| same(is_so, model.is_enabled(entity)));
            }
            5 => {
                let ((handle, entity), mut ticks) = (self.entity(), 7);
                let status = unsafe { sw_lifetime(world, handle, &mut ticks) };
                self.mirror(status, |model| copied(&ticks.to_ne_bytes(), model.lifetime(entity).as_ref()));
            }
            6 => {
                let ((handle, entity), mut parent) = (self.entity(), 7);
                let status = unsafe { sw_parent(world, handle, &mut parent) };
                self.mirror(status, |model| {
                    copied(&parent.to_ne_bytes(), model.hierarchy().parent(entity).as_ref())
                });
            }
            7 => {
                let ((handle, entity), of) = (self.entity(), self.kind(OF_AN_ENTITY));
                self.uses(of, false);
                let status = unsafe { sw_has(world, handle, self.id(of), &mut is_so) };
                self.mirror(status, |model| same(is_so, of.is_on(model, entity)));
            }
            _ => {
                let ((handle, entity), mut it) = (self.entity(), self.one_of(OF_AN_ENTITY));
                self.uses(it.of, false);
                let status = unsafe { sw_get(world, handle, it.id, it.data(), it.size) };
                self.mirror(status, |model| match it.of {
                    Of::Burn => copied(&it.bytes, model.sparse::<Burn>().get(entity)),
                    of => typed!(component of, T => copied(&it.bytes, model.get::<T>(entity))),
                });
            }
        }
    }

    pub fn link(&mut self) {
        let (from, source) = self.entity();
        match self.dice.below(13) {
            0 | 1 => {
                let ticks = self.dice.below(4) as u32;
                let status = unsafe { sw_set_lifetime(self.whole(), from, ticks) };
                self.mirror(status, |model| status_of(model.set_lifetime(source, ticks)));
            }
            2 => {
                let status = unsafe { sw_remove_lifetime(self.whole(), from) };
                self.mirror(status, |model| found(model.remove_lifetime(source).is_some()));
            }
            3 => {
                let status = unsafe { sw_remove_parent(self.whole(), from) };
                self.mirror(status, |model| found(model.remove_parent(source).is_some()));
            }
            4 | 5 => {
                let (to, parent) = self.entity();
                let status = unsafe { sw_set_parent(self.whole(), from, to) };
                self.mirror(status, |model| status_of(model.set_parent(source, parent)));
            }
            choice => {
                let (world, (to, target), mut it) = (self.anywhere(), self.entity(), self.one_of(RELATIONS));
                self.uses(it.of, true);
                let status = unsafe { sw_relate(world, from, it.id, to, it.data(), it.size) };
                self.mirror(status, |model| {
                    typed!(relation it.of, T => status_of(model.relate(source, T::read(&it.bytes), target)))
                });
                if status == SW_OK && choice > 8 {
                    // Half of these calls are for the edge that was just made, and half for its reverse.
                    let ends = if self.dice.one_in(2) { [source, target] } else { [target, source] };
                    self.use_edge(it.of, ends);
                }
            }
        }
    }

    fn use_edge(&mut self, of: Of, [source, target]: [Entity; 2]) {
        let (world, from, to) = (self.anywhere(), source.to_bits(), target.to_bits());
        if self.dice.one_in(2) {
            let status = unsafe { sw_unrelate(world, from, self.id(of), to) };
            self.mirror(
                status,
                |model| typed!(relation of, T => found(model.unrelate::<T>(source, target).is_some())),
            );
        } else {
            let mut it = self.given(of, 1);
            let status = unsafe { sw_edge(world, from, it.id, to, it.data(), it.size) };
            self.mirror(status, |model| {
                typed!(relation of, T => copied(&it.bytes, model.relations::<T>().get(source, target)))
            });
        }
    }

    fn type_to_read(&mut self, kinds: &[Of]) -> (Of, sw_type) {
        let of = self.kind(kinds);
        self.uses(of, false);
        (of, self.id(of))
    }

    pub fn list_something(&mut self) {
        match self.dice.below(9) {
            0 => {
                let (world, (handle, entity)) = (self.anywhere(), self.entity());
                self.list(
                    &|to, room, count| unsafe { sw_children(world, handle, to, room, count) },
                    &|model| bits(model.hierarchy().children(entity)),
                );
            }
            1 => {
                let (world, (handle, entity)) = (self.whole(), self.entity());
                self.list(
                    &|to, room, count| unsafe { sw_dependents(world, handle, to, room, count) },
                    &|model| bits(model.dependents(entity)),
                );
            }
            2 => {
                let (world, pool) = (self.whole(), self.pool());
                let call =
                    |to, room, count| unsafe { sw_pool_members(world, pool.as_ptr(), to, room, count) };
                self.list(&call, &|model| bits(model.pool_members(pool_id(pool))));
            }
            3 => {
                let (world, (_, id)) = (self.anywhere(), self.type_to_read(&[Of::Burn]));
                self.list(
                    &|to, room, count| unsafe { sw_sparse_entities(world, id, to, room, count) },
                    &|model| bits(model.sparse::<Burn>().iter().map(|(entity, _)| entity)),
                );
            }
            choice @ (4 | 5) => {
                let (world, (handle, entity), (of, id)) =
                    (self.anywhere(), self.entity(), self.type_to_read(RELATIONS));
                let call = if choice == 4 { sw_targets } else { sw_sources };
                self.list(&|to, room, count| unsafe { call(world, handle, id, to, room, count) }, &|model| {
                    typed!(relation of, T => match model.relations::<T>() {
                        edges if choice == 4 => bits(edges.targets(entity)),
                        edges => bits(edges.sources(entity)),
                    })
                });
            }
            _ => {
                // A system need not declare a type to list its changes.
                let of = self.kind(&[Of::Pos, Of::Unit]);
                let (world, id) = (self.anywhere(), self.id(of));
                let which = if self.slip(SW_ERROR_ARGUMENT) { 0 } else { 1 + self.dice.below(3) as u32 };
                self.list(
                    &|to, room, count| unsafe { sw_changes(world, id, which, to, room, count) },
                    &|model| {
                        let list = typed!([Pos Unit] of, T => match (model.changes::<T>().unwrap(), which) {
                            (changes, SW_ADDED) => changes.added(),
                            (changes, SW_CHANGED) => changes.changed(),
                            (changes, _) => changes.removed(),
                        });
                        bits(list.iter().copied())
                    },
                );
            }
        }
    }

    /// Only the C world tracks its writes, and only it reserves for anything but a table. Neither may change a result.
    pub fn maintain(&mut self) {
        let (world, game, count) = (self.idle(), self.game, self.dice.below(20));
        match self.dice.below(24) {
            0 | 1 => self.mirror(unsafe { sw_compact(world) }, |model| done(model, World::compact)),
            2 => self.mirror(unsafe { sw_clear(world) }, |model| done(model, World::clear)),
            3..6 => self.mirror(unsafe { sw_track_writes(world) }, |_| SW_OK),
            6 => self.mirror(unsafe { sw_reserve_hierarchy(world) }, |_| SW_OK),
            7 => self.mirror(unsafe { sw_reserve_lifetimes(world) }, |_| SW_OK),
            8 => self.mirror(unsafe { sw_reserve_prefab(world, game.prefab.0, count) }, |model| {
                done(model, |model| model.reserve_prefab(&game.model_prefab, count))
            }),
            9 => {
                let of = self.dice.pick(&[Of::Burn, Of::Hit, Of::Likes, Of::Aims, Of::Owned]);
                let count = if self.slip(SW_ERROR_TOO_LARGE) { usize::MAX } else { count };
                let status = unsafe { sw_reserve(world, &self.id(of), 1, count) };
                self.mirror(status, |_| SW_OK);
            }
            10 | 11 => {
                let kinds: Vec<_> = COMPONENTS.iter().copied().filter(|_| self.dice.one_in(3)).collect();
                let ids: Vec<_> = kinds.iter().map(|&of| self.id(of)).collect();
                let count = if self.slip(SW_ERROR_TOO_LARGE) { usize::MAX } else { count };
                self.mirror(unsafe { sw_reserve(world, ids.as_ptr(), ids.len(), count) }, |model| {
                    let mut builder = EntityBuilder::new();
                    kinds
                        .iter()
                        .for_each(|&of| typed!(component of, T => _ = builder.add(T::read(&[0; 68]))));
                    done(model, |model| model.reserve_built(&builder, count))
                });
            }
            12 => {
                let (pool, limit) = (self.pool(), count % 4);
                let status = unsafe { sw_set_pool_limit(world, pool.as_ptr(), limit) };
                self.mirror(status, |model| status_of(model.set_pool_limit(pool_id(pool), limit)));
            }
            _ => self.mirror(unsafe { sw_tick(world) }, |model| done(model, World::tick)),
        }
    }
}
