//! The edits that take a host's files from one install to another, or to none.

use std::fs::File;
use std::path::Path;

use super::{moved_servers, program};
use crate::files::under;
use crate::hook::notices;
use crate::hosts::edits::{Files, Manifest, Wanted};
use crate::hosts::spec::Shrink;
use crate::hosts::{Deferral, HostError, HostHome, InstallRecord, Mode, catalogue_file, config};

pub(crate) struct Changes {
    files: Files,
    retreating: bool,
    copy: program::ProgramCopy,
    /// What becomes of the servers that an earlier release moved.
    pub notes: Vec<String>,
}

impl Changes {
    /// `install` is `None` to uninstall, and `catalogue` where the listing stays whole.
    pub(super) fn towards(
        home: &HostHome,
        install: Option<&InstallRecord>,
        catalogue: Option<&str>,
    ) -> Result<Self, HostError> {
        let (manifest, adapter) = (Manifest::read(&home.record_folder())?, home.host.adapter());
        // It comes first, so that a listing is never shortened while the catalogue is missing.
        let mut wanted = Vec::from_iter(catalogue_file::wanted(home.host, &adapter.catalogue_file(home), catalogue)?);
        if let Some(install) = install {
            wanted.push(install.file(home)?);
            wanted.extend(adapter.wire(home, install));
            if install.tools
                && let Deferral::Off(_, switch) =
                    adapter.deferral(home, &manifest.user_settings(&home.settings_file())?)
            {
                wanted.push(switch);
            }
        }
        for file in wanted.iter().filter(|_| !home.host.settings.is_json5) {
            if let Wanted::Settings(path, _) = file {
                config::refuse_json5(path)?;
            }
        }
        let returned = moved_servers::bring_back(home, &manifest)?;
        wanted.extend(returned.emptied.map(|file| Wanted::Shared(file, None)));
        let was_live = InstallRecord::of(home).is_some_and(|before| before.mode == Mode::Live);
        let retreating = install.is_none() || was_live && catalogue.is_none();
        let mut files = Files::plan(manifest, wanted, retreating)?;
        returned.changes.iter().try_for_each(|(file, changes)| files.amend(file, changes))?;
        let copy = program::ProgramCopy::towards(home, install);
        Ok(Self { files, retreating, copy, notes: returned.notes })
    }

    pub fn uninstall(home: &HostHome) -> Result<Self, HostError> {
        Self::towards(home, None, None)
    }

    pub fn summary(&self) -> Vec<(&'static str, &Path)> {
        self.copy.change().into_iter().chain(self.files.summary()).collect()
    }

    /// The copy of this program that the hook runs, if it runs one.
    pub fn program_copy(&self) -> Option<&Path> {
        self.copy.is_wanted.then_some(&self.copy.path)
    }

    /// Without the keys that servers' settings hold.
    pub fn diff(&self) -> String {
        self.files.diff()
    }

    pub fn apply(&self, home: &HostHome) -> Result<(), HostError> {
        let _lock = lock(&home.folder)?;
        notices::forget_stopped(home);
        self.copy.write()?;
        self.files.apply(self.retreating)?;
        self.copy.tidy();
        Ok(())
    }
}

/// Leaves no file behind, even after a kill. Where no lock can be had, each file is still compared before it is replaced.
fn lock(folder: &Path) -> Result<Option<File>, HostError> {
    let busy = Err(HostError::Busy { folder: folder.to_owned() });
    cfg_select! {
        unix => {
            let folder = File::open(folder).ok();
            let is_held = |folder: &File| matches!(folder.try_lock(), Err(std::fs::TryLockError::WouldBlock));
            if folder.as_ref().is_some_and(is_held) { busy } else { Ok(folder) }
        }
        _ => {
            use std::os::windows::fs::OpenOptionsExt;
            const DELETE_ON_CLOSE: u32 = 0x0400_0000;
            const SHARING_VIOLATION: i32 = 32;

            let mut alone = File::options();
            alone.append(true).create(true).share_mode(0).custom_flags(DELETE_ON_CLOSE);
            match alone.open(folder.join(".skillroute-lock")) {
                Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => busy,
                opened => Ok(opened.ok()),
            }
        }
    }
}

/// Repairs what a killed run left half written. It comes before anything reads the host's files.
pub(crate) fn mend(home: &HostHome) -> Result<(), HostError> {
    Manifest::read(&home.record_folder())?.finish_writes()
}

/// What only the user can remove, where the host's files hold something of ours and no manifest says what.
pub(crate) fn leftovers(home: &HostHome) -> Vec<String> {
    if Manifest::read(&home.record_folder()).map_or(true, |manifest| !manifest.is_empty()) {
        return Vec::new();
    }
    let is_ours = |text: String| text.contains(&format!(" hook {}", home.host.id)) || text.contains("skillroute\"");
    let step = |wanted| match wanted {
        Wanted::Whole(path, _) => path.exists().then(|| format!("delete {}", under(&home.folder, path).display())),
        Wanted::Settings(path, _) => config::read_text(&path)
            .is_ok_and(|text| text.is_some_and(is_ours))
            .then(|| format!("in {}, remove each entry that names skillroute", path.display())),
        Wanted::Shared(..) => None,
    };
    // One skill is enough to bring up every kind of file.
    let any = InstallRecord { mode: Mode::Live, shrunk: vec![String::new()], ..InstallRecord::default() };
    let mut steps: Vec<String> = home.host.adapter().wire(home, &any).into_iter().filter_map(step).collect();
    let switch = match home.host.shrink {
        Shrink::Plugin => "skillroute from the list of plugins",
        Shrink::NamesOnly => "`skillListingBudgetFraction` and each `name-only` in `skillOverrides`",
        Shrink::Disable => "your skills from `skills.disabled`, and their files from commands/",
        Shrink::Never => "`skills.include_instructions`",
    };
    let file = home.settings_file();
    let is_left = !steps.is_empty() && file.exists();
    steps.extend(is_left.then(|| format!("in {}, remove {switch}, unless that is your own choice", file.display())));
    steps
}
