//! The public behaviour of arenas, pools, the world and schedules, one module per topic.
#![cfg(all(feature = "parallel", feature = "serde"))]

mod arena;
mod bundles;
mod changes;
mod closures;
mod commands;
mod compact;
mod entities;
mod entity_pools;
mod events;
mod evictions;
mod faults;
mod fixed_step;
mod handles;
mod hierarchy;
mod kept_events;
mod lifetimes;
mod loops;
mod mid_frame;
mod observer;
mod param_sets;
mod phases;
mod pool;
mod queries;
mod query_terms;
mod relations;
mod report;
mod saved_state;
mod schedule;
mod set_up;
mod shared_pool;
mod side_table;
mod sparse;
mod support;
mod threads;
mod whole_api;
