//! Finding the fields of a tagged value that its type does not read.
//!
//! No shape shows the fields of an `untagged`, `tag` or `flatten` type, and serde reads those from a buffer of its own,
//! where no deserializer can see one being passed over. So the type is asked. A key that it does not write again is
//! lost if neither leaving the entry out nor giving it twice makes any difference.

use super::hash::hash_encoded;
use super::sink::{Buffer, Options, Sink};
use super::token::{Group, Token, split_off};
use crate::support::fault::Fault;
use crate::support::name::Quoted;
use crate::value::fields::FieldRules;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{borrow::Cow, format, string::String, vec::Vec};
use core::ops::Range;

/// A few times this many keys of one value are tried at most, since each costs some readings of the whole.
const MOST_TRIALS: usize = 256;

const ROUNDED: &str = "an integer would be rounded to a float";

/// A path has no more of a key than this many characters.
const LONGEST_KEY: usize = 80;

/// Reads one tagged value as its type, and gives the tagged bytes which that writes.
pub(crate) type Reread<'a> = &'a dyn Fn(&[u8]) -> Option<Vec<u8>>;

/// Fails if a value that has been checked has a field which its type does not read, unless the rules admit that. It
/// says whether the result holds for every value with the same keys, which it does not if a number has been converted.
pub(crate) fn check_fields(saved: &[u8], reread: Reread<'_>, rules: &FieldRules<'_>) -> Result<bool, Fault> {
    let Some(written) = reread(saved) else { return Ok(true) };
    let (hash, (lost, verdicts, defaulted, has_converted)) = (hash_encoded(&written), Default::default());
    let mut search = Search { saved, reread, rules, hash, verdicts, lost, defaulted, has_converted };
    search.walk(0..saved.len(), Some(&written), "")?;
    search.lost.iter().try_for_each(|path| rules.admit(path, search.defaulted.as_deref()))?;
    Ok(!search.has_converted)
}

struct Search<'a> {
    saved: &'a [u8],
    reread: Reread<'a>,
    rules: &'a FieldRules<'a>,
    /// That of the value as its type writes it.
    hash: u64,
    /// Whether a key is lost, by its path and by a hash of what is beside it.
    verdicts: BTreeMap<(String, u64), bool>,
    lost: BTreeSet<String>,
    /// A field that the type writes, and that was not saved.
    defaulted: Option<String>,
    has_converted: bool,
}

/// The values directly inside a group, keys included.
fn children(mut bytes: &[u8]) -> Vec<&[u8]> {
    (0..Token::take(&mut bytes).children()).map(|_| split_off(&mut bytes)).collect()
}

/// A key as a text would have it, or else its bytes.
type Key<'a> = Result<Cow<'a, str>, &'a [u8]>;

fn key_of(bytes: &[u8]) -> Key<'_> {
    Token::take(&mut { bytes }).key_text().ok_or(bytes)
}

/// A record of the saved value.
struct Record<'a> {
    start: usize,
    /// Where each key and each value is.
    entries: &'a [[Range<usize>; 2]],
    /// A hash of its keys, and one of its strings too. Any of those may be the tag that says which variant it is.
    hashes: [u64; 2],
}

impl Search<'_> {
    /// It has only the names of known fields before this key, and so stays short however deep it leads.
    fn path_to(&self, path: &str, key: &Key<'_>) -> Option<String> {
        let name: String = key.as_ref().ok()?.chars().take(LONGEST_KEY).collect();
        Some(self.rules.plain_path(&format!("{path}.{name}")))
    }

    /// Goes through a part of the saved value, beside what the type writes in its place.
    fn walk(&mut self, part: Range<usize>, written: Option<&[u8]>, path: &str) -> Result<(), Fault> {
        let saved = &self.saved[part.clone()];
        if written == Some(saved) {
            return Ok(());
        }
        let (token, again) = (Token::take(&mut { saved }), written.map(|mut it| Token::take(&mut it)));
        again.filter(|_| !self.rules.is_typed).map_or(Ok(()), |again| self.compare(token, again, path))?;
        let Token::Group(group, _) = token else { return Ok(()) };
        let written_as =
            again.and_then(|it| if let Token::Group(group, _) = it { Some(group) } else { None });
        let written = written.filter(|_| written_as.map(Group::arity) == Some(group.arity()));
        let (own, theirs) = (children(saved), written.map(children).unwrap_or_default());
        let mut end = part.end - own.iter().map(|child| child.len()).sum::<usize>();
        let mut place = |child: &[u8]| {
            end += child.len();
            end - child.len()..end
        };
        let own: Vec<Range<usize>> = own.into_iter().map(&mut place).collect();
        if group == Group::Record {
            return self.walk_record(&self.record(part.start, own.as_chunks().0), theirs.as_chunks().0, path);
        }
        own.into_iter()
            .enumerate()
            .try_for_each(|(at, child)| self.walk(child, theirs.get(at).copied(), path))
    }

    /// Fails if a part has been given another meaning. serde takes a list for a struct and any number for a float, and
    /// in an `untagged` enum that can even choose another variant.
    fn compare(&mut self, saved: Token<'_>, written: Token<'_>, path: &str) -> Result<(), Fault> {
        let (by_code, by_name) = (("migration", ", convert"), ("migration_by_name", ""));
        let is_exact = |number: i128, float: f64| float as i128 == number;
        let (what, (migration, arguments)) = match (saved, written) {
            (Token::Group(Group::List, _), Token::Group(Group::Record, _)) => {
                ("a list is now read as a struct", by_code)
            }
            (Token::Group(Group::Map, len), Token::Group(Group::Map, fewer)) if fewer < len => {
                ("two keys of a map are now equal", by_code)
            }
            (Token::Unsigned(number), Token::F32(float)) if !is_exact(number.into(), float.into()) => {
                (ROUNDED, by_code)
            }
            (Token::Signed(number), Token::F32(float)) if !is_exact(number.into(), float.into()) => {
                (ROUNDED, by_code)
            }
            (Token::Unsigned(number), Token::F64(float)) if !is_exact(number.into(), float) => {
                (ROUNDED, by_code)
            }
            (Token::Signed(number), Token::F64(float)) if !is_exact(number.into(), float) => {
                (ROUNDED, by_code)
            }
            (Token::Unsigned(_) | Token::Signed(_), Token::F32(_) | Token::F64(_))
            | (Token::F64(_), Token::F32(_)) => {
                self.has_converted = true;
                if self.rules.migrates {
                    return Ok(());
                }
                ("a number is now read as one of another type", by_name)
            }
            _ => return Ok(()),
        };
        let at = if path.is_empty() { String::new() } else { format!("at `{}`, ", Quoted(path)) };
        Err(Fault::new(format_args!("{at}{what}; {}", self.rules.advice(migration, arguments))))
    }

    fn record<'e>(&self, start: usize, entries: &'e [[Range<usize>; 2]]) -> Record<'e> {
        let sum = |side: usize| {
            let parts = entries.iter().map(|entry| &self.saved[entry[side].clone()]);
            let strings = parts.filter(|part| matches!(Token::take(&mut { part }), Token::Str(_)));
            strings.map(hash_encoded).fold(1, u64::wrapping_add)
        };
        Record { start, entries, hashes: [sum(0), sum(0).wrapping_add(sum(1))] }
    }

    fn walk_record(&mut self, record: &Record<'_>, written: &[[&[u8]; 2]], path: &str) -> Result<(), Fault> {
        let (saved, mut unwritten) = (self.saved, Vec::new());
        let mut new: BTreeMap<Key<'_>, &[u8]> =
            written.iter().map(|&[key, value]| (key_of(key), value)).collect();
        for entry @ [key, value] in record.entries {
            match new.remove(&key_of(&saved[key.clone()])) {
                Some(again) if *again == saved[value.clone()] => {}
                Some(again) => {
                    let inner = self.path_to(path, &key_of(&saved[key.clone()]));
                    self.walk(value.clone(), Some(again), inner.as_deref().unwrap_or(path))?;
                }
                None => unwritten.push(entry),
            }
        }
        for [key, value] in unwritten {
            let Some(inner) = self.path_to(path, &key_of(&saved[key.clone()])) else { continue };
            let twin = new
                .iter()
                .take(MOST_TRIALS)
                .find(|(_, again)| ***again == saved[value.clone()])
                .map(|it| it.0.clone());
            if self.is_lost(record, key.start..value.end, &inner, twin.is_some())? {
                self.lost.insert(inner);
            } else {
                // It has been read under an alias, and so accounts for one of the new keys.
                let again = twin
                    .map_or_else(|| new.first_key_value().map(|it| it.0.clone()), Some)
                    .and_then(|key| new.remove(&key));
                self.walk(value.clone(), again, &inner)?;
            }
        }
        self.defaulted = self.defaulted.take().or_else(|| self.path_to(path, new.first_key_value()?.0));
        Ok(())
    }

    /// An earlier verdict serves for a record with the same keys and strings. One with only the same keys serves if the
    /// entry `has_twin`, which is its value under a new key, or if there have been too many trials.
    fn is_lost(
        &mut self,
        record: &Record<'_>,
        entry: Range<usize>,
        path: &str,
        has_twin: bool,
    ) -> Result<bool, Fault> {
        let [by_keys, by_strings] = record.hashes.map(|hash| (String::from(path), hash));
        let (is_spent, rough) = (self.verdicts.len() >= 2 * MOST_TRIALS, self.verdicts.get(&by_keys));
        if let Some(&is_lost) =
            self.verdicts.get(&by_strings).or(rough.filter(|&&is_lost| is_spent || has_twin && !is_lost))
        {
            return Ok(is_lost);
        } else if self.verdicts.len() >= 3 * MOST_TRIALS {
            let advice = self.rules.advice("migration", ", convert");
            return Err(Fault::new(format_args!(
                "too many of its fields have changed to check them all; {advice}"
            )));
        }
        let is_lost = self.try_entry(record, entry);
        self.verdicts.insert(by_strings, is_lost);
        self.verdicts.entry(by_keys).or_insert(is_lost);
        Ok(is_lost)
    }

    fn try_entry(&self, Record { start, entries, .. }: &Record<'_>, entry: Range<usize>) -> bool {
        let hash_with = |copies: usize| {
            let mut bytes = self.saved[..*start].to_vec();
            Buffer { bytes: &mut bytes, options: Options::STORED }
                .open(Group::Record, entries.len() - 1 + copies);
            bytes.extend_from_slice(&self.saved[entries[0][0].start..entry.start]);
            (0..copies).for_each(|_| bytes.extend_from_slice(&self.saved[entry.clone()]));
            bytes.extend_from_slice(&self.saved[entry.end..]);
            (self.reread)(&bytes).map(|written| hash_encoded(&written))
        };
        match hash_with(2) {
            None => false,
            Some(twice) if twice == self.hash => hash_with(0) == Some(self.hash),
            // A default such as a new UUID makes every reading differ, and then the lack of an error has to do.
            Some(_) => hash_with(1) != Some(self.hash),
        }
    }
}
