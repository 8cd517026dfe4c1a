//! Every contender but slotworld. Each module holds one library, on its best path for each job.

#[cfg(feature = "full")]
mod bevy;
mod boxed;
mod codec;
#[cfg(feature = "flecs")]
mod flecs;
mod hecs;
#[cfg(feature = "full")]
mod legion;
mod limit;
#[cfg(feature = "full")]
mod shipyard;
mod slotmap;
#[cfg(feature = "full")]
mod sparsey;

use harness::Contender;

pub fn contenders() -> Vec<Contender> {
    [
        hecs::CONTENDERS,
        #[cfg(feature = "full")]
        bevy::CONTENDERS,
        #[cfg(feature = "full")]
        shipyard::CONTENDERS,
        #[cfg(feature = "full")]
        sparsey::CONTENDERS,
        #[cfg(feature = "full")]
        legion::CONTENDERS,
        #[cfg(feature = "flecs")]
        flecs::CONTENDERS,
        slotmap::CONTENDERS,
        boxed::CONTENDERS,
        limit::CONTENDERS,
    ]
    .concat()
}
