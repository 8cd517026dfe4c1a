//! Finding the lists in which two tagged values have the same elements in another order.

use super::hash::{hash_encoded, hash_ignoring_order};
use super::sink::{Buffer, Options, Sink};
use super::token::{Group, Token, split_off};
use alloc::vec::Vec;

/// No more lists than this are found, since each costs its caller a reading of the whole value.
const MOST: usize = 8;

/// Copies of `first`, each with the first element of one such list given twice. The two values must have been checked,
/// and must be equal but for orders.
pub(crate) fn with_repeats(first: &[u8], second: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut lists = Vec::new();
    find([first, second], 0, &mut lists);
    lists.into_iter().map(|(start, len)| {
        let (mut bytes, mut elements) = (first[..start].to_vec(), &first[start..]);
        Token::take(&mut elements);
        Buffer { bytes: &mut bytes, options: Options::STORED }.open(Group::List, len + 1);
        bytes.extend_from_slice(split_off(&mut { elements }));
        bytes.extend_from_slice(elements);
        bytes
    })
}

/// Notes where each such list starts, and its length. The first of these two parts starts at `start`.
fn find([a, b]: [&[u8]; 2], start: usize, lists: &mut Vec<(usize, usize)>) {
    if lists.len() >= MOST || hash_encoded(a) == hash_encoded(b) {
        return;
    }
    let (mut rests, end) = ([a, b], start + a.len());
    let [token, other] = rests.each_mut().map(Token::take);
    for _ in 0..token.children().min(other.children()) {
        let (child_start, children) = (end - rests[0].len(), rests.each_mut().map(split_off));
        if hash_ignoring_order(children[0]) != hash_ignoring_order(children[1]) {
            return lists.extend(if let Token::Group(Group::List, len) = token {
                Some((start, len))
            } else {
                None
            });
        }
        find(children, child_start, lists);
    }
}
