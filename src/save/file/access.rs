//! Who may open a save: nobody else while it is written, and then whoever could open the one that it replaces.

use std::fs::{DirBuilder, File, Metadata};
use std::{io, path::Path};

/// Makes a folder that only this user can enter.
pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.create(path)
}

/// Makes a file that only this user can open, or else one with the access that the system gives any new file.
/// Narrowing the mode afterwards would be too late, since a reader keeps a file that it has opened.
pub(super) fn create_file(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    if is_private {
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.write(true).create_new(true).open(path)
}

/// Gives a file the group, the mode and the owner of an old one, as far as the system allows. Some file systems have
/// none of them, and the save matters more.
#[cfg(unix)]
pub(super) fn inherit(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // The group comes before the mode, so that no other group ever has its rights.
    let _ = fchown(file, None, Some(old.gid()));
    let has_group = file.metadata().is_ok_and(|new| new.gid() == old.gid());
    let mode = if has_group { old.mode() } else { for_another_group(old.mode()) };
    let _ = file.set_permissions(PermissionsExt::from_mode(mode));
    // The owner comes last, since whoever has given a file away may no longer change it.
    let _ = fchown(file, Some(old.uid()), None);
}

/// Gives a file the permissions of an old one. Some file systems have none, and the save matters more.
#[cfg(not(unix))]
pub(super) fn inherit(file: &File, old: &Metadata) {
    let _ = file.set_permissions(old.permissions());
}

/// A change of group moves users between the group and the others, so both get only the rights that both had.
#[cfg(unix)]
fn for_another_group(mode: u32) -> u32 {
    let shared = mode >> 3 & mode & 0o7;
    mode & 0o700 | shared << 3 | shared
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn nobody_gains_a_right_when_the_group_cannot_be_kept() {
        assert_eq!([0o660, 0o664, 0o604, 0o666].map(for_another_group), [0o600, 0o644, 0o600, 0o666]);
    }
}
