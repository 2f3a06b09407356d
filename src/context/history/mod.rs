//! Which messages of a long conversation to send with a question, within a budget of o200k tokens.
//!
//! System text, the question and a turn in progress are always sent. A tool call is never parted from its result.

mod basket;
pub(crate) mod compare;
mod conversation;
mod extract;
mod message;
mod summary;

use std::str::FromStr;

use serde::Serialize;

use crate::entry::{Entry, Kind, MemoryFacts};
use crate::index::{self, Counting, Index};
use crate::route::{self, rank};
use crate::text::Size;
use basket::Basket;
pub(crate) use conversation::{Api, Conversation};
use summary::Summaries;
pub(crate) use summary::Summarizer;

pub(crate) const RECENT_TURNS: usize = 3;

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Strategy {
    /// Everything, whatever the budget
    Full,
    /// The latest turns that fit
    Window,
    /// Recent turns, and a summary of the rest in the system text
    Summary,
    /// Recent turns, and the older ones that match the question
    Routed,
}

#[derive(Clone, Copy)]
pub(crate) enum Budget {
    Tokens(u64),
    /// Of the whole conversation.
    Share(f64),
}

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Budget, Self::Err> {
        let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3) && !text.ends_with('%');
        let digits = text.trim_end_matches('%').replace(['k', 'K'], "e3").replace(|c| c == ',' && is_grouped, "");
        let number = digits.parse::<f64>().ok().filter(|number| number.is_finite() && *number > 0.0);
        match number {
            Some(number) if text.ends_with('%') => Ok(Budget::Share(number / 100.0)),
            Some(number) if number < 1.0 => Ok(Budget::Share(number)),
            Some(number) if number.fract() == 0.0 => Ok(Budget::Tokens(number as u64)),
            _ => Err("expected a number of tokens such as 4000, or a share of the conversation such as 24%"),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Selection {
    pub strategy: Strategy,
    pub budget: u64,
    pub tokens: u64,
    pub full_tokens: u64,
    pub over_budget: bool,
    /// The positions, from 0, of the messages that are sent word for word.
    pub kept: Vec<usize>,
    pub summary: Option<String>,
    pub summary_lines_left_out: usize,
    /// Blocks that had no cached summary.
    pub summaries_made: usize,
    /// The question, unless the messages hold it already.
    #[serde(skip)]
    pub added_question: Option<String>,
}

/// Answers any number of questions about one conversation, with one index and one set of summaries.
pub(crate) struct Selector<'a> {
    conversation: &'a Conversation,
    recent_turns: usize,
    index: Option<Index>,
    summaries: Summaries,
}

impl<'a> Selector<'a> {
    pub fn new(conversation: &'a Conversation, recent_turns: usize, summarizer: Summarizer) -> Selector<'a> {
        Selector { conversation, recent_turns, index: None, summaries: Summaries::new(summarizer) }
    }

    /// Without a question, the last user message is the question.
    pub fn select(&mut self, strategy: Strategy, question: Option<&str>, budget: Budget) -> Selection {
        let conversation = self.conversation;
        let is_asked =
            |question: &&str| conversation.is_open() && question.trim() == conversation.last_request().trim();
        let added = question.filter(|question| !question.trim().is_empty() && !is_asked(question));
        let fixed =
            conversation.standing_tokens + added.map_or(0, |text| Size::exact(text).o200k + message::FRAME_TOKENS);
        let steps = 0..conversation.steps.len();
        let full_tokens = fixed + steps.clone().map(|step| conversation.step_tokens(step)).sum::<u64>();
        let budget = match budget {
            Budget::Tokens(tokens) => tokens,
            Budget::Share(share) => (share * full_tokens as f64) as u64,
        };
        let mut basket = Basket::new(conversation, fixed, budget);
        let has_own_turn = added.is_none();
        steps.clone().last().filter(|_| has_own_turn).inspect(|&last| basket.insist(last));
        let recent_turns = self.recent_turns.saturating_add(has_own_turn.into());
        let (mut summary, mut summary_lines_left_out) = (None, 0);
        match strategy {
            _ if strategy == Strategy::Full || full_tokens <= budget => steps.for_each(|step| basket.insist(step)),
            Strategy::Full | Strategy::Window => {}
            Strategy::Summary | Strategy::Routed => {
                // The latest turn comes before anything older.
                basket.take_recent(1, basket.room() / 2);
                basket.take_recent(recent_turns, basket.room() / 3);
                if strategy == Strategy::Summary {
                    (summary, summary_lines_left_out) = self.summaries.fill(conversation, &mut basket);
                } else {
                    for step in self.ranked_steps(added.unwrap_or(conversation.last_request())) {
                        basket.take(step);
                    }
                }
            }
        }
        basket.take_recent(usize::MAX, u64::MAX);
        Selection {
            strategy,
            budget,
            tokens: basket.tokens,
            full_tokens,
            over_budget: basket.tokens > budget,
            kept: basket.positions(),
            summary,
            summary_lines_left_out,
            summaries_made: self.summaries.made,
            added_question: added.map(str::to_owned),
        }
    }

    /// The steps that match, best first. Each is indexed as a memory, in the order written.
    fn ranked_steps(&mut self, question: &str) -> Vec<usize> {
        let conversation = self.conversation;
        let entry = |step: usize| Entry {
            id: format!("#{step}"),
            kind: Kind::Memory,
            body: conversation.in_step(step).map(message::Message::text).collect::<Vec<_>>().join("\n"),
            group: Some("conversation".to_owned()),
            facts: MemoryFacts { date: conversation.in_step(step).find_map(|it| it.date()), ..MemoryFacts::default() },
            ..Entry::default()
        };
        if self.index.is_none() {
            let entries: Vec<Entry> = (0..conversation.steps.len()).map(entry).collect();
            match index::build_plain(Kind::Memory, &entries, Counting::Estimate) {
                Ok(index) => self.index = Some(index),
                Err(stopped) => self.summaries.warnings.push(format!("{stopped}; the latest turns are sent")),
            }
        }
        let query = route::bounded(question);
        let ranking = self.index.as_ref().and_then(|index| rank::rank(index, &query, index.entry_count()).ok());
        ranking.map_or_else(Vec::new, |ranking| ranking.top.iter().map(|(step, _)| *step).collect())
    }

    pub fn warnings(&self) -> &[String] {
        &self.summaries.warnings
    }
}
