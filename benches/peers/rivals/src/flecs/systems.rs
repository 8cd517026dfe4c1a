//! Systems in flecs's pipeline, which is also its way to run a loop on several threads.

use super::common::all;
use super::world::{Flecs, cached, field};
use flecs_ecs_sys::*;
use harness::data::*;
use harness::drive::world::{Ecs, movers};
use harness::drive::{FRAMES, SYSTEM_ROWS, THREADS};
use harness::{Trial, repeat};

type Callback = unsafe extern "C-unwind" fn(*mut ecs_iter_t);

pub fn small() -> Trial {
    let mut flecs = Flecs::new();
    import_pipeline(&mut flecs);
    repeat!(N < 20, {
        for id in 0..SYSTEM_ROWS {
            let entity = flecs.spawn_empty();
            // SAFETY: the entity is new.
            unsafe { flecs.insert(entity, Counter::<N>(id)) };
        }
        let query = cached(flecs.id::<Counter<N>>(), None);
        // SAFETY: the query's field is the one that the callback takes.
        unsafe { add_system(&mut flecs, query, count_up::<N>, false) };
    });
    Trial::new(
        flecs,
        |flecs| (0..FRAMES).for_each(|_| run_frame(flecs)),
        |flecs| {
            let mut digest = Digest::default();
            repeat!(N < 20, {
                all::<Counter<N>>(flecs).iter().for_each(|(_, counter)| digest.counter(counter));
            });
            digest.0
        },
    )
}

pub fn heavy(size: u32) -> Trial {
    let (mut flecs, _) = movers::<Flecs>(size);
    import_pipeline(&mut flecs);
    let query = cached(flecs.id::<Pos>(), Some(flecs.id::<Vel>()));
    // SAFETY: the query's fields are those that the callback takes. The calling thread is one of the threads.
    unsafe {
        add_system(&mut flecs, query, steer_all, true);
        ecs_set_threads(flecs.raw(), THREADS as i32);
    }
    Trial::new(flecs, run_frame, Flecs::digest)
}

unsafe extern "C-unwind" fn count_up<const N: usize>(it: *mut ecs_iter_t) {
    // SAFETY: flecs calls this with a result of the system's query.
    let counters = unsafe { &mut *field::<Counter<N>>(&*it, 0) };
    counters.iter_mut().for_each(|counter| counter.0 += 1);
}

unsafe extern "C-unwind" fn steer_all(it: *mut ecs_iter_t) {
    // SAFETY: flecs calls this with a result of the system's query, and gives each thread rows of its own.
    let (pos, vel) = unsafe { (&mut *field::<Pos>(&*it, 0), &*field::<Vel>(&*it, 1)) };
    pos.iter_mut().zip(vel).for_each(|(pos, vel)| steer(pos, vel));
}

fn import_pipeline(flecs: &mut Flecs) {
    // SAFETY: the name is that of the module.
    unsafe { ecs_import_c(flecs.raw(), Some(FlecsPipelineImport), c"FlecsPipeline".as_ptr()) };
}

/// The pipeline must have been imported, and the callback must take the query's fields.
unsafe fn add_system(flecs: &mut Flecs, query: ecs_query_desc_t, callback: Callback, multi_threaded: bool) {
    let desc = ecs_system_desc_t { query, callback: Some(callback), multi_threaded, ..Default::default() };
    // SAFETY: the caller vouches for the descriptor, and the phase comes with the pipeline.
    unsafe {
        let system = ecs_system_init(flecs.raw(), &desc);
        ecs_add_id(flecs.raw(), system, ecs_make_pair(EcsDependsOn, EcsOnUpdate));
    }
}

/// This is `ecs_progress` without its frame clock, which no other contender keeps.
fn run_frame(flecs: &mut Flecs) {
    // SAFETY: both trials import the pipeline, for which 0 stands.
    unsafe { ecs_run_pipeline(flecs.raw(), 0, 1.0) }
}
