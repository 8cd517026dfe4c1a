//! A plain model of what a full pool does, for all three forms of pool.

use slotworld::{Overflow, PoolUsage};

/// Those that do not evict come first.
pub const POLICIES: [Overflow; 5] = [
    Overflow::Refuse,
    Overflow::Grow,
    Overflow::GrowTo(7),
    Overflow::EvictOldest,
    Overflow::EvictLeastImportant,
];

/// The limit that each pool starts with.
pub const LIMIT: usize = 3;

/// Few levels, so that ties are common. `None` stands for NaN, and sorts lowest.
pub fn level(value: u8) -> Option<u8> {
    (value % 5).checked_sub(1)
}

pub fn importance(value: u8) -> f32 {
    level(value).map_or(f32::NAN, f32::from)
}

pub struct Policy<H> {
    overflow: Overflow,
    /// Oldest first.
    pub members: Vec<H>,
    pub usage: PoolUsage,
}

impl<H: Copy + PartialEq> Policy<H> {
    pub fn new(overflow: Overflow) -> Self {
        let mut usage = PoolUsage::default();
        usage.limit = LIMIT;
        Self { overflow, members: Vec::new(), usage }
    }

    /// `None` for a refusal, and otherwise the member that has to leave first, if any.
    pub fn make_room(
        &mut self,
        newcomer: Option<u8>,
        level_of: impl Fn(H) -> Option<u8>,
    ) -> Option<Option<H>> {
        let (live, usage) = (self.members.len(), &mut self.usage);
        if live < usage.limit {
            return Some(None);
        }
        let max = match self.overflow {
            Overflow::Grow => usize::MAX,
            Overflow::GrowTo(max) => max,
            _ => 0,
        };
        if live < max {
            usage.limit = (2 * live).max(1).min(max);
            usage.growths += 1;
            return Some(None);
        }
        let mut members = self.members.iter().copied();
        let victim = match self.overflow {
            _ if usage.limit == 0 => None,
            Overflow::EvictOldest => members.next(),
            Overflow::EvictLeastImportant => {
                members.min_by_key(|&member| level_of(member)).filter(|&least| level_of(least) <= newcomer)
            }
            _ => None,
        };
        *(if victim.is_some() { &mut usage.evictions } else { &mut usage.refusals }) += 1;
        victim.map(Some)
    }

    pub fn join(&mut self, member: H) {
        self.members.push(member);
        self.usage.live += 1;
        self.usage.peak = self.usage.peak.max(self.usage.live);
    }

    pub fn leave(&mut self, member: H) {
        self.members.retain(|&other| other != member);
        self.usage.live = self.members.len();
    }
}
