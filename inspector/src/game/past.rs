//! Looking at a frame of the game's ring, or at a single step.
//!
//! The game only copies two states, at the cost of a capture each, and they are compared here. The copies also stay
//! when the ring moves on.

use super::queue::{Game, Pause, Queue};
use crate::failure::Failure;
use crate::views::{Comparison, Moment, Query, Subject};
use serde_json::Value;
use slotworld::{Checkpoint, CheckpointRing, Schema};
use std::mem;

#[derive(Default)]
pub(super) struct Past {
    /// The earlier state and the later one. They are reused, so that with `World::track_writes` a copy takes only the
    /// pages that differ, and so does their comparison.
    copies: [Checkpoint; 2],
    held: Option<Held>,
}

/// What the copies hold.
struct Held {
    moment: Moment,
    /// For a frame: the id of its capture.
    capture: Option<u64>,
    /// That of each copy that counts. The ring may lack the frame before.
    titles: Vec<String>,
    schema: Schema,
    comparison: Option<Comparison>,
}

fn ring_of<'a>(game: &Game<'a>) -> Result<&'a CheckpointRing, Failure> {
    Ok(game.extras.ring.ok_or("this game shows no ring of checkpoints")?)
}

/// A running game may have dropped the frame that is wanted by now.
fn nearest(ring: &CheckpointRing, wanted: u64) -> Result<u64, Failure> {
    Ok(ring.frames().min_by_key(|it| it.abs_diff(wanted)).ok_or("the ring holds no frame")?)
}

impl Past {
    /// Has the game work on the copies. They hold nothing that can be shown afterwards, until `hold` is called.
    fn lend<T: Send + 'static>(
        &mut self,
        queue: &Queue,
        work: impl FnOnce(&mut Game<'_>, &mut [Checkpoint; 2]) -> Result<T, Failure> + Send + 'static,
    ) -> Result<(T, Schema), Failure> {
        self.held = None;
        let mut copies = mem::take(&mut self.copies);
        let (result, schema);
        (result, schema, self.copies) =
            queue.ask(|game| Ok((work(game, &mut copies), game.schema.clone(), copies)))?;
        Ok((result?, schema))
    }

    fn hold(
        &mut self,
        moment: Moment,
        capture: Option<u64>,
        titles: Vec<String>,
        schema: Schema,
    ) -> Result<(), Failure> {
        let compare = || schema.diff_written(self.copies[0].world()?, self.copies[1].world()?);
        let comparison = (titles.len() == 2).then(compare).transpose()?.map(Comparison::new);
        self.held = Some(Held { moment, capture, titles, schema, comparison });
        Ok(())
    }

    /// Fills the copies unless that has been done, so that they need only what differs from then on. The game makes
    /// one, and this thread the other.
    pub(super) fn prepare(&mut self, queue: &Queue) -> Result<(), Failure> {
        if self.copies.iter().any(|copy| copy.world().is_err()) {
            let ((), schema) = self.lend(queue, |game, [_, later]| {
                let ring = ring_of(game)?;
                Ok(ring.copy_frame(game.schema, later, nearest(ring, u64::MAX)?)?)
            })?;
            let [earlier, later] = &mut self.copies;
            schema.capture(later.world()?, earlier)?;
        }
        Ok(())
    }

    /// Copies the frame that is nearest to `wanted`, and the one that the ring has before it.
    pub(super) fn recall(&mut self, queue: &Queue, wanted: u64) -> Result<u64, Failure> {
        self.prepare(queue)?;
        let ((frame, before, capture), schema) = self.lend(queue, move |game, [earlier, later]| {
            let ring = ring_of(game)?;
            let frame = nearest(ring, wanted)?;
            let before = ring.frames().rev().find(|&held| held < frame);
            before.map_or(Ok(()), |before| ring.copy_frame(game.schema, earlier, before))?;
            ring.copy_frame(game.schema, later, frame)?;
            Ok((frame, before, ring.capture_id(frame)))
        })?;
        let titles = before.into_iter().chain([frame]).map(|frame| format!("frame {frame}")).collect();
        self.hold(Moment::Frame(frame), capture, titles, schema).map(|()| frame)
    }

    /// Lets the game take one step, and copies its world before and after that. It steps even if that fails.
    pub(super) fn step(&mut self, queue: &Queue) -> Result<(), Failure> {
        let (before, _) = self.lend(queue, |game, [earlier, _]| {
            *game.pause = Pause { is_on: true, steps_once: true };
            Ok(game.schema.capture(game.world, earlier).map(|()| game.world.ticks()))
        })?;
        let unseen = |error| format!("the game has stepped, but what has changed cannot be shown: {error}");
        let before = before.map_err(unseen)?;
        let (after, schema) = self.lend(queue, |game, [_, later]| {
            Ok(game.schema.capture(game.world, later).map(|()| game.world.ticks())?)
        })?;
        self.hold(Moment::STEP, None, vec![format!("tick {before}"), format!("tick {after}")], schema)
    }

    /// Makes the copies those of a frame as the ring has it now. One that has only grown too old for the ring stays.
    fn update(&mut self, queue: &Queue, frame: u64) -> Result<(), Failure> {
        let (capture, is_too_old) = queue.ask(move |game| {
            let ring = ring_of(game)?;
            Ok((ring.capture_id(frame), ring.frames().next().is_some_and(|oldest| frame < oldest)))
        })?;
        let held = self.held.as_ref().filter(|held| held.moment == Moment::Frame(frame));
        if held.is_some_and(|held| is_too_old || held.capture == capture) {
            Ok(())
        } else if is_too_old || capture.is_some() && self.recall(queue, frame)? != frame {
            Err(format!("the ring no longer holds frame {frame}").into())
        } else if capture.is_none() {
            Err(format!("the ring does not hold frame {frame}; a rollback may have undone it").into())
        } else {
            Ok(())
        }
    }

    pub(super) fn answer(&mut self, queue: &Queue, moment: Moment, query: &Query) -> Result<Value, Failure> {
        if let Moment::Frame(frame) = moment {
            self.update(queue, frame)?;
        }
        let held = self.held.as_ref().filter(|held| held.moment == moment);
        let Held { titles, schema, comparison, .. } =
            held.ok_or("that step is no longer kept; press Step again")?;
        let worlds =
            self.copies[2 - titles.len()..].iter().map(Checkpoint::world).collect::<Result<Vec<_>, _>>()?;
        let sides = titles.iter().cloned().zip(worlds).collect();
        Subject { schema, sides, comparison: comparison.as_ref(), value_limit: None, is_editable: false }
            .answer(query)
    }
}
