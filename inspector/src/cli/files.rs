//! Reading files, with errors that name them.

use crate::advice::without_rust;
use crate::failure::Failure;
use slotworld::{Error, Limits};
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The text of two million entities has about a tenth of this.
const MAX_TEXT_BYTES: u64 = 4 << 30;

/// Enough of a file's start to tell what it is not.
const HEAD_BYTES: u64 = 64;

/// Puts a file's name before an error, and drops any advice for the game's programmer.
pub(super) fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> Failure {
    move |error| format!("{}: {}", path.display(), without_rust(&error.to_string())).into()
}

/// Reads a whole file, unless its start fails `check`. So a large file of another kind is refused at once.
fn read(path: &Path, limit: u64, check: fn(&[u8]) -> Result<(), Failure>) -> Result<Vec<u8>, Failure> {
    let too_large = || format!("it is larger than the limit of {} GiB", limit >> 30).into();
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > limit {
        return Err(too_large());
    }
    Read::by_ref(&mut file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    check(&bytes)?;
    file.take(limit).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

fn starts_as_a_save(head: &[u8]) -> bool {
    !matches!(slotworld::inspect(head), Err(Error::NotASave))
}

pub(super) fn read_save(path: &Path) -> Result<Vec<u8>, Failure> {
    let check = |head: &[u8]| if starts_as_a_save(head) { Ok(()) } else { Err(Error::NotASave.into()) };
    read(path, Limits::default().bytes, check).map_err(in_file(path))
}

/// Reads a text in a binary format.
pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let check = |head: &[u8]| match !head.is_empty() && starts_as_a_save(head) {
        true => Err("it is a save, not a text; `slotworld json` prints its text".into()),
        false => Ok(()),
    };
    read(path, MAX_TEXT_BYTES, check).map_err(in_file(path))
}

/// Reads UTF-8, or what a byte-order mark announces.
pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    let bytes = read_bytes(path)?;
    let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    // No text has a NUL, and UTF-16 without its mark has many.
    if has_errors || text.contains('\0') {
        let line =
            text.split([char::REPLACEMENT_CHARACTER, '\0']).next().unwrap_or_default().split('\n').count();
        return Err(in_file(path)(format!(
            "line {line} is not {} text; save the file as UTF-8",
            encoding.name()
        )));
    }
    Ok(text.into_owned())
}
