//! include/slotworld.h is what cbindgen makes of the source.

use std::{env, fs, path::Path};

#[test]
fn the_header_is_fresh() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut made = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap())
        .with_src(folder.join("src/lib.rs"))
        .with_header(include_str!("../header/top.h").trim_end())
        .with_trailer(include_str!("../header/bottom.h"))
        .generate()
        .unwrap()
        .write(&mut made);

    let path = folder.join("include/slotworld.h");
    if env::var_os("WRITE_HEADER").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(fs::read(path).unwrap() == made, "run `WRITE_HEADER=1 cargo test -p slotworld-c --test header`");
}
