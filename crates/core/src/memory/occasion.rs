//! Which memories hold for a request: those that are current, and belong to its user and its project.

use std::path::Path;

use crate::clock::{day_of, now_ms};
use crate::entry::MemoryFacts;
use crate::index::Record;
use crate::route::Why;
use crate::{files, text};

/// When and where a request is made.
pub struct Occasion<'a> {
    /// `YYYY-MM-DD`.
    pub today: String,
    /// A user, or a project's name or folder. An empty one, as from an unset variable, is nobody's.
    pub scope: Option<&'a str>,
    /// All worktrees of a repository are one project.
    main_checkout: Option<String>,
}

impl<'a> Occasion<'a> {
    /// On `day`, or else today.
    pub fn new(day: Option<&str>, scope: Option<&'a str>) -> Occasion<'a> {
        let today = day.map_or_else(|| day_of(now_ms()), str::to_owned);
        let folder = scope.map(Path::new).filter(|path| path.is_dir()).and_then(|path| std::path::absolute(path).ok());
        let main_checkout = folder.and_then(|it| files::main_checkout(&it)).map(|it| it.to_string_lossy().into_owned());
        Occasion { today, scope, main_checkout }
    }

    /// Why this memory may not be offered here and now.
    pub fn objection(&self, record: &Record) -> Option<Why> {
        let MemoryFacts { scope, superseded_by, superseded_in, expires, .. } = record.facts.as_deref()?;
        let has_passed = |day: &String| day.parse::<jiff::civil::Date>().is_ok() && *day < self.today;
        let is_here =
            |own: &str| self.scope.into_iter().chain(self.main_checkout.as_deref()).any(|it| is_among(own, it));
        let is_elsewhere = |project: &Option<String>| self.scope.and(project.as_deref()).is_some_and(|it| !is_here(it));
        if record.belongs_to_another(self.scope) || is_elsewhere(scope) {
            Some(Why::OtherProject)
        } else if superseded_by.is_some() && !is_elsewhere(superseded_in) {
            Some(Why::Superseded)
        } else {
            expires.as_ref().is_some_and(has_passed).then_some(Why::Expired)
        }
    }

    /// Whether it may be offered unasked.
    pub fn admits(&self, record: &Record) -> bool {
        !record.manual && self.objection(record).is_none()
    }
}

/// A memory may belong to several projects.
fn is_among(own: &str, asked: &str) -> bool {
    is_same_project(own, asked) || own.split(',').any(|one| is_same_project(one.trim(), asked))
}

/// Either side may be a name or a folder, and Claude Code names a project by its path with `-` for every separator.
fn is_same_project(own: &str, asked: &str) -> bool {
    let flat = |path: &str| -> String {
        path.trim_end_matches(['/', '\\']).chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
    };
    let is_path = |text: &str| text.contains(['/', '\\']);
    let is_flat = |text: &str| !is_path(text) && (text.starts_with('-') || text.get(1..3) == Some("--"));
    let folders =
        |path: &str| path.split(['/', '\\']).filter(|name| !name.is_empty()).map(text::fold_name).collect::<Vec<_>>();
    let (own_folders, asked_folders) = (folders(own), folders(asked));
    match (is_path(own), is_path(asked)) {
        _ if own_folders == asked_folders => true,
        (_, true) if is_flat(own) => asked
            .match_indices(['/', '\\'])
            .map(|(end, _)| &asked[..end])
            .chain([asked])
            .any(|above| flat(above) == own),
        (_, false) if is_flat(own) => {
            asked.is_ascii() && own.to_lowercase().ends_with(&format!("-{}", flat(asked).to_lowercase()))
        }
        // The name of a home folder is a person's.
        (false, true) if is_only_home(&own_folders, &asked_folders) => false,
        (_, true) => !own_folders.is_empty() && asked_folders.windows(own_folders.len()).any(|run| run == own_folders),
        (_, false) => own_folders.last() == asked_folders.last(),
    }
}

fn is_only_home(name: &[String], folders: &[String]) -> bool {
    let Some(homes) = folders.iter().take(2).position(|folder| folder == "home" || folder == "users") else {
        return false;
    };
    folders.len() > homes + 2 && !folders[homes + 2..].iter().any(|folder| name.contains(folder))
}

#[cfg(test)]
mod tests {
    use super::is_same_project;

    #[test]
    fn a_project_is_known_by_its_name_or_its_folder() {
        let same = [
            ("Atlas", "atlas"),
            ("atlas", "/work/atlas/src"),
            ("atlas", r"C:\work\atlas"),
            ("/work/atlas", "/work/atlas/src/"),
            ("atlas", "/home/atlas/atlas"),
            ("/work/atlas", "atlas"),
            ("-work-my-app", "/work/my_app/src"),
            ("-work-my-app", "my-app"),
            ("C--work-atlas", r"C:\work\atlas"),
        ];
        same.iter().for_each(|(own, asked)| assert!(is_same_project(own, asked), "{own} {asked}"));
        let other = [
            ("atlas", "atlas-web"),
            ("atlas", "/home/atlas/work/harbor"),
            ("atlas", "/work/atlas-web"),
            ("/work/atlas", "/play/atlas"),
            ("-work-atlas", "/work/atlas-web"),
            ("-work-atlas", "harbor"),
        ];
        other.iter().for_each(|(own, asked)| assert!(!is_same_project(own, asked), "{own} {asked}"));
    }
}
