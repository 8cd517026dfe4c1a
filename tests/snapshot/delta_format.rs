//! Deltas as docs/file-format.md specifies them. The golden ones are never regenerated.

use crate::deltas::{Aims, Link, Wet, full_schema};
use crate::game::*;
use crate::raw::{delta_without_set_up, upgraded_delta};
use slotworld::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

/// The parts of a delta, each of which changes nothing at first. A number below 128 is one byte.
#[derive(Clone)]
pub struct Parts {
    pub features: Vec<u8>,
    pub manifest: Vec<u8>,
    pub set_up: Vec<u8>,
    pub tables: Vec<u8>,
    pub rows: Vec<u8>,
    pub slots: Vec<u8>,
    pub arrivals: Vec<u8>,
    pub columns: Vec<u8>,
    pub lifetimes: Vec<u8>,
    pub limits: Vec<u8>,
    pub members: Vec<u8>,
    pub tree: Vec<u8>,
    pub states: Vec<u8>,
}

impl Default for Parts {
    fn default() -> Self {
        let [manifest, tables, rows, slots, arrivals, columns, lifetimes, limits, members, tree, states] =
            [1, 2, 1, 4, 0, 1, 2, 1, 3, 3, 1].map(|zeros| vec![0; zeros]);
        let (features, set_up) = (vec![0], vec![0]);
        Self {
            features,
            manifest,
            set_up,
            tables,
            rows,
            slots,
            arrivals,
            columns,
            lifetimes,
            limits,
            members,
            tree,
            states,
        }
    }
}

impl Parts {
    /// `versions` is what its hash of versions is made from.
    pub fn sealed(self, base: u64, result: u64, versions: &[u8]) -> Vec<u8> {
        let Self {
            features,
            manifest,
            set_up,
            tables,
            rows,
            slots,
            arrivals,
            columns,
            lifetimes,
            limits,
            members,
            tree,
            states,
        } = self;
        let body = [
            features, manifest, set_up, tables, rows, slots, arrivals, columns, lifetimes, limits, members,
            tree, states,
        ]
        .concat();
        let fields = [body.len() as u64 + 52, base, result, xxh3_64(versions)].map(u64::to_le_bytes);
        let mut delta = [b"SLOTDLTA\x02\0\0\0", fields.as_flattened(), &body].concat();
        delta.extend(xxh3_64(&delta).to_le_bytes());
        delta
    }
}

/// Each type has a name, a kind, a version and a shape. Its lists are plain.
pub fn manifest(types: &[(&str, u8, u8, &str)]) -> Vec<u8> {
    let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
    let types = types.iter().map(|&(name, kind, version, shape)| {
        [text(name), vec![kind, version], text(shape), vec![0]].concat()
    });
    [types.len() as u8].into_iter().chain(types.flatten()).collect()
}

pub fn number(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number > 127 {
        bytes.push(128 + (number % 128) as u8);
        number /= 128;
    }
    bytes.push(number as u8);
    bytes
}

#[test]
fn the_bytes_are_as_documented() {
    let mut world = World::new();
    let [a, b, c, d] = [1, 2, 3, 4].map(|n| world.spawn((Health(n),)));
    world.set_parent(b, a).unwrap();
    world.set_parent(c, a).unwrap();
    let mut link = Link::new(full_schema(), world, World::new());
    let world = &mut link.world;
    world.despawn(d);
    world.insert(a, (Burning,)).unwrap();
    world.get_mut::<Health>(b).unwrap().0 = 7;
    world.set_parent(b, a).unwrap();
    world.send(Hit(a, 5));
    world.tick();
    world.set_lifetime(c, 300).unwrap();
    world.sparse_mut().insert(b, Wet(8)).unwrap();
    world.add_relation(Relation::<Aims>::new().despawn_sources()).unwrap();
    world.relate(c, Aims(9), b).unwrap();
    let [base, result] = [&mut link.replica, world].map(|it| link.schema.digest(it).unwrap());

    let types = [
        ("burning", 0, 1, "()"),
        ("health", 0, 3, ""),
        ("aims", 6, 1, "u8"),
        ("hit", 2, 1, "(entity,u8)"),
        ("wet", 5, 1, "u8"),
    ];
    let parts = Parts {
        manifest: manifest(&types),
        set_up: b"\x03\0\x04aims\0".to_vec(),
        tables: vec![0, 1, 1, 2, 0],
        // The first table gets the second last of its entities in row 0. The new table gets 1v1.
        rows: [&[1, 2, 1, 0, 2][..], &[1, 1, 1, 0, 0, 2, 1], &[0]].concat(),
        slots: vec![0, 0, 1, 6, 2, 0],
        columns: vec![2, 0, 2, 2, 7, 0, 0, 0, 0],
        lifetimes: [vec![2, 1, 1, 1], number(300)].concat(),
        tree: vec![0, 0, 1, 1, 1, 2, 1, 0],
        states: [
            &[3, 0, 1, 2, 1, 2, 1, 9, 0, 0, 0][..],
            &[4, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 5],
            &[5, 1, 0, 0, 1, 1, 0, 8, 1],
            &[0],
        ]
        .concat(),
        ..Parts::default()
    };
    assert_eq!(link.delta(), parts.sealed(base, result, b"\x06\0\0\0\0\0\0\0health\x03\0\0\0"));
}

/// The changes that the golden deltas hold, one after another, from the golden world on.
const CHANGES: [fn(&mut World); 6] = [
    |world| {
        let all = order_of(world);
        for (n, &it) in all.iter().enumerate() {
            world.sparse_mut().insert(it, Wet(n as u8)).unwrap();
            world.relate(it, Aims(n as u8), all[0]).unwrap();
            world.relate(all[1], Aims(0), all[all.len() - 1 - n]).unwrap();
        }
        world.send(Hit(all[0], 3));
        world.tick();
        world.spawn_from(BULLETS, (Sprite(0), Health(4))).unwrap();
        world.get_mut::<Health>(entity(1, 1)).unwrap().0 = 1;
        world.resource_mut::<Pool<Vec<u8>>>().unwrap().acquire_with(|voice| voice.push(4)).unwrap();
        world.remove_resource::<Cache>();
    },
    |world| {
        world.query_mut::<(&mut Pos, &mut Health)>().for_each(|(pos, health)| (pos.x, health.0) = (0.5, 2));
        world.set_parent(entity(6, 1), entity(1, 1)).unwrap();
        world.unrelate::<Aims>(entity(4, 1), entity(1, 1));
        world.relate(entity(3, 1), Aims(99), entity(1, 1)).unwrap();
        world.sparse_mut::<Wet>().remove(entity(1, 1));
        world.sparse_mut().insert(entity(3, 1), Wet(99)).unwrap();
        world.enable(entity(4, 1)).unwrap();
        world.remove_lifetime(entity(9, 2));
        world.set_pool_limit(BULLETS, 7).unwrap();
        world.despawn(entity(7, 1));
        world.despawn(entity(10, 1));
        world.tick();
    },
    |world| {
        world.remove::<Sprite>(entity(1, 1));
        world.remove_parent(entity(3, 1));
        world.insert_resource(Player(entity(3, 1)));
        world.compact();
    },
    |world| full_schema().load(world, include_bytes!("../golden/v1-world.sav")).unwrap(),
    |world| full_schema().load(world, include_bytes!("../golden/v1-retired.sav")).unwrap(),
    |world| {
        let last = world.spawn(());
        world.despawn(last);
    },
];

fn golden_world() -> World {
    let mut world = set_up();
    world.keep_events::<Hit>(3);
    full_schema().load(&mut world, include_bytes!("../golden/v1-world.sav")).unwrap();
    world
}

#[test]
fn the_golden_deltas_replay_from_the_golden_save() {
    let (schema, mut world, mut replica) = (full_schema(), golden_world(), golden_world());
    for (change, number) in CHANGES.iter().zip(1..) {
        let path = format!("{}/tests/golden/delta-v1-{number}.bin", env!("CARGO_MANIFEST_DIR"));
        let (golden, mut base, mut today) = (std::fs::read(path).unwrap(), Checkpoint::new(), Vec::new());
        schema.apply_delta(&mut replica, &golden).unwrap();
        schema.capture(&world, &mut base).unwrap();
        change(&mut world);
        schema.delta_into(&mut base, &mut world, &mut today).unwrap();
        assert_eq!(delta_without_set_up(&today), upgraded_delta(&golden), "delta {number}");
        replica.check_invariants().unwrap();
        assert!(schema.save(&replica).unwrap() == schema.save(&world).unwrap(), "after delta {number}");
    }
}
