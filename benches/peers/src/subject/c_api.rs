//! slotworld through its C interface, with types that are defined at run time and loops over whole columns.

use harness::data::*;
use harness::drive::snapshot::{self, DEPTH, History};
use harness::drive::still::{self, Game, StillEcs};
use harness::drive::world::{Ecs, TOGGLED, common, iterate, look_up, movers, spawn, toggle};
use harness::{Job, Trial};
use slotworld_c::*;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::{array, slice};

/// The rows that a batch fills and hands over at a time. So few stay in the cache until the library copies them.
const BATCH: usize = 1024;

pub fn enter(job: Job, size: u32) -> Option<Trial> {
    Some(match job {
        Job::Spawn | Job::SpawnFresh | Job::Spawner | Job::SpawnBatch => return common::<Host>(job, size),
        Job::ForEach | Job::Despawn | Job::ChurnBulk | Job::ChurnSingly => return common::<Host>(job, size),
        // The interface takes and gives columns, so a batch and a loop each have only one form.
        Job::SpawnColumns => spawn(size, Host::spawn_bodies),
        Job::ForLoop => iterate(size, Host::step),
        Job::Slices => iterate(size, |host: &mut Host| host.with_slices(advance_flat)),
        Job::WorldGet | Job::QueryGet => look_up(movers::<Host>(size), |host, entities| {
            entities.iter().filter_map(|&entity| host.get::<Pos>(entity)).map(|pos| read(&pos)).sum()
        }),
        Job::Toggle => toggle(movers(size), Host::insert_each, Host::remove_each),
        Job::Capture => snapshot::write(size, Ring::new(1)),
        Job::Restore => snapshot::read(size, Ring::new(1)),
        Job::Save => snapshot::write(size, Save::new()),
        Job::Load => snapshot::read(size, Save::new()),
        Job::Rollback => snapshot::rollback(snapshot::bullets(size), Ring::new(DEPTH), Host::hash),
        Job::StillRollback => still::rollback(tracked_game(size), Ring::new(DEPTH), Host::hash),
        Job::StillSteps => still::steps(tracked_game(size)),
        _ => return None,
    })
}

fn tracked_game(size: u32) -> Game<Host> {
    let game = Game::<Host>::new(size);
    // SAFETY: the world is valid.
    check(unsafe { sw_track_writes(game.world.raw) });
    game
}

/// Panics at an error, and passes any other status on.
#[inline]
fn check(status: sw_status) -> sw_status {
    // SAFETY: the message is never null, and ends in NUL.
    assert!(status >= 0, "{:?}", unsafe { CStr::from_ptr(sw_last_error()) });
    status
}

/// What a call writes through its last parameter.
#[inline]
fn output<T>(mut initial: T, call: impl FnOnce(*mut T) -> sw_status) -> T {
    check(call(&mut initial));
    initial
}

/// The name of each component, the kind of its only field, and that field's number of elements.
const COMPONENTS: [(&CStr, u32, u32); 5] =
    [(c"pos", SW_F32, 3), (c"vel", SW_F32, 3), (c"rot", SW_F32, 4), (c"life", SW_U32, 0), (c"hp", SW_U32, 0)];

/// A type for which any bits are a value.
trait Component: Copy {
    /// Its place in `COMPONENTS`.
    const SLOT: usize;
}

macro_rules! slots {
    ($($name:ident $slot:literal)*) => {$(
        impl Component for $name {
            const SLOT: usize = $slot;
        }
    )*};
}

slots!(Pos 0 Vel 1 Rot 2 Life 3 Hp 4);

/// The schema must be valid.
unsafe fn define(schema: *mut sw_schema, (name, kind, count): (&CStr, u32, u32)) -> sw_type {
    let size = 4 * count.max(1) as usize;
    let field = sw_field {
        struct_size: size_of::<sw_field>(),
        name: null(),
        offset: 0,
        size,
        kind,
        count,
        nested: 0,
    };
    let desc = sw_type_desc {
        struct_size: size_of::<sw_type_desc>(),
        name: name.as_ptr(),
        size,
        fields: &field,
        field_count: 1,
        initial: null(),
        kind: SW_COMPONENT,
        flags: 0,
        version: 1,
        align: 0,
        defaults: null(),
    };
    // SAFETY: the schema is valid, and the description has one field.
    output(0, |id| unsafe { sw_define(schema, &desc, id) })
}

/// What a program in C would hold: a world, and the ids of its types.
struct Host {
    raw: *mut sw_world,
    ids: [sw_type; COMPONENTS.len()],
}

fn start<T>(column: &[MaybeUninit<T>; BATCH]) -> *const T {
    column.as_ptr().cast()
}

/// Spawns an entity for each id through `sw_spawn_many`. `$handles` is null, or has room for all their handles.
macro_rules! spawn_many {
    ($host:expr, $ids:expr, $handles:expr, [$($column:ident = $make:expr),*]) => {{
        let (ids, handles): (Range<u32>, *mut sw_entity) = ($ids, $handles);
        $(let mut $column = [MaybeUninit::uninit(); BATCH];)*
        for done in (0..ids.len()).step_by(BATCH) {
            let (first, count) = (ids.start + done as u32, BATCH.min(ids.len() - done));
            $($column[..count].iter_mut().zip(first..).for_each(|(to, id)| _ = to.write($make(id)));)*
            let columns = [$($host.value(start(&$column))),*];
            let handles = if handles.is_null() { handles } else { handles.wrapping_add(done) };
            // SAFETY: each column has `count` values, and there is room for as many handles.
            check(unsafe { sw_spawn_many($host.raw, count, columns.as_ptr(), columns.len(), handles) });
        }
    }};
}

impl Host {
    #[inline]
    fn value<T: Component>(&self, data: *const T) -> sw_value {
        let (size, type_id) = (size_of::<T>(), self.ids[T::SLOT]);
        sw_value { struct_size: size_of::<sw_value>(), size, type_id, data: data.cast() }
    }

    #[inline]
    fn term<T: Component>(&self, access: u32) -> sw_term {
        let (size, type_id) = (size_of::<T>(), self.ids[T::SLOT]);
        sw_term { struct_size: size_of::<sw_term>(), size, type_id, access, reserved: 0 }
    }

    /// Each value must point to its component.
    #[inline]
    unsafe fn spawn(&mut self, values: &[sw_value]) -> sw_entity {
        // SAFETY: the world and the values are valid.
        output(0, |entity| unsafe { sw_spawn(self.raw, values.as_ptr(), values.len(), entity) })
    }

    #[inline]
    fn get<T: Component>(&self, entity: sw_entity) -> Option<T> {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: there is room for a `T`, and `SW_OK` says that one was written.
        unsafe {
            let status =
                sw_get(self.raw, entity, self.ids[T::SLOT], value.as_mut_ptr().cast(), size_of::<T>());
            (check(status) == SW_OK).then(|| value.assume_init())
        }
    }

    #[inline]
    fn set<T: Component>(&mut self, entity: sw_entity, value: T) {
        let data = (&raw const value).cast();
        // SAFETY: the data is a `T`.
        check(unsafe { sw_set(self.raw, entity, self.ids[T::SLOT], data, size_of::<T>()) });
    }

    fn insert_each(&mut self, entities: &[sw_entity]) {
        entities.iter().for_each(|&entity| self.set(entity, Life(TOGGLED)));
    }

    fn remove_each(&mut self, entities: &[sw_entity]) {
        for &entity in entities {
            // SAFETY: the world is valid.
            check(unsafe { sw_remove(self.raw, entity, self.ids[Life::SLOT]) });
        }
    }

    /// Gives `visit` the columns and the number of rows of each chunk.
    #[inline]
    fn each<const N: usize>(&mut self, terms: [sw_term; N], mut visit: impl FnMut([*mut c_void; N], usize)) {
        let (mut columns, mut rows) = ([null_mut(); N], 0);
        // SAFETY: there is a pointer for each term, and `visit` cannot reach the world.
        unsafe {
            let query = output(0, |query| sw_query_open(self.raw, terms.as_ptr(), N, query));
            while check(sw_query_next(self.raw, query, columns.as_mut_ptr(), N, &mut rows)) == SW_OK {
                visit(columns, rows);
            }
        }
    }

    /// Visits the columns of each table with `Pos` and `Vel`.
    #[inline]
    fn with_slices(&mut self, visit: impl Fn(&mut [Pos], &[Vel])) {
        // SAFETY: these are the types of the terms, and each column has that many rows.
        self.each([self.term::<Pos>(SW_WRITE), self.term::<Vel>(SW_READ)], |[pos, vel], rows| unsafe {
            visit(slice::from_raw_parts_mut(pos.cast(), rows), slice::from_raw_parts(vel.cast(), rows));
        });
    }

    fn hash(&mut self) -> u64 {
        // SAFETY: the world is valid.
        output(0, |digest| unsafe { sw_digest(self.raw, digest) })
    }
}

/// The column must be null, or have a `T` in this row.
unsafe fn cell<'a, T: Component>(column: *mut c_void, row: usize) -> Option<&'a T> {
    // SAFETY: the column has the row.
    (!column.is_null()).then(|| unsafe { &*column.cast::<T>().add(row) })
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: nothing uses the world after this.
        check(unsafe { sw_world_free(self.raw) });
    }
}

impl Ecs for Host {
    type Entity = sw_entity;

    fn new() -> Self {
        // SAFETY: the schema is valid until it is freed, and a world does not need it after that.
        unsafe {
            let schema = output(null_mut(), |schema| sw_schema_new(SW_ABI_VERSION, schema));
            let ids = array::from_fn(|slot| define(schema, COMPONENTS[slot]));
            let raw = output(null_mut(), |world| sw_world_new(schema, world));
            check(sw_schema_free(schema));
            Self { raw, ids }
        }
    }

    fn clear(&mut self) {
        // SAFETY: the world is valid.
        check(unsafe { sw_clear(self.raw) });
    }

    #[inline]
    fn spawn_body(&mut self, (pos, vel, rot, life): Body) {
        // SAFETY: the values point to the parameters.
        unsafe { self.spawn(&[self.value(&pos), self.value(&vel), self.value(&rot), self.value(&life)]) };
    }

    #[inline]
    fn spawn_mover(&mut self, (pos, vel): Mover) -> sw_entity {
        // SAFETY: the values point to the parameters.
        unsafe { self.spawn(&[self.value(&pos), self.value(&vel)]) }
    }

    fn spawn_bodies(&mut self, ids: Range<u32>) {
        spawn_many!(self, ids, null_mut(), [places = pos, speeds = vel, turns = rot, lives = Life]);
    }

    fn spawn_bullets(&mut self, ids: Range<u32>) {
        spawn_many!(self, ids, null_mut(), [places = pos, speeds = vel, lives = Life]);
    }

    fn spawn_movers(&mut self, ids: Range<u32>, handles: &mut Vec<sw_entity>) {
        let first = handles.len();
        handles.resize(first + ids.len(), 0);
        spawn_many!(self, ids, handles[first..].as_mut_ptr(), [places = pos, speeds = vel]);
    }

    #[inline]
    fn despawn(&mut self, entity: sw_entity) {
        // SAFETY: the world is valid.
        check(unsafe { sw_despawn(self.raw, entity) });
    }

    fn despawn_all(&mut self, entities: &[sw_entity]) {
        // SAFETY: the list has that many handles.
        check(unsafe { sw_despawn_many(self.raw, entities.as_ptr(), entities.len(), null_mut()) });
    }

    fn step(&mut self) {
        self.with_slices(|pos, vel| pos.iter_mut().zip(vel).for_each(|(pos, vel)| advance(pos, vel)));
    }

    fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        let terms = [
            self.term::<Pos>(SW_READ),
            self.term::<Vel>(SW_READ),
            self.term::<Rot>(SW_MAYBE_READ),
            self.term::<Life>(SW_MAYBE_READ),
        ];
        self.each(terms, |[pos, vel, rot, life], rows| {
            for row in 0..rows {
                // SAFETY: these are the types of the terms.
                let (pos, vel, rot, life) =
                    unsafe { (cell(pos, row), cell(vel, row), cell(rot, row), cell(life, row)) };
                digest.row(pos.expect("it is required"), vel.expect("it is required"), rot, life);
            }
        });
        digest.0
    }
}

impl StillEcs for Host {
    #[inline]
    fn spawn_still(&mut self, (pos, hp): Still) -> sw_entity {
        // SAFETY: the values point to the parameters.
        unsafe { self.spawn(&[self.value(&pos), self.value(&hp)]) }
    }

    /// The interface lends no pointer to one value, so a write is a get and a set.
    fn wound_all(&mut self, entities: &[sw_entity]) {
        for &entity in entities {
            let mut hp = self.get(entity).expect("it has one");
            wound(&mut hp);
            self.set(entity, hp);
        }
    }

    fn digest_still(&mut self) -> u64 {
        let mut digest = Digest::default();
        self.each([self.term::<Pos>(SW_READ), self.term::<Hp>(SW_READ)], |[pos, hp], rows| {
            for row in 0..rows {
                // SAFETY: these are the types of the terms.
                let (pos, hp) = unsafe { (cell(pos, row), cell(hp, row)) };
                digest.still(pos.expect("it is required"), hp.expect("it is required"));
            }
        });
        digest.0
    }
}

/// A ring of one frame is the interface's checkpoint.
struct Ring(*mut sw_ring);

impl Ring {
    fn new(frames: usize) -> Self {
        // SAFETY: there is room for the handle.
        Self(output(null_mut(), |ring| unsafe { sw_ring_new(frames, ring) }))
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: nothing uses the ring after this.
        check(unsafe { sw_ring_free(self.0) });
    }
}

impl History<Host> for Ring {
    fn write(&mut self, host: &mut Host, frame: usize) {
        // SAFETY: both handles are valid.
        check(unsafe { sw_ring_capture(self.0, host.raw, frame as u64) });
    }

    fn read(&mut self, host: &mut Host, frame: usize) {
        // SAFETY: both handles are valid.
        check(unsafe { sw_ring_restore(self.0, host.raw, frame as u64) });
    }
}

/// One save in a reused buffer, for the jobs that have only one frame.
struct Save(*mut sw_buffer);

impl Save {
    fn new() -> Self {
        // SAFETY: there is room for the handle.
        Self(output(null_mut(), |buffer| unsafe { sw_buffer_new(buffer) }))
    }
}

impl Drop for Save {
    fn drop(&mut self) {
        // SAFETY: nothing uses the buffer after this.
        check(unsafe { sw_buffer_free(self.0) });
    }
}

impl History<Host> for Save {
    fn write(&mut self, host: &mut Host, _: usize) {
        // SAFETY: both handles are valid.
        check(unsafe { sw_save(host.raw, self.0) });
    }

    fn read(&mut self, host: &mut Host, _: usize) {
        let (mut data, mut size) = (null(), 0);
        // SAFETY: both handles are valid, and the bytes hold until the buffer is next filled.
        unsafe {
            check(sw_buffer_data(self.0, &mut data, &mut size));
            check(sw_load(host.raw, data.cast(), size));
        }
    }
}
