//! What the inspector costs a game of two million entities: `cargo bench --manifest-path inspector/Cargo.toml`.

#![allow(dead_code, reason = "the tests use the rest of their modules")]

#[path = "../tests/suite/client.rs"]
mod client;
#[path = "../tests/suite/harbour.rs"]
mod harbour;

use client::Game;
use harbour::{Leak, Pos, entity};
use serde_json::{Value, json};
use slotworld_inspector::Options;
use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

const IDLE_POLLS: u32 = 100_000_000;

/// Prints the medians of the longest poll during a request, and of the wait for its answer.
fn measure(game: &mut Game, title: &str, requests: &[Value]) {
    let (mut polls, mut waits) = (Vec::new(), Vec::new());
    for request in requests {
        // This outlasts the inspector's rest after the request before.
        thread::sleep(Duration::from_millis(400));
        let (start, mut longest) = (Instant::now(), Duration::ZERO);
        let answer = game.call_during(request.clone(), |game| {
            let start = Instant::now();
            game.poll();
            longest = longest.max(start.elapsed());
            thread::sleep(Duration::from_millis(1));
        });
        answer.expect(title);
        polls.push(longest);
        waits.push(start.elapsed());
    }
    polls.sort();
    waits.sort();
    println!(
        "{title:<44} poll {:>9.2?}   answer {:>9.2?}",
        polls[requests.len() / 2],
        waits[requests.len() / 2]
    );
}

fn main() -> Result<(), slotworld::Error> {
    let mut game = Game::new(Options::new());
    let start = Instant::now();
    (0..IDLE_POLLS).for_each(|_| _ = black_box(black_box(&mut game).poll()));
    println!(
        "{:<44} poll {:>7.2}ns",
        "no request",
        start.elapsed().as_secs_f64() * 1e9 / f64::from(IDLE_POLLS)
    );

    let boats: Vec<_> =
        game.world.spawn_batch((0..2_000_000).map(|_| (Pos { x: 0.0, y: 0.0 }, 9_u8))).collect();
    boats.iter().step_by(1000).try_for_each(|&boat| game.world.sparse_mut().insert(boat, Leak(1)))?;
    game.world.insert(entity("2v1"), (vec![0_u8; 127 << 10],))?;
    game.world.track_writes();
    for frame in 0..3 {
        boats.iter().step_by(1000).for_each(|&boat| game.world.get_mut::<Pos>(boat).unwrap().x += 1.0);
        game.ring.capture(&game.schema, &game.world, frame)?;
    }

    for (title, query) in [
        ("an entity", json!({ "entity": { "id": "1v1", "rows": 200 } })),
        ("the last page, by a component", json!({ "entities": { "with": ["pos"], "page": 40_000 } })),
        ("the last page, by a sparse component", json!({ "entities": { "with": ["leak"], "page": 40 } })),
        ("the last page of the tree", json!({ "entities": { "page": 50_000 } })),
        ("an entity with a list of 127 KiB", json!({ "entity": { "id": "2v1", "rows": 200 } })),
    ] {
        measure(&mut game, title, &vec![json!({ "read": { "query": query } }); 9]);
    }
    measure(&mut game, "reaching for the slider", &[json!("prepare_recall")]);
    measure(&mut game, "a past frame, the first time", &[json!({ "recall": 1 })]);
    measure(&mut game, "the frame next to it", &[2, 1, 2, 1, 2].map(|frame| json!({ "recall": frame })));
    Ok(())
}
