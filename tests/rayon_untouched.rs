//! Rayon's global pool can be set up once in a process, so this test has a process to itself.

use slotworld::{Parallelism, prelude::*};

#[test]
fn a_schedule_that_is_never_parallel_leaves_the_global_pool_to_the_game() {
    fn emit(mut commands: Commands) {
        commands.spawn((1_u8,));
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.set_parallelism(Parallelism::Never).add(emit.reserve_commands::<(u8,)>(1)).add(|| ());
    schedule.prepare(&mut world).unwrap();
    schedule.run(&mut world).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(2).use_current_thread().build_global().unwrap();

    // This thread is now a worker that takes no jobs, which must not hold up a `prepare` on another.
    schedule.set_parallelism(Parallelism::Auto);
    std::thread::scope(|scope| scope.spawn(|| schedule.prepare(&mut world)).join()).unwrap().unwrap();
    schedule.prepare(&mut world).unwrap();
    assert_eq!(world.len(), 1);
}
