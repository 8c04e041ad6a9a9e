//! The folders of `bot-core` and `bot-cli` import in one direction.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// Doc comments may link anywhere.
fn code_of(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The first segment of each path in a `use` tree, such as `a` and `c` in `{a::b, c::{d, e}}`.
fn first_segments(tree: &str) -> Vec<String> {
    let name =
        |text: &str| text.trim_start().chars().take_while(|&it| it.is_ascii_alphanumeric() || it == '_').collect();
    let mut names = vec![name(tree.strip_prefix('{').unwrap_or(tree))];
    let mut depth = 0;
    for (at, character) in tree.char_indices() {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            ',' if depth == 1 => names.push(name(&tree[at + 1..])),
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    names
}

/// Each use of a later layer by an earlier one. A name that the crate's root re-exports counts as its layer's.
fn uses_against(source: &Path, layers: &[&str]) -> Vec<String> {
    let mut layer_of: BTreeMap<String, usize> = layers.iter().map(|it| it.to_string()).zip(0..).collect();
    for export in
        Regex::new(r"use ([a-z_]+)::(?:[a-z_]+::)*([^;]+);").unwrap().captures_iter(&code_of(&source.join("lib.rs")))
    {
        if let Some(rank) = layers.iter().position(|layer| **layer == export[1]) {
            layer_of.extend(first_segments(&export[2]).into_iter().filter(|it| !it.is_empty()).map(|it| (it, rank)));
        }
    }
    let mut found = Vec::new();
    for (rank, layer) in layers.iter().enumerate() {
        for file in rust_files(&source.join(layer)) {
            // So many `super`s lead to the crate's root as well.
            let depth = file.strip_prefix(source).unwrap().iter().count() - usize::from(file.ends_with("mod.rs"));
            let code = code_of(&file).replace(&"super::".repeat(depth), "crate::");
            let names = code.split("crate::").skip(1).flat_map(first_segments);
            let against = names.filter(|name| layer_of.get(name).is_some_and(|&used| used > rank));
            found.extend(against.map(|name| format!("{} uses {name}", file.display())));
        }
    }
    found
}

#[test]
fn each_layer_of_the_core_uses_only_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("bot-core/src");
    let root = code_of(&source.join("lib.rs"));
    let declared = Regex::new(r"(?-u)\bmod (\w+);").unwrap();
    let mut layers: Vec<&str> = declared.captures_iter(&root).map(|it| it.get(1).unwrap().as_str()).collect();
    assert_eq!((layers[0], layers[layers.len() - 1]), ("model", "run"));
    assert_eq!(uses_against(&source, &layers), [""; 0]);
    layers.reverse();
    assert!(uses_against(&source, &layers).len() > 100, "the check finds nothing even the wrong way round");
}

#[test]
fn the_command_lines_folders_do_too() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("bot-cli/src");
    assert_eq!(uses_against(&source, &["scenario", "results", "live", "commands"]), [""; 0]);
}
