//! The files of a folder that holds one table in parts.

use std::path::{Path, PathBuf};

use elsewise::Result;
use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use crate::message::refuse;
use crate::source::unreadable;

/// How Hive, and all who follow it, name the folder of a null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// Relative to the folder, and in the order of writing: `part.2` comes before `part.10`.
pub(super) fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let whole = folder.canonicalize().map_err(unreadable)?;
    if whole.ancestors().any(|table| table.join("_delta_log").is_dir()) {
        refuse!(
            "it is a Delta table or a part of one, whose files may hold deleted rows: export it as Parquet"
        );
    }
    // Such as _SUCCESS, _metadata and .part-0.crc.
    let is_bookkeeping = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && (name.starts_with('.') || (name.starts_with('_') && !name.contains('=')))
    };
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .sort_by(|one, other| alphanumeric_sort::compare_os_str(one.file_name(), other.file_name()));
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_bookkeeping(entry)) {
        let entry = entry.map_err(|cause| unreadable(cause.into()))?;
        if entry.file_type().is_file() {
            files.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
        }
    }
    if files.is_empty() {
        refuse!("it is a folder with no Parquet or Arrow files in it");
    }
    Ok(files)
}

/// The columns that folders such as `region=north` give to every row of a file. A null is empty.
pub(super) fn partitions(file: &Path) -> Vec<(String, String)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let partition = |folder: &std::ffi::OsStr| {
        let (name, value) = folder.to_str()?.split_once('=')?;
        Some((decoded(name), if value == NULL { String::new() } else { decoded(value) }))
    };
    file.parent().into_iter().flatten().filter_map(partition).collect()
}
