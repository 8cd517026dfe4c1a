//! The temporary file of a save, and the removal of those that killed savers left.
//!
//! ```text
//! saves/game.sav
//! saves/.slotworld-tmp/.slotworld-3f9c0a1b22d47e80.tmp
//! ```
//!
//! Temporary files have a folder of their own, the workspace, so finding them takes no longer beside
//! a million saves than beside one. It exists only while it has files. A saver holds a lock on its
//! file, which the system releases if the process dies. Names are random and never reused, so no
//! race can make one saver rename the half-written file of another.

use super::access::{create_file, create_private_folder};
use crate::error::Error;
use crate::save::document::after_header;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{format, vec::Vec};

const WORKSPACE: &str = ".slotworld-tmp";

/// How often a saver starts again because another one removed the workspace or its new file.
const ATTEMPTS: usize = 64;

/// How many entries of the save's own folder are looked at, which bounds the time in a large one.
const MAX_LISTED: usize = 2048;

/// Where no lock can tell, a file that has not been written for this long has no live saver.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// How often a rename is tried again while the old save is open elsewhere, and the pause before each try.
const RENAME_RETRIES: usize = 100;
const RENAME_PAUSE: Duration = Duration::from_millis(10);

/// A new, locked file. Dropping it removes it.
pub(super) struct Temporary {
    pub(super) file: File,
    path: PathBuf,
    /// It is dropped after `file`, since Windows may keep a removed file in its folder until it is closed.
    workspace: Workspace,
}

/// Dropping it removes the folder, unless another saver is at work there.
struct Workspace(PathBuf);

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

impl Temporary {
    /// Makes a file that can be renamed into `folder`. No other user can enter the workspace, and `is_private` says
    /// whether the file's own mode keeps them out too.
    pub(super) fn create(folder: &Path, is_private: bool) -> io::Result<Self> {
        let workspace = folder.join(WORKSPACE);
        let create_in = |folder| Self::create_in(folder, &workspace, is_private);
        for _ in 0..ATTEMPTS {
            if create_private_folder(&workspace).is_err_and(|error| error.kind() != ErrorKind::AlreadyExists)
            {
                break;
            }
            match create_in(&workspace) {
                Ok(temporary) if temporary.owns_workspace() => return Ok(temporary),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                _ => break,
            }
        }
        // The workspace cannot be made, or is another user's, so the file goes beside the save.
        let mut attempts = (1..ATTEMPTS).map(|_| create_in(folder));
        let created =
            attempts.find(|created| !matches!(created, Err(error) if error.kind() == ErrorKind::NotFound));
        created.unwrap_or_else(|| create_in(folder))
    }

    /// Fails with `NotFound` if another saver took the file for abandoned before it was locked.
    fn create_in(folder: &Path, workspace: &Path, is_private: bool) -> io::Result<Self> {
        let path = folder.join(format!(".slotworld-{:016x}.tmp", RandomState::new().hash_one(())));
        let file = create_file(&path, is_private)?;
        let temporary = Self { file, path, workspace: Workspace(workspace.into()) };
        match temporary.file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(ErrorKind::NotFound.into()),
            // A file system with no locks can still hold a save.
            Ok(()) | Err(TryLockError::Error(_)) => fs::metadata(&temporary.path).map(|_| temporary),
        }
    }

    /// A link could lead to another file system, and another owner could swap the file for theirs.
    fn owns_workspace(&self) -> bool {
        fs::symlink_metadata(&self.workspace.0).is_ok_and(|workspace| {
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                if !self.file.metadata().is_ok_and(|file| file.uid() == workspace.uid()) {
                    return false;
                }
            }
            workspace.is_dir()
        })
    }

    /// The lock is held until the file has its new name, so it never looks abandoned.
    pub(super) fn rename(self, to: &Path) -> io::Result<()> {
        let mut retries = 0..RENAME_RETRIES;
        while let Err(error) = fs::rename(&self.path, to) {
            if !may_be_in_use(&error) || retries.next().is_none() {
                return Err(error);
            }
            std::thread::sleep(RENAME_PAUSE);
        }
        // On Windows the lock would keep readers out. If this fails, closing the file releases it.
        let _ = self.file.unlock();
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // After a rename the file is gone, which is no error.
        let _ = fs::remove_file(&self.path);
    }
}

/// Windows may refuse to replace a file that is open. Waiting helps, since a reader, a virus scanner or
/// another saver soon closes it.
fn may_be_in_use(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

/// Removes the temporary files in `folder` whose savers are gone. A failure only leaves a file there.
pub(super) fn remove_abandoned(folder: &Path, save: &Path) {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map_while(Result::ok);
    for entry in list(&folder.join(WORKSPACE)).chain(list(folder).take(MAX_LISTED)) {
        if entry.file_name().to_str().is_some_and(is_temporary_name)
            && entry.path() != save
            && entry.file_type().is_ok_and(|kind| kind.is_file())
        {
            let _ = remove_if_abandoned(&entry.path());
        }
    }
}

fn is_temporary_name(name: &str) -> bool {
    let digits = name.strip_prefix(".slotworld-").and_then(|rest| rest.strip_suffix(".tmp"));
    digits.is_some_and(|digits| digits.len() == 16 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    let abandoned = match file.try_lock_shared() {
        Err(TryLockError::WouldBlock) => false,
        Ok(()) => true,
        Err(TryLockError::Error(_)) => {
            file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
        }
    };
    // The lock is still held here, so a saver that has only just made the file will notice.
    if abandoned && starts_as_a_save(&file)? { fs::remove_file(path) } else { Ok(()) }
}

/// A saver's file is empty, or starts with a save's header, or with the zeros that a power cut leaves.
fn starts_as_a_save(file: &File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(12).read_to_end(&mut start)?;
    Ok(start.iter().all(|&byte| byte == 0) || !matches!(after_header(&start), Err(Error::NotASave)))
}
