//! What `adopt` reports, and adopting texts.

use crate::support::*;

saved! {
    enum Fang { Blunt, Sharp(u8) }
    struct Venom { fang: Fang, by: Entity, note: String }
}

fn game() -> Schema {
    Schema::new().component::<Health>("health")
}

fn modded() -> Schema {
    let schema = game().component::<Venom>("venom.bite").version("venom.bite", 2).sparse::<u8>("venom.dose");
    let schema =
        schema.relation::<InBag>("venom.in").event::<Died>("venom.died").resource::<Weather>("venom.fog");
    schema.transient_component("venom.mesh", || 0_i8).set_up(|world| {
        world.keep_events::<Died>(5);
        world.add_pool(EntityPool::new("venom.drops", 2))?;
        world.add_relation(Relation::<InBag>::new().exclusive())
    })
}

const NAMES: [&str; 6] = ["venom.bite", "venom.died", "venom.dose", "venom.fog", "venom.in", "venom.mesh"];

fn bitten() -> Vec<u8> {
    let mut world = modded().new_world().unwrap();
    let by = world.spawn_from(PoolId::new("venom.drops"), (0_i8,)).unwrap().handle;
    let unit = world.spawn((Health(9), Venom { fang: Fang::Sharp(3), by, note: "7v2".into() }));
    world.spawn((Venom { fang: Fang::Blunt, by, note: String::new() },));
    world.sparse_mut().insert(unit, 2_u8).unwrap();
    world.relate(by, InBag, unit).unwrap();
    world.insert_resource(Weather(1));
    world.send(Died(4));
    (0..2).for_each(|_| world.tick());
    modded().save(&world).unwrap()
}

#[test]
fn it_gives_the_names_that_it_took_so_a_forgotten_rename_shows() {
    assert_eq!(game().adopt(&bitten()).unwrap(), NAMES);
    assert_eq!(modded().adopt(&bitten()).unwrap(), [""; 0]);
    let save = Schema::new().component::<Health>("hit_points").save(&world_of(&[Health(9)])).unwrap();
    assert_eq!(game().adopt(&save).unwrap(), ["hit_points"]);
    assert_eq!(game().renamed("hit_points", "health").adopt(&save).unwrap(), [""; 0]);
}

#[test]
fn a_text_is_adopted_as_its_save_is() {
    let (schema, save) = (modded(), bitten());
    let text = schema.to_text(&save).unwrap();
    let (json, toml) = (serde_json::to_string(&text).unwrap(), toml::to_string(&text).unwrap());
    let packed = rmp_serde::to_vec_named(&text).unwrap();
    let (toml, packed) =
        (|| toml::Deserializer::parse(&toml).unwrap(), || rmp_serde::Deserializer::from_read_ref(&packed));
    let [mut a, mut b, mut c, mut d] = [(); 4].map(|()| game());
    assert_eq!(a.adopt(json.as_bytes()).unwrap(), NAMES);
    assert_eq!(b.adopt_text(toml()).unwrap(), NAMES);
    assert_eq!(c.adopt_text(&mut packed()).unwrap(), NAMES);
    assert_eq!(
        d.adopt_text(&mut ron::Deserializer::from_str(&ron::to_string(&text).unwrap()).unwrap()).unwrap(),
        NAMES
    );
    let read =
        [from_json(&a, &json).unwrap(), b.from_text(toml()).unwrap(), c.from_text(&mut packed()).unwrap()];
    for (editor, read) in [a, b, c].iter().zip(read) {
        let again = editor.save(&loaded(editor, &read)).unwrap();
        assert!(again == save && from_json(&schema, &to_json(editor, &again)).unwrap() == save);
    }
}

#[test]
fn json_needs_no_shapes_and_keeps_values_that_have_a_form_for_texts() {
    let typed = r#"{"entities":[{"id":"4v1","components":{"health":9,"venom.bite@2":{"fang":"Blunt","by":"4v1","note":""}}}]}"#;
    let (mut editor, mut world) = (game(), world_of(&[Health(1)]));
    assert_eq!(editor.adopt(typed.as_bytes()).unwrap(), ["venom.bite"]);
    let by = editor.merge(&mut world, &from_json(&editor, typed).unwrap()).unwrap().iter().next().unwrap().1;
    let later = loaded(&modded(), &editor.save(&world).unwrap());
    assert_eq!(all::<Venom>(&later), [Venom { fang: Fang::Blunt, by, note: String::new() }]);
    let error = game().adopt_text(&mut serde_json::Deserializer::from_str(typed)).unwrap_err();
    assert_says(error, &["`venom.bite`", "`shapes`", "`define`"]);

    let (ids, mut editor) = ([uuid::Uuid::max()], Schema::new());
    let text = to_json(&unit::<uuid::Uuid>(), &save_of(&ids));
    editor.adopt(text.as_bytes()).unwrap();
    let save = editor.save(&loaded(&editor, &from_json(&editor, &text).unwrap())).unwrap();
    assert_eq!(all::<uuid::Uuid>(&loaded(&unit::<uuid::Uuid>(), &save)), ids);
}

#[test]
fn a_broken_text_is_an_error_and_changes_nothing() {
    let mut editor = game();
    assert_says(editor.adopt(br#"{"entities":[{"components":{"venom":1}}"#).unwrap_err(), &["line 1"]);
    assert_says(
        editor.adopt(br#"{"entities":[{"components":{"a":1,"b@hex":"00"}}]}"#).unwrap_err(),
        &["`b`", "`shapes`"],
    );
    assert_eq!(editor.types().count(), 1);
}
