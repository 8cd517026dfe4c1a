//! Checking and shortening a [`Data`] before it is spelt. A field is a part that has no parts of its own.

use slotworld::Data;

/// JSON writes an infinity, a NaN and `Some(None)` as `null`.
pub(super) fn fits_json(data: &Data) -> bool {
    match data {
        Data::Some(_) => false,
        Data::Float(value) => value.is_finite(),
        Data::List(items) => items.iter().all(fits_json),
        Data::Map(entries) => entries.iter().all(|(key, value)| fits_json(key) && fits_json(value)),
        _ => true,
    }
}

pub(super) fn count_fields(data: &Data) -> usize {
    match data {
        Data::List(items) => items.iter().map(count_fields).sum::<usize>().max(1),
        Data::Map(entries) => entries.iter().map(|(_, value)| count_fields(value)).sum::<usize>().max(1),
        _ => 1,
    }
}

/// Drops the fields after the first `room`, and takes those that stay from `room`. At least one stays.
pub(super) fn keep_first_fields(data: &mut Data, room: &mut usize) {
    fn keep_first<T>(children: &mut Vec<T>, room: &mut usize, value: fn(&mut T) -> &mut Data) {
        let last = children.iter_mut().position(|child| {
            keep_first_fields(value(child), room);
            *room == 0
        });
        children.truncate(last.map_or(usize::MAX, |last| last + 1));
    }
    match data {
        Data::List(items) if !items.is_empty() => keep_first(items, room, |item| item),
        Data::Map(entries) if !entries.is_empty() => keep_first(entries, room, |entry| &mut entry.1),
        _ => *room = room.saturating_sub(1),
    }
}
