//! `skillroute build`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::common::Global;
use super::output::{self, ProgressLine, grouped};
use super::sources::{self, SourceReport};
use crate::entry::Kind;
use crate::error::{Action, Note};
use crate::settings::Settings;
use crate::source::{self, Reading, Source};
use crate::state::remembered::{self, Recipe};
use crate::store::{self, Store};
use crate::{files, hosts};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute build ~/.agents/skills tools.json --memory ~/notes")]
pub(super) struct Args {
    /// A tree of SKILL.md files, a registry file, tool JSON or JSON Lines [default: the remembered or discovered ones]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// A folder of notes, or a file of memories; repeatable
    #[arg(long, value_name = "PATH")]
    memory: Vec<PathBuf>,
    /// Add each entry's nearest words, by a sentence encoder from Hugging Face or a folder
    #[arg(long, value_name = "NAME|DIR")]
    model: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// One kind's sources, each with what it holds of that kind.
#[derive(Default)]
struct Plan {
    recipe: Recipe,
    readings: Vec<Reading>,
}

#[derive(Default, Serialize)]
struct Report {
    indexes: Vec<Built>,
    sources: Vec<SourceReport>,
    notes: Vec<Note>,
}

#[derive(Serialize)]
struct Built {
    kind: Kind,
    entries: usize,
    #[serde(rename = "manual_entries")]
    manual: usize,
    path: PathBuf,
    index_bytes: usize,
    full_bytes: u64,
    full_tokens_cl100k: u64,
    full_tokens: u64,
    estimated: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let folder = global.folder()?;
    let settings = global.settings()?;
    let given = args.sources.iter().map(Source::new).chain(args.memory.iter().map(Source::memory));
    let given: Vec<Source> = given.collect();
    given.iter().try_for_each(Source::require)?;
    files::create_private_folder(&folder)?;
    let mut report = Report::default();
    let plans =
        if given.is_empty() { remembered_plans(&folder, &mut report)? } else { plans_for(given, &folder, &mut report) };
    if plans.is_empty() {
        output::warn(&report.notes);
        bail!("found nothing to index; pass a folder of SKILL.md files, a registry file or tool JSON");
    }
    for (kind, plan) in plans {
        let mut store = global.equip(Store::new(&folder, kind, []).with_recipe(plan.recipe))?;
        if let Some(model) = &args.model {
            store = store.with_model(model);
        }
        let built = build(&store, plan.readings, &mut report);
        report.indexes.push(built.inspect_err(|_| output::warn(&report.notes))?);
    }
    output::warn(unknown_ids(&folder, &settings));
    if args.json { output::print_json(&report) } else { print(&report) }
}

/// One settings file serves every kind, so only here can an id be told to be nobody's.
fn unknown_ids(folder: &Path, settings: &Settings) -> Vec<String> {
    let lists = settings.phases.values().chain(settings.requires.values()).chain([&settings.pin]);
    let mut ids: BTreeSet<&String> = lists.flatten().chain(settings.requires.keys()).collect();
    ids.extend(settings.aliases.keys().filter(|id| !id.contains('*')));
    let stores = Kind::ALL.into_iter().filter_map(|kind| Store::remembered(folder, kind).ok());
    for index in stores.filter_map(|store| store.saved()) {
        ids.retain(|id| index.named(id).is_ok_and(|found| found.is_empty()));
    }
    ids.into_iter()
        .map(|id| format!("the settings name {id:?}, which is not indexed here; check its spelling"))
        .collect()
}

fn remembered_plans(folder: &Path, report: &mut Report) -> Result<BTreeMap<Kind, Plan>> {
    let recipes = remembered::recipes(folder)?;
    if recipes.is_empty() {
        return Ok(plans_for(hosts::discover_everything(&std::env::current_dir()?), folder, report));
    }
    let plan =
        |recipe: Recipe| Plan { readings: recipe.sources.iter().map(|s| source::read(s, folder)).collect(), recipe };
    Ok(recipes.into_iter().map(|(kind, recipe)| (kind, plan(recipe))).collect())
}

/// Reads each source once, and hands it to every kind that it holds.
fn plans_for(sources: Vec<Source>, folder: &Path, report: &mut Report) -> BTreeMap<Kind, Plan> {
    let mut plans: BTreeMap<Kind, Plan> = BTreeMap::new();
    for source in sources {
        let mut reading = source::read(&source, folder);
        report.notes.append(&mut reading.notes);
        let mut by_kind: BTreeMap<Kind, Vec<_>> = BTreeMap::new();
        for entry in reading.entries.drain(..) {
            by_kind.entry(entry.kind).or_default().push(entry);
        }
        let is_refused = reading.vanished.is_some() && !source.optional;
        if by_kind.is_empty() && !is_refused && (source.memory || source.path.is_dir()) {
            // An empty folder is remembered, since entries may be added to it.
            by_kind.insert(if source.memory { Kind::Memory } else { Kind::Skill }, Vec::new());
            if !source.optional && source.path.is_dir() {
                report.notes.push(Note::skipped(&source.path, why_empty(&source)));
            }
        }
        if by_kind.contains_key(&Kind::Memory) && !source.memory && source.path.is_dir() {
            let reason = "only its JSON and YAML files were read; pass it with --memory to index its notes too";
            report.notes.push(Note::lenient(&source.path, reason));
        }
        for (kind, entries) in by_kind {
            let plan = plans.entry(kind).or_default();
            if !plan.recipe.sources.contains(&source) {
                plan.recipe.sources.push(source.clone());
                plan.readings.push(Reading { entries, ..reading.clone() });
            }
        }
    }
    plans
}

fn why_empty(source: &Source) -> &'static str {
    let mut files = std::fs::read_dir(&source.path).into_iter().flatten().flatten().map(|file| file.path());
    if !source.memory && files.any(|file| file.extension().is_some_and(|extension| extension == "md")) {
        "holds no entries yet, since of its Markdown only a SKILL.md is read; pass any other skill or registry by its \
         name, or notes with --memory"
    } else {
        "holds no entries yet; any added later will be found"
    }
}

fn build(store: &Store, readings: Vec<Reading>, report: &mut Report) -> Result<Built> {
    let formats: Vec<_> = readings.iter().map(|reading| reading.formats.clone()).collect();
    let mut registry = source::combine(store.kind, &store.recipe.sources, readings, &store.settings.exclude)?;
    // A source of several kinds is read for each.
    let known: HashSet<String> = report.notes.iter().map(Note::to_string).collect();
    report.notes.extend(registry.notes.drain(..).filter(|note| !known.contains(&note.to_string())));
    report.sources.extend(sources::reports(store.kind, &store.recipe.sources, &formats, &registry.entries));
    let progress = ProgressLine::new();
    let store::Built { index, notes } = store.build(&registry, &|step| progress.show(step))?;
    output::warn(&registry.vanished);
    notes.iter().for_each(|note| output::tell(format_args!("note: {note}")));
    let totals = index.meta().totals;
    let built = Built {
        kind: store.kind,
        entries: index.entry_count(),
        manual: index.entry_count() - totals.listed as usize,
        path: store.index_path(),
        index_bytes: index.file_bytes().len(),
        full_bytes: totals.full.bytes,
        full_tokens_cl100k: totals.full.cl100k,
        full_tokens: totals.full.o200k,
        estimated: totals.full.estimated,
    };
    // The process is about to end, and freeing every string one by one is a tenth of a large build.
    std::mem::forget(registry);
    Ok(built)
}

fn print(report: &Report) -> Result<()> {
    let is_fault = |note: &&Note| !matches!(note.action, Action::Merged | Action::Excluded | Action::Unindexed);
    output::warn(report.notes.iter().filter(is_fault));
    report.notes.iter().filter(|note| !is_fault(note)).for_each(|note| output::tell(format_args!("note: {note}")));
    let mut text = String::new();
    for built in &report.indexes {
        text += &format!(
            "indexed {}{}: sending {} costs {} bytes, {}{} tokens (cl100k: {}); the index is {} bytes\n",
            built.kind.counted(built.entries),
            if built.manual > 0 { format!(" ({} manual-only)", built.manual) } else { String::new() },
            if built.kind == Kind::Tool { "every schema" } else { "the full listing" },
            grouped(built.full_bytes),
            if built.estimated { "about " } else { "" },
            grouped(built.full_tokens),
            grouped(built.full_tokens_cl100k),
            grouped(built.index_bytes),
        );
    }
    text += &sources::in_words(&report.sources);
    let labels = [
        (Action::Merged, "merged as exact copies"),
        (Action::Renamed, "given qualified ids"),
        (Action::Excluded, "excluded"),
        (Action::Lenient, "read leniently"),
        (Action::Skipped, "skipped"),
    ];
    let counted = labels.iter().filter_map(|(action, label)| {
        let count = report.notes.iter().filter(|note| note.action == *action).count();
        (count > 0).then(|| format!("{} {label}", grouped(count)))
    });
    let summary = counted.collect::<Vec<_>>().join(", ");
    output::print(&if summary.is_empty() { text } else { format!("{text}{summary}\n") })
}
