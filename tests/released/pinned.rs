//! Comparisons with what the release gave.

use slotworld::prelude::*;

/// A file that the release wrote.
pub struct Golden {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

/// The file is compiled in, so that the tests also run on a platform that cannot reach the checkout.
macro_rules! golden {
    ($($part:literal),+) => {
        crate::pinned::Golden {
            name: concat!("0.1.1-", $($part),+),
            bytes: include_bytes!(concat!("../golden/0.1.1-", $($part),+)),
        }
    };
}

impl Golden {
    #[track_caller]
    pub fn assert_is(&self, written: &[u8]) {
        let at = self.bytes.iter().zip(written).take_while(|(old, new)| old == new).count();
        assert!(
            self.bytes == written,
            "{} differs from byte {at} on: {}",
            self.name,
            written[at..].escape_ascii()
        );
    }
}

#[track_caller]
pub fn assert_digest(schema: &Schema, world: &mut World, released: u64) {
    world.check_invariants().unwrap();
    let digest = schema.digest(world).unwrap();
    assert!(digest == released, "the digest is {digest:#018x}, and the release gave {released:#018x}");
}

/// Compares lines, apart from their indentation, so that the expected ones can be laid out with the code.
#[track_caller]
pub fn assert_lines(found: &[String], released: &str) {
    let released: Vec<_> = released.trim().lines().map(str::trim).collect();
    assert!(found == released, "found:\n{}\n\nreleased:\n{}", found.join("\n"), released.join("\n"));
}
