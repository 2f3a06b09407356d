//! Imports go one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// From the crate's root, such as `["hosts", "config", "json"]`.
type Module = Vec<String>;

/// Each module's code, without its comments and tests.
fn modules_of(source: &str) -> BTreeMap<Module, String> {
    fn walk(path: &Path, module: Module, found: &mut BTreeMap<Module, String>) {
        for child in fs::read_dir(path).unwrap().map(|child| child.unwrap().path()) {
            let name = child.file_stem().unwrap().to_str().unwrap().to_owned();
            let own = if ["mod", "lib"].contains(&&*name) { module.clone() } else { [&module[..], &[name]].concat() };
            if child.is_dir() {
                walk(&child, own, found);
            } else if child.extension().is_some_and(|extension| extension == "rs") && !child.ends_with("tests.rs") {
                let text = fs::read_to_string(&child).unwrap();
                let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
                found.insert(own, lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"));
            }
        }
    }
    let mut found = BTreeMap::new();
    walk(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), Vec::new(), &mut found);
    found
}

/// Reads one path off the front of `code`, and gives a path for each leaf of its braces.
fn read_paths(code: &mut &str, mut path: Module) -> Vec<Module> {
    *code = code.trim_start();
    if let Some(inside) = code.strip_prefix('{') {
        *code = inside;
        let mut paths = Vec::new();
        loop {
            paths.extend(read_paths(code, path.clone()));
            let (before, after) = code.split_at(code.find([',', '}']).unwrap() + 1);
            *code = after;
            if before.ends_with('}') {
                return paths;
            }
        }
    }
    let (name, rest) = code.split_at(code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len()));
    *code = rest.strip_prefix("::").unwrap_or(rest);
    match name {
        "" => return Vec::new(),
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" => {}
        _ => path.push(name.to_owned()),
    }
    if rest.starts_with("::") { read_paths(code, path) } else { vec![path] }
}

fn paths_after(opening: &str, code: &str, module: &Module) -> Vec<Module> {
    let starts = code.match_indices(opening).filter(|(at, _)| !code[..*at].ends_with("::"));
    let skipped = if opening.ends_with("::") { 0 } else { opening.len() };
    starts.flat_map(|(at, _)| read_paths(&mut &code[at + skipped..], module.clone())).collect()
}

/// The module that defines what `path` names, behind any re-exports.
fn home_of(path: &Module, modules: &BTreeMap<Module, String>) -> Module {
    let depth = (0..=path.len()).rev().find(|&depth| modules.contains_key(&path[..depth])).unwrap();
    let module = path[..depth].to_vec();
    let exported = paths_after("use ", &modules[&module], &module).into_iter().find(|used| {
        used.last() == path.get(depth) && used.len() > depth + 1 && modules.contains_key(&used[..depth + 1])
    });
    exported.map_or(module, |used| home_of(&used, modules))
}

/// Which modules use which of their siblings, themselves or through any module inside them.
fn imports(modules: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mut imports = BTreeSet::new();
    for (module, code) in modules {
        for path in ["crate::", "super::"].iter().flat_map(|opening| paths_after(opening, code, module)) {
            let home = home_of(&path, modules);
            if let Some(depth) = module.iter().zip(&home).position(|(own, other)| own != other) {
                imports.insert((module[..=depth].to_vec(), home[..=depth].to_vec()));
            }
        }
    }
    imports
}

/// The imports that remain once all that lead out of every circle are taken away.
fn circles(mut imports: BTreeSet<(Module, Module)>) -> Vec<String> {
    loop {
        let before = imports.clone();
        imports.retain(|(user, used)| before.iter().any(|it| it.0 == *used) && before.iter().any(|it| it.1 == *user));
        if imports == before {
            return imports
                .iter()
                .map(|(user, used)| format!("{} uses {}", user.join("::"), used.join("::")))
                .collect();
        }
    }
}

#[test]
fn imports_go_one_way() {
    for source in ["src", "crates/core/src"] {
        let modules = modules_of(source);
        let declared =
            modules[&Vec::new()].lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
        let order: Vec<&str> = declared.map(|name| name.trim_end_matches(';')).collect();
        let place = |module: &Module| order.iter().position(|name| module == &[*name]);
        let imports = imports(&modules);
        assert!(imports.len() > modules.len() / 2, "the imports of {source} were not found");
        for (user, used) in &imports {
            assert!(place(used) <= place(user), "{user:?} uses {used:?}, which lib.rs puts below it");
        }
        assert_eq!(circles(imports), [""; 0]);
    }
}

#[test]
fn a_circle_shows_through_super_and_re_exports() {
    let module = |path: &str| path.split_whitespace().map(str::to_owned).collect::<Module>();
    let tree = |hull: &str| {
        let files = [
            ("", ""),
            ("boat", "pub use mast::{Mast, Sail};"),
            ("boat mast", "use super::hull::Hull;"),
            ("boat hull", hull),
        ];
        circles(imports(&files.map(|(path, code)| (module(path), code.to_owned())).into()))
    };
    assert_eq!(tree("use super::{Boat};"), [""; 0]);
    assert_eq!(tree("use super::{Boat, Sail};"), ["boat::hull uses boat::mast", "boat::mast uses boat::hull"]);
    assert_eq!(tree("fn f() { crate::boat::Mast::new(); }").len(), 2);
}
