//! Where a host keeps its settings for this user. A profile is a home of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::config;
use super::error::HostError;
use super::folders::{children, first_of};
use super::spec::{Host, SettingsFile};
use crate::files::under;

const DEFAULT_PROFILE: &str = "default";

/// The user's home and variables, read once.
#[derive(Clone, Debug)]
pub(crate) struct Environment {
    pub user_home: PathBuf,
    variables: BTreeMap<String, String>,
}

/// Windows ignores the case of a name, and usually spells `PATH` as `Path`.
fn key_of(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}

impl Environment {
    pub fn current() -> Result<Self, HostError> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((key_of(name.to_str()?), value.into_string().ok()?))
        };
        let user_home = std::env::home_dir().filter(|home| home.is_absolute()).ok_or(HostError::NoHome)?;
        Ok(Self { user_home, variables: std::env::vars_os().filter_map(text).collect() })
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(&key_of(name)).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// A path from a settings file, with `~` and `${NAME}` filled in, taken from `base` if it is relative.
    pub fn expand(&self, written: &str, base: &Path) -> PathBuf {
        let mut pieces = written.trim().split("${");
        let mut path = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some((self.variable(name)?, rest))) {
                Some((value, rest)) => path.extend([value, rest]),
                None => path.extend(["${", piece]),
            }
        }
        Path::new(&path).strip_prefix("~").map_or_else(|_| under(base, &path), |rest| under(&self.user_home, rest))
    }

    fn usual_folder(&self, host: Host) -> PathBuf {
        match host.location.on_windows.filter(|_| cfg!(windows)) {
            Some(name) => {
                self.variable("LOCALAPPDATA").map_or(self.user_home.join("AppData/Local"), PathBuf::from).join(name)
            }
            None => self.user_home.join(host.location.folder),
        }
    }

    fn moved_folder(&self, host: Host) -> Option<PathBuf> {
        let moved = |(name, below): &(&str, &str)| Some(self.expand(self.variable(name)?, Path::new("")).join(below));
        host.location.variables.iter().find_map(moved)
    }

    /// The file that a shell would run for `name`.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
        let folders = std::env::split_paths(self.variable("PATH")?);
        let mut files = folders.flat_map(|folder| endings.iter().map(move |end| folder.join(format!("{name}{end}"))));
        files.find(|file| file.is_file())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HostHome {
    pub host: Host,
    pub folder: PathBuf,
    pub environment: Environment,
}

impl HostHome {
    /// The home that the host would use if started now, unless `folder` or `profile` says otherwise.
    pub fn find(
        host: Host,
        environment: Environment,
        folder: Option<&Path>,
        profile: Option<&str>,
    ) -> Result<Self, HostError> {
        let chosen = folder.map(Path::to_owned).or_else(|| environment.moved_folder(host));
        let chosen = chosen.unwrap_or_else(|| environment.usual_folder(host));
        let home =
            Self { host, folder: std::path::absolute(&chosen).unwrap_or(chosen).components().collect(), environment };
        if let Some(name) = profile {
            return home.with_profile(name);
        }
        if !host.has_profiles || folder.is_some() || home.profile().is_some() {
            return Ok(home);
        }
        let active = config::read_text(&home.folder.join("active_profile")).ok().flatten().unwrap_or_default();
        Ok(home.with_profile(active.trim_start_matches('\u{feff}').trim()).unwrap_or(home))
    }

    /// The name of a profile other than the default one.
    pub fn profile(&self) -> Option<&str> {
        let is_profile = self.host.has_profiles && self.folder.parent()?.ends_with("profiles");
        self.folder.file_name()?.to_str().filter(|_| is_profile)
    }

    /// Every profile of this host, the default one first.
    pub fn all_profiles(&self) -> Vec<Self> {
        let top = self.folder.ancestors().nth(if self.profile().is_some() { 2 } else { 0 }).unwrap_or(&self.folder);
        let is_profile = |path: &PathBuf| {
            path.is_dir() && !path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
        };
        let named = children(&top.join("profiles")).into_iter().filter(is_profile);
        [top.to_owned()].into_iter().chain(named).map(|folder| Self { folder, ..self.clone() }).collect()
    }

    fn with_profile(&self, name: &str) -> Result<Self, HostError> {
        let all = self.all_profiles();
        let name_of = |home: &Self| home.profile().unwrap_or(DEFAULT_PROFILE).to_owned();
        let found = all.iter().find(|home| name_of(home).eq_ignore_ascii_case(name)).cloned();
        found.ok_or_else(|| HostError::UnknownProfile {
            host: self.host,
            name: name.to_owned(),
            known: all.iter().map(name_of).collect(),
        })
    }

    /// Whether a command finds this home without being told.
    pub fn is_usual(&self) -> bool {
        self.folder == self.environment.usual_folder(self.host)
    }

    /// Each profile has its own index, ledger, learned pairs and memory gate, in a folder under the user's.
    pub fn index_folder(&self, base: &Path) -> PathBuf {
        match self.profile().map(|name| Path::new("profiles").join(name)) {
            Some(own) if !base.ends_with(&own) => base.join(own),
            _ => base.to_owned(),
        }
    }

    /// Holds the record of an install. It sits with the settings that it describes, since an index folder is a cache
    /// that people delete.
    pub fn record_folder(&self) -> PathBuf {
        self.folder.join("skillroute")
    }

    pub fn record_file(&self) -> PathBuf {
        self.record_folder().join("wiring.json")
    }

    /// A file in which the hook notes what it has seen of the host. `uninstall` removes it.
    pub fn note_file(&self, name: &str) -> PathBuf {
        self.record_folder().join("cache").join(name)
    }

    /// How to name this home on a command line.
    pub fn as_arguments(&self) -> String {
        let home = crate::text::shell_word(&self.folder.to_string_lossy());
        if self.is_usual() { self.host.id.to_owned() } else { format!("{} --home {home}", self.host.id) }
    }

    pub fn settings_file(&self) -> PathBuf {
        let SettingsFile { names, variable, .. } = self.host.settings;
        let named = variable.and_then(|name| self.environment.variable(name));
        let named = named.map(|file| self.environment.expand(file, &self.folder));
        named.or_else(|| first_of(&self.folder, names)).unwrap_or_else(|| self.folder.join(names[0]))
    }

    pub fn settings(&self) -> serde_json::Value {
        config::read_or_empty(&self.settings_file())
    }

    pub fn require(&self) -> Result<(), HostError> {
        if self.folder.is_dir() {
            Ok(())
        } else {
            Err(HostError::NotFound { host: self.host, folder: self.folder.clone() })
        }
    }
}
