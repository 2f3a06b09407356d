//! `skillroute serve`: an MCP server on stdio, and a gateway to other MCP servers.
//!
//! `client` speaks to the host, and `bridge` answers it and shows it the `menu`. That finds entries through
//! `registries`, and tools through the `gateway`, which has one `upstream` for each server in the `config`. Each keeps
//! a `catalog` of what `policy` allows.

mod bridge;
mod catalog;
mod client;
mod config;
mod gateway;
mod menu;
mod policy;
mod registries;
mod relay;
mod tool_index;
mod upstream;
mod wire;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::settings::Settings;
use crate::{Error, files, text};
use bridge::Bridge;
use config::Servers;
use gateway::Gateway;
use policy::Policy;
pub(crate) use tool_index::index_tools;
use upstream::Shared;

/// Marks the servers files that this process's ancestors are serving.
const SERVING_VARIABLE: &str = "SKILLROUTE_SERVING";

/// What to serve.
pub(crate) struct Options {
    pub folder: PathBuf,
    pub settings: Settings,
    /// The only source of commands to run.
    pub servers: Option<PathBuf>,
    /// These add to the settings, for the gateway's tools alone.
    pub pin: Vec<String>,
    pub deny: Vec<String>,
    pub read_only: bool,
    /// Ask every server for its tools, whatever is cached.
    pub refresh: bool,
    /// The answer to every call, where the servers may not be reached through us.
    pub refusal: Option<String>,
}

/// Why `serve` could not start.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    #[error(transparent)]
    File(#[from] Error),
    #[error("{} names the gateway itself as a server; remove that entry, or mark it \"disabled\"", .0.display())]
    Loop(PathBuf),
    #[error("cannot start serving: {0}")]
    System(#[from] io::Error),
}

/// Serves on stdin and stdout until the client leaves or a signal arrives, then ends every server that it started.
pub(crate) fn serve(options: &Options) -> Result<(), ServeError> {
    let Options { folder, settings, servers: servers_file, refresh, .. } = options;
    let servers_file = servers_file.as_deref().filter(|_| options.refusal.is_none());
    let Servers { list, mut secrets } = servers_file.map(Servers::read).transpose()?.unwrap_or_default();
    secrets.note_inherited(std::env::vars_os());
    let shared = Shared {
        policy: Policy::new(options, &list),
        secrets,
        timeouts: settings.gateway.clone(),
        marker: (SERVING_VARIABLE.to_owned(), servers_file.map(lineage).transpose()?.unwrap_or_default()),
        shutdown: CancellationToken::new(),
    };
    // Where the index folder takes no files, the tools are cached for this run alone.
    let cache_folder = folder.join("gateway");
    let is_writable =
        || files::create_private_folder(&cache_folder).is_ok() && tempfile::tempfile_in(&cache_folder).is_ok();
    let stand_in = (!list.is_empty() && !is_writable()).then(tempfile::tempdir).transpose()?;
    let cache_folder = stand_in.as_ref().map_or(cache_folder.as_path(), |folder| folder.path());

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let gateway = Arc::new(Gateway::start(list, cache_folder, *refresh, shared));
        let bridge = Bridge::new(Arc::clone(&gateway), options);
        tokio::select! {
            () = client::converse(bridge) => {}
            Ok(()) = tokio::signal::ctrl_c() => {}
            Some(()) = terminated() => {}
        }
        gateway.stop().await;
    });
    // A read of stdin cannot be interrupted, so it must not be waited for.
    runtime.shutdown_background();
    Ok(())
}

#[cfg(unix)]
async fn terminated() -> Option<()> {
    use tokio::signal::unix::{SignalKind, signal};
    signal(SignalKind::terminate()).ok()?.recv().await
}

#[cfg(not(unix))]
async fn terminated() -> Option<()> {
    None
}

/// The value of [`SERVING_VARIABLE`] for our children. A host's own file, passed as it is, names the gateway among its
/// servers, and each copy would start another.
fn lineage(servers_file: &Path) -> Result<String, ServeError> {
    let path = dunce::canonicalize(servers_file).unwrap_or_else(|_| servers_file.to_owned());
    let mark = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()));
    let above = std::env::var(SERVING_VARIABLE).unwrap_or_default();
    if above.contains(&mark) { Err(ServeError::Loop(path)) } else { Ok(format!("{above}{mark};")) }
}

/// Tells the operator. Hosts keep a server's stderr as its log.
fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "warning: {}", text::one_line(&crate::secrets::mask(message)));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// At most `bytes` of the text, and a mark if there was more.
fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

/// The name in characters that every file system and model API accepts.
fn portable(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
