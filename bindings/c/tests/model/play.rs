//! The state of a script, and the arguments of its calls.
//!
//! A step draws the arguments of a call, and now and then draws a wrong one. Each wrong argument notes the status that
//! it earns. A call that has any must give one of those statuses, and the model then does nothing. The digests, which
//! are compared after each step, thus show that a failed call has changed nothing.

use crate::game::{Game, POOLS, value};
use crate::snapshots::Snapshots;
use crate::types::{COMPONENTS, DEFINITIONS, Of, entity_of};
use slotworld::{Entity, Error, IncludeDisabled, World};
use slotworld_c::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

/// What to do, and the seed of its arguments.
#[derive(Clone, Copy)]
pub struct Step(u8, u32);

/// A failing script has one line for each step.
impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Step({}, {})", self.0, self.1)
    }
}

impl Step {
    pub fn decode([kind, a, b, c]: [u8; 4]) -> Self {
        Self(kind, u32::from_le_bytes([a, b, c, 0]))
    }
}

/// The SplitMix64 generator.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.roll() % end as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// One argument in this many is wrong in each way that it can be.
pub const RARELY: usize = 40;

fn last_error() -> String {
    unsafe { CStr::from_ptr(sw_last_error()) }.to_str().expect("a message is UTF-8").into()
}

/// Checks a status. An error must have a message of its own, so each is then replaced by one that no step causes.
#[track_caller]
pub fn expect(status: sw_status, expected: sw_status) {
    assert_eq!(status, expected, "the last error is: {}", last_error());
    if status < 0 {
        let message = last_error();
        assert_eq!(unsafe { sw_schema_new(0, &mut null_mut()) }, SW_ERROR_UNSUPPORTED);
        assert!(!message.is_empty() && message != last_error(), "the status {status} has no message");
    }
}

#[track_caller]
pub fn ok(status: sw_status) {
    expect(status, SW_OK);
}

/// The status that stands for a result of the model.
pub fn status_of<T>(result: Result<T, Error>) -> sw_status {
    match result.err() {
        None => SW_OK,
        Some(Error::PoolFull { .. }) => SW_ERROR_POOL_FULL,
        Some(Error::HierarchyLoop { .. }) => SW_ERROR_ARGUMENT,
        Some(Error::InvalidPool { .. }) => SW_ERROR_SCHEMA,
        Some(Error::MissingFrame { .. }) => SW_ERROR_NO_FRAME,
        Some(Error::WrongBase { .. }) => SW_ERROR_WRONG_BASE,
        Some(Error::Invariant { .. }) => panic!("the model is broken"),
        Some(_) => SW_ERROR_DATA,
    }
}

pub fn found(is_there: bool) -> sw_status {
    if is_there { SW_OK } else { SW_ABSENT }
}

/// The types that a system has declared.
#[derive(Clone, Copy)]
pub struct Declared {
    pub reads: &'static [Of],
    pub writes: &'static [Of],
}

/// A type and some values of it, as a call is given them.
#[derive(Clone)]
pub struct Given {
    pub of: Of,
    pub id: sw_type,
    pub size: usize,
    pub bytes: Vec<u8>,
    is_null: bool,
}

impl Given {
    pub fn data(&mut self) -> *mut std::ffi::c_void {
        if self.is_null { null_mut() } else { self.bytes.as_mut_ptr().cast() }
    }
}

pub fn values(given: &[Given]) -> Vec<sw_value> {
    given
        .iter()
        .map(|it| value(it.id, it.size, if it.is_null { null() } else { it.bytes.as_ptr() }))
        .collect()
}

/// Evaluates an expression with the typed bundle for one row of what `Play::bundle` gave.
macro_rules! bundled {
    ($given:expr, $row:ident => $body:expr) => {{
        use $crate::types::{Host, Pos, Rank, Unit};
        match &$given[..] {
            [] => {
                let $row = |_: usize| ();
                $body
            }
            [pos] => {
                let $row = |at: usize| (Pos::read(&pos.bytes[at * Pos::SIZE..]),);
                $body
            }
            [rank, unit, ..] => {
                let $row = |at: usize| {
                    (Rank::read(&rank.bytes[at * Rank::SIZE..]), Unit::read(&unit.bytes[at * Unit::SIZE..]))
                };
                $body
            }
        }
    }};
}

pub(crate) use bundled;

pub struct Play<'a> {
    pub game: &'a Game,
    /// The world, or the handle that the running callback has for it.
    pub world: *mut sw_world,
    pub model: World,
    pub snapshots: Snapshots,
    pub dice: Dice,
    /// How many queries are open.
    pub loops: usize,
    /// It is set while a system runs that does not have the whole world.
    pub system: Option<Declared>,
    pub is_in_schedule: bool,
    /// The handles that were alive when the step began.
    pub live: Vec<u64>,
    /// Some handles that have been alive.
    seen: Vec<u64>,
    /// The statuses that the arguments of the next call have earned.
    faults: Vec<sw_status>,
}

impl Play<'_> {
    pub fn fault(&mut self, applies: bool, status: sw_status) -> bool {
        self.faults.extend(applies.then_some(status));
        applies
    }

    /// Decides whether an argument is to be wrong.
    pub fn slip(&mut self, status: sw_status) -> bool {
        let slips = self.dice.one_in(RARELY);
        self.fault(slips, status)
    }

    /// Whether the call's arguments were right. If they were not, this checks its status.
    #[track_caller]
    pub fn was_right(&mut self, status: sw_status) -> bool {
        let faults = std::mem::take(&mut self.faults);
        if let Some(&first) = faults.first() {
            expect(status, if faults.contains(&status) { status } else { first });
        }
        faults.is_empty()
    }

    /// Checks a call's status. If its arguments were right, the model does the same, and gives the status.
    #[track_caller]
    pub fn mirror(&mut self, status: sw_status, model: impl FnOnce(&mut World) -> sw_status) {
        if self.was_right(status) {
            expect(status, model(&mut self.model));
        }
    }

    /// Checks a call that lists things: with no array, with one that is too short, and with one that fits.
    #[track_caller]
    pub fn list(
        &mut self,
        call: &dyn Fn(*mut u64, usize, *mut usize) -> sw_status,
        model: &dyn Fn(&World) -> Vec<u64>,
    ) {
        let mut count = usize::MAX;
        let status = call(null_mut(), 0, &mut count);
        if !self.was_right(status) {
            return;
        }
        ok(status);
        let expected = model(&self.model);
        assert_eq!(count, expected.len());
        for room in [count / 2, count] {
            let (mut items, mut count) = (vec![7; room + 1], usize::MAX);
            let status = call(items.as_mut_ptr(), room, &mut count);
            expect(status, if room < expected.len() { SW_ERROR_SIZE } else { SW_OK });
            assert_eq!((&items[..room], items[room], count), (&expected[..room], 7, expected.len()));
        }
        expect(call(null_mut(), 1, &mut count), SW_ERROR_NULL);
        expect(call(null_mut(), 0, null_mut()), SW_ERROR_NULL);
    }

    /// The world, for a call that any system can make.
    pub fn anywhere(&mut self) -> *mut sw_world {
        if self.slip(SW_ERROR_NULL) { null_mut() } else { self.world }
    }

    /// The world, for a call that needs all of it.
    pub fn whole(&mut self) -> *mut sw_world {
        self.fault(self.system.is_some(), SW_ERROR_LOCKED);
        self.anywhere()
    }

    /// The world, for a call that moves entities or takes a snapshot.
    pub fn idle(&mut self) -> *mut sw_world {
        self.fault(self.loops > 0, SW_ERROR_LOCKED);
        self.whole()
    }

    /// A number that is mostly the handle of a living entity.
    pub fn handle(&mut self) -> u64 {
        match self.dice.below(RARELY) {
            0 => self.dice.pick(&[0, 1, u64::MAX, 1 << 32, 1 << 32 | 5000]),
            1 | 2 if !self.seen.is_empty() => self.dice.pick(&self.seen),
            _ if self.live.is_empty() => 0,
            // A few entities get most of the calls, so that those meet.
            3..20 => self.dice.pick(&self.live[..self.live.len().min(4)]),
            _ => self.dice.pick(&self.live),
        }
    }

    /// An entity for a call that needs a living one.
    pub fn entity(&mut self) -> (u64, Entity) {
        let bits = self.handle();
        self.fault(!self.model.contains(entity_of(bits)), SW_ERROR_STALE);
        (bits, entity_of(bits))
    }

    pub fn pool(&mut self) -> &'static CStr {
        if self.slip(SW_ERROR_ARGUMENT) {
            self.dice.pick(&[c"unknown", c"\xff"])
        } else {
            self.dice.pick(&POOLS).0
        }
    }

    /// The id of a type, or one that the schema does not know.
    pub fn id(&mut self, of: Of) -> sw_type {
        let id = self.game.ids[of as usize];
        if self.slip(SW_ERROR_ARGUMENT) { self.dice.pick(&[0, id ^ 1 << 40, id + 100, u64::MAX]) } else { id }
    }

    /// A type for a call that takes one of these.
    pub fn kind(&mut self, kinds: &[Of]) -> Of {
        let any = DEFINITIONS[self.dice.below(DEFINITIONS.len())].of;
        let of = if self.dice.one_in(RARELY / 2) { any } else { self.dice.pick(kinds) };
        self.fault(!kinds.contains(&of), SW_ERROR_ARGUMENT);
        of
    }

    /// Notes that a call reads or writes a type, which a system must have declared.
    pub fn uses(&mut self, of: Of, writes: bool) {
        let allows = |it: Declared| it.writes.contains(&of) || !writes && it.reads.contains(&of);
        self.fault(!self.system.is_none_or(allows), SW_ERROR_ARGUMENT);
    }

    /// Some random values, with noise in their padding.
    pub fn bytes(&mut self, of: Of, count: usize) -> Vec<u8> {
        let definition = of.definition();
        let mut bytes = vec![self.dice.roll() as u8; definition.size * count];
        (0..count)
            .for_each(|at| (definition.make)(&mut self.dice, &self.live, &mut bytes[at * definition.size..]));
        bytes
    }

    pub fn given(&mut self, of: Of, count: usize) -> Given {
        let (id, mut bytes) = (self.id(of), self.bytes(of, count));
        let size = of.definition().size + usize::from(self.slip(SW_ERROR_SIZE));
        bytes.resize(size * count, 0);
        let is_null = bytes.is_empty() || self.slip(SW_ERROR_NULL);
        Given { of, id, size, bytes, is_null }
    }

    /// One value of one of these types.
    pub fn one_of(&mut self, kinds: &[Of]) -> Given {
        let of = self.kind(kinds);
        self.given(of, 1)
    }

    /// Adds a value that spoils a list of components: one that it has already, or one of another kind.
    fn spoil(&mut self, mut given: Vec<Given>, count: usize) -> Vec<Given> {
        if self.slip(SW_ERROR_ARGUMENT) {
            let of = self.dice.pick(&[given.first().map_or(Of::Hit, |it| it.of), Of::Burn, Of::Score]);
            given.push(self.given(of, count));
        }
        given
    }

    /// Any of the components, in any order.
    pub fn components(&mut self) -> Vec<Given> {
        let mut kinds: Vec<_> = COMPONENTS.iter().copied().filter(|_| self.dice.one_in(3)).collect();
        let by = self.dice.below(kinds.len() + 1);
        kinds.rotate_left(by);
        let given = kinds.into_iter().map(|of| self.given(of, 1)).collect();
        self.spoil(given, 1)
    }

    /// The columns of one of the three bundles that `bundled!` knows.
    pub fn bundle(&mut self, count: usize) -> Vec<Given> {
        let kinds = self.dice.pick(&[&[][..], &[Of::Pos], &[Of::Rank, Of::Unit]]);
        let given = kinds.iter().map(|&of| self.given(of, count)).collect();
        self.spoil(given, count)
    }

    /// All entities, in the order of a query.
    pub fn entities(&self) -> Vec<Entity> {
        self.model.query::<Entity>().filtered::<IncludeDisabled>().iter().collect()
    }

    pub fn step(&mut self, kind: u8) {
        self.live = self.entities().into_iter().map(Entity::to_bits).collect();
        match kind % 64 {
            0..10 => self.spawn(),
            10..17 => self.restructure(),
            17..25 => self.write_value(),
            25..31 => self.read_value(),
            31..39 => self.link(),
            39..43 => self.list_something(),
            43..47 => self.maintain(),
            47..51 => self.query(),
            51..54 => self.run_systems(),
            54..57 => self.save(),
            57..62 => self.roll_back(),
            _ => self.follow(),
        }
        assert!(self.faults.is_empty(), "a call was not checked");
    }

    /// Plays a few steps inside a loop or a system.
    pub fn inner_steps(&mut self, most: usize) {
        for _ in 0..self.dice.below(most + 1) {
            let kind = self.dice.roll() as u8;
            self.step(kind);
        }
    }
}

pub fn digest(world: *mut sw_world) -> u64 {
    let mut digest = 0;
    ok(unsafe { sw_digest(world, &mut digest) });
    digest
}

/// Plays a script, and panics where the C interface and the model disagree.
pub fn check(steps: &[Step]) {
    let game = Game::define();
    let (world, mut model) = (game.new_world(), game.model.new_world().unwrap());
    let mut play = Play {
        game: &game,
        world: world.0,
        snapshots: Snapshots::new(&game, world.0, &mut model),
        model,
        dice: Dice(0),
        loops: 0,
        system: None,
        is_in_schedule: false,
        live: Vec::new(),
        seen: Vec::new(),
        faults: Vec::new(),
    };
    for &Step(kind, seed) in steps {
        play.dice = Dice(u64::from(seed) << 8 | u64::from(kind));
        play.step(kind);
        play.seen.extend(play.live.last());
        if digest(world.0) != game.model.digest(&mut play.model).unwrap() {
            play.compare_saves();
            panic!("the digests differ, though the saves do not");
        }
    }
    play.compare_saves();
}
