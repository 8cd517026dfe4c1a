//! slotmap's two arenas.

use harness::drive::arena::{Slots, Value, enter};
use harness::{Contender, Role};
use slotmap::{DefaultKey, DenseSlotMap, SlotMap};

pub const CONTENDERS: &[Contender] = &[
    Contender { name: "SlotMap", role: Role::Peer, enter: enter::<Sparse> },
    Contender { name: "DenseSlotMap", role: Role::Peer, enter: enter::<Dense> },
];

macro_rules! arena {
    ($name:ident, $map:ident) => {
        #[derive(Default)]
        struct $name($map<DefaultKey, Value>);

        impl Slots for $name {
            type Key = DefaultKey;

            #[inline]
            fn insert(&mut self, value: Value) -> DefaultKey {
                self.0.insert(value)
            }

            fn remove(&mut self, key: DefaultKey) {
                self.0.remove(key);
            }

            fn clear(&mut self) {
                self.0.clear();
            }

            #[inline]
            fn get(&self, key: DefaultKey) -> Option<&Value> {
                self.0.get(key)
            }

            #[inline]
            fn values(&self) -> impl Iterator<Item = &Value> {
                self.0.values()
            }
        }
    };
}

arena!(Sparse, SlotMap);
arena!(Dense, DenseSlotMap);
