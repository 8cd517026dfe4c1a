//! Turning the page's requests into jobs for the game.

use super::options::Options;
use super::past::Past;
use super::queue::{Game, Pause, Queue};
use crate::failure::Failure;
use crate::views::{Backend, Query, Request, Status, Subject, saved_sizes};
use serde_json::{Value, json};
use slotworld::Checkpoint;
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

    fn check_pausing(&self) -> Result<(), Failure> {
        if self.options.pausing { Ok(()) } else { Err("this game has not turned pausing on".into()) }
    }

    /// The game only makes a copy, which this thread saves.
    fn saved_sizes(&self) -> Result<Value, Failure> {
        let (schema, copy) = self.queue.ask(|game| {
            let mut copy = Checkpoint::new();
            game.schema.capture(game.world, &mut copy)?;
            Ok((game.schema.clone(), copy))
        })?;
        Ok(json!([saved_sizes(&slotworld::inspect(&schema.save(copy.world()?)?)?)]))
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
            Request::PrepareRecall => self.past().prepare(queue).map(|()| Value::Null),
            Request::Recall(frame) => Ok(self.past().recall(queue, frame)?.into()),
            Request::Systems => queue.ask(|game| Ok(systems(game))),
            Request::SavedSizes => self.saved_sizes(),
            Request::Pause(is_on) => self.check_pausing().and_then(|()| {
                queue.ask(move |game| {
                    *game.pause = Pause { is_on, steps_once: false };
                    Ok(Value::Null)
                })
            }),
            Request::Step => {
                self.check_pausing().and_then(|()| self.past().step(queue)).map(|()| Value::Null)
            }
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
        frames: game.extras.ring.map_or(Vec::new(), |ring| {
            ring.frames().filter_map(|it| Some((it, ring.capture_id(it)?))).collect()
        }),
        ..Status::of(game.schema, game.world)
    }
}

fn present<'a>(game: &'a Game<'_>, options: &Options) -> Subject<'a> {
    Subject {
        schema: game.schema,
        sides: vec![("now".into(), game.world)],
        comparison: None,
        value_limit: Some(LIVE_VALUE_LIMIT),
        is_editable: options.editing,
    }
}

fn systems(game: &Game<'_>) -> Value {
    let systems = game.extras.schedule.into_iter().flat_map(|schedule| schedule.systems());
    let seconds = |time: Option<std::time::Duration>| time.map(|it| it.as_secs_f64());
    let line = |it: slotworld::ScheduledSystem<'_>| {
        let (time, peak) = (seconds(it.time), seconds(it.peak));
        json!({ "name": it.name, "phase": it.phase, "stage": it.stage, "seconds": time, "peak": peak })
    };
    systems.map(line).collect()
}
