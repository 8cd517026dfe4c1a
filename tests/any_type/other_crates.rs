//! The types of crates that games use.

use crate::everywhere::assert_works_everywhere;
use chrono::{DateTime, NaiveDate, TimeDelta, Utc, Weekday};
use glam::{Affine2, IVec2, Quat, Vec3};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use uuid::Uuid;

bitflags::bitflags! {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Layers: u8 {
        const GROUND = 1;
        const WATER = 2;
    }
}

state! {
    enum Foreign {
        Pose(Vec3, Quat, IVec2, Affine2),
        Id(Uuid),
        Time(DateTime<Utc>, NaiveDate, Weekday, TimeDelta),
        Layers(Layers),
        Dice(Box<ChaCha8Rng>),
    }
    #[serde(tag = "type")]
    enum Buffer { Around { value: Foreign } }

    enum Anywhere {
        Bare(Foreign),
        Buffered(Buffer),
        /// It is tagged, and not buffered: serde's buffer cannot hold the generator's `u128`.
        Skipping { value: Foreign, #[serde(default, skip_serializing_if = "Option::is_none")] note: Option<u8> },
    }
}

#[test]
fn the_types_of_other_crates_work() {
    assert_works_everywhere(|| {
        let time = DateTime::from_timestamp(1_700_000_000, 123).unwrap();
        let values = [
            Foreign::Pose(
                Vec3::new(0.1, -0.0, 1e30),
                Quat::from_xyzw(0.0, 0.6, 0.0, 0.8),
                IVec2::MIN,
                Affine2::IDENTITY,
            ),
            Foreign::Id(Uuid::from_u128(u128::MAX - 5)),
            Foreign::Time(time, time.date_naive(), Weekday::Tue, TimeDelta::milliseconds(-1500)),
            Foreign::Layers(Layers::empty()),
            Foreign::Layers(Layers::from_bits_retain(0x83)),
        ];
        let mut dice = ChaCha8Rng::seed_from_u64(7);
        dice.next_u32();
        let dice = Foreign::Dice(dice.into());
        (values.clone().map(Anywhere::Bare).into_iter())
            .chain(values.map(|value| Anywhere::Buffered(Buffer::Around { value })))
            .chain([Anywhere::Bare(dice.clone()), Anywhere::Skipping { value: dice, note: None }])
            .collect()
    });
}
