//! The calls that save to and load from files, writers and readers.

use super::replace::replace;
use crate::error::Error;
use crate::save::document::after_header;
use crate::schema::Schema;
use crate::value::within;
use crate::world::World;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::vec::Vec;

fn io_error(path: Option<&Path>) -> impl Fn(io::Error) -> Error {
    move |source| Error::Io { path: path.map(Into::into), source }
}

/// Puts the bytes of a save or a scene in a file, with all the care of [`Schema::save_file`].
///
/// ```
/// use slotworld::prelude::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ship.sav");
///
/// let (schema, mut world) = (Schema::new().component::<u32>("health"), World::new());
/// let ship = world.spawn((10_u32,));
/// slotworld::write_save(&schema.save_entities(&world, [ship])?, &path)?;
///
/// schema.merge(&mut world, &std::fs::read(&path)?)?;
/// assert_eq!(world.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// [`Error::Io`] as in `save_file`, or the error of a load if the bytes do not start as a save does.
pub fn write_save(save: &[u8], path: impl AsRef<Path>) -> Result<(), Error> {
    // An abandoned temporary file is known by this header, so one with other bytes would never be removed.
    after_header(save)?;
    let path = path.as_ref();
    replace(path, |file| file.write_all(save)).map_err(io_error(Some(path)))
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

    /// Saves to a file, atomically. Whatever fails and whenever the process dies, the path holds the
    /// previous save or the new one, whole.
    ///
    /// The proven bytes go to a temporary file, which is synced and renamed. Then the folder is
    /// synced, where the system allows that. If a process dies on the way, the next save to that
    /// folder removes its temporary file. A symbolic link is followed, and stays. On Unix the file
    /// keeps its mode, and its group and owner where this user may set them.
    ///
    /// This waits for the disk. An [`Autosave`](crate::Autosave) does not.
    ///
    /// On Unix no other user can open the temporary file of a save that replaces another. If the saver is not in the
    /// old file's group, the new group and all others get only the rights that both had. Access control lists and
    /// extended attributes are not copied. On Windows it tries for about a second to replace a file that another
    /// program has open.
    ///
    /// A save that returned `Ok` survives a power cut, except in these cases:
    ///
    /// - On Windows and WASI, and in a folder that can be written but not listed, the folder is not synced. A power cut
    ///   soon after can bring the previous save back.
    /// - On a file system that has no sync, such as some network shares, the save goes ahead without one.
    /// - On Apple's systems, a file system that refuses `F_FULLFSYNC` gets a plain `fsync`, which does not empty the
    ///   drive's own cache.
    ///
    /// Temporary files are in a `.slotworld-tmp` folder beside the save, which exists only while it has files. Where
    /// that cannot be used they are beside the save, and only the first 2,048 entries there are searched for abandoned
    /// ones. On a file system without locks, one counts as abandoned once it is an hour old.
    ///
    /// # Errors
    ///
    /// Those of [`save`](Self::save), and [`Error::Io`], which is also the answer to a read-only file
    /// and to anything that is not a regular file. After an error the previous save stands, unless
    /// the message says that it was replaced.
    pub fn save_file(&self, world: &World, path: impl AsRef<Path>) -> Result<(), Error> {
        write_save(&self.save(world)?, path)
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
