//! Turning the page's requests into jobs for the game.

use super::options::Options;
use super::past::Past;
use super::queue::{Game, Pause, Queue};
use crate::failure::Failure;
use crate::views::{Backend, Query, Request, Status, Subject};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The largest value that is read on the game's thread, in bytes.
const LIVE_VALUE_LIMIT: usize = 128 << 10;

pub(super) struct GameBackend {
    queue: Arc<Queue>,
    options: Options,
    past: Mutex<Past>,
}

impl GameBackend {
    pub(super) fn new(queue: Arc<Queue>, options: Options) -> Self {
        Self { queue, options, past: Mutex::default() }
    }

    fn past(&self) -> MutexGuard<'_, Past> {
        self.past.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_pause(&self, pause: Pause) -> Result<Value, Failure> {
        if !self.options.pausing {
            return Err("this game has not turned pausing on".into());
        }
        self.queue.ask(|game| {
            *game.pause = pause;
            Ok(Value::Null)
        })
    }
}

impl Backend for GameBackend {
    fn answer(&self, request: Request) -> Result<Value, Failure> {
        let (queue, options) = (&*self.queue, self.options.clone());
        match request {
            Request::Status => Ok(json!(queue.ask(move |game| Ok(status(game, &options)))?)),
            // A checkpoint's memory says nothing about the game's, so that is always the present one.
            Request::Read { frame: None, query } | Request::Read { query: query @ Query::Memory, .. } => {
                queue.ask(move |game| present(game, &options).answer(&query))
            }
            Request::Read { frame: Some(frame), query } => self.past().answer(queue, frame, &query),
            Request::Recall(frame) => Ok(self.past().recall(queue, frame)?.into()),
            Request::Systems => queue.ask(|game| Ok(systems(game))),
            Request::Pause(is_on) => self.set_pause(Pause { is_on, steps_once: false }),
            Request::Step => self.set_pause(Pause { is_on: true, steps_once: true }),
            Request::Edit(edit) if options.editing => queue
                .ask(move |game| edit.apply(game.schema, game.world, LIVE_VALUE_LIMIT).map(|()| Value::Null)),
            Request::Edit(_) => Err("this game has not turned editing on".into()),
        }
    }
}

fn status(game: &Game<'_>, options: &Options) -> Status {
    Status {
        can_edit: options.editing,
        can_pause: options.pausing,
        is_paused: game.pause.is_on,
        has_schedule: game.extras.schedule.is_some(),
        frames: game.extras.ring.and_then(|ring| ring.frames().min().zip(ring.frames().max())),
        ..Status::of(game.schema, game.world)
    }
}

fn present<'a>(game: &'a Game<'_>, options: &Options) -> Subject<'a> {
    Subject {
        schema: game.schema,
        sides: vec![("now".into(), game.world)],
        comparison: None,
        value_limit: LIVE_VALUE_LIMIT,
        is_editable: options.editing,
    }
}

fn systems(game: &Game<'_>) -> Value {
    let systems = game.extras.schedule.into_iter().flat_map(|schedule| schedule.systems());
    let seconds = |time: Option<std::time::Duration>| time.map(|it| it.as_secs_f64());
    systems.map(|it| json!({ "name": it.name, "phase": it.phase, "stage": it.stage, "seconds": seconds(it.time) })).collect()
}
