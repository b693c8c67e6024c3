//! The shape of the library's source.

use std::fs;
use std::path::{Path, PathBuf};

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each file of a top module, with how many folders deep it lies and its code less comments.
fn files(path: &Path, depth: usize) -> Vec<(PathBuf, usize, String)> {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .flat_map(|entry| files(&entry.unwrap().path(), depth + 1))
            .collect();
    }
    let path = path.with_extension("rs");
    let text = fs::read_to_string(&path).unwrap();
    let code =
        text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let depth = depth - usize::from(path.ends_with("mod.rs"));
    vec![(path, depth, code)]
}

fn layers() -> Vec<String> {
    let root = fs::read_to_string(source().join("lib.rs")).unwrap();
    root.lines().filter_map(|line| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned())).collect()
}

#[test]
fn each_folder_imports_only_those_declared_before_it() {
    let layers = layers();
    assert!(layers.len() > 10);
    for (rank, layer) in layers.iter().enumerate() {
        for (path, depth, code) in files(&source().join(layer), 0) {
            // A path to the root that is spelt with `super` would slip past the check below.
            let before_tests = code.split("mod tests {").next().unwrap();
            assert!(!before_tests.contains(&"super::".repeat(depth + 1)), "{path:?} climbs to the root");
            for after in code.split("crate::").skip(1) {
                let name: String = after.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
                assert!(layers[..=rank].contains(&name), "{path:?} reaches up to crate::{name}");
            }
        }
    }
}

#[test]
fn the_unit_model_reads_nothing_of_a_study() {
    for (path, _, code) in
        ["model", "counterfactual"].iter().flat_map(|layer| files(&source().join(layer), 0))
    {
        let mut of_a_study = ["inference", "estimator", "average", "study"].iter();
        assert_eq!(of_a_study.find(|name| code.contains(&format!("crate::{name}"))), None, "{path:?}");
    }
}

#[test]
fn the_library_names_no_flag() {
    for (path, _, code) in layers().iter().flat_map(|layer| files(&source().join(layer), 0)) {
        let is_flag = |after: &str| after.starts_with(|c: char| c.is_ascii_lowercase());
        assert!(!code.split("--").skip(1).any(is_flag), "{path:?} names a flag");
    }
}
