//! The trait that keeps public traits closed to other crates.

use super::tuples::for_tuples;

/// Keeps a public trait to this crate's implementations, so that it can change.
pub trait Sealed {}

macro_rules! seal {
    ($($T:ident $i:tt),*) => {
        impl<$($T),*> Sealed for ($($T,)*) {}
    };
}

seal!();
for_tuples!(seal);
