//! Each change of a type, through every way by which an old value can arrive.

use crate::support::*;
use std::collections::{BTreeMap, HashMap};

fn by_name<T: Saved>() -> Schema {
    unit::<T>().version("unit", 2).migration_by_name("unit", 1)
}

/// The values as a schema reads them from a save, from a merged save, and from a text.
fn readings<Old: Saved, New: Saved>(schema: &Schema, old: &[Old]) -> [Result<Vec<New>, String>; 3] {
    let (save, [mut a, mut b, mut c]) = (save_of(old), [(); 3].map(|()| World::new()));
    let from_text = from_json(schema, &to_json(&unit::<Old>(), &save)).map_err(|it| it.to_string());
    [
        schema.load(&mut a, &save).map(|()| all(&a)).map_err(|it| it.to_string()),
        schema.merge(&mut b, &save).map(|_| all(&b)).map_err(|it| it.to_string()),
        from_text.map(|save| schema.load(&mut c, &save).map(|()| all(&c)).unwrap()),
    ]
}

#[track_caller]
fn assert_reads<Old: Saved, New: Saved>(schema: Schema, old: &[Old], new: &[New]) {
    for (way, read) in readings::<Old, New>(&schema, old).into_iter().enumerate() {
        assert_eq!(read.as_deref(), Ok(new), "way {way}");
    }
}

#[track_caller]
fn assert_refuses<Old: Saved, New: Saved>(schema: Schema, old: &[Old], words: &[&str]) {
    for read in readings::<Old, New>(&schema, old) {
        assert_says(read.unwrap_err(), words);
    }
}

#[test]
fn a_harmless_change_needs_no_declaration() {
    saved! {
        enum OldGait { Idle, Run, Walk(u8), Dead }
        enum Gait { Swim, Dead, Walk(u8), #[serde(alias = "Run")] Idle }
        struct Old { hp: u32, gold: u32, home: u16, slots: [u16; 2], gaits: Vec<OldGait> }
        struct New {
            gaits: Vec<Gait>,
            slots: Vec<u16>,
            #[serde(default)] armour: u8,
            home: Option<u16>,
            #[serde(alias = "gold")] coins: u32,
            pet: Option<String>,
            hp: u32,
        }
    }
    let gaits = vec![OldGait::Run, OldGait::Walk(3), OldGait::Dead];
    let old = Old { hp: 9, gold: 500, home: 7, slots: [4, 5], gaits };
    let gaits = vec![Gait::Idle, Gait::Walk(3), Gait::Dead];
    let new = New { gaits, slots: vec![4, 5], armour: 0, home: Some(7), coins: 500, pet: None, hp: 9 };
    assert_reads(unit::<New>(), &[old], &[new]);
}

#[test]
fn a_merge_remaps_the_entities_of_a_changed_type() {
    saved! {
        struct Old { hp: u8, boss: Entity }
        struct New { boss: Option<Entity>, hp: u8 }
    }
    let mut world = World::new();
    let boss = world.spawn(());
    let orc = world.spawn((Old { hp: 1, boss },));
    let (save, mut later) = (unit::<Old>().save(&world).unwrap(), world_of(&[0_u8; 3]));
    let map = unit::<New>().merge(&mut later, &save).unwrap();
    assert_ne!(map.get(boss), Some(boss));
    assert_eq!(later.get(map.get(orc).unwrap()), Some(&New { boss: map.get(boss), hp: 1 }));
}

#[test]
fn a_removed_field_and_another_type_of_number_need_a_migration_by_name() {
    saved! {
        struct Old { hp: u8, gold: u32 }
        struct Fewer { hp: u8 }
        struct Wider { hp: u32, gold: u32 }
    }
    let (old, line) = ([Old { hp: 9, gold: 5 }], r#"`.version("unit", 2).migration_by_name("unit", 1)`"#);
    assert_says(refusal(&unit::<Fewer>(), &mut World::new(), &save_of(&old)), &["`gold`", line]);
    assert_says(
        refusal(&unit::<Wider>(), &mut World::new(), &save_of(&old)),
        &["`hp`", "`u8` has become `u32`", line],
    );
    assert_reads(by_name::<Fewer>(), &old, &[Fewer { hp: 9 }]);
    assert_reads(by_name::<Wider>(), &old, &[Wider { hp: 9, gold: 5 }]);
}

#[test]
fn a_possible_rename_needs_an_alias_or_a_dropped_field() {
    saved! {
        struct OldStats { hp: u8, gold: u32 }
        struct Stats { hp: u8, #[serde(default)] coins: u32 }
        enum Order<S> { Rest, Guard { stats: S } }
        struct Squad<S> { by_name: BTreeMap<String, Vec<Order<S>>> }
    }
    fn squad<S>(stats: S) -> [Squad<S>; 1] {
        [Squad { by_name: [("north".into(), vec![Order::Rest, Order::Guard { stats }])].into() }]
    }
    let (old, schema) = (squad(OldStats { hp: 9, gold: 500 }), by_name::<Squad<Stats>>);
    let words =
        [r#"`#[serde(alias = "gold")]`"#, r#"`.dropped_field("unit", "by_name.stats.gold")`"#, "coins"];
    assert_refuses::<_, Squad<Stats>>(schema(), &old, &words);
    assert_refuses::<_, Squad<Stats>>(schema().dropped_field("unit", "gold"), &old, &words);
    for path in ["by_name.stats.gold", "by_name[][].Guard.stats.gold"] {
        assert_reads(schema().dropped_field("unit", path), &old, &squad(Stats { hp: 9, coins: 0 }));
    }
}

#[test]
fn a_renamed_option_and_a_field_that_moves_to_another_struct_are_possible_renames() {
    saved! {
        struct Old { nickname: Option<String> }
        struct New { title: Option<String> }
        struct Bag { gold: u32 }
        struct Pouch {}
        struct Inside { bag: Bag }
        struct Outside { bag: Pouch, #[serde(default)] gold: u32 }
    }
    assert_refuses::<_, New>(by_name::<New>(), &[Old { nickname: Some("Gob".into()) }], &["`nickname`"]);
    assert_refuses::<_, Outside>(by_name::<Outside>(), &[Inside { bag: Bag { gold: 5 } }], &["`bag.gold`"]);
}

#[test]
fn a_change_that_no_name_can_follow_needs_a_migration() {
    saved! {
        enum Merged { Idle, #[serde(alias = "Run")] Walk }
        enum Parted { Idle, Run, Walk }
        enum Fewer { Idle }
    }
    let load = |schema: Schema, save: Vec<u8>| refusal(&schema, &mut World::new(), &save);
    assert_says(
        load(unit::<Parted>(), save_of(&[Merged::Walk])),
        &["alias", r#".migration("unit", 1, convert)"#],
    );
    assert_says(load(by_name::<Option<Option<u8>>>(), save_of(&[None::<u8>])), &["`None`", "`migration`"]);
    assert_says(
        load(unit::<String>(), save_of(&[7_u8])),
        &["another type", r#".migration("unit", 1, convert)"#],
    );
    assert_says(load(unit::<Fewer>(), save_of(&[Parted::Idle])), &["`Run`", "`alias`", "migration_by_name"]);
}

/// serde reads these types from a buffer, and would pass over an unknown field there.
#[test]
fn a_field_inside_a_tagged_flattened_or_untagged_type_is_not_lost_in_silence() {
    saved! {
        struct Gold { hp: u8, gold: u32 }
        struct Coins { hp: u8, #[serde(default)] coins: u32 }
        struct Aliased { hp: u8, #[serde(default, alias = "gold")] coins: u32 }
        struct Poor { hp: u8 }
        #[serde(tag = "type")]
        enum Tagged<T> { Empty, Kept(Gold), Chest(T) }
        #[serde(untagged)]
        enum Untagged<T> { Number(u8), Chest(T) }
        struct Flat<T> { id: u8, #[serde(flatten)] rest: T }
    }
    macro_rules! check {
        ($outer:ident, $make:expr) => {{
            let old = $make(Gold { hp: 1, gold: 0 });
            assert_refuses::<_, $outer<Coins>>(
                unit::<$outer<Coins>>(),
                &old,
                &["`gold`", "migration_by_name"],
            );
            assert_refuses::<_, $outer<Poor>>(unit::<$outer<Poor>>(), &old, &["`gold`", "migration_by_name"]);
            assert_refuses::<_, $outer<Coins>>(
                by_name::<$outer<Coins>>(),
                &old,
                &[r#".dropped_field("unit", "gold")"#],
            );
            assert_reads(
                by_name::<$outer<Coins>>().dropped_field("unit", "gold"),
                &old,
                &$make(Coins { hp: 1, coins: 0 }),
            );
            assert_reads(by_name::<$outer<Poor>>(), &old, &$make(Poor { hp: 1 }));
            assert_reads(unit::<$outer<Aliased>>(), &old, &$make(Aliased { hp: 1, coins: 0 }));
            assert_reads(unit::<$outer<Coins>>(), &$make(Poor { hp: 1 }), &$make(Coins { hp: 1, coins: 0 }));
        }};
    }
    // A variant that has not changed comes first, with the same keys.
    check!(Tagged, |it| [Tagged::Empty, Tagged::Kept(Gold { hp: 2, gold: 3 }), Tagged::Chest(it)]);
    check!(Untagged, |it| [Untagged::Number(1), Untagged::Chest(it)]);
    check!(Flat, |rest| [Flat { id: 1, rest }]);

    saved! { struct Whole { id: u8, hp: u8, gold: u32 } }
    let save = save_of(&[Whole { id: 1, hp: 2, gold: 3 }]);
    assert_says(refusal(&unit::<Flat<Poor>>(), &mut World::new(), &save), &["`gold`"]);
    assert_eq!(all::<Flat<Gold>>(&loaded(&unit::<Flat<Gold>>(), &save))[0].rest, Gold { hp: 2, gold: 3 });
}

#[test]
fn a_variant_is_not_taken_for_another_that_has_the_same_keys() {
    saved! {
        #[serde(tag = "type")]
        enum Old { Heal { amount: u32, name: String }, Hurt { amount: u32, name: String } }
        #[serde(tag = "type")]
        enum New { Heal { #[serde(alias = "amount")] cure: u32, name: String }, Hurt { #[serde(default)] damage: u32, name: String } }
        struct Item<T> { id: u8, #[serde(flatten)] kind: T }
    }
    let heal = |n: u32| Old::Heal { amount: n, name: format!("potion {n}") };
    let hurt = Old::Hurt { amount: 5, name: "potion 5".into() };
    let items = [heal(5), hurt.clone()].map(|kind| Item { id: 1, kind });
    assert_refuses::<_, Item<New>>(unit::<Item<New>>(), &items, &["`amount`"]);

    let mut many: BTreeMap<String, Old> = (0..1000).map(|n| (format!("key {n}"), heal(n))).collect();
    let schema = unit::<BTreeMap<String, New>>;
    assert_eq!(all::<BTreeMap<String, New>>(&loaded(&schema(), &save_of(&[many.clone()])))[0].len(), 1000);
    many.insert("last".into(), hurt);
    assert_refuses::<_, BTreeMap<String, New>>(schema(), &[many], &["`amount`"]);
}

#[test]
fn a_type_that_is_only_options_cannot_read_a_number() {
    saved! { struct Endless(Option<Box<Endless>>); }
    assert_says(refusal(&by_name::<Endless>(), &mut World::new(), &save_of(&[1_u8])), &["two options"]);
}

#[test]
fn a_default_that_is_new_each_time_hides_no_rename() {
    fn next() -> u32 {
        static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    }
    saved! {
        #[serde(tag = "type")]
        enum Old { Orc { id: u32 } }
        #[serde(tag = "type")]
        enum New { Orc { #[serde(default = "next")] serial: u32 } }
    }
    assert_refuses::<_, New>(by_name::<New>(), &[Old::Orc { id: 7 }], &["`id`", "`serial`"]);
}

/// One of these values is plain and one is tagged.
#[test]
fn a_type_with_a_hash_map_changes_as_any_other_does() {
    saved! {
        struct Old { junk: u8, stock: HashMap<u8, u8> }
        #[serde(deny_unknown_fields)]
        struct New { stock: HashMap<u8, u16> }
    }
    let old = [1, 3].map(|len| Old { junk: 1, stock: (0..len).map(|n| (n, n)).collect() });
    let new = [1, 3].map(|len| New { stock: (0..len).map(|n| (n, n.into())).collect() });
    assert_eq!(all::<New>(&loaded(&by_name::<New>(), &save_of(&old))), new);
}

#[test]
fn a_typo_in_a_text_is_found_despite_a_migration_by_name() {
    saved! { struct Unit { hp: u32, #[serde(default)] armour: u32 } }
    let mut defined = Schema::new();
    defined.define("unit", 2, "{hp:u32,armour:u32}").unwrap();
    for schema in [by_name::<Unit>(), defined.migration_by_name("unit", 1)] {
        for key in ["unit", "unit@1", "unit@2"] {
            let text =
                format!(r#"{{"entities": [{{"components": {{"{key}": {{"hp": 9, "armuor": 5}}}}}}]}}"#);
            assert_says(from_json(&schema, &text).unwrap_err(), &["armuor", "line 1"]);
        }
    }
}

#[test]
fn a_typo_inside_a_type_that_serde_buffers_is_found() {
    saved! {
        #[serde(tag = "type")]
        enum Turret { Gun { #[serde(default, alias = "reach")] range: f32, #[serde(default, skip_serializing_if = "Option::is_none")] ammo: Option<u8> } }
        struct Place { #[serde(default)] x: u8 }
        struct Spot { #[serde(flatten)] place: Place }
        enum Order { Idle, Guard(Spot, Vec<Turret>) }
        struct Base { orders: Vec<Order>, by: BTreeMap<u16, Entity> }
    }
    let by = Vec::from_iter((0..2000).map(|n| format!(r#""{n}":"1v1""#))).join(",");
    let read = |x: &str, range: &str| {
        let orders =
            format!(r#"["Idle",{{"Guard":[{{"{x}":1}},[{{"type":"Gun","{range}":2,"ammo":null}}]]}}]"#);
        let text = format!(
            r#"{{"entities":[{{"id":"1v1","components":{{"unit":{{"orders":{orders},"by":{{{by}}}}}}}}}]}}"#
        );
        from_json(&unit::<Base>(), &text)
    };
    assert_eq!(read("x", "range").unwrap(), read("x", "reach").unwrap());
    assert_says(read("x", "rnage").unwrap_err(), &["unknown field `orders.rnage`", "line 1"]);
    assert_says(read("z", "range").unwrap_err(), &["unknown field `orders.z`"]);
}

#[test]
fn keys_that_could_become_equal_and_numbers_that_serde_would_convert_are_refused() {
    saved! {
        #[derive(Eq, PartialOrd, Ord)]
        enum OldElement { Fire, Flame }
        #[derive(Eq, PartialOrd, Ord)]
        enum Element { #[serde(alias = "Flame")] Fire }
        #[serde(untagged)]
        enum Old { Whole(u32), Real(f32) }
        #[serde(untagged)]
        enum New { Real(f32), Whole(u32) }
    }
    let (world, map) =
        (&mut World::new(), BTreeMap::from([(OldElement::Fire, 1_u8), (OldElement::Flame, 2)]));
    assert_says(
        refusal(&unit::<BTreeMap<Element, u8>>(), world, &save_of(&[map])),
        &["two keys", ".migration("],
    );

    let (small, large) = (Old::Whole(5), Old::Whole((1 << 24) + 1));
    let save = save_of(&[Old::Real(0.5), small.clone()]);
    assert_says(refusal(&unit::<New>(), world, &save), &["another type", "migration_by_name"]);
    assert_eq!(all::<New>(&loaded(&by_name::<New>(), &save)), [New::Real(0.5), New::Real(5.0)]);
    assert_says(refusal(&by_name::<New>(), world, &save_of(&[small, large])), &["rounded"]);
}

#[test]
fn one_dropped_field_serves_at_every_depth_of_a_recursive_type() {
    saved! {
        struct Old { value: u8, kids: Vec<Old> }
        struct New { kids: Vec<New>, #[serde(default)] depth: u8 }
    }
    let old = (0..3).fold(Vec::new(), |kids, value| vec![Old { value, kids }]);
    let new = (0..3).fold(Vec::new(), |kids, _| vec![New { kids, depth: 0 }]);
    assert_reads(by_name::<New>().dropped_field("unit", "value"), &old, &new);
}

#[test]
fn a_text_in_ron_takes_a_vec_for_an_array_and_an_option_with_its_extension() {
    let text =
        ron::to_string(&unit::<([u8; 2], u8)>().to_text(&save_of(&[([1_u8, 2], 3_u8)])).unwrap()).unwrap();
    let (schema, text) = (unit::<(Vec<u8>, Option<u8>)>(), format!("#![enable(implicit_some)] {text}"));
    let save = schema.from_text(&mut ron::Deserializer::from_str(&text).unwrap()).unwrap();
    assert_eq!(all::<(Vec<u8>, Option<u8>)>(&loaded(&schema, &save)), [(vec![1, 2], Some(3))]);
}

#[test]
fn a_text_with_no_names_is_read_by_its_shapes_or_refused() {
    saved! {
        struct Old { x: u8, y: u8 }
        struct New { y: u8, x: u8 }
    }
    let hex = r#""entities":[{"components":{"unit@hex":"0102"}}]"#;
    let shapes = r#""shapes":{"unit":"{x:u8,y:u8}"}"#;
    let (scene, mut world) =
        (from_json(&unit::<New>(), &format!("{{{shapes},{hex}}}")).unwrap(), World::new());
    unit::<New>().merge(&mut world, &scene).unwrap();
    assert_eq!(all::<New>(&world), [New { x: 1, y: 2 }]);
    assert_says(
        from_json(&unit::<New>(), &format!("{{{hex},{shapes}}}")).unwrap_err(),
        &["`unit`", "`shapes`"],
    );

    let compact =
        rmp_serde::to_vec(&unit::<Old>().to_text(&save_of(&[Old { x: 1, y: 2 }])).unwrap()).unwrap();
    let read = |schema: Schema| schema.from_text(&mut rmp_serde::Deserializer::from_read_ref(&compact));
    read(unit::<Old>()).unwrap();
    assert_says(read(unit::<New>()).unwrap_err(), &["`unit`", "without the names"]);
}

saved! {
    struct Stats { health: u32, speed: f32 }
    struct HealthV1(u32);
    struct Speed(f32);
}

#[test]
fn a_split_into_an_old_type_chains_with_its_migrations() {
    saved! { struct Pair(u32, f32); }
    let schema = (Schema::new().component::<Health>("health").sparse::<Speed>("speed"))
        .version("health", 2)
        .migration("health", 1, |old: HealthV1| Health(10 * old.0))
        .split("stats", 1, |old: Stats| (HealthV1(old.health), Speed(old.speed)))
        .split("unit", 1, |old: Pair| (Stats { health: old.0, speed: old.1 },));
    let world = loaded(&schema, &save_of(&[Pair(9, 1.5)]));
    assert_eq!((all::<Health>(&world), world.sparse::<Speed>().len()), (vec![Health(90)], 1));
}

#[test]
fn a_split_into_a_type_that_two_versions_have_is_refused() {
    let schema = (Schema::new().component::<Health>("health").component::<Speed>("speed"))
        .split("unit", 1, |old: Stats| (Health(old.health), Speed(old.speed)))
        .version("health", 2)
        .migration("health", 1, |old: Health| Health(10 * old.0));
    let error = refusal(&schema, &mut World::new(), &save_of(&[Stats { health: 9, speed: 1.0 }]));
    assert_says(error, &["version 1 of `health` or version 2", "an old type of its own"]);
}

#[test]
fn the_split_of_a_sparse_type_leaves_a_saved_component_alone() {
    let mut world = World::new();
    for unit in [world.spawn((Health(1),)), world.spawn(())] {
        world.sparse_mut().insert(unit, Stats { health: 9, speed: 1.0 }).unwrap();
    }
    let save = unit::<Health>().sparse::<Stats>("stats").save(&world).unwrap();
    let schema = unit::<Health>().split("stats", 1, |old: Stats| (Health(old.health),));
    assert_eq!(all::<Health>(&loaded(&schema, &save)), [Health(1), Health(9)]);
}

#[test]
fn splits_that_go_in_a_circle_are_an_error() {
    let schema = Schema::new()
        .split("unit", 1, |old: u8| (u16::from(old),))
        .split("other", 1, |old: u16| (old as u8,));
    assert_says(refusal(&schema, &mut World::new(), &save_of(&[1_u8])), &["circle"]);
}
