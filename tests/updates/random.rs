//! A run-time type is changed at random, beside a model that knows what each change means. Each load must give the
//! model's value or be refused, and a harmless change must not be refused.

use crate::support::*;
use proptest::prelude::*;
use serde_json::{Value, json};

type Dice<'a> = &'a mut dyn FnMut(usize) -> usize;

/// A field or a variant. Its id stays when its name changes.
#[derive(Clone, Debug)]
struct Member {
    id: usize,
    /// The first is its own, and the others are aliases.
    names: Vec<String>,
    of: Type,
}

#[derive(Clone, Debug)]
enum Type {
    Number(&'static str),
    Option(Box<Type>),
    Array(Box<Type>),
    List(Box<Type>),
    Struct(Vec<Member>),
    Enum(Vec<Member>),
}

/// A value, by the ids of its members.
#[derive(Clone, Debug)]
enum Model {
    Number(u16),
    None,
    List(Vec<Model>),
    Members(Vec<(usize, Model)>),
}

const NUMBERS: [&str; 4] = ["u8", "u16", "i32", "f64"];

/// What a series of changes has done.
#[derive(Default)]
struct History {
    ids: usize,
    /// Whether any change needs a migration by name.
    is_lossy: bool,
    /// Whether a member has a new name and no alias.
    has_bare_rename: bool,
    /// The paths of the fields that were removed.
    removed: Vec<String>,
}

impl History {
    fn name(&mut self) -> String {
        self.ids += 1;
        format!("m{}", self.ids)
    }

    fn member(&mut self, depth: usize, dice: Dice<'_>) -> Member {
        Member { names: vec![self.name()], id: self.ids, of: self.random(depth, dice) }
    }

    fn random(&mut self, depth: usize, dice: Dice<'_>) -> Type {
        match if depth == 0 { 0 } else { dice(8) } {
            0 => Type::Number(NUMBERS[1 + dice(3)]),
            1 => Type::Option(Box::new(Type::Struct(vec![self.member(depth - 1, dice)]))),
            2 => Type::Array(Box::new(self.random(depth - 1, dice))),
            3 => Type::List(Box::new(self.random(depth - 1, dice))),
            4 | 5 => Type::Enum((0..=dice(3)).map(|_| self.member(depth - 1, dice)).collect()),
            _ => Type::Struct((0..=dice(3)).map(|_| self.member(depth - 1, dice)).collect()),
        }
    }

    fn change(&mut self, of: &mut Type, path: &str, is_in_option: bool, dice: Dice<'_>) {
        let is_struct = matches!(of, Type::Struct(_));
        match (dice(12), &mut *of) {
            (_, Type::Option(inner)) => self.change(inner, path, true, dice),
            (0, _) if !is_in_option => *of = Type::Option(Box::new(of.clone())),
            (1..4, Type::Array(inner)) => *of = Type::List(inner.clone()),
            (_, Type::Array(inner) | Type::List(inner)) => self.change(inner, path, false, dice),
            (1..6, Type::Number(name)) => (*name, self.is_lossy) = (NUMBERS[dice(4)], true),
            (_, Type::Number(_)) => {}
            (roll, Type::Struct(members) | Type::Enum(members)) => {
                let (at, len) = (dice(members.len()), members.len());
                let inside = format!("{path}.{}", members[at].names.last().unwrap());
                match roll {
                    1 => members.swap(at, dice(len)),
                    2 => members.insert(dice(len + 1), self.member(1, dice)),
                    3 => members[at].names.insert(0, self.name()),
                    4 => (members[at].names, self.has_bare_rename) = (vec![self.name()], true),
                    5 if len > 1 => {
                        members.remove(at);
                        self.removed.extend(is_struct.then_some(inside));
                        self.is_lossy = true;
                    }
                    _ => self.change(&mut members[at].of, &inside, false, dice),
                }
            }
        }
    }
}

impl Type {
    fn shape(&self) -> String {
        let listed = |members: &[Member], between| {
            Vec::from_iter(members.iter().map(|it| format!("{}:{}", it.names.join("/"), it.of.shape())))
                .join(between)
        };
        match self {
            Self::Number(name) => (*name).into(),
            Self::Option(inner) => format!("option<{}>", inner.shape()),
            Self::Array(inner) => format!("({0},{0})", inner.shape()),
            Self::List(inner) => format!("[{}]", inner.shape()),
            Self::Struct(fields) => format!("{{{}}}", listed(fields, ",")),
            Self::Enum(variants) => format!("<{}>", listed(variants, "|")),
        }
    }

    fn value(&self, dice: Dice<'_>) -> Model {
        match self {
            Self::Number(_) => Model::Number(1 + dice(256) as u16),
            Self::Option(_) if dice(4) == 0 => Model::None,
            Self::Option(inner) => inner.value(dice),
            Self::Array(inner) => Model::List(vec![inner.value(dice), inner.value(dice)]),
            Self::List(inner) => Model::List((0..dice(3)).map(|_| inner.value(dice)).collect()),
            Self::Struct(fields) => {
                Model::Members(fields.iter().map(|it| (it.id, it.of.value(dice))).collect())
            }
            Self::Enum(variants) => {
                let variant = &variants[dice(variants.len())];
                Model::Members(vec![(variant.id, variant.of.value(dice))])
            }
        }
    }

    /// The JSON of a value of this type or of an earlier one, or of a new field. `None` if it does not fit.
    fn json(&self, value: Option<&Model>) -> Option<Value> {
        let of = |member: &Member| match value {
            Some(Model::Members(members)) => members.iter().find(|it| it.0 == member.id).map(|it| &it.1),
            _ => None,
        };
        let entry = |member: &Member| Some((member.names[0].clone(), member.of.json(of(member))?));
        Some(match (self, value) {
            (Self::Option(_), None | Some(Model::None)) => Value::Null,
            (Self::Option(inner), _) => inner.json(value)?,
            (Self::Number("u8"), Some(Model::Number(256..))) => return None,
            (Self::Number(name), _) => {
                let number = if let Some(&Model::Number(number)) = value { number } else { 0 };
                if *name == "f64" { json!(f64::from(number)) } else { json!(number) }
            }
            (Self::Array(inner) | Self::List(inner), Some(Model::List(list))) => {
                list.iter().map(|it| inner.json(Some(it))).collect::<Option<_>>()?
            }
            (Self::Array(inner), _) => json!([inner.json(None)?, inner.json(None)?]),
            (Self::List(_), _) => json!([]),
            (Self::Struct(fields), _) => Value::Object(fields.iter().map(entry).collect::<Option<_>>()?),
            (Self::Enum(variants), _) => {
                let variant = variants.iter().find(|it| value.is_none() || of(it).is_some())?;
                Value::Object([entry(variant)?].into_iter().collect())
            }
        })
    }
}

fn defined(of: &Type, version: u32) -> Schema {
    let mut schema = Schema::new();
    schema.define("it", version, &of.shape()).map(|()| schema).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(5), ..ProptestConfig::default() })]

    #[test]
    fn each_load_is_right_or_refused(rolls in prop::collection::vec(any::<u8>(), 300)) {
        let mut rolls = rolls.into_iter().cycle();
        let (dice, mut history) = (&mut |sides| usize::from(rolls.next().unwrap()) % sides, History::default());
        let old = history.random(3, dice);
        let (value, mut new, mut world) = (old.value(dice), old.clone(), World::new());
        (0..=dice(4)).for_each(|_| history.change(&mut new, "", false, dice));
        let unit = world.spawn(());
        defined(&old, 1).set(&mut world, unit, "it", old.json(Some(&value)).unwrap()).unwrap();
        let (save, right) = (defined(&old, 1).save(&world).unwrap(), new.json(Some(&value)));

        let by_name = defined(&new, 2).migration_by_name("it", 1);
        let declared = history.removed.iter().fold(by_name.clone(), |schema, path| schema.dropped_field("it", path));
        let is_harmless = !history.is_lossy && !history.has_bare_rename;
        let is_declared = right.is_some() && !history.has_bare_rename;
        for (schema, must_load) in [(defined(&new, 1), is_harmless), (by_name, is_harmless), (declared, is_declared)] {
            match schema.load(&mut world, &save) {
                Ok(()) => prop_assert_eq!(Some(json!(schema.get(&world, unit, "it").unwrap())), right.clone()),
                Err(error) => prop_assert!(!must_load, "{}", error),
            }
        }
    }
}
