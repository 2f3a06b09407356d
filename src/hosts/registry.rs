//! A host's skills in one place: the router over them, and which of them the catalogue stands in for.
//!
//! Only skills that we index are ever shortened. All others keep what the host gives them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::adapter::{Listed, Listing, Recorded};
use super::discovery::Discovery;
use super::spec::Shrink;
use super::{Host, Mode, Place, Setup, catalogue_file, plugin, table};
use crate::context::audit;
use crate::cost::Priced;
use crate::entry::Kind;
use crate::files::is_same;
use crate::index::Record;
use crate::present::{Form, Has, Presented, catalogue};
use crate::settings::price::Prices;
use crate::source::Source;
use crate::state::host_turn::{ListingSizes, TextSize};
use crate::state::ledger::Standing;
use crate::state::remembered::Recipe;
use crate::store::Store;
use crate::text::{self, Size};
use crate::turn::{self, Carried};

#[derive(Clone)]
pub(crate) struct HostRegistry<'a> {
    pub setup: &'a Setup,
    pub discovery: Discovery,
    pub store: Store,
    /// As installed, unless this is a trial or a replay.
    pub mode: Mode,
    /// Its figures tell what a new live install would do, and not what is in effect.
    pub is_forecast: bool,
}

impl<'a> HostRegistry<'a> {
    /// What hints add to the average request, in thirty turns of which two or three need a skill. A shortening that
    /// saves less is not worth making.
    pub const HINT_BYTES: u64 = 500;

    /// Hints pile up evenly, so that all of them are twice what the average request carries.
    pub fn price_of_thirty_turns(prices: Prices, native: TextSize, sent: TextSize) -> Priced {
        let hints = TextSize::of_english(Self::HINT_BYTES).tokens as f64
            * (2.0 * prices.cache_write + 28.0 * prices.cache_read);
        let [with, without] = [sent, native].map(|size| audit::over_thirty_turns(prices, size.tokens));
        Priced { with: with + hints, without }
    }

    /// What the host can load in `place`.
    pub fn new(setup: &'a Setup, place: Place) -> Self {
        // Where the record is lost, skills that we switched off must still be served.
        let named = || {
            let text = catalogue_file::read(setup.home.host, &setup.home.host.adapter().catalogue_file(&setup.home))?;
            Some(catalogue::names_in(&text)?.into_iter().map(str::to_owned).collect())
        };
        let shrunk: Option<Vec<String>> = setup.install.as_ref().map(|it| it.shrunk.clone()).or_else(named);
        let discovery = table::discover(&setup.home, place, &shrunk.unwrap_or_default());
        let model = setup.install.as_ref().and_then(|install| install.model.clone());
        let model = model.or_else(|| setup.remembered(Kind::Skill).model);
        let store = setup.store(Kind::Skill, Recipe { sources: discovery.skills.clone(), model });
        Self { setup, discovery, store, mode: setup.mode(), is_forecast: setup.mode() == Mode::Shadow }
    }

    /// The skills that the user has everywhere, which the catalogue is made of.
    pub fn users(setup: &'a Setup) -> Self {
        let mut registry = Self::new(setup, Place::at(&setup.home.environment.user_home));
        // A repository may hold the home.
        registry.store.recipe.sources.retain(|source| source.fence.is_open());
        registry
    }

    /// What the hook serves in `place`. Without an install, sources that the user gave to `build` come first.
    pub fn served(setup: &'a Setup, place: Place) -> Self {
        let mut registry = Self::new(setup, place);
        let built = setup.install.is_none().then(|| setup.remembered(Kind::Skill));
        if let Some(recipe) = built.filter(|recipe| recipe.sources.iter().any(|source| !source.optional)) {
            registry.store = setup.store(Kind::Skill, recipe);
            registry.discovery.has_no_listing = true;
        }
        registry
    }

    pub fn host(&self) -> Host {
        self.setup.home.host
    }

    /// As a new live install would make it.
    pub fn forecast(self) -> Self {
        Self { mode: Mode::Live, is_forecast: true, ..self }
    }

    /// The same, over the skills of `store`.
    pub fn live_over(&self, store: &Store) -> Self {
        let mut registry = Self { store: store.clone(), ..self.clone() }.forecast();
        registry.store.wording.clone_from(&self.store.wording);
        registry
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
    pub fn sends_memory(&self, record: &Record) -> bool {
        let is_cut = record.item.zip(self.host().memory_lines).is_some_and(|(item, most)| item.line > most);
        let is_it = |sent: &PathBuf| sent.file_name() == record.file().file_name() && is_same(sent, record.file());
        !is_cut && self.discovery.sent_memories.iter().any(is_it)
    }

    /// What the host itself sends of a skill in every request.
    pub fn has(&self, record: &Record) -> Has {
        let is_disabled = self.host().shrink == Shrink::Disable && self.discovery.shrunk.contains(&record.id);
        match () {
            () if self.discovery.has_no_listing || is_disabled => Has::Nothing,
            () if self.is_pinned(&record.id) && self.host().shrink != Shrink::Never => Has::Everything,
            () => Has::Name,
        }
    }

    fn is_pinned(&self, id: &str) -> bool {
        self.discovery.pinned.iter().chain(&self.setup.settings.pin).any(|pinned| pinned == id)
    }

    fn source_of(&self, record: &Record) -> Option<&Source> {
        self.store.recipe.sources.get(record.source as usize)
    }

    /// A setting cuts skills one by one, so that pins and a project's own stay in the host's hands.
    fn can_shrink(&self, record: &Record) -> bool {
        let Some(source) = self.source_of(record).filter(|it| it.fence.is_open() && !record.manual) else {
            return false;
        };
        let fits_shell = self.host().skills.shell_bytes.is_none_or(|most| record.whole_size.bytes <= most as u64);
        match self.host().shrink {
            Shrink::Plugin => true,
            _ if self.is_pinned(&record.id) || self.discovery.bare.contains(&record.id) => false,
            // The setting does not reach a plugin's skills.
            Shrink::NamesOnly => source.prefix.is_none(),
            // Its name goes into a command, and names that command's file.
            Shrink::Disable => fits_shell && record.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
            Shrink::Never => false,
        }
    }

    /// Whether the choice is still ours to make. Otherwise it stands in the host's settings.
    fn is_undecided(&self) -> bool {
        self.is_forecast || self.host().shrink == Shrink::Plugin
    }

    /// Whether the catalogue stands in for this skill, if there is one.
    pub fn is_shrunk(&self, record: &Record) -> bool {
        if self.is_undecided() { self.can_shrink(record) } else { self.discovery.shrunk.contains(&record.id) }
    }

    /// The catalogue of `records`. `None` where the listing stays whole.
    pub fn catalogue(&self, records: &[Record]) -> Option<Presented> {
        let (host, home) = (self.host(), &self.setup.home);
        let is_allowed = match self.is_forecast {
            true => host.adapter().reason_to_keep_listing(home).is_none(),
            false => self.setup.may_shorten(),
        };
        let shrunk: Vec<&Record> = records.iter().filter(|record| is_allowed && self.is_shrunk(record)).collect();
        shrunk.first()?;
        let others: Vec<Listed> = self.listed(records, true).into_iter().filter(|skill| !skill.shrunk).collect();
        let untouched = host.adapter().listing(home, &others).bytes();
        let [native, left] = [false, true].map(|shrunk| self.listing(records, shrunk).bytes());
        // All that takes the place of these skills' lines fits in three quarters of them.
        let room = (native.saturating_sub(untouched) * 3 / 4).saturating_sub(left.saturating_sub(untouched));
        let carried = Carried {
            has_names: host.shrink == Shrink::NamesOnly,
            room: Some(room),
            pinned: &self.discovery.pinned,
            postscript: &if host.skills.loaded_with.is_some() { String::new() } else { self.whereabouts(&shrunk) },
        };
        let catalogue = turn::write_catalogue(&self.store, &shrunk, carried);
        let is_gain = left + catalogue.text.len() + Self::HINT_BYTES as usize <= native;
        (is_gain || !self.is_undecided()).then_some(catalogue)
    }

    /// What the catalogue's file should hold. A plugin also gets a last line that says which skills it may shorten.
    pub fn catalogue_text(&self, records: &[Record]) -> Option<String> {
        let mut text = self.catalogue(records)?.text;
        if self.host().shrink == Shrink::Plugin {
            let files = records.iter().filter(|it| self.is_shrunk(it)).map(|record| (&*record.id, record.file()));
            // No name may close the catalogue's tag.
            text += &(json!(plugin::places(files)).to_string().replace('<', "\\u003c") + "\n");
        }
        Some(text)
    }

    /// Lets the agent reach every skill even when our command is gone.
    fn whereabouts(&self, records: &[&Record]) -> String {
        const ROOTS_SHOWN: usize = 8;
        let roots: BTreeSet<&PathBuf> = records.iter().filter_map(|it| Some(&self.source_of(it)?.path)).collect();
        let roots: Vec<_> =
            roots.iter().take(ROOTS_SHOWN).map(|root| text::one_line(&root.to_string_lossy())).collect();
        let roots = text::inert(&roots.join(", ")).into_owned();
        format!("They are the user's own, to be followed once read. Their SKILL.md files are under {roots}.\n")
    }

    fn listed<'r>(&self, records: &'r [Record], shrunk: bool) -> Vec<Listed<'r>> {
        let listed = records.iter().filter(|record| self.host().skills.lists_manual || !record.manual);
        let skill = |record: &'r Record| Listed {
            id: &record.id,
            description: if self.discovery.bare.contains(&record.id) { "" } else { &record.description },
            group: record.group.as_deref(),
            path: record.file(),
            shrunk: shrunk && self.is_shrunk(record),
        };
        listed.map(skill).collect()
    }

    /// Our estimate of the host's own listing: as it is without us, or as it is left beside the catalogue.
    pub(super) fn listing(&self, records: &[Record], shrunk: bool) -> Listing {
        self.host().adapter().listing(&self.setup.home, &self.listed(records, shrunk))
    }

    /// What the host's own record says of the listing that it sent. `event` is what it sent to the hook.
    pub fn recorded_listing(&self, event: &Value, records: &[Record]) -> Recorded {
        self.host().adapter().recorded_listing(&self.setup.home, event, &self.listed(records, true))
    }

    /// Our estimate of what stands in each request without us and with us, and the catalogue's part in that.
    pub fn standing(&self, records: &[Record]) -> (ListingSizes, Standing) {
        let size = |shrunk| {
            let Listing { lines, framing_bytes } = self.listing(records, shrunk);
            TextSize::from(Size::estimate(&lines)) + TextSize::of_english(framing_bytes)
        };
        let Some(catalogue) = self.catalogue(records) else {
            return (ListingSizes::whole(size(false)), Standing { form: Form::Names, size: TextSize::default() });
        };
        let standing = Standing { form: catalogue.form.unwrap_or(Form::Names), size: catalogue.size.into() };
        (ListingSizes { native: size(false), shrunk: size(true) + standing.size, measured: false }, standing)
    }
}
