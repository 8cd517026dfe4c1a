//! Imports point down the layers, go in no circle, and name the module that they come from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: &str = "support handle error paged arena pool value tables query state world schedule schema rollback \
    save text reflect run_time delta diagnose";

/// The crates of this repository that have modules.
const ROOTS: [&str; 5] =
    ["src", "inspector/src", "benches/peers/src", "benches/peers/harness/src", "benches/peers/rivals/src"];

type Module = Vec<String>;

/// A crate's source code by module, without comments and unit tests.
struct Sources(BTreeMap<Module, String>);

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The paths of a `use` tree: `a::{b, c::d}` has `a::b` and `a::c::d`.
fn paths_of(tree: &str) -> Vec<Module> {
    let (mut paths, mut path, mut group_starts) = (Vec::new(), Module::new(), vec![0]);
    for piece in tree.replace("::", " ").split_inclusive(['{', '}', ',']) {
        let before = path.len();
        path.extend(piece.trim_end_matches(['{', '}', ',']).split_whitespace().map(String::from));
        if piece.ends_with('{') {
            group_starts.push(path.len());
            continue;
        }
        if path.len() > before {
            paths.push(path.clone());
        }
        if piece.ends_with('}') {
            group_starts.pop();
        }
        path.truncate(*group_starts.last().unwrap());
    }
    paths
}

impl Sources {
    fn read(root: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
        let source = |path: PathBuf| {
            let relative = path.strip_prefix(&root).unwrap().with_extension("");
            let mut module: Module = relative.iter().map(|name| name.to_str().unwrap().into()).collect();
            module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().take_while(|line| *line != "mod tests {");
            (
                module,
                code.filter(|line| !line.trim().starts_with("//")).map(|line| format!("\n{line}")).collect(),
            )
        };
        Self(files_in(&root).into_iter().filter(|path| !path.ends_with("tests.rs")).map(source).collect())
    }

    /// What a module's unindented statements with this start bring in, as paths from the crate's root.
    fn used(&self, module: &Module, start: &str) -> Vec<Module> {
        let statements = self.0[module].split(start).skip(1).map(|rest| rest.split(';').next().unwrap());
        let absolute = |path: Module| {
            let ups = path.iter().take_while(|name| *name == "super").count();
            let local = [&module[..module.len() - ups], &path[ups..]].concat();
            match path[0].as_str() {
                "crate" => Some(path[1..].to_vec()),
                _ => (ups > 0 || self.0.contains_key(&local[..=module.len()])).then_some(local),
            }
        };
        statements.flat_map(paths_of).filter_map(absolute).collect()
    }

    /// The module that a path names, and the one that defines its item.
    fn resolve(&self, path: &Module) -> (Module, Module) {
        let len = (0..=path.len()).rfind(|&len| self.0.contains_key(&path[..len])).unwrap();
        let named = path[..len].to_vec();
        let exports =
            ["\npub use ", "\npub(crate) use ", "\npub(super) use "].map(|start| self.used(&named, start));
        let export = exports.concat().into_iter().find(|export| export.last() == path.get(len));
        let defining = export.map_or(named.clone(), |export| self.resolve(&export).1);
        (named, defining)
    }

    fn imports(&self, module: &Module) -> Vec<(Module, Module)> {
        self.used(module, "\nuse ").iter().map(|path| self.resolve(path)).collect()
    }
}

#[test]
fn imports_point_down_the_layers() {
    let sources = Sources::read("src");
    let layer =
        |module: &Module| LAYERS.split(' ').position(|name| name == module[0]).expect("a known layer");
    for (module, code) in sources.0.iter().filter(|(module, _)| !module.is_empty()) {
        assert!(
            // An exported macro expands in the user's crate, where only `$crate` can name this one.
            !code
                .replace("$crate::", "")
                .replace("use crate::", "")
                .replace("pub(in crate::", "")
                .contains("crate::"),
            "{module:?} has a path in its code; import it"
        );
        for (named, _) in sources.imports(module) {
            assert!(!named.is_empty() && layer(&named) <= layer(module), "{module:?} imports from {named:?}");
        }
    }
}

#[test]
fn no_import_goes_in_a_circle_or_through_the_root() {
    for sources in ROOTS.map(Sources::read) {
        let mut left: BTreeMap<_, _> =
            sources.0.keys().map(|module| (module, sources.imports(module))).collect();
        assert!(left.values().any(|imports| !imports.is_empty()), "no imports were found");
        for (module, imports) in &left {
            assert!(
                imports.iter().all(|(named, _)| !named.is_empty()),
                "{module:?} imports through the root"
            );
        }
        // Modules that import none of those that are left are taken away. A circle never goes.
        while let Some((&free, _)) =
            left.iter().find(|(_, imports)| imports.iter().all(|(_, it)| !left.contains_key(it)))
        {
            left.remove(free);
        }
        // So do those that none imports, which leaves the circles.
        while let Some(&unused) =
            left.keys().find(|&&module| left.values().flatten().all(|(_, it)| it != module))
        {
            left.remove(unused);
        }
        assert!(left.is_empty(), "these are in a circle, or between two: {:?}", left.keys());
    }
}

/// Operations loop over the kinds of state, so few files have cause to name one. Texts are five of those, and
/// run-time types three. Two more only export it.
#[test]
fn few_files_name_relations() {
    let sources = Sources::read("src");
    let naming = sources.0.iter().filter(|(_, code)| code.to_lowercase().contains("relation"));
    let modules: Vec<_> = naming.map(|(module, _)| module).collect();
    assert!((1..=21).contains(&modules.len()), "{modules:?}");
}
