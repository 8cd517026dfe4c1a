//! Running the `slotworld` command in a folder of its own.

use crate::harbour;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// It starts with `host.sav` and `guest.sav`, of the harbour and of the diverged one.
pub struct Folder(TempDir);

pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub error: String,
}

pub fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden")
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("host.sav", harbour::schema().save(&harbour::world()).unwrap());
        folder.write("guest.sav", harbour::schema().save(&harbour::diverged_world()).unwrap());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slotworld"));
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status: output.status.code().unwrap(), out, error }
    }

    /// What a command prints, which must succeed.
    pub fn output(&self, arguments: &str) -> String {
        let Outcome { status, out, error } = self.run(arguments);
        assert_eq!((status, &*error), (0, ""), "{arguments}");
        out
    }

    /// Checks that a command fails with a message that begins with the file and names the cause.
    pub fn expect_trouble(&self, arguments: &str, file: &str, cause: &str) {
        let Outcome { status, out, error } = self.run(arguments);
        assert_eq!((status, &*out), (2, ""), "{arguments}");
        assert!(
            error.starts_with(&format!("slotworld: {file}: ")) && error.contains(cause),
            "{arguments}: {error}"
        );
    }
}
