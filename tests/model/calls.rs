//! Operations on the game's world, and the single calls that they stand for.

use super::game::*;
use slotworld::prelude::*;

/// A tuple of components.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mix {
    Nothing,
    Health,
    Trail,
    Tag,
    HealthTrail,
    LinkTagHealth,
}

/// Evaluates `$body` with `$make` as a function from a `u8` to the mix's bundle.
macro_rules! with_bundle {
    ($mix:expr, |$make:ident| $body:expr) => {
        with_bundle!($mix, $make, $body, {
            Nothing => |_: u8| (),
            Health => |value: u8| (Health(value),),
            Trail => |value: u8| (Trail(vec![value]),),
            Tag => |_: u8| (Tag,),
            HealthTrail => |value: u8| (Health(value), Trail(vec![value])),
            LinkTagHealth => |value: u8| (Link::near(value), Tag, Health(value))
        })
    };
    ($mix:expr, $make:ident, $body:expr, { $($name:ident => $function:expr),* }) => {
        match $mix {
            $(#[allow(clippy::unit_arg, reason = "one of the bundles is empty")]
            Mix::$name => {
                let $make = $function;
                $body
            })*
        }
    };
}
pub(super) use with_bundle;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Spawn(Mix),
    SpawnFrom(usize, Mix),
    Despawn,
    Insert(Mix),
    RemoveHealth,
    RemoveTrail,
    RemoveTag,
    Enable,
    Disable,
    SetParent,
    RemoveParent,
    SetLifetime,
    RemoveLifetime,
    Send,
    Write,
    Tick,
    Clear,
    Compact,
    SetPoolLimit(usize),
    SetScore,
    /// Releases or acquires an object of the `Pool` resource.
    Voice,
    Reserve(Mix),
    Shrink,
    Ignite,
    Douse,
    Like,
    Unlike,
    Stow,
    Unstow,
    Listen,
}

/// An action, repeated over entities that are chosen by their place in the visiting order.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub action: Action,
    count: u8,
    first: u8,
    pub value: u8,
}

impl Op {
    pub fn decode([kind, shape, first, value]: [u8; 4]) -> Self {
        use Mix::*;
        let mix = [Nothing, Health, Trail, Tag, HealthTrail, LinkTagHealth][usize::from(shape % 6)];
        let (pool, count) = (usize::from(first) % POOLS.len(), shape / 40 + 1);
        // Now and then a run is longer than what the batch paths take in one piece.
        let batch = if shape == u8::MAX { 140 } else { count };
        let (action, count) = match kind % 88 {
            0..9 => (Action::Spawn(mix), batch),
            9 => (Action::Compact, 1),
            10..18 => (Action::SpawnFrom(pool, mix), count),
            18..24 => (Action::Despawn, batch),
            24..30 => (Action::Insert(mix), batch),
            30..32 => (Action::RemoveHealth, batch),
            32..34 => (Action::RemoveTrail, batch),
            34..36 => (Action::RemoveTag, batch),
            36..38 => (Action::Enable, count),
            38..40 => (Action::Disable, count),
            40..44 => (Action::SetParent, count),
            44 => (Action::RemoveParent, count),
            45..47 => (Action::SetLifetime, count),
            47 => (Action::RemoveLifetime, count),
            48..50 => (Action::Send, count),
            50..52 => (Action::Write, count),
            52 if value < 80 => (Action::Clear, 1),
            52..58 => (Action::Tick, 1),
            58 => (Action::SetPoolLimit(pool), 1),
            59 => (Action::SetScore, 1),
            60..62 => (Action::Voice, count),
            62 => (Action::Reserve(mix), 1),
            63 => (Action::Shrink, 1),
            64..68 => (Action::Ignite, batch),
            68..70 => (Action::Douse, count),
            70..77 => (Action::Like, batch),
            77..80 => (Action::Unlike, count),
            80..84 => (Action::Stow, count),
            84 => (Action::Unstow, count),
            _ => (Action::Listen, 1),
        };
        Self { action, count, first, value }
    }

    /// Makes every spawn and change of limit go to one pool.
    pub fn aimed_at_pool(self, pool: usize) -> Self {
        let action = match self.action {
            Action::Spawn(mix) | Action::SpawnFrom(_, mix) => Action::SpawnFrom(pool, mix),
            Action::SetPoolLimit(_) | Action::SetScore => Action::SetPoolLimit(pool),
            other => other,
        };
        Self { action, ..self }
    }

    /// They depend on the world's state alone. Some repeat an entity or name one that is not alive.
    pub fn calls(self, world: &World) -> Vec<Call> {
        let live = entities(world);
        let pick = |at: usize| match live.get(at % (live.len() + 1)) {
            Some(&entity) if at % 11 != 10 => entity,
            Some(entity) => Entity::from_bits(entity.to_bits() - (1 << 32)).unwrap_or(Entity::DANGLING),
            None => Link::near(self.value).0,
        };
        let (first, stride) = (usize::from(self.first), usize::from(self.value % 3 + 1));
        let call = |n: u8| Call {
            action: self.action,
            entity: pick(first + usize::from(n) * stride),
            other: pick(usize::from(self.value) + usize::from(n / 2)),
            value: self.value.wrapping_add(n),
        };
        // Two entities that are picked by chance seldom have an edge to take away.
        let aim = |call: Call| {
            let target = match call.action {
                Action::Unlike => {
                    world.relations::<Likes>().targets(call.entity).nth(usize::from(call.value % 2))
                }
                Action::Unstow => world.relations::<InBag>().targets(call.entity).next(),
                _ => None,
            };
            Call { other: target.unwrap_or(call.other), ..call }
        };
        (0..self.count).map(call).map(aim).collect()
    }

    /// Makes the calls one by one.
    pub fn play(self, world: &mut World) -> Vec<Reply> {
        self.calls(world).iter().map(|call| call.apply(world)).collect()
    }
}

/// A new world after these operations.
pub fn played(ops: &[Op]) -> World {
    let mut world = new_world();
    ops.iter().for_each(|op| drop(op.play(&mut world)));
    world
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub action: Action,
    pub entity: Entity,
    pub other: Entity,
    pub value: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Spawned {
        handle: Entity,
        evicted: Option<Entity>,
    },
    Done,
    /// The call was refused, or found nothing to do.
    Not,
}

impl Reply {
    pub fn from_success(success: bool) -> Self {
        if success { Self::Done } else { Self::Not }
    }

    pub fn spawned(self) -> Option<Entity> {
        if let Self::Spawned { handle, .. } = self { Some(handle) } else { None }
    }
}

impl Call {
    pub fn ticks(self) -> u32 {
        u32::from(self.value % 4)
    }

    pub fn limit(self) -> usize {
        usize::from(self.value % 9)
    }

    pub fn score(self) -> Option<Score> {
        (self.value >= 64).then_some(Score(self.value))
    }

    pub fn apply(self, world: &mut World) -> Reply {
        let Self { action, entity, other, value } = self;
        Reply::from_success(match action {
            Action::Spawn(mix) => {
                return Reply::Spawned {
                    handle: with_bundle!(mix, |make| world.spawn(make(value))),
                    evicted: None,
                };
            }
            Action::SpawnFrom(pool, mix) => {
                let spawned = with_bundle!(mix, |make| world.spawn_from(pool_id(pool), make(value)).ok());
                return spawned
                    .map_or(Reply::Not, |it| Reply::Spawned { handle: it.handle, evicted: it.evicted });
            }
            Action::Despawn => world.despawn(entity),
            Action::Insert(mix) => with_bundle!(mix, |make| world.insert(entity, make(value)).is_ok()),
            Action::RemoveHealth => world.remove::<Health>(entity).is_some(),
            Action::RemoveTrail => world.remove::<Trail>(entity).is_some(),
            Action::RemoveTag => world.remove::<Tag>(entity).is_some(),
            Action::Enable => world.enable(entity).is_ok(),
            Action::Disable => world.disable(entity).is_ok(),
            Action::SetParent => world.set_parent(entity, other).is_ok(),
            Action::RemoveParent => world.remove_parent(entity).is_some(),
            Action::SetLifetime => world.set_lifetime(entity, self.ticks()).is_ok(),
            Action::RemoveLifetime => world.remove_lifetime(entity).is_some(),
            Action::Ignite => world.sparse_mut().insert(entity, Burning(value)).is_ok(),
            Action::Douse => world.sparse_mut::<Burning>().remove(entity).is_some(),
            Action::Like => world.relate(entity, Likes(value), other).is_ok(),
            Action::Unlike => world.unrelate::<Likes>(entity, other).is_some(),
            Action::Stow => world.relate(entity, InBag, other).is_ok(),
            Action::Unstow => world.unrelate::<InBag>(entity, other).is_some(),
            Action::Write => {
                world.sparse_mut::<Burning>().get_mut(entity).into_iter().for_each(|it| it.0 = value);
                world.relations_mut::<Likes>().get_mut(entity, other).into_iter().for_each(|it| it.0 = value);
                world.get_mut::<Trail>(entity).into_iter().for_each(|trail| trail.0.push(value));
                world.query_mut::<&mut Health>().get_mut(entity).map(|health| health.0 = value).is_some()
            }
            _ => {
                self.apply_to_whole(world);
                true
            }
        })
    }

    /// The actions that concern no one entity, and cannot fail.
    fn apply_to_whole(self, world: &mut World) {
        fn reserve<B: slotworld::Bundle>(world: &mut World, _: B, additional: u8) {
            world.reserve::<B>(additional.into());
        }
        match self.action {
            Action::Send => world.send(Ping(self.value)),
            Action::Tick => world.tick(),
            Action::Clear => world.clear(),
            Action::Compact => {
                let order = entities(world);
                world.compact();
                assert_eq!(entities(world), order, "a compaction changed the order of entities");
            }
            Action::SetPoolLimit(pool) => world.set_pool_limit(pool_id(pool), self.limit()).unwrap(),
            Action::SetScore => {
                _ = match self.score() {
                    Some(score) => world.insert_resource(score),
                    None => world.remove_resource(),
                };
            }
            Action::Voice => {
                let Some(voices) = world.resource_mut::<Pool<Trail>>() else { return };
                match voices.handles().get(usize::from(self.value % 8)) {
                    Some(&voice) => assert!(voices.release(voice)),
                    None => drop(voices.acquire_with(|trail| trail.0.push(self.value))),
                }
            }
            Action::Reserve(mix) => {
                with_bundle!(mix, |make| reserve(world, make(0), self.value));
                world.reserve_sparse::<Burning>(self.limit());
                world.reserve_relations::<InBag>(self.limit());
            }
            Action::Shrink => world.shrink_to_fit(),
            Action::Listen => {
                world.resource_scope(|world, Listener { cursor, heard, missed }: &mut Listener| {
                    *missed = missed.wrapping_add(world.events::<Ping>().missed(cursor));
                    *heard = world.events().since(cursor).take(self.limit()).copied().collect();
                });
            }
            other => unreachable!("{other:?} has a reply of its own"),
        }
    }

    /// Whether `Commands` has this call.
    pub fn can_be_queued(self) -> bool {
        use Action::*;
        !matches!(
            self.action,
            Write
                | Tick
                | Clear
                | Compact
                | SetPoolLimit(_)
                | SetScore
                | Voice
                | Reserve(_)
                | Shrink
                | Listen
        )
    }

    /// Does nothing unless the call can be queued.
    pub fn queue(self, commands: &mut Commands) {
        let Self { action, entity, other, value } = self;
        match action {
            Action::Spawn(mix) => _ = with_bundle!(mix, |make| commands.spawn(make(value))),
            Action::SpawnFrom(pool, mix) => {
                _ = with_bundle!(mix, |make| commands.spawn_from(pool_id(pool), make(value)))
            }
            Action::Despawn => commands.despawn(entity),
            Action::Insert(mix) => with_bundle!(mix, |make| commands.insert(entity, make(value))),
            Action::RemoveHealth => commands.remove::<Health>(entity),
            Action::RemoveTrail => commands.remove::<Trail>(entity),
            Action::RemoveTag => commands.remove::<Tag>(entity),
            Action::Enable => commands.enable(entity),
            Action::Disable => commands.disable(entity),
            Action::SetParent => commands.set_parent(entity, other),
            Action::RemoveParent => commands.remove_parent(entity),
            Action::SetLifetime => commands.set_lifetime(entity, self.ticks()),
            Action::RemoveLifetime => commands.remove_lifetime(entity),
            Action::Send => commands.send(Ping(value)),
            Action::Ignite => commands.insert_sparse(entity, Burning(value)),
            Action::Douse => commands.remove_sparse::<Burning>(entity),
            Action::Like => commands.relate(entity, Likes(value), other),
            Action::Unlike => commands.unrelate::<Likes>(entity, other),
            Action::Stow => commands.relate(entity, InBag, other),
            Action::Unstow => commands.unrelate::<InBag>(entity, other),
            _ => {}
        }
    }
}
