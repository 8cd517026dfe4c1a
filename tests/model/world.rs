//! `World` against a map of records.

use super::batches::play_batched;
use super::calls::{Action, Call, Mix, Op, Reply};
use super::game::*;
use super::policy::{POLICIES, Policy, level};
use slotworld::{MaybeSparse, QueryFilter, prelude::*};
use std::collections::{BTreeMap, BTreeSet};

/// It takes its handles from the world, and checks that none comes twice.
#[derive(Default)]
struct Model {
    records: BTreeMap<Entity, Record>,
    issued: BTreeSet<Entity>,
    pools: Vec<Policy<Entity>>,
    score: Option<Score>,
    ready: Vec<Ping>,
    /// The pings of every whole tick so far, how many of them the listener is past, and what it has found.
    past: Vec<Vec<Ping>>,
    listened: usize,
    heard: Vec<Ping>,
    missed: usize,
    pending: Vec<Ping>,
    /// The tracked values at the last tick but one, and at the last.
    tracked: [BTreeMap<Entity, Health>; 2],
}

fn add_mix(record: &mut Record, mix: Mix, value: u8) {
    if let Mix::Health | Mix::HealthTrail | Mix::LinkTagHealth = mix {
        record.health = Some(Health(value));
    }
    if let Mix::Trail | Mix::HealthTrail = mix {
        record.trail = Some(Trail(vec![value]));
    }
    if let Mix::Tag | Mix::LinkTagHealth = mix {
        record.tag = Some(Tag);
    }
    if mix == Mix::LinkTagHealth {
        record.link = Some(Link::near(value));
    }
}

impl Model {
    fn edit(&mut self, entity: Entity, edit: impl FnOnce(&mut Record)) -> bool {
        self.records.get_mut(&entity).map(edit).is_some()
    }

    fn take<T>(&mut self, entity: Entity, field: impl FnOnce(&mut Record) -> &mut Option<T>) -> Option<T> {
        field(self.records.get_mut(&entity)?).take()
    }

    fn detach(&mut self, child: Entity) -> bool {
        let parent = self.take(child, |record| &mut record.parent);
        parent.is_some_and(|parent| self.edit(parent, |parent| parent.children.retain(|&it| it != child)))
    }

    fn despawn(&mut self, entity: Entity) -> bool {
        self.detach(entity);
        let Some(record) = self.records.remove(&entity) else { return false };
        self.pools.iter_mut().for_each(|pool| pool.leave(entity));
        for other in self.records.values_mut() {
            other.likes.retain(|it| it.0 != entity);
            other.liked_by.retain(|&it| it != entity);
            other.items.retain(|&it| it != entity);
        }
        record.children.into_iter().chain(record.items).for_each(|follower| _ = self.despawn(follower));
        true
    }

    fn set_parent(&mut self, child: Entity, parent: Entity) -> bool {
        let alive = self.records.contains_key(&child) && self.records.contains_key(&parent);
        if !alive || std::iter::successors(Some(parent), |at| self.records[at].parent).any(|at| at == child) {
            return false;
        }
        self.detach(child);
        self.edit(child, |record| record.parent = Some(parent))
            && self.edit(parent, |it| it.children.push(child))
    }

    fn both_live(&self, a: Entity, b: Entity) -> bool {
        self.records.contains_key(&a) && self.records.contains_key(&b)
    }

    /// Whether the edge exists.
    fn set_liking(&mut self, source: Entity, target: Entity, value: u8) -> bool {
        let edge = self.records.get_mut(&source).and_then(|it| it.likes.iter_mut().find(|it| it.0 == target));
        edge.map(|edge| edge.1 = Likes(value)).is_some()
    }

    fn like(&mut self, source: Entity, target: Entity, value: u8) -> bool {
        self.set_liking(source, target, value)
            || self.both_live(source, target)
                && self.edit(source, |it| it.likes.push((target, Likes(value))))
                && self.edit(target, |it| it.liked_by.push(source))
    }

    fn unlike(&mut self, source: Entity, target: Entity) -> bool {
        self.set_liking(source, target, 0)
            && self.edit(source, |it| it.likes.retain(|it| it.0 != target))
            && self.edit(target, |it| it.liked_by.retain(|&it| it != source))
    }

    fn unstow(&mut self, item: Entity, bag: Entity) -> bool {
        self.records.get_mut(&item).and_then(|it| it.bag.take_if(|it| *it == bag)).is_some()
            && self.edit(bag, |it| it.items.retain(|&it| it != item))
    }

    fn stow(&mut self, item: Entity, bag: Entity) -> bool {
        if self.both_live(item, bag) && self.records[&item].bag != Some(bag) {
            self.records[&item].bag.map(|old| self.unstow(item, old));
            self.edit(item, |it| it.bag = Some(bag));
            self.edit(bag, |it| it.items.push(item));
        }
        self.both_live(item, bag)
    }

    fn listen(&mut self, most: usize) {
        let dropped = self.past[..self.past.len().saturating_sub(PING_TICKS)].concat().len();
        self.missed += dropped.saturating_sub(self.listened);
        self.listened = self.listened.max(dropped);
        self.heard = self.past.concat().into_iter().skip(self.listened).take(most).collect();
        self.listened += self.heard.len();
    }

    fn spawn(&mut self, pool: Option<usize>, mix: Mix, value: u8, mint: impl FnOnce() -> Entity) -> Reply {
        let mut record = pool.map_or_else(Record::default, |pool| Record {
            health: Some(PREFAB_HEALTH),
            trail: Some(Trail::default()),
            lifetime: POOLS[pool].1,
            pool: Some(pool_id(pool)),
            ..Record::default()
        });
        add_mix(&mut record, mix, value);
        let level_of = |record: &Record| level(record.health?.0);
        let room =
            pool.map(|pool| self.pools[pool].make_room(level_of(&record), |it| level_of(&self.records[&it])));
        let Some(evicted) = room.unwrap_or(Some(None)) else { return Reply::Not };
        evicted.map(|victim| self.despawn(victim));
        let handle = mint();
        assert!(self.issued.insert(handle), "{handle} was issued twice");
        pool.into_iter().for_each(|pool| self.pools[pool].join(handle));
        self.records.insert(handle, record);
        Reply::Spawned { handle, evicted }
    }

    fn despawn_where(&mut self, doomed: impl Fn(&Record) -> bool) {
        let doomed: Vec<Entity> = self.records.iter().filter(|it| doomed(it.1)).map(|it| *it.0).collect();
        doomed.into_iter().for_each(|entity| _ = self.despawn(entity));
    }

    fn tick(&mut self) {
        self.records.values_mut().filter_map(|record| record.lifetime.as_mut()).for_each(|left| *left -= 1);
        self.despawn_where(|record| record.lifetime == Some(0));
        self.ready = std::mem::take(&mut self.pending);
        self.past.push(self.ready.clone());
        self.tracked.swap(0, 1);
        self.tracked[1] =
            self.records.iter().filter_map(|(&entity, it)| Some((entity, it.health?))).collect();
    }

    fn apply(&mut self, call: Call, mint: impl FnOnce() -> Entity) -> Reply {
        let Call { action, entity, other, value } = call;
        let mut done = true;
        match action {
            Action::Spawn(mix) => return self.spawn(None, mix, value, mint),
            Action::SpawnFrom(pool, mix) => return self.spawn(Some(pool), mix, value, mint),
            Action::Despawn => done = self.despawn(entity),
            Action::Insert(mix) => done = self.edit(entity, |record| add_mix(record, mix, value)),
            Action::RemoveHealth => done = self.take(entity, |record| &mut record.health).is_some(),
            Action::RemoveTrail => done = self.take(entity, |record| &mut record.trail).is_some(),
            Action::RemoveTag => done = self.take(entity, |record| &mut record.tag).is_some(),
            Action::Enable => done = self.edit(entity, |record| record.disabled = false),
            Action::Disable => done = self.edit(entity, |record| record.disabled = true),
            Action::SetParent => done = self.set_parent(entity, other),
            Action::RemoveParent => done = self.detach(entity),
            Action::SetLifetime => done = self.edit(entity, |it| it.lifetime = Some(call.ticks().max(1))),
            Action::RemoveLifetime => done = self.take(entity, |record| &mut record.lifetime).is_some(),
            Action::Ignite => done = self.edit(entity, |record| record.burning = Some(Burning(value))),
            Action::Douse => done = self.take(entity, |record| &mut record.burning).is_some(),
            Action::Like => done = self.like(entity, other, value),
            Action::Unlike => done = self.unlike(entity, other),
            Action::Stow => done = self.stow(entity, other),
            Action::Unstow => done = self.unstow(entity, other),
            Action::Listen => self.listen(call.limit()),
            Action::Write => {
                self.edit(entity, |record| record.burning.iter_mut().for_each(|it| it.0 = value));
                self.set_liking(entity, other, value);
                self.edit(entity, |record| record.trail.iter_mut().for_each(|trail| trail.0.push(value)));
                done = self.records.get(&entity).is_some_and(|it| !it.disabled && it.health.is_some())
                    && self.edit(entity, |record| record.health = Some(Health(value)));
            }
            Action::Send => self.pending.push(Ping(value)),
            Action::Tick => self.tick(),
            Action::Clear => self.despawn_where(|_| true),
            Action::SetPoolLimit(pool) => self.pools[pool].usage.limit = call.limit(),
            Action::SetScore => self.score = call.score(),
            Action::Compact | Action::Voice | Action::Reserve(_) | Action::Shrink => {}
        }
        Reply::from_success(done)
    }

    fn compare_query<F: QueryFilter>(&self, world: &World, passes: impl Fn(&Record) -> bool) {
        let query = world.query::<(Entity, &Health, Option<&Trail>)>().filtered::<F>();
        let mut found: Vec<_> = query.iter().collect();
        found.sort_unstable_by_key(|item| item.0);
        let expected = self.records.iter().filter(|(_, record)| passes(record));
        let expected =
            expected.filter_map(|(&entity, it)| Some((entity, it.health.as_ref()?, it.trail.as_ref())));
        assert_eq!(found, expected.collect::<Vec<_>>());
        assert!(query.count() == found.len() && found.iter().all(|&item| query.get(item.0) == Some(item)));
    }

    fn compare_changes(&self, world: &World) {
        let ([old, new], changes) = (&self.tracked, world.changes::<Health>().unwrap());
        let expected: [Vec<&Entity>; 3] = [
            new.keys().filter(|it| !old.contains_key(it)).collect(),
            new.keys().filter(|it| old.get(it).is_some_and(|old| *old != new[it])).collect(),
            old.keys().filter(|it| !new.contains_key(it)).collect(),
        ];
        let mut found = [changes.added(), changes.changed(), changes.removed()].map(Vec::from_iter);
        found.iter_mut().for_each(|list| list.sort_unstable());
        assert_eq!(found, expected);
    }

    fn compare_sets(&self, world: &World) {
        let burning = self.records.iter().filter_map(|(&entity, it)| Some((entity, it.burning.as_ref()?)));
        assert_eq!(BTreeMap::from_iter(world.sparse().iter()), BTreeMap::from_iter(burning));
        let terms = world.query::<(Entity, MaybeSparse<Burning>)>().filtered::<IncludeDisabled>();
        assert!(terms.iter().all(|(entity, burning)| burning == self.records[&entity].burning.as_ref()));
        let edges = self
            .records
            .iter()
            .flat_map(|(&source, it)| it.likes.iter().map(move |it| (source, &it.1, it.0)));
        assert_eq!(Vec::from_iter(world.relations().iter()), Vec::from_iter(edges));
    }

    fn compare(&self, world: &World) {
        world.check_invariants().unwrap();
        assert_eq!((world.len(), world.resource()), (self.records.len(), self.score.as_ref()));
        for entity in &self.issued {
            let expected = self.records.get(entity);
            assert_eq!(world.contains(*entity), expected.is_some(), "{entity}");
            assert_eq!(&Record::read(world, *entity), expected.unwrap_or(&Record::default()), "{entity}");
        }
        self.compare_query::<()>(world, |it| !it.disabled);
        self.compare_query::<(Without<Tag>, OnlyDisabled)>(world, |it| it.disabled && it.tag.is_none());
        self.compare_query::<(Or<(With<Link>, Without<Trail>)>, IncludeDisabled)>(world, |it| {
            it.link.is_some() || it.trail.is_none()
        });
        for (at, pool) in self.pools.iter().enumerate() {
            assert_eq!(world.pool_usage(pool_id(at)), Some(pool.usage));
            assert_eq!(world.pool_members(pool_id(at)).collect::<Vec<_>>(), pool.members);
        }
        let events = world.events::<Ping>();
        assert_eq!((events.iter().as_slice(), events.pending()), (&self.ready[..], &self.pending[..]));
        let listener = world.resource::<Listener>().unwrap();
        assert_eq!((&listener.heard, listener.missed), (&self.heard, self.missed as u64));
        self.compare_changes(world);
        self.compare_sets(world);
    }
}

/// Every other operation goes through its batch path.
pub fn check(ops: &[Op]) {
    let (mut world, mut model) =
        (new_world(), Model { pools: POLICIES.map(Policy::new).into(), ..Model::default() });
    for (number, &op) in ops.iter().enumerate() {
        let calls = op.calls(&world);
        if number % 2 == 0 {
            for call in calls {
                let reply = call.apply(&mut world);
                assert_eq!(reply, model.apply(call, || reply.spawned().expect("the model has room")));
            }
        } else {
            let (spawned, done) = play_batched(op, &mut world);
            let mut spawned = spawned.into_iter();
            let replies =
                calls.iter().map(|&call| model.apply(call, || spawned.next().expect("the model has room")));
            assert_eq!(replies.filter(|reply| *reply != Reply::Not).count(), done);
        }
        model.compare(&world);
    }
}
