//! A host's home, with the index folder and the settings that serve it.

use std::path::{Path, PathBuf};

use super::{HostError, HostHome, InstallRecord, Mode};
use crate::entry::Kind;
use crate::present::Wording;
use crate::settings::{self, Settings};
use crate::source::Source;
use crate::state;
use crate::state::remembered::{self, Recipe};
use crate::store::Store;
use crate::text;

#[derive(Clone)]
pub(crate) struct Setup {
    pub home: HostHome,
    /// `None` until `install` has run.
    pub install: Option<InstallRecord>,
    pub index: PathBuf,
    pub config: Option<PathBuf>,
    pub settings: Settings,
    /// What is wrong with our own files, for the user to be told through the host.
    pub faults: Vec<String>,
}

impl Setup {
    /// What is not given is as `install` left it, or else the default.
    pub fn open(home: HostHome, index: Option<&Path>, config: Option<&Path>) -> Result<Self, HostError> {
        let setup = Self::with_default_settings(home, index, config)?;
        Ok(Self { settings: setup.read_settings()?, ..setup })
    }

    /// For the hook and the agent's commands. The listing may be shortened, so a slip in the settings must not take
    /// every skill away.
    pub fn open_anyway(home: HostHome, index: Option<&Path>, config: Option<&Path>) -> Result<Self, HostError> {
        let mut setup = Self::with_default_settings(home, index, config)?;
        setup.settings = setup.read_settings().unwrap_or_else(|error| {
            setup.faults.push(format!("{error}; until then no prompt is logged, and the default settings hold"));
            Settings::salvaged_from(&setup.config.clone().unwrap_or_else(|| setup.index.join(settings::FILE_NAME)))
        });
        Ok(setup)
    }

    pub fn with_default_settings(
        home: HostHome,
        index: Option<&Path>,
        config: Option<&Path>,
    ) -> Result<Self, HostError> {
        let install = InstallRecord::of(&home);
        let installed = install.as_ref();
        let given = index.map(|index| home.index_folder(&Source::new(index).path));
        let usual = || Some(home.index_folder(&state::default_index_folder()?));
        let index = given.or_else(|| Some(installed?.index.clone())).or_else(usual).ok_or(HostError::NoHome)?;
        let config = config.map(|file| Source::new(file).path).or_else(|| installed?.config.clone());
        Ok(Self { home, install, index, config, settings: Settings::default(), faults: Vec::new() })
    }

    fn read_settings(&self) -> crate::error::Result<Settings> {
        self.config.as_ref().map_or_else(|| Settings::from_index_folder(&self.index), Settings::from_file)
    }

    /// A hook that the user wired by hand is taken to be live.
    pub fn mode(&self) -> Mode {
        self.install.as_ref().map_or(Mode::Live, |install| install.mode)
    }

    /// Only a live install of this release keeps a catalogue current, and may claim a saving.
    pub fn may_shorten(&self) -> bool {
        self.install.as_ref().is_some_and(|install| install.mode == Mode::Live && !install.is_outdated())
    }

    /// How the agent's own commands begin.
    pub fn skills_command(&self) -> String {
        let by_hand = || {
            let index = text::shell_word(&self.index.to_string_lossy());
            format!("skillroute skills {} --index {index}", self.home.host.id)
        };
        self.install.as_ref().map_or_else(by_hand, |install| install.skills_command.clone())
    }

    pub(super) fn remembered(&self, kind: Kind) -> Recipe {
        remembered::recipes(&self.index).ok().and_then(|mut recipes| recipes.remove(&kind)).unwrap_or_default()
    }

    pub(super) fn store(&self, kind: Kind, recipe: Recipe) -> Store {
        let mut store = Store::new(&self.index, kind, []).with_settings(self.settings.clone());
        store.recipe = recipe;
        store.program = std::env::current_exe().ok();
        store.wording = Some(self.wording(kind));
        store
    }

    fn wording(&self, kind: Kind) -> Wording {
        let (skills, command) = (&self.home.host.skills, self.skills_command());
        if kind == Kind::Memory {
            let all = format!("`{command} memory`");
            return Wording::new(format!("`{command} memory ID`"), all.clone(), all);
        }
        Wording {
            load: skills.loaded_with.map_or_else(|| format!("`{command} load NAME`"), str::to_owned),
            route: format!("`{command} find \"WORDS\"`"),
            list: format!("`{command} list`"),
            shows_path: skills.read_by_path,
            only_user_starts_manual: skills.only_user_starts_manual,
        }
    }
}
