//! The flags that several commands share, and the router that they describe.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::output;
use crate::entry::Kind;
use crate::settings::Settings;
use crate::source::Source;
use crate::state::requests::{self, Log};
use crate::store::Store;
use crate::{Router, files, limits, state};

/// The command worked and its answer is no, which exits with 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Refusal(pub String);

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub(super) struct Global {
    /// Folder of the indexes, ledger and skillroute.toml [default: a per-user folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub index: Option<PathBuf>,
    /// Settings to use in place of the index folder's skillroute.toml
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl Global {
    pub fn folder(&self) -> Result<PathBuf> {
        let folder = self.index.clone().or_else(state::default_index_folder);
        let folder = Source::new(folder.context("no home folder is set; pass --index DIR")?).path;
        ensure!(!folder.is_file(), "{} is a file; --index takes a folder", folder.display());
        Ok(folder)
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(match &self.config {
            Some(file) => Settings::from_file(file)?,
            None => Settings::from_index_folder(self.folder()?)?,
        })
    }

    /// Gives a store the settings, and this executable for rebuilding in the background.
    pub fn equip(&self, store: Store) -> Result<Store> {
        Ok(store.with_settings(self.settings()?).in_command(self.config.as_deref()))
    }
}

// Which registry a command is about. A doc comment would replace each command's own line of help.
#[derive(clap::Args, Clone, Default)]
pub(super) struct Target {
    /// skill, tool or memory
    #[arg(long, default_value_t, value_name = "KIND")]
    pub kind: Kind,
    /// Read this source, with no earlier build; repeatable. Without --index, nothing is logged
    #[arg(long, value_name = "SOURCE")]
    pub from: Vec<PathBuf>,
}

impl Target {
    pub fn router(&self, global: &Global) -> Result<Router> {
        let (folder, kind) = (global.folder()?, self.kind);
        let source = |path| if kind == Kind::Memory { Source::memory(path) } else { Source::new(path) };
        let store = if self.from.is_empty() {
            Store::remembered(&folder, kind)?
        } else {
            let sources = self.from.iter().map(source).collect();
            Store::for_one_command(&folder, kind, sources)?.with_ledger(global.index.is_some())
        };
        Ok(Router::over(global.equip(store)?))
    }
}

pub(super) fn read_ledger(folder: &Path) -> Result<Log> {
    let log = requests::read(folder)?;
    output::warn_of_skipped(log.skipped_lines);
    Ok(log)
}

/// The words of a query as one text; a lone `-` reads it from standard input.
pub(super) fn query_from(words: &[OsString]) -> Result<String> {
    if words == ["-"] {
        return read_stdin(limits::DATA_FILE_BYTES);
    }
    Ok(words.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}

/// Standard input as text. More than `limit` bytes are refused.
pub(super) fn read_stdin(limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(limit + 1).read_to_end(&mut bytes);
    let length = read.map_err(|cause| anyhow!("cannot read standard input: {cause}"))?;
    ensure!(length as u64 <= limit, "standard input is over the limit of {} MiB; split it", limit >> 20);
    files::decode(&bytes).map_err(|problem| anyhow!("standard input {problem}"))
}
