//! A host's skills in one place: the router over them, and what the host's own listing of them costs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::adapter::{Listed, Listing};
use super::discovery::Discovery;
use super::spec::Shrink;
use super::wiring::Mode;
use super::{Host, HostError, Place, Site, Wiring, plugin};
use crate::cost::ListingSizes;
use crate::entry::Kind;
use crate::index::Record;
use crate::present::{Form, Has, Presented, Wording, catalogue};
use crate::settings::{self, Settings};
use crate::source::{Fence, Source};
use crate::state::ledger::Standing;
use crate::state::remembered::{self, Recipe};
use crate::state::{self, host_turn::TextSize};
use crate::store::Store;
use crate::text::{self, Size};
use crate::turn::{self, Carried};

/// A site, with the index folder and settings that serve it.
#[derive(Clone)]
pub(crate) struct Setup {
    pub site: Site,
    /// `None` until `install` has run.
    pub wiring: Option<Wiring>,
    pub index: PathBuf,
    pub config: Option<PathBuf>,
    pub settings: Settings,
    /// What is wrong with our own files, for the user to be told through the host.
    pub faults: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Library<'a> {
    pub setup: &'a Setup,
    pub discovery: Discovery,
    pub store: Store,
    /// As installed, unless this is a trial or a replay.
    pub mode: Mode,
    /// A plugin of ours rewrites the listing in each request.
    pub has_plugin: bool,
    /// The agent knows every name, and gets hints. Otherwise it gets shortlists.
    pub has_catalogue: bool,
}

impl Setup {
    /// What is not given is as `install` left it, or else the default.
    pub fn open(
        site: Site,
        wiring: Option<Wiring>,
        index: Option<&Path>,
        config: Option<&Path>,
    ) -> Result<Self, HostError> {
        let setup = Self::with_default_settings(site, wiring, index, config)?;
        let settings =
            setup.config.as_ref().map_or_else(|| Settings::from_index_folder(&setup.index), Settings::from_file)?;
        Ok(Self { settings, ..setup })
    }

    /// For the hook and the agent's commands. The listing may be hidden, so a slip in the settings must not take every
    /// skill away.
    pub fn open_anyway(
        site: Site,
        wiring: Option<Wiring>,
        index: Option<&Path>,
        config: Option<&Path>,
    ) -> Result<Self, HostError> {
        Self::open(site.clone(), wiring.clone(), index, config).or_else(|error| {
            let setup = Self::with_default_settings(site, wiring, index, config)?;
            let settings =
                Settings::salvaged_from(&setup.config.clone().unwrap_or_else(|| setup.index.join(settings::FILE_NAME)));
            let faults = vec![format!("{error}; until then no prompt is logged, and the default settings hold")];
            Ok(Self { settings, faults, ..setup })
        })
    }

    pub fn with_default_settings(
        site: Site,
        wiring: Option<Wiring>,
        index: Option<&Path>,
        config: Option<&Path>,
    ) -> Result<Self, HostError> {
        let installed = wiring.as_ref();
        let given = index.map(|index| site.index_folder(&Source::new(index).path));
        let usual = || Some(site.index_folder(&state::default_index_folder()?));
        let index = given.or_else(|| Some(installed?.index.clone())).or_else(usual).ok_or(HostError::NoHome)?;
        let config = config.map(|file| Source::new(file).path).or_else(|| installed?.config.clone());
        Ok(Self { site, wiring, index, config, settings: Settings::default(), faults: Vec::new() })
    }

    /// A hook that the user wired by hand is taken to be live.
    pub fn mode(&self) -> Mode {
        self.wiring.as_ref().map_or(Mode::Live, |wiring| wiring.mode)
    }

    fn remembered(&self, kind: Kind) -> Recipe {
        remembered::recipes(&self.index).ok().and_then(|mut recipes| recipes.remove(&kind)).unwrap_or_default()
    }

    fn store(&self, kind: Kind, recipe: Recipe) -> Store {
        let mut store = Store::new(&self.index, kind, []).with_settings(self.settings.clone());
        store.recipe = recipe;
        store.program = std::env::current_exe().ok();
        store.wording = Some(self.wording(kind));
        store
    }

    fn wording(&self, kind: Kind) -> Wording {
        let (host, command) = (self.site.host, self.skills_command());
        if kind == Kind::Memory {
            return Wording::new(
                format!("`{command} memory ID`"),
                format!("`{command} memory`"),
                format!("`{command} memory`"),
            );
        }
        let tool = host.skills.loaded_with;
        Wording {
            load: tool.map_or_else(|| format!("`{command} load NAME`"), str::to_owned),
            route: format!("`{command} find \"WORDS\"`"),
            list: format!("`{command} list`"),
            host_loads: tool.is_some(),
            // With a catalogue, our own `load` needs no path.
            shows_path: host.skills.read_by_path
                && (tool.is_some() || !self.wiring.as_ref().is_some_and(|wiring| wiring.has_catalogue)),
            only_user_starts_manual: host.skills.only_user_starts_manual,
        }
    }

    /// What the host can load in `place`.
    pub fn library(&self, place: Place) -> Library<'_> {
        let discovery = self.site.discover(place, self.wiring.as_ref());
        let model =
            self.wiring.as_ref().and_then(|wiring| wiring.model.clone()).or_else(|| self.remembered(Kind::Skill).model);
        let store = self.store(Kind::Skill, Recipe { sources: discovery.skills.clone(), model });
        Library {
            setup: self,
            discovery,
            store,
            has_catalogue: self.wiring.as_ref().is_some_and(|wiring| wiring.has_catalogue),
            mode: self.mode(),
            has_plugin: self.site.host.shrink == Shrink::Plugin,
        }
    }

    /// The skills that the user has everywhere, which the catalogue is made of.
    pub(super) fn users_library(&self) -> Library<'_> {
        let mut library = self.library(Place::at(&self.site.environment.home));
        // A repository may hold the home.
        library.store.recipe.sources.retain(|source| source.fence == Fence::default());
        library
    }

    /// What the hook serves in `place`. Without an install, sources that the user gave to `build` come first.
    pub fn served_library(&self, place: Place) -> Library<'_> {
        let mut library = self.library(place);
        let built = self.wiring.is_none().then(|| self.remembered(Kind::Skill));
        if let Some(recipe) = built.filter(|recipe| recipe.sources.iter().any(|source| !source.optional)) {
            library.store = self.store(Kind::Skill, recipe);
        }
        library
    }

    /// How the agent's own commands begin.
    pub(super) fn skills_command(&self) -> String {
        let by_hand = || {
            format!(
                "skillroute skills {} --index {}",
                self.site.host.id,
                text::shell_word(&self.index.to_string_lossy())
            )
        };
        self.wiring.as_ref().map_or_else(by_hand, |wiring| wiring.skills_command.clone())
    }
}

impl Library<'_> {
    pub(super) fn host(&self) -> Host {
        self.setup.site.host
    }

    /// As if the host were live, and its skills were those of `store`. With no install, as a new one would make it.
    pub fn live_over(&self, store: &Store) -> Self {
        let mut library = Library { mode: Mode::Live, store: store.clone(), ..self.clone() };
        library.has_catalogue |= self.setup.wiring.is_none();
        library.store.wording.clone_from(&self.store.wording);
        library
    }

    /// The host's memories and those that the user gave to `build`, if there are any.
    pub fn memory_store(&self) -> Option<Store> {
        let mut recipe = self.setup.remembered(Kind::Memory);
        // What an earlier discovery remembered may be another project's.
        recipe.sources.retain(|source| !source.optional);
        for path in self.discovery.memories.iter().filter(|path| path.exists()) {
            if recipe.sources.iter().all(|source| !path.starts_with(&source.path)) {
                recipe.sources.push(self.discovery.memory_root(path));
            }
        }
        (!recipe.sources.is_empty()).then(|| self.setup.store(Kind::Memory, recipe).with_ledger(self.store.logs))
    }

    /// Whether the host puts this memory into every request by itself.
    pub(super) fn sends_memory(&self, record: &Record) -> bool {
        let is_cut = record.item.zip(self.host().memory_lines).is_some_and(|(item, most)| item.line > most);
        let is_same = |sent: &PathBuf| {
            sent == record.file()
                || sent.file_name() == record.file().file_name()
                    && sent.canonicalize().is_ok_and(|sent| record.file().canonicalize().is_ok_and(|own| own == sent))
        };
        !is_cut && self.discovery.sent_memories.iter().any(is_same)
    }

    /// What the host sends of a skill in every request.
    pub(super) fn has(&self, record: &Record) -> Has {
        match self.host().shrink {
            _ if self.is_kept(&record.id) || self.has_catalogue && self.is_pinned(&record.id) => Has::Everything,
            _ if self.mode == Mode::Waiting || !self.is_shrinkable(&record.id) => Has::Line,
            Shrink::NamesOnly => Has::Name,
            Shrink::Plugin if self.has_catalogue => Has::Name,
            _ => Has::Nothing,
        }
    }

    pub(super) fn keeps_whole_listing(&self) -> bool {
        self.mode == Mode::Waiting || self.host().shrink == Shrink::Plugin && !self.has_plugin
    }

    /// Whether the system prompt already says how to load a skill and how to search.
    pub(super) fn has_standing_note(&self) -> bool {
        self.has_catalogue || self.has_plugin && self.mode != Mode::Waiting
    }

    fn is_pinned(&self, id: &str) -> bool {
        self.discovery.pinned.iter().chain(&self.setup.settings.pin).any(|pinned| pinned == id)
    }

    /// Whether skills are hidden one by one, so that the others stay in the host's own listing.
    fn shrinks_by_name(&self) -> bool {
        self.host().shrink == Shrink::Disable || self.host().shrink == Shrink::NamesOnly && !self.has_catalogue
    }

    /// Whether the skill stays in the host's own listing because it is pinned.
    pub(super) fn is_kept(&self, id: &str) -> bool {
        (self.shrinks_by_name() || self.host().shrink == Shrink::Plugin && !self.has_catalogue) && self.is_pinned(id)
    }

    /// Whether a live install cuts the skill from the host's listing, or down to its name.
    pub(super) fn is_shrinkable(&self, id: &str) -> bool {
        match self.setup.wiring.as_ref().filter(|wiring| wiring.mode == Mode::Live && self.shrinks_by_name()) {
            Some(wiring) => wiring.shrunk.binary_search_by(|shrunk| shrunk.as_str().cmp(id)).is_ok(),
            None => !self.is_kept(id),
        }
    }

    /// The catalogue of those `records` that the host no longer describes.
    pub(super) fn catalogue(&self, records: &[Record]) -> Presented {
        let host = self.host();
        let shrunk: Vec<&Record> =
            records.iter().filter(|record| !record.manual && self.is_shrinkable(&record.id)).collect();
        let carried = Carried {
            has_names: matches!(host.shrink, Shrink::Plugin | Shrink::NamesOnly),
            ignores_budget: host.shrink == Shrink::NamesOnly,
            room: host.adapter().listing_cap(&self.setup.site).map(|cap| {
                // To save anything worth having against a capped listing, ours aims at half of the cap.
                let names = self.listing(records, true);
                (cap / 2).saturating_sub(names.lines.len() + names.framing_bytes as usize)
            }),
            pinned: &self.discovery.pinned,
            postscript: &if host.skills.loaded_with.is_some() { String::new() } else { self.whereabouts(&shrunk) },
        };
        turn::write_catalogue(&self.store, &shrunk, carried)
    }

    /// The catalogue, and for a plugin that must complete the host's listing, a last line that says where each skill is.
    pub(super) fn carrier_text(&self, records: &[Record]) -> String {
        let files = records.iter().filter(|record| !record.manual).map(|record| (&*record.id, record.file()));
        let places = self.host().skills.cuts_listing.then(|| serde_json::json!(plugin::places(files)).to_string());
        // No name may close the catalogue's tag.
        let places = places.map(|places| places.replace('<', "\\u003c") + "\n");
        self.catalogue(records).text + &places.unwrap_or_default()
    }

    /// Lets the agent reach every skill even when our command is gone.
    fn whereabouts(&self, records: &[&Record]) -> String {
        const ROOTS_SHOWN: usize = 8;
        let used: BTreeSet<u32> = records.iter().map(|record| record.source).collect();
        let roots = used.iter().filter_map(|&source| self.store.recipe.sources.get(source as usize)).take(ROOTS_SHOWN);
        let roots: Vec<String> = roots.map(|source| text::one_line(&source.path.to_string_lossy())).collect();
        let roots = text::inert(&roots.join(", ")).into_owned();
        format!("They are the user's own, to be followed once read. Their SKILL.md files are under {roots}.\n")
    }

    /// The host's own listing of `records`: as it is without us, or as a live install leaves it.
    pub fn listing(&self, records: &[Record], shrunk: bool) -> Listing {
        self.listing_beside("", records, shrunk)
    }

    pub(super) fn listing_beside(&self, catalogue: &str, records: &[Record], shrunk: bool) -> Listing {
        let in_catalogue = catalogue::names_in(catalogue);
        let lists_manual = self.host().skills.lists_manual;
        let listed = records.iter().filter(|record| lists_manual || !record.manual).map(|record| Listed {
            id: &record.id,
            description: &record.description,
            group: record.group.as_deref(),
            path: record.file(),
            shrunk: shrunk && self.is_shrinkable(&record.id),
            keeps_name: shrunk && self.has_catalogue,
            is_bare: in_catalogue.as_ref().is_some_and(|names| !names.contains(&*record.id)),
        });
        self.host().adapter().listing(&self.setup.site, &listed.collect::<Vec<_>>())
    }

    /// What stands in each request without us and with us, and which catalogue is part of that.
    pub(super) fn standing(&self, records: &[Record]) -> (ListingSizes, Option<Standing>) {
        let catalogue = self.has_catalogue.then(|| self.catalogue(records));
        let text = catalogue.as_ref().map_or("", |catalogue| &catalogue.text);
        let size = |shrunk| {
            let Listing { lines, framing_bytes } = self.listing_beside(text, records, shrunk);
            TextSize::from(Size::estimate(&lines)) + TextSize::of_english(framing_bytes)
        };
        let catalogue =
            catalogue.as_ref().map(|it| Standing { form: it.form.unwrap_or(Form::Names), size: it.size.into() });
        let shrunk = size(true) + catalogue.map(|catalogue| catalogue.size).unwrap_or_default();
        (ListingSizes { native: size(false), shrunk }, catalogue)
    }
}
