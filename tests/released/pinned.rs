//! Comparisons with what a release gave.

use crate::conversions::{delta_without_set_up, upgraded, upgraded_delta, without_set_up};
use slotworld::prelude::*;

/// A file that a release wrote.
pub struct Golden {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

/// The file is compiled in, so that the tests also run on a platform that cannot reach the checkout.
macro_rules! golden_of {
    ($release:literal, $($part:literal),+) => {
        crate::pinned::Golden {
            name: concat!($release, "-", $($part),+),
            bytes: include_bytes!(concat!("../golden/", $release, "-", $($part),+)),
        }
    };
}

/// A file of release 0.1.1.
macro_rules! golden {
    ($($part:literal),+) => {
        golden_of!("0.1.1", $($part),+)
    };
}

impl Golden {
    #[track_caller]
    pub fn assert_is(&self, written: &[u8]) {
        self.assert_same(self.bytes, written);
    }

    /// Checks that a save or a delta differs from this one only as their formats do.
    #[track_caller]
    pub fn assert_upgrades_to(&self, written: &[u8]) {
        match self.name.ends_with(".delta") {
            true => self.assert_same(&upgraded_delta(self.bytes), &delta_without_set_up(written)),
            false => self.assert_same(&upgraded(self.bytes), &without_set_up(written)),
        }
    }

    #[track_caller]
    fn assert_same(&self, expected: &[u8], written: &[u8]) {
        let at = expected.iter().zip(written).take_while(|(old, new)| old == new).count();
        assert!(
            expected == written,
            "{} differs from byte {at} on: {}",
            self.name,
            written[at..].escape_ascii()
        );
    }
}

/// The digests of the base and of the result that a delta names.
pub fn digests_in(delta: &Golden) -> [u64; 2] {
    [20, 28].map(|at| u64::from_le_bytes(*delta.bytes[at..].first_chunk().unwrap()))
}

#[track_caller]
pub fn assert_digest(schema: &Schema, world: &mut World, pinned: u64) {
    world.check_invariants().unwrap();
    let digest = schema.digest(world).unwrap();
    assert!(digest == pinned, "the digest is {digest:#018x}, and not {pinned:#018x}");
}

/// Compares lines, apart from their indentation, so that the expected ones can be laid out with the code.
#[track_caller]
pub fn assert_lines(found: &[String], released: &str) {
    let released: Vec<_> = released.trim().lines().map(str::trim).collect();
    assert!(found == released, "found:\n{}\n\nreleased:\n{}", found.join("\n"), released.join("\n"));
}
