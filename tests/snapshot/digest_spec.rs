//! Works out a digest from a save's bytes, by docs/file-format.md alone. All its lists must be plain.

use crate::raw::bytes;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_64;

/// Gives the length of the value of the named type at the start of some bytes.
pub type Width = fn(&str, &[u8]) -> usize;

pub fn width<T: DeserializeOwned>(bytes: &[u8]) -> usize {
    bincode::serde::decode_from_slice::<T, _>(bytes, bincode::config::legacy()).unwrap().1
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.0.split_off(..len).unwrap()
    }

    fn read<T: DeserializeOwned>(&mut self) -> T {
        let (value, len) = bincode::serde::decode_from_slice(self.0, bincode::config::legacy()).unwrap();
        self.take(len);
        value
    }

    /// The name that starts a section, and the mark of a plain list.
    fn name(&mut self) -> String {
        let (name, is_tagged): (String, bool) = self.read();
        assert!(!is_tagged, "`{name}` has a tagged list");
        name
    }

    /// Each of `heads`, followed by the next value.
    fn rows(&mut self, name: &str, width: Width, heads: impl Iterator<Item = Vec<u8>>) -> Vec<Vec<u8>> {
        heads.map(|head| [&head, self.take(width(name, self.0))].concat()).collect()
    }
}

fn sum(items: impl IntoIterator<Item = Vec<u8>>) -> u64 {
    items.into_iter().map(|item| xxh3_64(&item)).fold(0, u64::wrapping_add)
}

fn pages(rows: &[Vec<u8>]) -> u64 {
    sum(rows.chunks(32).zip(0_u64..).map(|(rows, page)| [bytes(page), rows.concat()].concat()))
}

/// The second of the next pair that has the same first, or 0.
fn successor(pairs: &[(u64, u64)], pair: (u64, u64)) -> u64 {
    let mut after = pairs.iter().skip_while(|&&other| other != pair).skip(1);
    after.find(|other| other.0 == pair.0).map_or(0, |other| other.1)
}

/// The sum for pairs of a list and one of its items.
fn lists(pairs: &[(u64, u64)]) -> u64 {
    sum(pairs.iter().map(|&pair| bytes((pair.1, pair.0, successor(pairs, pair)))))
}

fn relation(name: &str, width: Width, mut payload: Reader) -> u64 {
    let (edges, sources): (Vec<(u64, u64)>, Vec<u64>) = payload.read();
    let mut targets: Vec<u64> = edges.iter().map(|edge| edge.1).collect();
    targets.sort_by_key(|&target| target as u32);
    let incoming: Vec<(u64, u64)> = targets.into_iter().zip(sources).collect();
    let words = |&(source, target): &(u64, u64)| {
        bytes((source, target, successor(&edges, (source, target)), successor(&incoming, (target, source))))
    };
    sum(payload.rows(name, width, edges.iter().map(words)))
}

fn changes(name: &str, width: Width, mut payload: Reader) -> u64 {
    let (lists, seen): ([Vec<u64>; 3], Vec<u64>) = payload.read();
    let heads = [0].iter().chain(&seen).zip(&seen).map(bytes);
    xxh3_64(&bytes((lists, seen.len(), sum(payload.rows(name, width, heads)))))
}

fn kept_events(name: &str, width: Width, mut payload: Reader) -> u64 {
    let whole = payload.0;
    let counts: (u64, Vec<(u32, u64)>, u64, u64) = payload.read();
    let kept = counts.1.iter().map(|tick| tick.1).sum::<u64>();
    if kept <= 4096 {
        return xxh3_64(whole);
    }
    let mut pages = BTreeMap::new();
    for number in counts.0..counts.0 + kept {
        let page = pages.entry(number / 32).or_insert_with(|| bytes(number / 32));
        page.extend(payload.take(width(name, payload.0)));
    }
    xxh3_64(&[&bytes((sum(pages.into_values()), counts)), payload.0].concat())
}

pub fn digest_of(save: &[u8], width: Width) -> u64 {
    let mut file = Reader(&save[12..save.len() - 8]);
    let (mut ticks, mut slots, mut kinds) = (0_u64, Vec::new(), BTreeMap::new());
    let (mut tables, mut states, mut pools) = (Vec::new(), Vec::new(), Vec::new());
    let (mut members, mut tree, mut life) = (Vec::new(), 0, 0);
    while !file.0.is_empty() {
        let (tag, len): ([u8; 4], usize) = file.read();
        let mut payload = Reader(file.take(len));
        match &tag {
            b"GAME" | b"SETU" => {}
            b"NEED" => {}
            b"TYPE" => {
                let types: Vec<(String, u8, u32, String)> = payload.read();
                kinds.extend(types.into_iter().map(|(name, kind, ..)| (name, kind)));
            }
            b"WRLD" => {
                let (free, retired): (Vec<u64>, Vec<u32>);
                (ticks, free, retired) = payload.read();
                let index = |at: usize| free.get(at).map_or(0, |&handle| u64::from(handle as u32));
                let free = free.iter().zip(1..).map(|(&handle, next)| [handle, index(next), 0]);
                let retired = retired.iter().map(|&index| [index.into(), 0, 0]);
                slots = bytes((index(0), sum(free.chain(retired).map(bytes))));
            }
            b"TABL" => {
                let (enabled, entities): (u64, Vec<u64>) = payload.read();
                let rows: Vec<Vec<u8>> = entities.iter().map(bytes).collect();
                tables.push((enabled, rows.len(), pages(&rows), Vec::new()));
            }
            b"COLM" => {
                let (name, (_, rows, _, columns)) = (payload.name(), tables.last_mut().unwrap());
                let rows = if kinds[&name] == 3 { 0 } else { *rows };
                let sum = pages(&payload.rows(&name, width, std::iter::repeat_n(Vec::new(), rows)));
                columns.push((name, sum));
            }
            b"POOL" => {
                let (name, limit, entities): (String, u64, Vec<u64>) = payload.read();
                let id = pool_id(&name);
                members.extend(entities.into_iter().map(|entity| (id, entity)));
                pools.push((name, limit));
            }
            b"TREE" => tree = lists(&payload.read::<Vec<_>>()),
            b"LIFE" => {
                let end = |(entity, left): (u64, u32)| [entity, (ticks as u32).wrapping_add(left).into(), 0];
                life = sum(payload.read::<Vec<_>>().into_iter().map(end).map(bytes));
            }
            _ => {
                let name = payload.name();
                let hash = match &tag {
                    b"SPRS" => {
                        let entities: Vec<u64> = payload.read();
                        pages(&payload.rows(&name, width, entities.iter().map(bytes)))
                    }
                    b"RELN" => relation(&name, width, payload),
                    b"CHNG" => changes(&name, width, payload),
                    b"KEPT" => kept_events(&name, width, payload),
                    _ => xxh3_64(payload.0),
                };
                states.push((name, hash));
            }
        }
    }
    let rest = bytes((tables, states, pools, lists(&members), tree, life));
    xxh3_64(&[bytes(ticks), slots, rest].concat())
}

fn pool_id(name: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, mix).max(1)
}
