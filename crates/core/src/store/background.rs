//! The rebuild that follows a fallback, so that later requests hit.
//!
//! A job file describes the work and counts attempts. It is removed on success, so a crash backs off like any failure.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use super::build::Effort;
use crate::clock::now_ms;
use crate::entry::Kind;
use crate::error::Result;
use crate::files::{Durability, Lock};
use crate::state::remembered::Recipe;
use crate::state::stored;

const VERSION: u32 = 1;
const FIRST_PAUSE_MS: u64 = 30_000;
const LONGEST_PAUSE_MS: u64 = 60 * 60 * 1000;
/// The hidden subcommand that calls [`run_job`].
pub const SUBCOMMAND: &str = "rebuild-in-background";

#[derive(Serialize, Deserialize)]
struct Job {
    folder: PathBuf,
    kind: Kind,
    recipe: Recipe,
    exclude: Vec<String>,
    #[serde(default)]
    aliases: BTreeMap<String, Vec<String>>,
    exact_tokens: Option<bool>,
    transient: bool,
    extra_flags: String,
    attempts: u32,
    started_ms: u64,
    failure: Option<String>,
}

impl Job {
    fn read(path: &Path) -> Option<Job> {
        stored::read(path, VERSION, "").ok().flatten()
    }

    fn is_pausing(&self) -> bool {
        let pause = (FIRST_PAUSE_MS << self.attempts.saturating_sub(1).min(16)).min(LONGEST_PAUSE_MS);
        now_ms().abs_diff(self.started_ms) < pause
    }
}

impl Store {
    /// Starts a rebuild unless one is running or has just failed. Returns a warning, if there is one.
    pub(super) fn rebuild_in_background(&self) -> Option<String> {
        let path = self.lock_path("job");
        let _idle = match Lock::acquire(&self.lock_path("build"), Duration::ZERO) {
            Ok(idle) => idle?,
            Err(error) => return Some(error.to_string()),
        };
        let attempts = match Job::read(&path) {
            Some(job) if job.is_pausing() => {
                return Some(format!("the last rebuild failed, and will be tried later: {}", job.failure?));
            }
            earlier => earlier.map_or(0, |job| job.attempts).saturating_add(1),
        };
        let job = Job {
            folder: self.folder.clone(),
            kind: self.kind,
            recipe: self.recipe.clone(),
            exclude: self.settings.exclude.clone(),
            aliases: self.settings.aliases.clone(),
            exact_tokens: self.settings.index.exact_tokens,
            transient: self.transient,
            extra_flags: self.extra_flags.clone(),
            attempts,
            started_ms: now_ms(),
            failure: None,
        };
        if let Err(error) = stored::write(&path, VERSION, &job, Durability::Cache) {
            return Some(error.to_string());
        }
        let started = match &self.program {
            Some(program) => spawn_detached(program, &path),
            None => spawn_thread(path),
        };
        started.err().map(|cause| format!("a rebuild could not be started ({cause}); run `skillroute build`"))
    }
}

static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// With a pool of its own: in a forked process the global pool has no threads, and would never do the work.
fn spawn_thread(job: PathBuf) -> std::io::Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?;
    let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    threads.retain(|thread| !thread.is_finished());
    threads.push(std::thread::Builder::new().spawn(move || pool.install(|| run_job(&job)))?);
    Ok(())
}

/// For a program that is about to fork. Its child would inherit a rebuild's lock and half-loaded tokenizers, without
/// the thread that finishes with them.
pub fn wait_for_threads() {
    let threads = std::mem::take(&mut *THREADS.lock().unwrap_or_else(PoisonError::into_inner));
    threads.into_iter().for_each(|thread| drop(thread.join()));
}

/// A host waits for its hook's pipes to close, so the child must hold none of them.
fn spawn_detached(program: &Path, job: &Path) -> std::io::Result<()> {
    cfg_select! {
        unix => {
            use std::os::unix::process::CommandExt;
            use std::process::{Command, Stdio};

            let mut command = Command::new(program);
            command.arg(SUBCOMMAND).arg(job).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = command.process_group(0).spawn()?;
            // A long-lived caller must reap it.
            std::thread::Builder::new().spawn(move || child.wait()).map(drop)
        }
        _ => { crate::files::windows::spawn_detached(&[program.as_ref(), SUBCOMMAND.as_ref(), job.as_ref()]) }
    }
}

pub fn run_job(path: &Path) {
    let Some(mut job) = Job::read(path) else { return };
    let mut store = Store::new(&job.folder, job.kind, []);
    store.recipe = job.recipe.clone();
    store.transient = job.transient;
    store.extra_flags = job.extra_flags.clone();
    store.settings.exclude = job.exclude.clone();
    store.settings.aliases = job.aliases.clone();
    store.settings.index.exact_tokens = job.exact_tokens;
    let _lock = store.build_lock();
    match store.rebuild_if_needed() {
        Ok(()) => drop(std::fs::remove_file(path)),
        Err(error) => {
            (job.failure, job.started_ms) = (Some(error.to_string()), now_ms());
            let _ = stored::write(path, VERSION, &job, Durability::Cache);
        }
    }
}

impl Store {
    fn rebuild_if_needed(&self) -> Result<()> {
        if self.current(true).is_ok_and(|index| index.verify().is_ok()) {
            return Ok(());
        }
        let registry = self.read_registry()?;
        if self.recipe.model.is_some() {
            // Keywords first: the model may take minutes, or be out of reach.
            self.save(&self.assemble_whole(&registry, self.saved().as_ref(), None, Effort::QUICK)?)?;
        }
        self.save(&*self.trial(&registry, None, None)?)
    }
}
