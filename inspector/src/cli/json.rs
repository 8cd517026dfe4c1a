//! `slotworld json`.

use super::files::in_file;
use super::saves::adopt;
use super::terminal::{self, printable};
use crate::failure::Failure;
use slotworld::Schema;
use std::io::{self, Write};
use std::path::Path;

/// Escapes the unsafe characters that JSON allows in its strings. serde_json writes whole characters at a time.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // It has escaped what is below a space, apart from the line ends of its own layout.
        match bytes.iter().all(|&byte| byte < 0x7f) {
            true => self.0.write_all(bytes)?,
            false => {
                self.0.write_all(printable(str::from_utf8(bytes).map_err(io::Error::other)?).as_bytes())?
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(super) fn print(path: &Path) -> Result<(), Failure> {
    let mut schema = Schema::new();
    let save = adopt(&mut schema, path, path)?;
    let text = schema.to_text(&save).map_err(in_file(path))?;
    terminal::print(|out| {
        serde_json::to_writer_pretty(Escaping(out), &text).map_err(|error| {
            if error.is_io() { io::Error::from(error).into() } else { in_file(path)(error) }
        })?;
        Ok(writeln!(out)?)
    })
}
