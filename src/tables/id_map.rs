//! A small map from well-mixed 64-bit keys to indexes.

use alloc::{vec, vec::Vec};
use core::any::TypeId;
use core::hash::{Hash, Hasher};

/// A type's key: 64 bits of its `TypeId`. It finds things, and never decides an order.
#[inline(always)]
pub(crate) fn type_key<T: 'static>() -> u64 {
    struct Bits(u64);

    impl Hasher for Bits {
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }

        fn write(&mut self, bytes: &[u8]) {
            for &byte in bytes {
                self.0 = self.0.rotate_left(8) ^ u64::from(byte);
            }
        }

        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut bits = Bits(0);
    TypeId::of::<T>().hash(&mut bits);
    bits.finish()
}

/// One of 64 bits for a key. The bits of some keys, joined, rule most other keys out in one test.
#[inline(always)]
pub(crate) fn key_bit(key: u64) -> u64 {
    1 << (key >> 58)
}

const EMPTY: (u64, usize) = (0, usize::MAX);

/// Open addressing, at most a quarter full. The keys are compile-time constants on the hot paths,
/// so a hit is one masked load and one comparison.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap {
    buckets: Vec<(u64, usize)>,
    len: usize,
}

impl IdMap {
    #[inline(always)]
    pub(crate) fn get(&self, key: u64) -> Option<usize> {
        let mask = self.buckets.len().checked_sub(1)?;
        let mut at = key as usize;
        loop {
            match self.buckets[at & mask] {
                (_, usize::MAX) => return None,
                (found, index) if found == key => return Some(index),
                _ => at = (at & mask) + 1,
            }
        }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> {
        self.buckets.iter().filter(|&&bucket| bucket != EMPTY).map(|bucket| bucket.0)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.buckets)
    }

    /// Allocates only if the key is new.
    pub(crate) fn set(&mut self, key: u64, index: usize) {
        if self.get(key).is_none() {
            self.len += 1;
            if self.len * 4 > self.buckets.len() {
                let larger = vec![EMPTY; (self.buckets.len() * 2).max(32)];
                for (key, index) in core::mem::replace(&mut self.buckets, larger) {
                    if (key, index) != EMPTY {
                        self.write(key, index);
                    }
                }
            }
        }
        self.write(key, index);
    }

    fn write(&mut self, key: u64, index: usize) {
        let mask = self.buckets.len() - 1;
        let mut at = key as usize & mask;
        while self.buckets[at] != EMPTY && self.buckets[at].0 != key {
            at = (at + 1) & mask;
        }
        self.buckets[at] = (key, index);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colliding_keys_and_zero_are_kept_apart() {
        let mut map = IdMap::default();
        assert_eq!(map.get(0), None);
        for i in 0..100 {
            map.set((i as u64) << 32, i);
        }
        map.set(5 << 32, 500);
        for i in 0..100 {
            assert_eq!(map.get((i as u64) << 32), Some(if i == 5 { 500 } else { i }));
        }
        assert_eq!(map.get(100 << 32), None);
    }
}
