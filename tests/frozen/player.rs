//! Plays random operations, and hashes everything that they return.

use crate::conversions::{downgraded, downgraded_json};
use crate::game::*;
use slotworld::prelude::*;
use std::fmt::Debug;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// What the first release gave as a world's checksum: the hash of the tags and payloads of its save's sections, apart
/// from those that only describe the others. It is computed here from the save, so that it pins those bytes whatever
/// the library's own hashes do.
pub fn first_checksum(schema: &Schema, world: &World) -> u64 {
    let (mut save, mut hashed) = (Vec::new(), Vec::new());
    schema.save_into(world, &mut save).unwrap();
    let save = downgraded(&save);
    // The sections lie between the header and the integrity check.
    let mut sections = &save[12..save.len() - 8];
    while let Some((tag, rest)) = sections.split_first_chunk::<4>() {
        let (length, rest) = rest.split_first_chunk().unwrap();
        let (payload, rest) = rest.split_at(u64::from_le_bytes(*length) as usize);
        if tag != b"TYPE" && !is_empty_record(tag, payload) {
            hashed.extend_from_slice(tag);
            hashed.extend_from_slice(payload);
        }
        sections = rest;
    }
    xxh3_64_with_seed(&hashed, 0)
}

/// A change record whose four lists are empty only says that its type is tracked. The first release did not write it.
fn is_empty_record(tag: &[u8; 4], payload: &[u8]) -> bool {
    let after_name =
        |(length, rest): (&[u8; 8], &[u8])| rest[u64::from_le_bytes(*length) as usize..] == [0; 32];
    tag == b"CHNG" && payload.split_first_chunk().is_some_and(after_name)
}

/// A text as the first release wrote it, which had hexadecimal for a NaN.
fn first_json(json: &str) -> String {
    downgraded_json(json, &["burning", "sprite"]).replace(r#""heat@data":"$NaN""#, r#""heat@hex":"0000c07f""#)
}

pub struct Player {
    pub world: World,
    pub schema: Schema,
    /// A hash of all results so far.
    pub history: u64,
    schedule: Schedule,
    ring: CheckpointRing,
    observer: Observer<With<Health>>,
    frame: u64,
    random: u64,
    /// Recent handles, of which many are dead.
    known: Vec<Entity>,
}

impl Player {
    pub fn new(seed: u64) -> Self {
        let mut world = new_world();
        let (observer, known) = (world.observer(), vec![Entity::DANGLING; 400]);
        let (schema, schedule, ring) = (schema(), new_schedule(), CheckpointRing::new(6));
        Self { world, schema, history: 0, schedule, ring, observer, frame: 0, random: seed, known }
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.random = xxh3_64_with_seed(&[], self.random);
        (self.random % u64::from(bound)) as u32
    }

    fn entity(&mut self) -> Entity {
        let at = self.below(400);
        self.known[at as usize]
    }

    fn entities(&mut self, most: u32) -> Vec<Entity> {
        (0..self.below(most)).map(|_| self.entity()).collect()
    }

    fn note(&mut self, result: impl Debug) {
        self.history = xxh3_64_with_seed(format!("{result:?}").as_bytes(), self.history);
    }

    fn remember(&mut self, entities: Vec<Entity>) {
        self.note(&entities);
        for entity in entities {
            let at = self.below(400);
            self.known[at as usize] = entity;
        }
    }

    pub fn play_frame(&mut self) {
        self.ring.capture(&self.schema, &self.world, self.frame).unwrap();
        for _ in 0..self.below(12) {
            match self.below(20) {
                0..=4 => self.spawn(),
                5..=16 => self.change(),
                _ => self.use_containers(),
            }
        }
        self.schedule.run(&mut self.world).unwrap();
        if self.below(8) > 0 {
            self.world.tick();
        }
        self.frame += 1;
        self.take_snapshot();
        self.look();
    }

    fn spawn(&mut self) {
        let (way, n, target, pool) = (self.below(7), self.below(1000), self.entity(), self.below(4));
        let (world, pool, count) = (&mut self.world, POOLS[pool as usize], n % 40);
        let spawned = match way {
            0 => vec![world.spawn((Health(n), Aims(target, pool)))],
            1 => vec![world.spawn((heat(n), Sprite)), world.spawn(())],
            2 => world.spawn_batch((0..count).map(|i| (Health(n + i), Mass(i as f32)))).collect(),
            3 => world.spawn_columns(((0..count).map(Health), (0..count).map(heat))).unwrap().collect(),
            4 => {
                let mut spawner = world.spawner();
                (0..count).map(|i| spawner.spawn((Mass(0.1 * i as f32), Health(3 * i)))).collect()
            }
            5 => (0..4).filter_map(|_| Some(world.spawn_from(pool, ()).ok()?.handle)).collect(),
            _ => (0..9).filter_map(|i| Some(world.spawn_from(pool, (heat(n + i),)).ok()?.handle)).collect(),
        };
        self.remember(spawned);
    }

    fn change(&mut self) {
        let (way, n, a, b) = (self.below(22), self.below(1000), self.entity(), self.entity());
        let (many, world) = (self.entities(60), &mut self.world);
        let result: u64 = match way {
            0 => world.despawn(a).into(),
            1 | 2 => world.despawn_batch(many) as u64,
            3 => world.insert(a, (Health(n), Aims(b, POOLS[0]))).is_ok().into(),
            4 => world.insert_batch(many.into_iter().map(|entity| (entity, (Burning,)))) as u64,
            5 => world.remove::<Health>(a).map_or(0, |health| health.0.into()),
            6 => world.remove_batch::<Burning>(many) as u64,
            7 => world.remove_batch::<Heat>(many) as u64,
            8 => many.into_iter().take(8).filter(|&entity| world.disable(entity).is_ok()).count() as u64,
            9 => world.enable(a).is_ok().into(),
            10..=12 => many.into_iter().take(4).filter(|&it| world.set_parent(it, a).is_ok()).count() as u64,
            13 => world.remove_parent(a).map_or(0, Entity::to_bits),
            14 | 15 => {
                many.into_iter().zip(n..).filter(|&(it, i)| world.set_lifetime(it, i % 90).is_ok()).count()
                    as u64
            }
            16 => world.remove_lifetime(a).unwrap_or(0).into(),
            17 => world.set_lifetime(a, u32::MAX - n).is_ok().into(),
            18 => world.get_mut::<Heat>(a).map(|value| *value = heat(n)).is_some().into(),
            19 => {
                world.get_disjoint_mut::<Health, 2>([a, b]).map(|[a, b]| std::mem::swap(a, b)).is_ok().into()
            }
            20 => world.set_pool_limit(POOLS[n as usize % 4], n as usize % 30).is_ok().into(),
            _ => {
                world.send(Hit(a));
                world.get_mut::<Trail>(a).map(|trail| trail.0.push(n)).is_some().into()
            }
        };
        self.note(result);
    }

    fn use_containers(&mut self) {
        let n = self.below(1000);
        let arena = self.world.resource_mut::<Arena<u32>>().unwrap();
        let inserted = arena.insert(n);
        arena.retain(|_, value| !(*value + n).is_multiple_of(9));
        let voices = self.world.resource_mut::<Pool<u32>>().unwrap();
        let acquired = voices.acquire_with(|voice| *voice = n).ok().map(|it| (it.handle, it.evicted));
        voices.retain(|_, voice| !(*voice + n).is_multiple_of(11));
        self.note((inserted, acquired));
    }

    fn take_snapshot(&mut self) {
        match self.below(150) {
            0..=11 => {
                let frame = self.frame.saturating_sub(self.below(5).into());
                if let Some(past) = self.ring.get(frame) {
                    let mut differences = self.schema.diff(&self.world, past.world().unwrap()).unwrap();
                    // This is the changelog's upgrade step for a test that has recorded whole lists.
                    differences.retain(|it| !matches!(it, slotworld::Difference::Parent(_)));
                    self.note(differences.iter().map(ToString::to_string).collect::<Vec<_>>());
                    self.ring.restore(&self.schema, &mut self.world, frame).unwrap();
                    self.frame = frame;
                }
            }
            12..=15 => {
                let save = self.schema.save(&self.world).unwrap();
                self.note(xxh3_64_with_seed(&downgraded(&save), 0));
                self.schema.load(&mut self.world, &save).unwrap();
            }
            16 => {
                let save = self.schema.save(&self.world).unwrap();
                let json = serde_json::to_string(&self.schema.to_text(&save).unwrap()).unwrap();
                let save = self.schema.from_text(&mut serde_json::Deserializer::from_str(&json)).unwrap();
                self.world = new_world();
                self.observer = self.world.observer();
                self.ring = CheckpointRing::new(6);
                self.schema.load(&mut self.world, &save).unwrap();
                self.note(first_json(&json));
            }
            17..=24 => {
                let mut chosen = self.entities(40);
                chosen.retain(|&entity| self.world.contains(entity));
                let family =
                    chosen.iter().flat_map(|&it| self.world.hierarchy().children(it).step_by(2).chain([it]));
                let members = POOLS.iter().flat_map(|&pool| self.world.pool_members(pool).step_by(7));
                let scene = self.schema.save_entities(&self.world, family.chain(members)).unwrap();
                self.note(xxh3_64_with_seed(&downgraded(&scene), 0));
                // A pool that refuses takes no merge beyond its limit, so the limits are raised for it.
                let limits = POOLS.map(|pool| (pool, self.world.pool_usage(pool).unwrap().limit));
                let room = 2 * self.world.len();
                POOLS.into_iter().for_each(|pool| self.world.set_pool_limit(pool, room).unwrap());
                let map = self.schema.merge(&mut self.world, &scene).unwrap();
                limits.into_iter().for_each(|(pool, limit)| self.world.set_pool_limit(pool, limit).unwrap());
                self.remember(map.iter().map(|(_, new)| new).collect());
            }
            25 | 26 => self.world.shrink_to_fit(),
            27 => self.world.reserve::<(Burning, Mass, Sprite)>(50),
            28 => {
                let budget = self.schema.budget(&self.world, 0.1).unwrap();
                self.schema.apply_budget(&mut self.world, &budget).unwrap();
            }
            29..=50 if self.world.len() > 700 => self.world.clear(),
            _ => {}
        }
    }

    /// Notes what a game could see between two frames.
    fn look(&mut self) {
        let (probe, mut observed) = (self.entity(), Vec::new());
        self.observer.update(&self.world, |it| observed.push(it));
        let world = &self.world;
        world.check_invariants().unwrap();
        let mut order = 0_u64;
        world.query::<(Entity, Option<&Health>)>().for_each(|(entity, health)| {
            order = order.rotate_left(7) ^ entity.to_bits() ^ health.map_or(0, |health| health.0.into());
        });
        let heat = world.changes::<Heat>().unwrap();
        let heat = [heat.added(), heat.changed(), heat.removed()].map(<[Entity]>::to_vec);
        let relatives: Vec<_> =
            world.hierarchy().ancestors(probe).chain(world.hierarchy().descendants(probe)).collect();
        let probed = (relatives, world.lifetime(probe), world.pool_of(probe), world.is_enabled(probe));
        let checksum = first_checksum(&self.schema, world);
        self.note((checksum, order, heat, probed, observed, self.schedule.skipped_commands()));
    }
}
