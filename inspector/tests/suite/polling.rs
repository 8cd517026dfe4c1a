//! What a poll costs the game, pausing, and past frames.

use crate::client::{Client, Game, spelt};
use crate::harbour::{self, entity};
use serde_json::json;
use slotworld::prelude::*;
use slotworld_inspector::{Inspector, Options};
use std::io::Read;
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

#[test]
fn a_poll_with_no_request_allocates_nothing() {
    let mut game = Game::new(Options::new().pausing(true));
    let allocations =
        |game: &mut Game| allocation_counter::measure(|| (0..1000).for_each(|_| _ = game.poll())).count_total;
    assert_eq!(allocations(&mut game), 0);

    let mut while_answering = 0;
    game.call_during(json!("status"), |game| while_answering += allocations(game)).unwrap();
    assert!(while_answering > 0, "the counter sees the game's thread");
    game.call(json!({ "pause": true })).unwrap();
    assert_eq!(allocations(&mut game), 0);
}

#[test]
fn a_paused_game_takes_one_step_for_each_request() {
    let mut game = Game::new(Options::new().pausing(true));
    assert!(game.poll());
    game.call(json!({ "pause": true })).unwrap();
    let mut steps = 0;
    for request in ["step", "status", "step", "status"] {
        game.call_during(json!(request), |game| steps += u32::from(game.poll())).unwrap();
    }
    assert_eq!(steps, 2);
    game.call(json!({ "pause": false })).unwrap();
    assert!(game.poll());
}

#[test]
fn pausing_is_refused_unless_the_game_allows_it() {
    let mut game = Game::new(Options::new().editing(true));
    for request in [json!({ "pause": true }), json!("step")] {
        assert_eq!(game.call(request).unwrap_err(), "this game has not turned pausing on");
    }
    assert!(game.poll());
}

#[test]
fn clients_that_stall_hold_up_neither_the_game_nor_other_clients_and_are_dropped() {
    let mut game = Game::new(Options::new());
    let client = Client::of(&game.inspector);
    let whole = client.post("\"status\"");
    let [mut silent, mut in_headers, mut in_body, _never_reads] =
        [0, 30, whole.len() - 3, whole.len()].map(|sent| client.open(&whole[..sent]));
    assert_eq!(game.call(json!("status")).unwrap()["entities"], 123);

    let mut rest = String::new();
    for stream in [&mut silent, &mut in_headers, &mut in_body] {
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.read_to_string(&mut rest).unwrap();
    }
    assert!(rest.contains("408 Request Timeout"), "{rest}");
}

#[test]
fn a_flood_of_slow_requests_leaves_the_game_most_of_its_time() {
    const COST: Duration = Duration::from_millis(5);

    #[derive(Clone, serde::Deserialize)]
    struct Slow;
    impl serde::Serialize for Slow {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            thread::sleep(COST);
            serializer.serialize_unit()
        }
    }
    let mut game = Game::new(Options::new());
    game.schema = Schema::new().resource::<Slow>("slow");
    game.world.insert_resource(Slow);

    let request = json!({ "read": { "query": { "resource": { "name": "slow", "rows": 1 } } } });
    let ask = |(client, request): (Client, _)| thread::spawn(move || client.call(&request));
    let clients = vec![(Client::of(&game.inspector), request); 12].into_iter().map(ask).collect::<Vec<_>>();
    let mut working_polls = Vec::new();
    while !clients.iter().all(|it| it.is_finished()) {
        let start = Instant::now();
        if allocation_counter::measure(|| _ = game.poll()).count_total > 0 {
            working_polls.push(start..Instant::now());
        }
        thread::yield_now();
    }
    assert!(clients.into_iter().all(|it| it.join().unwrap().is_ok()));
    assert_eq!(working_polls.len(), 12, "a slow request has a poll to itself");
    // A request measures the value and then reads it. So two take 4 times the cost, and the rest between them 8.
    assert!(working_polls.windows(2).all(|it| it[1].end - it[0].start >= 12 * COST));
}

#[test]
fn an_edit_that_the_game_did_not_take_in_time_never_happens() {
    let mut game = Game::new(Options::new().editing(true));
    let edit = json!({ "edit": { "entity": "1v1", "name": "hp", "path": [], "text": "1" } });
    assert_eq!(Client::of(&game.inspector).call(&edit).unwrap_err(), "the game is not polling its inspector");
    game.call(json!("status")).unwrap();
    assert_eq!(game.world.get::<u8>(entity("1v1")), Some(&100));
}

#[test]
fn a_past_frame_shows_its_changes_even_after_the_ring_has_moved_on() {
    let mut game = Game::new(Options::new());
    let mut schedule = Schedule::new();
    schedule.add(harbour::sail);
    let mut play = |game: &mut Game, frames| {
        for _ in 0..frames {
            schedule.run(&mut game.world).unwrap();
            game.world.tick();
            game.ring.capture(&game.schema, &game.world, game.world.ticks()).unwrap();
        }
    };
    let changes = |game: &mut Game, frame: u64| {
        game.call(json!({ "read": { "frame": frame, "query": { "changes": { "page": 0 } } } }))
    };
    assert_eq!(game.call(json!({ "recall": 0 })).unwrap_err(), "the ring holds no frame");
    game.world.track_writes();
    play(&mut game, 10);
    let before = game.schema.checksum(&game.world).unwrap();
    let frames = game.call(json!("status")).unwrap()["frames"].take();
    assert_eq!(Vec::from_iter(frames.as_array().unwrap().iter().map(|it| &it[0])), [7, 8, 9, 10]);
    assert_eq!(game.call(json!({ "recall": 2 })).unwrap(), 7);
    assert_eq!(changes(&mut game, 7).unwrap()["titles"], json!(["frame 7"]));
    assert_eq!(game.call(json!({ "recall": 9 })).unwrap(), 9);
    assert_eq!(game.schema.checksum(&game.world).unwrap(), before);

    play(&mut game, 10);
    let listed = changes(&mut game, 9).unwrap();
    assert_eq!(
        (&listed["total"], spelt(&listed["rows"][0]["fields"][0]["row"])),
        (&json!(2), "x=8.0|9.0".into())
    );
    assert_eq!(changes(&mut game, 10).unwrap_err(), "the ring no longer holds frame 10");
}

#[test]
fn a_port_that_is_taken_is_an_error_and_dropping_the_inspector_closes_its_connections() {
    let first = Inspector::start().unwrap();
    let client = Client::of(&first);
    let port = client.host.rsplit(':').next().unwrap().parse().unwrap();
    let error = Inspector::start_with(Options::new().port(port)).unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot listen on port {port}: ")), "{error}");

    let mut waiting: TcpStream = client.open(&client.post("\"status\""));
    drop(first);
    assert_eq!(waiting.read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn preparing_takes_the_whole_world_so_that_the_first_past_frame_takes_only_what_differs() {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Counted(u32);
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Relaxed);
            Self(self.0)
        }
    }

    let mut game = Game::new(Options::new());
    game.schema = game.schema.clone().component::<Counted>("counted");
    let first = game.world.spawn_batch((0..10_000).map(|it| (Counted(it),)))[0];
    game.world.track_writes();
    for frame in 0..3 {
        game.world.get_mut::<Counted>(first).unwrap().0 += 1;
        game.ring.capture(&game.schema, &game.world, frame).unwrap();
    }
    let mut clones_of = |request| {
        CLONES.store(0, Relaxed);
        game.call(request).unwrap();
        CLONES.load(Relaxed)
    };
    assert!(clones_of(json!("prepare_recall")) >= 20_000);
    assert_eq!(clones_of(json!("prepare_recall")), 0);
    assert!((1..200).contains(&clones_of(json!({ "recall": 1 }))));
}
