//! Wires a host to the router, or takes the wiring out again. A [`Plan`] says what would change before anything does.

pub(crate) mod language;
mod trial;

use std::path::{Path, PathBuf};

use super::edits::{Files, Manifest, Wanted};
use super::replay::{self, Replay};
use super::servers::Servers;
use super::spec::Shrink;
use super::stats::{self, LEAST_RECALL};
pub(crate) use super::wiring::Mode;
use super::wiring::{self, command_line};
use super::{HostError, Library, Place, Setup, Site, Wiring};
use super::{carrier, config};
use crate::cost::ListingSizes;
use crate::entry::Kind;
use crate::error::{Action, Note};
use crate::index::Record;
use crate::progress::OnProgress;
use crate::state::{remembered, requests};
use crate::store::{Need, Snapshot, Store};

/// A request carries about one hint on average, in thirty turns of which two or three need a skill.
const HINT_BYTES: u64 = 500;

/// What the user asked of `install`.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub shadow: bool,
    pub live: bool,
    pub tools: bool,
    pub model: Option<String>,
}

pub(crate) struct Plan {
    /// With the wiring as it will be.
    pub setup: Setup,
    folder: PathBuf,
    pub skills: usize,
    pub sizes: ListingSizes,
    /// What injected text is expected to add to each request, in bytes.
    pub overhead: u64,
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
    pub servers: Option<Servers>,
    pub changes: Changes,
}

/// The edits that take a site from one wiring to another.
pub(crate) struct Changes {
    files: Files,
    retreating: bool,
}

impl Changes {
    /// `wiring` is `None` to uninstall.
    fn towards(
        site: &Site,
        wiring: Option<&Wiring>,
        servers: Option<&Servers>,
        catalogue: &str,
    ) -> Result<Self, HostError> {
        let manifest = site.manifest()?;
        // It comes first, so that a listing is never hidden while the catalogue is missing.
        let catalogue = wiring.filter(|wiring| wiring.mode == Mode::Live).map(|_| catalogue);
        let mut wanted = Vec::from_iter(carrier::wanted(site.host, &site.host.adapter().carrier(site), catalogue)?);
        if let Some(wiring) = wiring {
            wanted.push(wiring.file(site)?);
            if let Some(servers) = servers {
                let file = site.servers_file();
                wanted.extend(servers.wire(&serve_command(wiring, &file), &file, &manifest.user_settings(&file)?)?);
            }
            wanted.extend(site.host.adapter().wire(site, wiring));
        }
        for file in wanted.iter().filter(|_| !site.host.settings.is_json5) {
            if let Wanted::Settings(path, _) = file {
                config::refuse_json5(path)?;
            }
        }
        let was_live = site.wiring().is_some_and(|before| before.mode == Mode::Live);
        let retreating = wiring.is_none_or(|wiring| was_live && wiring.mode != Mode::Live);
        Ok(Self { files: Files::plan(manifest, wanted, retreating)?, retreating })
    }

    pub fn uninstall(site: &Site) -> Result<Self, HostError> {
        Self::towards(site, None, None, "")
    }

    pub fn summary(&self) -> Vec<(&'static str, &Path)> {
        self.files.summary()
    }

    /// Without the keys that servers' settings hold.
    pub fn diff(&self) -> String {
        self.files.diff()
    }

    pub fn apply(&self, site: &Site) -> Result<(), HostError> {
        // Locking the folder itself leaves no file behind. Where it cannot be opened, as on Windows, each file is still
        // compared before it is replaced.
        let folder = std::fs::File::open(&site.folder).ok();
        if folder.as_ref().is_some_and(|folder| matches!(folder.try_lock(), Err(std::fs::TryLockError::WouldBlock))) {
            return Err(HostError::Busy { folder: site.folder.clone() });
        }
        self.files.apply(self.retreating)
    }
}

/// Repairs what a killed run left half written. It comes before anything reads the host's files.
pub(crate) fn mend(site: &Site) -> Result<(), HostError> {
    Manifest::read(&site.record_folder())?.finish_writes()
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn settings_flags(index: &Path, config: Option<&Path>) -> Vec<String> {
    let config = config.into_iter().flat_map(|file| ["--config".to_owned(), text(file)]);
    ["--index".to_owned(), text(index)].into_iter().chain(config).collect()
}

fn serve_command(wiring: &Wiring, servers: &Path) -> Vec<String> {
    let start = wiring.hook.iter().take(1).cloned().chain(["serve".to_owned()]);
    start
        .chain(settings_flags(&wiring.index, wiring.config.as_deref()))
        .chain(["--servers".to_owned(), text(servers)])
        .collect()
}

/// This program as the host should start it, and as the agent should type it.
///
/// A link on the PATH outlives an upgrade that moves the file behind it.
fn program(site: &Site) -> Result<(PathBuf, String), HostError> {
    let own = std::env::current_exe().map_err(|error| HostError::io("find", Path::new("skillroute"), error))?;
    let on_path = site.environment.program("skillroute");
    Ok(match on_path.filter(|file| file.is_absolute() && file.canonicalize().ok() == own.canonicalize().ok()) {
        Some(link) => (link, "skillroute".to_owned()),
        None => (own.clone(), text(&own)),
    })
}

fn has_moved_servers(site: &Site) -> bool {
    site.manifest().is_ok_and(|manifest| manifest.covers(&site.servers_file()))
}

/// The wiring of a live install, with nothing shrunk by name yet.
fn live_wiring(setup: &Setup, options: &Options) -> Result<Wiring, HostError> {
    let (site, before) = (&setup.site, setup.wiring.as_ref());
    let (program, typed) = program(site)?;
    let home = vec!["--home".to_owned(), text(&site.folder)];
    let host = site.host.id.to_owned();
    let flags = settings_flags(&setup.index, setup.config.as_deref());
    // A host can be started in any profile, whichever is the active one.
    let hook = [
        vec![text(&program), "hook".to_owned(), host],
        flags,
        if !site.is_usual() || site.host.has_profiles { home } else { Vec::new() },
    ];
    let model = options.model.as_ref().and_then(|model| Store::new("", Kind::Skill, []).with_model(model).recipe.model);
    Ok(Wiring {
        version: wiring::VERSION,
        mode: Mode::Live,
        index: setup.index.clone(),
        config: setup.config.clone(),
        model: model.or_else(|| before?.model.clone()),
        hook: hook.concat(),
        has_catalogue: true,
        skills_command: wiring::skills_command(site, &typed),
        shrunk: before.map(|wiring| wiring.shrunk.clone()).unwrap_or_default(),
        tools: options.tools
            || !options.shadow && (before.is_some_and(|wiring| wiring.tools) || has_moved_servers(site)),
    })
}

/// Builds the indexes, and lets the plain commands use them where the user has built nothing else.
pub(crate) fn build(
    setup: &Setup,
    options: &Options,
    folder: &Path,
    progress: OnProgress,
) -> Result<Vec<String>, HostError> {
    setup.site.require()?;
    let setup = Setup { wiring: Some(live_wiring(setup, options)?), ..setup.clone() };
    let library = setup.library(Place::at(folder));
    let mut notes = Vec::new();
    for store in [Some(library.store.clone()), library.memory_store()].into_iter().flatten() {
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
        let (site, adapter) = (&before.site, before.site.host.adapter());
        site.require()?;
        let manifest = site.manifest()?;
        // Settings that cannot be parsed would hide the user's switches from discovery.
        manifest.user_settings(&site.settings_file())?;
        let place = Place::at(folder);
        let mut wiring = live_wiring(before, options)?;
        let mut setup = Setup { wiring: Some(wiring.clone()), ..before.clone() };

        let records_of = |library: &Library| library.store.ask(Need::Unsaved, Snapshot::records).map(|it| it.0);
        let (library, everywhere) = (setup.library(place), setup.users_library());
        let records = records_of(&library)?;
        let users =
            if everywhere.store.recipe == library.store.recipe { records.clone() } else { records_of(&everywhere)? };
        wiring.shrunk = to_shrink(&everywhere, &users);
        setup.wiring = Some(wiring.clone());
        let (sizes, standing) = setup.library(place).standing(&records);
        let catalogue = setup.users_library().carrier_text(&users);
        let replay = replay::replay(&setup, folder);
        let past = replay.as_ref().ok();

        let recall = past.filter(|past| past.balance.hides_names).and_then(|past| past.balance.recall);
        let is_doubtful = recall.is_some_and(|recall| recall < LEAST_RECALL);
        let was_live = before.wiring.as_ref().is_some_and(|wiring| wiring.mode != Mode::Shadow);
        let held_back =
            is_doubtful && !options.live && !options.shadow && !was_live && !shadow_supports_going_live(before);
        let obstacle = adapter.obstacle(site, &wiring);
        if options.shadow || held_back || obstacle.is_some() {
            wiring.mode = if options.shadow || held_back { Mode::Shadow } else { Mode::Waiting };
            wiring.shrunk.clear();
        }
        let servers =
            wiring.tools.then(|| adapter.servers(site, &manifest, &site.known_projects(folder))).transpose()?;
        let changes = Changes::towards(site, Some(&wiring), servers.as_ref(), &catalogue)?;

        let listed = || records.iter().filter(|record| !record.manual);
        let prompts = past.iter().flat_map(|past| &past.requests).map(String::as_str);
        let language = language::unmatched(prompts, listed().map(|record| record.description.as_str()));
        Ok(Self {
            skills: listed().count(),
            sizes,
            overhead: HINT_BYTES,
            is_grouped: standing.is_some_and(|it| it.form == crate::present::Form::Groups),
            unmatched_language: language
                .filter(|_| !wiring.model.as_ref().is_some_and(|model| model.contains("multilingual"))),
            setup: Setup { wiring: Some(wiring), ..setup },
            folder: folder.to_owned(),
            replay,
            held_back,
            obstacle,
            servers,
            changes,
        })
    }

    /// Makes the changes, and then runs the hook as the host will. If that fails, the listing is made whole again.
    pub fn carry_out(&self) -> Result<trial::Trial, HostError> {
        self.changes.apply(&self.setup.site)?;
        trial::run(&self.setup, &self.folder).or_else(|failure| {
            if let Some(wiring) = self.setup.wiring.as_ref().filter(|wiring| wiring.mode == Mode::Live) {
                let waiting = Wiring { mode: Mode::Waiting, shrunk: Vec::new(), ..wiring.clone() };
                Changes::towards(&self.setup.site, Some(&waiting), self.servers.as_ref(), "")?
                    .apply(&self.setup.site)?;
            }
            Err(failure)
        })
    }
}

/// The user's own skills, where the host hides them one by one. One that a shell would cut stays in the host's hands.
fn to_shrink(library: &Library, records: &[Record]) -> Vec<String> {
    let host = library.setup.site.host;
    let fits = |record: &Record| host.skills.shell_bytes.is_none_or(|most| record.whole_size.bytes <= most as u64);
    let hidden = records.iter().filter(|record| !record.manual && fits(record) && !library.is_kept(&record.id));
    let mut ids: Vec<String> = hidden.filter(|_| host.shrink == Shrink::Disable).map(|it| it.id.clone()).collect();
    ids.sort();
    ids
}

fn shadow_supports_going_live(setup: &Setup) -> bool {
    let hosts = requests::read(&setup.index).map(|log| stats::by_host(&log)).unwrap_or_default();
    hosts.get(setup.site.host.id).is_some_and(|host| host.supports_going_live)
}
