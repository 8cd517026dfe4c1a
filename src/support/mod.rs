//! Helpers that know nothing of entities: threads, unwinding, names, tuples and reserving.

pub(crate) mod name;
#[cfg(feature = "parallel")]
pub(crate) mod probe;
#[cfg(not(feature = "parallel"))]
pub(crate) mod probe {
    /// There are no other threads.
    pub(crate) enum Probe {}

    impl Probe {
        pub(crate) fn start(_rows: usize) -> Option<Self> {
            None
        }

        pub(crate) fn repays(self, _parts: usize) -> bool {
            match self {}
        }
    }
}
pub(crate) mod reserve;
pub(crate) mod sealed;
#[cfg(feature = "serde")]
pub(crate) mod sequence;
pub(crate) mod threads;
pub(crate) mod tuples;
pub(crate) mod unwind;
