//! The router over the gateway's tools, whose sources are the servers' cached catalogs.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Weak};

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Mutex;

use super::catalog::Catalog;
use super::gateway::Gateway;
use super::{ServeError, warn};
use crate::settings::Settings;
use crate::store::Store;
use crate::{Kind, Repair, Source};

/// More definitions than this are indexed in a process of their own. Building takes several times their size, and an
/// allocator would keep that memory for as long as the host runs.
const INDEXED_IN_PLACE_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(super) struct ToolIndex {
    /// The store, and the catalogs that it was made for.
    current: Mutex<Option<(Store, Vec<Weak<Catalog>>)>>,
}

impl ToolIndex {
    /// A router over the tools known at this moment.
    pub async fn store(&self, gateway: &Gateway, folder: &Path, settings: &Settings) -> Store {
        let mut current = self.current.lock().await;
        let (mut sources, mut catalogs, mut bytes) = (Vec::new(), Vec::new(), 0);
        for upstream in &gateway.upstreams {
            let Some(catalog) = upstream.catalog().filter(|catalog| !catalog.tools.is_empty()) else { continue };
            if !upstream.cache.exists() {
                catalog.write(&upstream.cache).unwrap_or_else(|error| warn(&error.to_string()));
            }
            sources.push(Source { prefix: Some(format!("{}/", upstream.server.name)), ..Source::new(&upstream.cache) });
            catalogs.push(Arc::downgrade(&catalog));
            bytes += catalog.bytes();
        }
        let same = |known: &[Weak<Catalog>]| known.iter().map(Weak::as_ptr).eq(catalogs.iter().map(Weak::as_ptr));
        if let Some((store, _)) = current.as_ref().filter(|(_, known)| same(known)) {
            return store.clone();
        }
        if bytes > INDEXED_IN_PLACE_BYTES {
            // If that fails, the router builds the index itself.
            let built = index_elsewhere(folder, &sources).await;
            built.unwrap_or_else(|error| warn(&format!("the tools could not be indexed in a new process: {error}")));
        }
        let store = store_over(folder, sources, settings.clone());
        current.insert((store, catalogs)).0.clone()
    }
}

fn store_over(folder: &Path, sources: Vec<Source>, mut settings: Settings) -> Store {
    // The catalogs hold no denied tool, and the menu shows the pinned ones.
    settings.exclude.clear();
    settings.pin.clear();
    // The tokenizers alone would take more memory than all the rest.
    settings.index.exact_tokens = Some(false);
    // Each change of the servers file makes another index; of transient ones, the oldest are removed.
    Store::new(folder, Kind::Tool, sources).with_settings(settings).with_repair(Repair::Wait).transient()
}

async fn index_elsewhere(folder: &Path, sources: &[Source]) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--index-tools"]).stdin(Stdio::piped()).stdout(Stdio::null()).kill_on_drop(true);
    let mut child = command.spawn()?;
    if let Some(mut input) = child.stdin.take() {
        input.write_all(&serde_json::to_vec(&(folder, sources))?).await?;
    }
    let status = child.wait().await?;
    if status.success() { Ok(()) } else { Err(io::Error::other(status.to_string())) }
}

/// The other process's side: reads the folder and the sources from stdin, and indexes them unless that is done.
pub(crate) fn index_tools() -> Result<(), ServeError> {
    let (folder, sources): (PathBuf, _) = serde_json::from_reader(io::stdin().lock()).map_err(io::Error::from)?;
    store_over(&folder, sources, Settings::default()).index()?;
    Ok(())
}
