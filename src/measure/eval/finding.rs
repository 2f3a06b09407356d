//! One thing that the keeper of a registry should change.

use serde::Serialize;

/// From worst to mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Concern {
    Lost,
    /// The file gives no skill, or one that hosts pass over.
    Broken,
    Steal,
    Unfindable,
    Miss,
    Duplicate,
    /// The file was read, though not as written.
    Malformed,
    Vague,
}

#[derive(Serialize)]
pub(crate) struct Finding {
    pub kind: Concern,
    /// For a file that gives no skill, its path within its source.
    pub skill: String,
    pub file: String,
    /// Leads up to `others`, if there are any.
    pub problem: &'static str,
    pub others: Vec<String>,
    /// The request of a test, or what is wrong with a file.
    pub detail: Option<String>,
    pub remedy: &'static str,
    /// It is not in the baseline, and the change is to blame.
    pub new: bool,
}

impl Finding {
    pub fn new(kind: Concern, skill: &str, problem: &'static str, remedy: &'static str) -> Finding {
        let (skill, file) = (skill.to_owned(), String::new());
        Finding { kind, skill, file, problem, others: Vec::new(), detail: None, remedy, new: false }
    }

    /// The request, if a test gave this finding.
    pub fn request(&self) -> Option<&str> {
        self.detail.as_deref().filter(|_| matches!(self.kind, Concern::Steal | Concern::Miss))
    }

    pub fn twins(&self) -> &[String] {
        if self.kind == Concern::Duplicate { &self.others } else { &[] }
    }

    /// All text that is not ours goes through `quote`.
    pub fn describe(&self, quote: fn(&str) -> String) -> String {
        let others =
            if self.others.is_empty() { String::new() } else { format!(" {}", some_of(&self.others, 3, quote)) };
        let detail = self.detail.as_deref().map(|detail| format!(": {}", quote(detail))).unwrap_or_default();
        format!("{}{others}{detail}", self.problem)
    }
}

/// "a, b, and 3 more".
pub(crate) fn some_of(items: &[impl AsRef<str>], most: usize, quote: fn(&str) -> String) -> String {
    let more = (items.len() > most).then(|| format!("and {} more", items.len() - most));
    items.iter().take(most).map(|item| quote(item.as_ref())).chain(more).collect::<Vec<_>>().join(", ")
}
