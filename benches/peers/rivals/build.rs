//! Compiles the copy of flecs that comes with `flecs_ecs_sys`.
//!
//! That crate's own script builds it with plain `-fPIC`, under which GCC inlines no function that is not
//! `static`. That would make flecs run many more instructions here than it does in a C program.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "flecs")]
    flecs::compile();
}

#[cfg(feature = "flecs")]
mod flecs {
    use serde_json::Value;
    use std::env;
    use std::path::{Path, PathBuf};
    use std::process::{Command, Stdio};

    const ADDONS: [&str; 5] = ["META", "MODULE", "OS_API_IMPL", "PIPELINE", "SYSTEM"];

    pub fn compile() {
        // The manifest pins the version, and so says which source is compiled.
        println!("cargo::rerun-if-changed=Cargo.toml");
        let mut build = cc::Build::new();
        build.file(source()).warnings(false).flag_if_supported("-fno-semantic-interposition");
        // The bindings' structs have room for this many terms.
        build.define("FLECS_CUSTOM_BUILD", None).define("FLECS_TERM_COUNT_MAX", "32");
        for addon in ADDONS {
            build.define(&format!("FLECS_{addon}"), None);
        }
        // `cc` follows the profile's optimisation level. A debug build keeps the asserts, which check our calls.
        if variable("OPT_LEVEL") != "0" {
            build.define("NDEBUG", None);
        }
        build.compile("flecs");
    }

    /// `flecs_ecs_sys` does not tell its dependents where it lies, so this asks Cargo.
    fn source() -> PathBuf {
        let output = Command::new(variable("CARGO"))
            .args(["metadata", "--format-version=1", "--locked", "--no-default-features", "--features=flecs"])
            .args(["--filter-platform", &variable("TARGET")])
            .stderr(Stdio::inherit())
            .output()
            .expect("Cargo runs");
        assert!(output.status.success(), "`cargo metadata` failed");
        let metadata: Value = serde_json::from_slice(&output.stdout).expect("Cargo prints JSON");
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package =
            packages.find(|package| package["name"] == "flecs_ecs_sys").expect("it is a dependency");
        Path::new(package["manifest_path"].as_str().expect("it has a manifest")).with_file_name("src/flecs.c")
    }

    fn variable(name: &str) -> String {
        env::var(name).expect("Cargo sets it for a build script")
    }
}
