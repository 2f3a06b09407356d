//! What a host can load in one place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::source::dialect::{Dialect, Hidden, Layout};
use crate::source::{Fence, Source};

/// Where a prompt is typed.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub folder: &'a Path,
    /// The chat channel, which may have its own list of disabled skills.
    pub platform: Option<&'a str>,
}

impl<'a> Place<'a> {
    pub fn at(folder: &'a Path) -> Self {
        Self { folder, platform: None }
    }
}

/// What a host can load in one place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Discovery {
    /// Highest precedence first.
    pub skills: Vec<Source>,
    pub hidden: Hidden,
    /// Ids that stay in the host's own listing.
    pub pinned: Vec<String>,
    /// Ids that the user has cut down to their names there.
    pub bare: BTreeSet<String>,
    /// Ids that `install` has cut there, as far as its settings still stand.
    pub shrunk: BTreeSet<String>,
    /// The host lists none of these skills.
    pub has_no_listing: bool,
    /// Files and folders of memories.
    pub memories: Vec<PathBuf>,
    /// The memory files that the host puts into every request itself.
    pub sent_memories: Vec<PathBuf>,
    /// Set where a project has said where the memories are.
    pub memory_fence: Fence,
}

impl Discovery {
    pub(super) fn memory_root(&self, path: &Path) -> Source {
        Source { optional: true, fence: self.memory_fence.clone(), ..Source::memory(path) }
    }
}

/// A place where a host looks for skills, whether or not it exists yet.
pub(super) fn root(path: impl AsRef<Path>, layout: Layout) -> Source {
    Source { dialect: Dialect::Host(layout, Hidden::default()), optional: true, ..Source::new(path) }
}

/// A project's root counts only if it is there, so that all projects without skills of their own share one index.
pub(super) fn project_root(path: PathBuf, layout: Layout) -> Option<Source> {
    path.is_dir().then(|| root(path, layout))
}
