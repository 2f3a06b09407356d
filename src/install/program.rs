//! The file that a host starts as its hook. It must outlive the way in which this program was started.

use std::fs;
use std::path::{Path, PathBuf};

use crate::hosts::folders::is_same;
use crate::hosts::{HostError, HostHome, InstallRecord};

fn own() -> Result<PathBuf, HostError> {
    std::env::current_exe().map_err(|error| HostError::io("find", Path::new("skillroute"), error))
}

fn copy_in(home: &HostHome) -> PathBuf {
    home.record_folder().join("bin").join("skillroute").with_extension(std::env::consts::EXE_EXTENSION)
}

/// Node's packages go with a cache, a project or a version of Node. `uvx` and `pipx run` make an environment in a cache.
fn is_transient(program: &Path) -> bool {
    let mut above = program.ancestors().skip_while(|folder| !folder.join("pyvenv.cfg").is_file()).skip(1);
    program.iter().any(|name| name == "node_modules") || above.any(|folder| folder.join("CACHEDIR.TAG").is_file())
}

/// This program as the host should start it, and as the agent should type it.
pub(super) fn for_host(home: &HostHome) -> Result<(PathBuf, PathBuf), HostError> {
    let own = own()?;
    // A link on the PATH outlives an upgrade that moves the file behind it.
    Ok(match home.environment.program("skillroute").filter(|file| file.is_absolute() && is_same(file, &own)) {
        _ if is_transient(&own) => (copy_in(home), copy_in(home)),
        Some(link) => (link, "skillroute".into()),
        None => (own.clone(), own),
    })
}

/// The copy in a host's folder, and what is to become of it.
pub(super) struct ProgramCopy {
    pub path: PathBuf,
    pub is_wanted: bool,
    needs_writing: bool,
}

impl ProgramCopy {
    pub fn towards(home: &HostHome, install: Option<&InstallRecord>) -> Self {
        let path = copy_in(home);
        let is_wanted = install.and_then(|install| install.hook.first()).is_some_and(|program| path == *program);
        let is_current = || Some(fs::read(&path).ok()? == fs::read(own().ok()?).ok()?);
        Self { needs_writing: is_wanted && is_current() != Some(true), is_wanted, path }
    }

    pub fn change(&self) -> Option<(&'static str, &Path)> {
        match (self.needs_writing, self.path.exists()) {
            (true, is_there) => Some((if is_there { "renew" } else { "create" }, &self.path)),
            (false, is_there) => (is_there && !self.is_wanted).then_some(("remove", &self.path)),
        }
    }

    /// Only one that holds the home's lock may.
    pub fn write(&self) -> Result<(), HostError> {
        let (Self { path, needs_writing: true, .. }, draft) = (self, self.path.with_extension("draft")) else {
            return Ok(());
        };
        crate::files::create_private_folder(path.parent().unwrap_or(path))?;
        fs::copy(own()?, &draft)
            .and_then(|_| fs::rename(&draft, path))
            .map_err(|error| HostError::io("write", path, error))
    }

    /// Removes a copy that is not wanted, and the folders that then hold nothing.
    pub fn tidy(&self) {
        let _ = fs::remove_file(self.path.with_extension("draft"));
        if !self.is_wanted && fs::remove_file(&self.path).is_err() {
            // Windows does not remove a program that is running, as this one may be, but lets it be moved.
            let _ = fs::rename(&self.path, std::env::temp_dir().join(format!("skillroute-{}", std::process::id())));
        }
        self.path.ancestors().skip(1).take(2).for_each(|emptied| drop(fs::remove_dir(emptied)));
    }
}
