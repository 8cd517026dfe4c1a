//! `CheckpointRing` against a map from frames to saves.

use super::calls::Op;
use super::game::*;
use slotworld::{Error, prelude::*};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Play(Op),
    /// Captures the present frame, and moves on by this many. A game moves on by one.
    Capture(u64),
    /// Asks for the frame that lies this far from the present one.
    Restore(i64),
    Clear,
    Reserve,
}

impl Step {
    pub fn decode(bytes @ [kind, a, b, _]: [u8; 4]) -> Self {
        match (kind / 128, a % 16) {
            (0, _) => Self::Play(Op::decode(bytes)),
            (_, 0..8) => Self::Capture(1),
            (_, 8) => Self::Capture(u64::from(b % 8)),
            (_, 9..15) => Self::Restore(i64::from(b % 9) - 6),
            _ if b < 128 => Self::Clear,
            _ => Self::Reserve,
        }
    }
}

pub fn check(size: usize, steps: &[Step]) {
    let (schema, mut world, mut ring) = (schema(), new_world(), CheckpointRing::new(size));
    let (mut saves, mut frame, mut last_frame) = (BTreeMap::<u64, Vec<u8>>::new(), 0_u64, 0);
    for &step in steps {
        match step {
            Step::Play(op) => drop(op.play(&mut world)),
            Step::Capture(advance) => {
                ring.capture(&schema, &world, frame).unwrap();
                saves.retain(|&held, _| held < frame);
                if saves.len() == size {
                    saves.pop_first();
                }
                saves.insert(frame, schema.save(&world).unwrap());
                frame += advance;
            }
            Step::Restore(offset) => {
                let (wanted, before) = (frame.saturating_add_signed(offset), schema.save(&world).unwrap());
                match ring.restore(&schema, &mut world, wanted) {
                    Ok(()) => frame = wanted,
                    Err(Error::MissingFrame { .. }) if !saves.contains_key(&wanted) => {}
                    Err(error) => panic!("frame {wanted}: {error}"),
                }
                world.check_invariants().unwrap();
                let expected = saves.get(&wanted).unwrap_or(&before);
                assert!(
                    schema.save(&world).unwrap() == *expected,
                    "the world after asking for frame {wanted}"
                );
            }
            Step::Clear => {
                ring.clear();
                saves.clear();
            }
            Step::Reserve => {
                ring.reserve(&schema, &world).unwrap();
                saves.clear();
            }
        }
        last_frame = last_frame.max(frame);
        let held = (0..=last_frame).filter(|&frame| ring.get(frame).is_some());
        assert_eq!(Vec::from_iter(held), Vec::from_iter(saves.keys().copied()));
    }
    for (&frame, expected) in &saves {
        let copy = ring.get(frame).unwrap().world().unwrap();
        assert!(schema.save(copy).unwrap() == *expected, "the checkpoint of frame {frame}");
    }
}
