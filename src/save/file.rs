//! Saves in files, writers and readers.

use super::format::after_header;
use crate::error::Error;
use crate::schema::{Schema, within};
use crate::world::World;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{format, vec::Vec};

fn io_error(path: Option<&Path>) -> impl Fn(io::Error) -> Error {
    move |source| Error::Io { path: path.map(Into::into), source }
}

impl Schema {
    /// Writes the proven bytes of [`save`](Self::save) to a writer, and flushes it.
    ///
    /// # Errors
    ///
    /// Those of `save`, before anything is written, and [`Error::Io`].
    pub fn save_to(&self, world: &World, mut writer: impl Write) -> Result<(), Error> {
        let bytes = self.save(world)?;
        writer.write_all(&bytes).and_then(|()| writer.flush()).map_err(io_error(None))
    }

    /// Saves to a file, atomically and durably. Whatever fails and whenever the process dies, the
    /// path holds the previous save or the new one, whole.
    ///
    /// The proven bytes go to a temporary file beside it, which is synced and renamed, and then the
    /// folder is synced. A process that dies on the way can leave that `.tmp` file behind.
    ///
    /// This waits for the disk. For an autosave that does not hitch, capture a checkpoint and save
    /// its [`world`](crate::Checkpoint::world) on another thread.
    ///
    /// # Errors
    ///
    /// Those of [`save`](Self::save), and [`Error::Io`].
    pub fn save_file(&self, world: &World, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, bytes) = (path.as_ref(), self.save(world)?);
        replace(path, |file| file.write_all(&bytes)).map_err(io_error(Some(path)))
    }

    /// [Loads](Self::load) what a reader gives up to its end.
    ///
    /// # Errors
    ///
    /// Those of `load`, and [`Error::Io`].
    pub fn load_from(&self, world: &mut World, reader: impl Read) -> Result<(), Error> {
        self.load(world, &self.read(reader, None)?)
    }

    /// [Loads](Self::load) a file.
    ///
    /// # Errors
    ///
    /// Those of `load`, and [`Error::Io`].
    pub fn load_file(&self, world: &mut World, path: impl AsRef<Path>) -> Result<(), Error> {
        let (file, path) = (File::open(&path), Some(path.as_ref()));
        let file = file.map_err(io_error(path))?;
        within(file.metadata().map_err(io_error(path))?.len(), self.limits.bytes, "bytes")?;
        self.load(world, &self.read(file, path)?)
    }

    /// Reads the header first, so that endless input of another kind is refused at once.
    fn read(&self, mut reader: impl Read, path: Option<&Path>) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        reader.by_ref().take(12).read_to_end(&mut bytes).map_err(io_error(path))?;
        after_header(&bytes)?;
        reader.take(self.limits.bytes).read_to_end(&mut bytes).map_err(io_error(path))?;
        Ok(bytes)
    }
}

/// Replaces a file with what `write` puts in a new one.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // Renaming over a symbolic link would replace the link, not the save that it leads to.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (temporary, mut file) = create_beside(&path)?;
    if let Ok(old) = fs::metadata(&path) {
        // Some file systems have no permissions, and the save matters more.
        let _ = file.set_permissions(old.permissions());
    }
    let written = write(&mut file).and_then(|()| file.sync_all());
    drop(file);
    written
        .and_then(|()| fs::rename(&temporary, &path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    match path.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        // Other systems cannot open a folder to sync it.
        _ => Ok(()),
    }
}

/// A new file that no other thread or process is writing.
fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    loop {
        let name = format!(".save-{}-{}.tmp", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let temporary = path.with_file_name(name);
        match File::create_new(&temporary) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (temporary, file)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_at_any_offset_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.sav");
        fs::write(&path, "old").unwrap();
        let new = Schema::new().save(&World::new()).unwrap();
        for offset in 0..=new.len() {
            let full =
                |file: &mut File| file.write_all(&new[..offset]).and(Err(io::ErrorKind::StorageFull.into()));
            assert_eq!(replace(&path, full).unwrap_err().kind(), io::ErrorKind::StorageFull);
            assert_eq!(fs::read(&path).unwrap(), b"old");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
