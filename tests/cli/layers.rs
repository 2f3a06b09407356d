//! Imports go one way: a module uses only those declared above it in `src/lib.rs`.

use std::fs;
use std::path::{Path, PathBuf};

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(children) => children.flat_map(|child| rust_files(&child.unwrap().path())).collect(),
        Err(_) => Some(path.with_extension("rs")).filter(|file| file.is_file()).into_iter().collect(),
    }
}

/// The first segment of each path that follows `crate::`, also inside braces.
fn modules_used(code: &str) -> Vec<&str> {
    fn first_segment(path: &str) -> &str {
        path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(first_segment).collect()
}

#[test]
fn a_module_uses_only_those_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let order: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let mut imports = 0;
    for (place, module) in order.iter().enumerate() {
        for file in rust_files(&source.join(module)) {
            for used in modules_used(&fs::read_to_string(&file).unwrap()) {
                assert!(!order[place + 1..].contains(&used), "{} uses `{used}`, which is below it", file.display());
                imports += 1;
            }
        }
    }
    assert!(imports > order.len(), "the sources were not found");
}
