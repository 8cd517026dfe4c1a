//! Writes whose marks no random game reaches. `.ci/write-marks.sh` checks that each test notices a lost mark.

use slotworld::prelude::*;
use slotworld::{HostLayout, Origin, PagedVec, RunTimeColumn, RunTimeQuery, SavedKind, Term};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Each string is a page by itself, and there are enough of them for two levels of stamps.
fn names() -> PagedVec<String> {
    (0..40).map(|number| number.to_string()).collect()
}

#[test]
fn each_way_of_writing_a_paged_list_reaches_its_clone() {
    let ways: [fn(&mut PagedVec<String>); 4] = [
        |list| list[20].push('!'),
        |list| list.get_mut(20).unwrap().push('!'),
        |list| list[20..22].reverse(),
        |list| list.iter_mut().nth(20).unwrap().push('!'),
    ];
    for write in ways {
        let mut list = names();
        let mut copy = list.clone();
        write(&mut list);
        assert_ne!(copy, list);
        copy.clone_from(&list);
        assert_eq!(copy, list);
    }
}

/// The clocks of the two sources issue the same numbers, for different pages of one group.
#[test]
fn a_list_that_follows_another_source_forgets_the_stamps_of_the_first() {
    let [mut first, mut second] = [names(), names()];
    let (mut copy, unwritten) = (first.clone(), second.clone());
    first[0].push('!');
    second[1].push('!');
    for source in [&first, &second, &unwritten] {
        copy.clone_from(source);
        assert_eq!(&copy, source);
    }
}

#[test]
fn a_copy_that_panics_is_made_good_by_the_next() {
    #[derive(Debug, PartialEq)]
    struct Fragile(u8);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert_ne!(self.0, 2, "this one cannot be cloned");
            Self(self.0)
        }
    }
    let mut list = PagedVec::from_iter((0..1000).map(|_| Fragile(0)));
    let (mut copy, unwritten) = (list.clone(), list.clone());
    (list[0], list[999]) = (Fragile(1), Fragile(2));
    catch_unwind(AssertUnwindSafe(|| copy.clone_from(&list))).unwrap_err();
    assert_eq!(copy[0], Fragile(1));
    copy.clone_from(&unwritten);
    assert_eq!(copy, unwritten);
}

#[test]
fn each_way_of_writing_a_run_time_type_is_undone_by_a_restore() {
    let (mut schema, mut world, mut start) = (Schema::new(), World::new(), Checkpoint::new());
    let hp = schema.define_with_layout(SavedKind::Component, "hp", 1, &HostLayout::primitive("u8")).unwrap();
    let [full, hurt] = [9, 1].map(|number| hp.read(serde_json::json!(number)).unwrap());
    let units = [(); 100].map(|()| world.run_time().spawn(Origin::Nothing, &[full.as_ref()]).unwrap());
    let query = RunTimeQuery::new().add(&hp, Term::Write).unwrap().clone();
    let hurt_one = |_: &[Entity], columns: &mut [RunTimeColumn]| {
        let [RunTimeColumn::Write(hps)] = columns else { panic!("the query writes one column") };
        hps[40] = 1;
    };
    let ways: [&dyn Fn(&mut World); 2] =
        [&|world| world.run_time().set(units[40], hurt.as_ref()).unwrap(), &|world| {
            world.run_time().for_each_chunk(&query, hurt_one).unwrap()
        }];
    world.track_writes();
    let unwritten = schema.checksum(&world).unwrap();
    for write in ways {
        schema.capture(&world, &mut start).unwrap();
        write(&mut world);
        assert_ne!(schema.checksum(&world).unwrap(), unwritten);
        schema.restore(&mut world, &start).unwrap();
        assert_eq!(schema.checksum(&world).unwrap(), unwritten);
    }
}
