//! What an install would do and save, worked out before anything changes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::changes::Changes;
use super::{language, program, trial};
use crate::entry::Kind;
use crate::error::{Action, Note};
use crate::hook::balance::{self, LEAST_RECALL};
use crate::hook::replay::{self, Replay};
use crate::hosts::edits::Manifest;
use crate::hosts::install_record::{self, command_line};
use crate::hosts::spec::Shrink;
use crate::hosts::{Deferral, HostError, HostRegistry, InstallRecord, Mode, Place, Setup};
use crate::index::Record;
use crate::present::Form;
use crate::progress::OnProgress;
use crate::state::host_turn::ListingSizes;
use crate::state::{remembered, requests};
use crate::store::{Need, Snapshot, Store};

/// What the user asked of `install`.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub shadow: bool,
    pub live: bool,
    pub tools: bool,
    pub model: Option<String>,
}

pub(crate) struct Plan {
    /// With the install as it will be.
    pub setup: Setup,
    folder: PathBuf,
    pub skills: usize,
    pub sizes: ListingSizes,
    /// Why a live install would leave the listing whole, if it would.
    pub kept_whole: Option<String>,
    /// The names do not fit the catalogue's budget.
    pub is_grouped: bool,
    /// `Err` if the history cannot be read, which does not stop an install.
    pub replay: Result<Replay, HostError>,
    /// Set when the replay, and not the user, chose shadow.
    pub held_back: bool,
    /// A language of the prompts that the descriptions are not in.
    pub unmatched_language: Option<&'static str>,
    /// What the user must do before the listing can be shrunk.
    pub obstacle: Option<String>,
    /// Set for `--tools`.
    pub deferral: Option<Deferral>,
    pub changes: Changes,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// A live install, with nothing shrunk by name yet.
fn live_install(setup: &Setup, options: &Options) -> Result<InstallRecord, HostError> {
    let (home, before) = (&setup.home, setup.install.as_ref());
    let (program, typed) = program::for_host(home)?;
    let flag = |name: &str, path: &Path| vec![name.to_owned(), text(path)];
    let home_flag = |is_needed: bool| if is_needed { flag("--home", &home.folder) } else { Vec::new() };
    let hook = [
        vec![text(&program), "hook".to_owned(), home.host.id.to_owned()],
        flag("--index", &setup.index),
        setup.config.as_ref().map(|file| flag("--config", file)).unwrap_or_default(),
        // A host can be started in any profile, whichever is the active one.
        home_flag(!home.is_usual() || home.host.has_profiles),
    ];
    let skills = [vec![text(&typed), "skills".to_owned(), home.host.id.to_owned()], home_flag(!home.is_usual())];
    let model = options.model.as_ref().and_then(|model| Store::new("", Kind::Skill, []).with_model(model).recipe.model);
    Ok(InstallRecord {
        version: install_record::VERSION,
        mode: Mode::Live,
        index: setup.index.clone(),
        config: setup.config.clone(),
        model: model.or_else(|| before?.model.clone()),
        hook: hook.concat(),
        skills_command: command_line(&skills.concat()),
        shrunk: before.map(|install| install.shrunk.clone()).unwrap_or_default(),
        tools: options.tools || !options.shadow && before.is_some_and(|install| install.tools),
    })
}

/// Builds the indexes, and lets the plain commands use them where the user has built nothing else.
pub(crate) fn build(
    setup: &Setup,
    options: &Options,
    folder: &Path,
    progress: OnProgress,
) -> Result<Vec<String>, HostError> {
    setup.home.require()?;
    let setup = Setup { install: Some(live_install(setup, options)?), ..setup.clone() };
    let registry = HostRegistry::new(&setup, Place::at(folder));
    let mut notes = Vec::new();
    for store in [Some(registry.store.clone()), registry.memory_store()].into_iter().flatten() {
        let registry = store.read_registry()?;
        store.rebuild(&registry, progress)?;
        let is_news = |note: &&Note| note.action == Action::Skipped && !note.path.ends_with("skillroute/SKILL.md");
        notes.extend(registry.notes.iter().filter(is_news).map(ToString::to_string));
        let is_users = |recipe: &remembered::Recipe| recipe.sources.iter().any(|source| !source.optional);
        if !remembered::recipes(&setup.index)?.get(&store.kind).is_some_and(is_users) {
            remembered::remember(&setup.index, store.kind, store.recipe.clone())?;
        }
    }
    Ok(notes)
}

impl Plan {
    /// Writes nothing. `folder` is the project that the figures are for.
    pub fn new(before: &Setup, options: &Options, folder: &Path) -> Result<Self, HostError> {
        let (home, adapter) = (&before.home, before.home.host.adapter());
        home.require()?;
        // Settings that cannot be parsed would hide the user's switches from discovery.
        let settings = Manifest::read(&home.record_folder())?.user_settings(&home.settings_file())?;
        let mut install = live_install(before, options)?;
        let setup = Setup { install: Some(install.clone()), ..before.clone() };

        let records_of = |registry: &HostRegistry| registry.store.ask(Need::Unsaved, Snapshot::records).map(|it| it.0);
        let registry = HostRegistry::new(&setup, Place::at(folder)).forecast();
        let everywhere = HostRegistry::users(&setup).forecast();
        let records = records_of(&registry)?;
        let users =
            if everywhere.store.recipe == registry.store.recipe { records.clone() } else { records_of(&everywhere)? };
        let (sizes, standing) = registry.standing(&records);
        let mut catalogue = everywhere.catalogue_text(&users);
        let no_gain = || catalogue.is_none().then(|| "shortening it would save next to nothing".to_owned());
        let kept_whole = adapter.reason_to_keep_listing(home).or_else(no_gain);
        let replay = replay::replay(&setup, folder);
        let past = replay.as_ref().ok();

        let recall = past.filter(|past| past.balance.hides_names).and_then(|past| past.balance.recall);
        let is_doubtful = recall.is_some_and(|recall| recall < LEAST_RECALL);
        let was_live = before.install.as_ref().is_some_and(|install| install.mode != Mode::Shadow);
        let held_back =
            is_doubtful && !options.live && !options.shadow && !was_live && !shadow_supports_going_live(before);
        let obstacle = adapter.obstacle(home, &install);
        if options.shadow || held_back || obstacle.is_some() {
            install.mode = if options.shadow || held_back { Mode::Shadow } else { Mode::Waiting };
            catalogue = None;
        }
        let is_cut =
            |it: &&Record| catalogue.is_some() && home.host.shrink != Shrink::Plugin && everywhere.is_shrunk(it);
        install.shrunk = users.iter().filter(is_cut).map(|record| record.id.clone()).collect();
        install.shrunk.sort();
        let changes = Changes::towards(home, Some(&install), catalogue.as_deref())?;

        let listed = || records.iter().filter(|record| !record.manual);
        let prompts = past.iter().flat_map(|past| &past.requests).map(String::as_str);
        let language = language::unmatched(prompts, listed().map(|record| record.description.as_str()));
        Ok(Self {
            skills: listed().count(),
            sizes,
            kept_whole,
            is_grouped: standing.form == Form::Groups,
            unmatched_language: language
                .filter(|_| !install.model.as_ref().is_some_and(|model| model.contains("multilingual"))),
            deferral: install.tools.then(|| adapter.deferral(home, &settings)),
            setup: Setup { install: Some(install), ..setup.clone() },
            folder: folder.to_owned(),
            replay,
            held_back,
            obstacle,
            changes,
        })
    }

    /// Makes the changes, and then runs the hook as the host will. If that fails, the listing is made whole again.
    pub fn carry_out(&self) -> Result<Duration, HostError> {
        self.changes.apply(&self.setup.home)?;
        trial::run(&self.setup, &self.folder).or_else(|failure| {
            if let Some(install) = self.setup.install.as_ref().filter(|install| install.mode == Mode::Live) {
                let waiting = InstallRecord { mode: Mode::Waiting, shrunk: Vec::new(), ..install.clone() };
                Changes::towards(&self.setup.home, Some(&waiting), None)?.apply(&self.setup.home)?;
            }
            Err(failure)
        })
    }
}

fn shadow_supports_going_live(setup: &Setup) -> bool {
    let hosts =
        requests::read(&setup.index).map(|log| balance::by_host(&log, setup.settings.price)).unwrap_or_default();
    hosts.get(setup.home.host.id).is_some_and(|host| host.supports_going_live)
}
