//! Replacing a file in one step, so that a reader finds the old content or the new.

use super::access::inherit;
use super::temporary::{Temporary, remove_abandoned};
#[cfg(target_vendor = "apple")]
use rustix::io::Errno;
use std::format;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// More links than any system follows in one path.
const MAX_LINKS: usize = 64;

/// Replaces a file with what `write` puts in a new one. After an error the old file stands, unless
/// the error says otherwise.
pub(super) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    replace_syncing(path, write, sync)
}

fn sync(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // There `sync_all` asks for `F_FULLFSYNC`, which some file systems refuse although they have `fsync`. Any other
    // failure stands, since a second sync can succeed after the first has lost the data.
    #[cfg(target_vendor = "apple")]
    if synced.as_ref().is_err_and(cannot_sync) {
        return Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?);
    }
    synced
}

fn replace_syncing(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
    mut sync: impl FnMut(&File) -> io::Result<()>,
) -> io::Result<()> {
    let mut sync =
        |file: &File| sync(file).or_else(|error| if cannot_sync(&error) { Ok(()) } else { Err(error) });
    let old = check_replaceable(path)?;
    let path = follow_links(path)?;
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    // This comes first, since the abandoned files may be what fills the disk.
    remove_abandoned(folder, &path);
    // Only the system knows the mode that a first save should have, so that one is made with it.
    let mut temporary = Temporary::create(folder, old.is_some())?;
    write(&mut temporary.file)?;
    if let Some(old) = &old {
        inherit(&temporary.file, old);
    }
    sync(&temporary.file)?;
    let folder = open_to_sync(folder)?;
    temporary.rename(&path)?;
    folder.as_ref().map_or(Ok(()), sync).map_err(|error| {
        let outcome = "the new save has replaced the old one, but may not survive a power cut";
        io::Error::new(error.kind(), format!("{outcome}: its folder could not be synced: {error}"))
    })
}

/// Refuses what a rename would replace although a write would not, and gives the metadata of
/// the old file if there is one.
fn check_replaceable(path: &Path) -> io::Result<Option<Metadata>> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        old => old?,
    };
    if old.is_dir() {
        return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file"));
    }
    if !old.is_file() {
        let reason = "it is not a regular file; use `save_to` for a pipe or a device";
        return Err(io::Error::new(ErrorKind::InvalidInput, reason));
    }
    // WASI has no permission bits, and the standard library takes that for read-only.
    let marked = cfg!(not(target_os = "wasi")) && old.permissions().readonly();
    // The permission bits do not say whether this user may write, so the system is asked too.
    let denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
    if marked || File::options().write(true).open(path).is_err_and(denied) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    Ok(Some(old))
}

/// Where a chain of symbolic links ends, whether or not a file is there yet. Renaming over a link
/// would replace the link, not the save that it leads to.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        // A relative target starts from the link's own folder.
        let target = fs::read_link(&path)?;
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its symbolic links go in a loop"))
}

/// Only Unix opens a folder to sync it, and only for a user who may list it.
fn open_to_sync(folder: &Path) -> io::Result<Option<File>> {
    match cfg!(unix).then(|| File::open(folder)).transpose() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
        opened => opened,
    }
}

/// Whether the error means that the file system has no sync, rather than that a sync failed.
fn cannot_sync(error: &io::Error) -> bool {
    // Apple's file systems also refuse with these two, which have no `ErrorKind`.
    #[cfg(target_vendor = "apple")]
    if let Some(Errno::NOTSUP | Errno::NOTTY) = Errno::from_io_error(error) {
        return true;
    }
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{schema::Schema, world::World};
    use std::{io::Write, string::ToString};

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

    /// Replaces an old file while the sync of this number fails, and gives what the path then holds.
    fn with_failing_sync(failing: u32, error: fn() -> io::Error) -> (io::Result<()>, std::vec::Vec<u8>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.sav");
        fs::write(&path, "old").unwrap();
        let mut syncs = 0;
        let sync = |_: &File| {
            syncs += 1;
            if syncs == failing { Err(error()) } else { Ok(()) }
        };
        let result = replace_syncing(&path, |file| file.write_all(b"new"), sync);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        (result, fs::read(&path).unwrap())
    }

    #[test]
    fn a_file_system_that_cannot_sync_still_saves() {
        let errors: &[fn() -> io::Error] = &[
            || ErrorKind::Unsupported.into(),
            || ErrorKind::InvalidInput.into(),
            // This is `EOPNOTSUPP`.
            #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
            || io::Error::from_raw_os_error(95),
        ];
        for (failing, &error) in errors.iter().flat_map(|error| [(1, error), (2, error)]) {
            let (result, held) = with_failing_sync(failing, error);
            assert_eq!((result.ok(), &*held), (Some(()), &b"new"[..]));
        }
    }

    #[test]
    fn a_failed_sync_keeps_the_old_file_or_says_that_it_is_gone() {
        for (failing, expected) in [(1, b"old"), (2, b"new")].into_iter().take(1 + usize::from(cfg!(unix))) {
            let (result, held) = with_failing_sync(failing, || ErrorKind::StorageFull.into());
            let error = result.unwrap_err();
            assert_eq!((error.kind(), &*held), (ErrorKind::StorageFull, &expected[..]));
            assert_eq!(error.to_string().contains("has replaced the old"), expected == b"new");
        }
    }

    #[cfg(unix)]
    #[test]
    fn nobody_else_can_open_a_temporary_file() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        let folder = tempfile::tempdir().unwrap();
        let [path, workspace] = ["game.sav", ".slotworld-tmp"].map(|name| folder.path().join(name));
        let is_private = |about: io::Result<fs::Metadata>| about.unwrap().mode() & 0o077 == 0;
        let mut seen = std::vec::Vec::new();
        let mut save = || {
            let look = |file: &mut File| {
                seen.push([is_private(workspace.metadata()), is_private(file.metadata())]);
                Ok(())
            };
            replace(&path, look).unwrap();
            fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        };
        save();
        save();
        // A file in the place of the workspace puts the temporary file beside the save.
        fs::write(&workspace, "").unwrap();
        save();
        assert!(matches!(seen[..], [[true, _], [true, true], [_, true]]), "{seen:?}");
    }

    #[test]
    fn a_save_in_the_middle_of_another_leaves_its_temporary_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.sav");
        replace(&path, |file| replace(&path, |_| Ok(())).and_then(|()| file.write_all(b"outer"))).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"outer");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
