//! The four strategies at one budget, on labelled questions.

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::{Budget, Conversation, RECENT_TURNS, Selector, Strategy, Summarizer};
use crate::error::Result;
use crate::measure::eval::cases::CaseFile;
use crate::metrics::case::Case;
use crate::metrics::interval::Estimate;
use crate::{files, limits, text};

const STRATEGIES: [Strategy; 4] = [Strategy::Full, Strategy::Window, Strategy::Summary, Strategy::Routed];

#[derive(Serialize)]
pub(crate) struct Comparison {
    pub cases: usize,
    pub strategies: Vec<Score>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Score {
    pub strategy: Strategy,
    pub tokens: Option<Estimate>,
    /// Tokens, over those of the whole conversation.
    pub load: Option<Estimate>,
    /// The mean share of a question's required messages that are sent word for word.
    pub evidence_recall: Option<Estimate>,
    /// The same over all required messages, so that a question with many counts for more.
    pub pooled_evidence_recall: Option<Estimate>,
    /// Keywords of what was decided, found in what is sent.
    pub what_recall: Option<Estimate>,
    pub why_recall: Option<Estimate>,
}

/// What one strategy did for one case.
struct Mark {
    strategy: Strategy,
    tokens: u64,
    full_tokens: u64,
    evidence: Vec<bool>,
    what: Vec<bool>,
    why: Vec<bool>,
}

pub(crate) fn compare(path: &Path, file: &CaseFile, budget: Budget, summarizer: &Summarizer) -> Result<Comparison> {
    let conversations = Conversation::parse_all(&files::read_text(path, limits::DATA_FILE_BYTES)?, path)?;
    let mut questions: Vec<Vec<(&Case, Vec<usize>)>> = vec![Vec::new(); conversations.len()];
    for case in &file.cases {
        let is_only = conversations.len() == 1 && (case.group.is_none() || conversations[0].id().is_none());
        let at = conversations.iter().position(|it| is_only || (case.group.is_some() && it.id() == case.group));
        let group = case.group.as_deref().unwrap_or_default();
        let no_group = || format!("no conversation has the id {group:?}; set the case's `group` to one that has");
        let at = at.ok_or_else(|| file.error_at(case, group, no_group()))?;
        let position = |id: &String| {
            let unknown = || file.error_at(case, id, format!("its conversation has no message {id:?}; correct the id"));
            conversations[at].position_of(id).ok_or_else(unknown)
        };
        questions[at].push((case, case.required.iter().map(position).collect::<Result<_>>()?));
    }
    let run = |(conversation, questions): (&Conversation, &Vec<(&Case, Vec<usize>)>)| {
        let mut selector = Selector::new(conversation, RECENT_TURNS, summarizer.clone());
        let trials = questions.iter().flat_map(|question| STRATEGIES.map(|strategy| (question, strategy)));
        let marks = trials.map(|((case, required), strategy)| mark(&mut selector, strategy, case, required, budget));
        (marks.collect::<Vec<Mark>>(), selector.warnings().to_vec())
    };
    let (marks, warnings): (Vec<_>, Vec<_>) = conversations.par_iter().zip(&questions).map(run).unzip();
    let of = |strategy| score(strategy, marks.iter().flatten().filter(move |mark| mark.strategy == strategy));
    Ok(Comparison { cases: file.cases.len(), strategies: STRATEGIES.map(of).into(), warnings: warnings.concat() })
}

fn mark(selector: &mut Selector, strategy: Strategy, case: &Case, required: &[usize], budget: Budget) -> Mark {
    let selection = selector.select(strategy, Some(&case.query), budget);
    let fold = |words: &str| text::fold_name(&text::one_line(words));
    // The question is left out: a keyword in it would be found whatever was kept.
    let sent = std::cell::LazyCell::new(|| {
        let messages = selection.kept.iter().map(|&at| selector.conversation.messages[at].text());
        fold(&messages.chain(selection.summary.clone()).collect::<Vec<_>>().join("\n"))
    });
    let found = |list| case.list(list).iter().map(|keyword| sent.contains(&fold(keyword))).collect();
    Mark {
        strategy,
        tokens: selection.tokens,
        full_tokens: selection.full_tokens,
        evidence: required.iter().map(|at| selection.kept.binary_search(at).is_ok()).collect(),
        what: found("what"),
        why: found("why"),
    }
}

fn score<'a>(strategy: Strategy, marks: impl Iterator<Item = &'a Mark> + Clone) -> Score {
    let pooled = |of: fn(&Mark) -> &Vec<bool>| Estimate::share_of(marks.clone().flat_map(of).copied());
    let share = |found: &[bool]| found.iter().filter(|&&it| it).count() as f64 / found.len() as f64;
    let with_evidence = marks.clone().filter(|mark| !mark.evidence.is_empty());
    let evidence_recall = Estimate::mean(with_evidence.map(|mark| share(&mark.evidence)));
    Score {
        strategy,
        tokens: Estimate::mean(marks.clone().map(|mark| mark.tokens as f64)),
        load: Estimate::mean(marks.clone().map(|mark| mark.tokens as f64 / mark.full_tokens.max(1) as f64)),
        evidence_recall: evidence_recall.map(|recall| recall.map(|share| share.min(1.0))),
        pooled_evidence_recall: pooled(|mark| &mark.evidence),
        what_recall: pooled(|mark| &mark.what),
        why_recall: pooled(|mark| &mark.why),
    }
}
