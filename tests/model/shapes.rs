//! Any text as a shape, and any bytes as a value of it.

use super::rollback::through_text;
use slotworld::{Data, prelude::*};

/// Makes a shape and a value of it from noise.
pub struct Maker<'a>(pub std::slice::Iter<'a, u8>);

impl Maker<'_> {
    fn next(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    fn fixed(&mut self, name: &str, width: usize) -> (String, Vec<u8>) {
        (name.into(), (0..width).map(|_| self.next()).collect())
    }

    pub fn make(&mut self, depth: u32) -> (String, Vec<u8>) {
        let (kind, size) = (self.next() % if depth == 0 { 12 } else { 24 }, self.next());
        let (count, length) = (usize::from(size % 3), u64::from(size % 3).to_le_bytes());
        let parts: Vec<_> =
            (0..if kind < 12 { 0 } else { 2 + count }).map(|_| self.make(depth - 1)).collect();
        let listed = |between: &str, name: &str| {
            let named =
                |(at, (shape, _)): (usize, &(String, _))| name.replace('#', &(9 - at).to_string()) + shape;
            parts.iter().enumerate().map(named).collect::<Vec<_>>().join(between)
        };
        let all = || parts.iter().flat_map(|(_, bytes)| bytes.clone()).collect();
        match kind {
            0 => ("()".into(), vec![]),
            1 => ("bool".into(), vec![size % 2]),
            2 | 3 => self.fixed(&format!("u{}", 8 << (size % 5)), 1 << (size % 5)),
            4 | 5 => self.fixed(&format!("i{}", 8 << (size % 5)), 1 << (size % 5)),
            6 => self.fixed("f32", 4),
            7 => self.fixed("f64", 8),
            8 => ("char".into(), char::from(size).to_string().into_bytes()),
            9 => ("str".into(), [&length[..], &b"a\"z"[..count]].concat()),
            10 => ("entity".into(), vec![size % 3 + 1, 0, 0, 0, 1, 0, 0, 0]),
            11 => ("handle".into(), vec![size % 3 + 1, 0, 0, 0, 2, 0, 0, 0]),
            12 | 13 => (
                format!("option<{}>", parts[0].0),
                [vec![size % 2], parts[0].1.repeat(usize::from(size % 2))].concat(),
            ),
            14 | 15 => (format!("[{}]", parts[0].0), [&length[..], &parts[0].1.repeat(count)].concat()),
            16 => {
                let entries = [&parts[0].1[..], &parts[1].1].concat().repeat(count);
                (format!("map<{},{}>", parts[0].0, parts[1].0), [&length[..], &entries].concat())
            }
            17 | 18 => (format!("({})", listed(",", "")), all()),
            19 | 20 => (format!("{{{}}}", listed(",", "f#:")), all()),
            21 => (
                format!("{{next:option<^2>,it:{}}}", parts[0].0),
                [&[1, 0][..], &parts[0].1.repeat(2)].concat(),
            ),
            _ => (
                format!("<{}>", listed("|", "V#/W#:")),
                [&[count as u8, 0, 0, 0][..], &parts[count].1].concat(),
            ),
        }
    }
}

/// A save of this format with one entity, whose component `it` has this shape and these bytes.
fn save_with(format: u8, shape: &str, value: &[u8]) -> Vec<u8> {
    let number = |number: usize| (number as u64).to_le_bytes().to_vec();
    let sized = |bytes: &[u8]| [&number(bytes.len()), bytes].concat();
    let sections = [
        ("NEED", number(0)),
        ("TYPE", [number(1), sized(b"it"), vec![0, 1, 0, 0, 0], sized(shape.as_bytes())].concat()),
        ("WRLD", vec![0; 24]),
        ("TABL", [number(1), number(1), vec![1, 0, 0, 0, 1, 0, 0, 0]].concat()),
        ("COLM", [&sized(b"it"), value].concat()),
        ("TREE", number(0)),
        ("LIFE", number(0)),
    ];
    let mut save = [&b"SLOTWRLD"[..], &[format, 0, 0, 0]].concat();
    for (tag, payload) in &sections[usize::from(format == 1)..] {
        save.extend(tag.bytes().chain(sized(payload)));
    }
    save.extend([0; 8]);
    slotworld::reseal(&mut save);
    save
}

/// How many parts a value has, where one that lies very deep counts as many.
fn count(data: &Data, depth: usize) -> usize {
    let inner: usize = match data {
        Data::List(items) => items.iter().map(|item| count(item, depth + 1)).sum(),
        Data::Map(entries) => {
            entries.iter().map(|(key, value)| count(key, depth + 1) + count(value, depth + 1)).sum()
        }
        Data::Some(inner) => count(inner, depth),
        _ => 0,
    };
    inner + if depth > 30 { 1_000_000 } else { 1 }
}

/// The value goes through a save, a text, a merge, a migration and an edit.
fn check_loaded(schema: &Schema, save: &[u8]) {
    let (mut world, mut other) = (World::new(), World::new());
    schema.load(&mut world, save).unwrap();
    let entity = world.query::<Entity>().iter().next().unwrap();
    // Near a limit of size or depth, one route may rightly refuse what another takes.
    if count(&schema.get(&world, entity, "it").unwrap().unwrap().to_data().unwrap(), 0) > 5000 {
        return;
    }
    let (checksum, saved) = (schema.checksum(&world).unwrap(), schema.save(&world).unwrap());
    assert_eq!(through_text(schema, &saved), saved);
    schema.merge(&mut other, save).unwrap();
    schema.save(&other).unwrap();

    let newer = schema.clone().version("it", 2).migration_by_name("it", 1);
    newer.load(&mut other, save).unwrap();
    assert_eq!(newer.checksum(&other).unwrap(), checksum);

    // An edit sorts maps and may change the bits of a NaN, so only the second one must change nothing.
    let [first, second] = [(); 2].map(|()| {
        let data = schema.get(&world, entity, "it").unwrap().unwrap().to_data().unwrap();
        schema.set(&mut world, entity, "it", &data).unwrap();
        schema.save(&world).unwrap()
    });
    let shape = schema.types().next().unwrap().shape;
    assert!(first == second && (first == saved || shape.contains("map<") || shape.contains("f32")));
}

/// Each use of the shape is refused and changes nothing, or works all the way. Gives whether the value loaded.
pub fn check(shape: &str, value: &[u8]) -> bool {
    let (mut defined, mut world) = (Schema::new(), World::new());
    let entity = world.spawn(());
    if defined.define("it", 1, shape).is_ok() {
        let is_set =
            defined.set(&mut world, entity, "it", &mut serde_json::Deserializer::from_slice(value)).is_ok();
        assert_eq!(defined.get(&world, entity, "it").unwrap().is_some(), is_set);
        let save = defined.save(&world).unwrap();
        let mut adopted = Schema::new();
        adopted.adopt(&save).unwrap();
        if is_set {
            assert!(adopted.types().eq(defined.types()));
            check_loaded(&defined, &save);
        }
    } else {
        assert_eq!(defined.types().count(), 0);
    }
    [1, 2].map(|format| {
        let (mut schema, save) = (Schema::new(), save_with(format, shape, value));
        let is_adopted = schema.adopt(&save).is_ok();
        assert_eq!(schema.types().count(), usize::from(is_adopted));
        if is_adopted {
            check_loaded(&schema, &save);
        }
        is_adopted
    })[1]
}
