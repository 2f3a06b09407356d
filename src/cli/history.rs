//! `skillroute history`, and the table of `eval --history`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::common::{self, Global};
use super::output::{self, grouped};
use crate::context::history::compare::Comparison;
use crate::context::history::{Api, Budget, Conversation, RECENT_TURNS, Selector, Strategy, Summarizer};
use crate::metrics::interval::Estimate;
use crate::{files, limits};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillroute history chat.json --question \"why did we drop printing?\" --budget 4000"
)]
pub(super) struct Args {
    /// Messages in OpenAI's or Anthropic's shape, as a list or a whole request; `-` is standard input
    messages: PathBuf,
    /// Added as the last message [default: the last user message]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Option<String>,
    /// In o200k tokens, or as a share of the conversation such as 24%; only `full` needs none
    #[arg(long, value_name = "TOKENS")]
    budget: Option<Budget>,
    #[arg(long, value_enum, default_value = "routed")]
    strategy: Strategy,
    /// Turns before the question that `summary` and `routed` keep, as far as their share of the budget allows
    #[arg(long, value_name = "TURNS", default_value_t = RECENT_TURNS)]
    recent: usize,
    #[command(flatten)]
    summarizer: SummarizerArgs,
    /// The API that the messages are for [default: guessed from them]
    #[arg(long, value_enum)]
    shape: Option<Api>,
    /// Print the figures too, with the messages under `send`
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct SummarizerArgs {
    /// A program, run without a shell, that reads turns on standard input and prints their summary
    #[arg(long, value_name = "COMMAND")]
    pub summarizer: Option<String>,
    /// How long it may take for one block of turns
    #[arg(long, value_name = "SECONDS", default_value_t = 120, requires = "summarizer")]
    summarizer_timeout: u64,
}

impl SummarizerArgs {
    pub fn resolve(&self, global: &Global) -> Result<Summarizer> {
        // Windows paths hold backslashes, which would be read as escapes.
        let words = |line: &String| shlex::split(&if cfg!(windows) { line.replace('\\', "/") } else { line.clone() });
        let command = self.summarizer.as_ref().map(|line| words(line).filter(|words| !words.is_empty()));
        Ok(Summarizer {
            command: command.unwrap_or(Some(Vec::new())).context("--summarizer is empty or has an unclosed quote")?,
            timeout: Duration::from_secs(self.summarizer_timeout),
            cache: global.folder().ok().map(|folder| folder.join("summaries")),
        })
    }
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let whole = (args.strategy == Strategy::Full).then_some(Budget::Share(1.0));
    let budget = args.budget.or(whole).context("give --budget, such as 4000 or 24%")?;
    let summarizes = args.strategy == Strategy::Summary;
    ensure!(summarizes || args.summarizer.summarizer.is_none(), "--summarizer needs --strategy summary");
    let mut conversation = read(&args.messages)?;
    conversation.api = args.shape.unwrap_or(conversation.api);
    let mut selector = Selector::new(&conversation, args.recent, args.summarizer.resolve(global)?);
    let selection = selector.select(args.strategy, args.question.as_deref(), budget);
    output::warn(selector.warnings());
    output::warn(selection.over_budget.then(|| {
        format!("what has to be sent takes {} tokens, over the budget of {}", selection.tokens, selection.budget)
    }));
    let left_out = selection.summary_lines_left_out;
    output::warn((left_out > 0).then(|| format!("{left_out} lines of the summary did not fit the budget")));
    let send =
        conversation.document(&selection.kept, selection.summary.as_deref(), selection.added_question.as_deref());
    if !args.json {
        return output::print_json(&send);
    }
    let mut report = serde_json::to_value(&selection)?;
    report["send"] = send;
    output::print_json(&report)
}

fn read(path: &Path) -> Result<Conversation> {
    let (text, name) = if path == Path::new("-") {
        (common::read_stdin(limits::DATA_FILE_BYTES)?, Path::new("standard input"))
    } else {
        (files::read_text(path, limits::DATA_FILE_BYTES)?, path)
    };
    match <[Conversation; 1]>::try_from(Conversation::parse_all(&text, name)?) {
        Ok([only]) => Ok(only),
        Err(all) => bail!("{}: holds {} conversations; give one", name.display(), all.len()),
    }
}

pub(super) fn describe(comparison: &Comparison) -> String {
    let row = |cells: [String; 7]| {
        let figures: String = cells[1..].iter().map(|cell| format!("{cell:>10}")).collect();
        format!("{:<9}{figures}\n", cells[0])
    };
    let percent = |figure: Option<Estimate>| figure.map_or("-".to_owned(), |it| format!("{:.1}%", 100.0 * it.value));
    let mut text = row(["strategy", "tokens", "of full", "evidence", "pooled", "what", "why"].map(str::to_owned));
    for score in &comparison.strategies {
        text += &row([
            score.strategy.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default(),
            grouped(score.tokens.map_or(0.0, |tokens| tokens.value.round())),
            percent(score.load),
            percent(score.evidence_recall),
            percent(score.pooled_evidence_recall),
            percent(score.what_recall),
            percent(score.why_recall),
        ]);
    }
    text + &format!(
        "\n{} questions. Evidence is the required messages sent word for word: the mean by question, then pooled.\n\
         What and why are keywords found in the messages or the summary.\n",
        comparison.cases
    )
}
