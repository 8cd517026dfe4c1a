//! Looking at a frame of the game's ring.
//!
//! Comparing two frames walks both, which is too slow for the game's thread. So the game only copies them, at the cost
//! of one capture each, and the rest happens here. The copies also stay when the ring moves on.

use super::queue::Queue;
use crate::failure::Failure;
use crate::views::{Comparison, Query, STILL_VALUE_LIMIT, Subject};
use serde_json::Value;
use slotworld::{Checkpoint, Schema};
use std::mem;

#[derive(Default)]
pub(super) struct Past {
    /// The frame before, and the frame itself. They are reused, so that with `World::track_writes` a copy takes only
    /// the pages that differ.
    copies: [Checkpoint; 2],
    held: Option<Held>,
}

/// What the copies hold.
struct Held {
    frame: u64,
    schema: Schema,
    /// `None` if the ring lacked the frame before.
    comparison: Option<Comparison>,
}

impl Past {
    /// Copies the frame that is nearest to `wanted`, since a running game may have dropped that one by now.
    pub(super) fn recall(&mut self, queue: &Queue, wanted: u64) -> Result<u64, Failure> {
        self.held = None;
        let mut copy = mem::take(&mut self.copies[1]);
        let (frame, schema, copy) = queue.ask(move |game| {
            let ring = game.extras.ring.ok_or("this game shows no ring of checkpoints")?;
            let frame =
                ring.frames().min_by_key(|it| it.abs_diff(wanted)).ok_or("the ring holds no frame")?;
            ring.copy_frame(game.schema, &mut copy, frame)?;
            Ok((frame, game.schema.clone(), copy))
        })?;
        self.copies[1] = copy;

        let mut copy = mem::take(&mut self.copies[0]);
        let (has_before, copy) = queue.ask(move |game| {
            let before = game.extras.ring.zip(frame.checked_sub(1));
            let before = before.filter(|(ring, before)| ring.frames().any(|held| held == *before));
            if let Some((ring, before)) = before {
                ring.copy_frame(game.schema, &mut copy, before)?;
            }
            Ok((before.is_some(), copy))
        })?;
        self.copies[0] = copy;

        let compare = || Comparison::new(&schema, [self.copies[0].world()?, self.copies[1].world()?]);
        self.held = Some(Held { frame, comparison: has_before.then(compare).transpose()?, schema });
        Ok(frame)
    }

    pub(super) fn answer(&mut self, queue: &Queue, frame: u64, query: &Query) -> Result<Value, Failure> {
        if self.held.as_ref().is_none_or(|held| held.frame != frame) {
            self.recall(queue, frame)?;
        }
        let held = self.held.as_ref().filter(|held| held.frame == frame).ok_or_else(|| gone(frame))?;
        let mut sides = vec![(format!("frame {frame}"), self.copies[1].world()?)];
        if held.comparison.is_some() {
            sides.insert(0, (format!("frame {}", frame - 1), self.copies[0].world()?));
        }
        let (schema, comparison) = (&held.schema, held.comparison.as_ref());
        Subject { schema, sides, comparison, value_limit: STILL_VALUE_LIMIT, is_editable: false }
            .answer(query)
    }
}

fn gone(frame: u64) -> String {
    format!("the ring no longer holds frame {frame}")
}
