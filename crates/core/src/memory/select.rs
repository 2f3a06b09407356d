//! Which memories a request gets: those that match it, are current, belong to its project, and that it does not overrule.

use super::overrule;
use crate::clock::{day_of, now_ms};
use crate::entry::{Kind, MemoryFacts};
use crate::index::{Damaged, Index, Record, Totals};
use crate::route::{self, Choice, LeftOut, Offer, Outcome, Query, Reason, Via, Why};
use crate::settings::Settings;
use crate::text;

/// How far down the ranking to look. It leaves room for outdated memories and other projects'.
const DEPTH: usize = 64;
/// A longer chain of corrections is a cycle.
const LONGEST_CHAIN: usize = 64;

/// When and where a request is made.
pub struct Occasion<'a> {
    /// `YYYY-MM-DD`.
    pub today: String,
    /// A project's name or folder.
    pub scope: Option<&'a str>,
}

impl<'a> Occasion<'a> {
    /// On `day`, or else today.
    pub fn new(day: Option<&str>, scope: Option<&'a str>) -> Occasion<'a> {
        let today = day.map_or_else(|| day_of(now_ms()), str::to_owned);
        Occasion { today, scope: scope.filter(|scope| !scope.trim().is_empty()) }
    }

    /// Why this memory may not be offered here and now.
    pub fn objection(&self, record: &Record) -> Option<Why> {
        let MemoryFacts { scope, superseded_by, superseded_in, expires, .. } = record.facts.as_deref()?;
        let has_passed = |day: &String| day.parse::<jiff::civil::Date>().is_ok() && *day < self.today;
        let is_elsewhere = |project: &Option<String>| {
            project.as_deref().zip(self.scope).is_some_and(|(own, asked)| !is_among(own, asked))
        };
        if is_elsewhere(scope) {
            Some(Why::OtherProject)
        } else if superseded_by.is_some() && !is_elsewhere(superseded_in) {
            Some(Why::Superseded)
        } else {
            expires.as_ref().is_some_and(has_passed).then_some(Why::Expired)
        }
    }

    /// The full listing of what is current here. Its cost is still compared with that of every memory.
    pub fn listing(&self, records: &[Record], reason: Option<Reason>) -> Choice {
        let current = records.iter().filter(|record| self.objection(record).is_none()).cloned().collect();
        Choice { totals: Totals::of(Kind::Memory, records), ..Choice::everything(Kind::Memory, current, reason) }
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

pub fn select(index: &Index, asked: Query, occasion: &Occasion, settings: &Settings) -> Result<Choice, Damaged> {
    let records = index.records()?;
    let overruled = overruled(index, asked.text, occasion, settings)?;
    let topic = overrule::topic(&route::bounded(asked.text));
    let (mut offers, mut left_out) = current_matches(index, &topic, &overruled, occasion, settings)?;
    // The ranker alone knows whether its best match is good enough to stand for the request.
    let verdict =
        route::choose(index, Query { text: &topic, with_pins: false, today: &occasion.today, ..asked }, settings)?;
    if verdict.outcome != Outcome::Hit {
        offers.clear();
    }
    let room = settings.memory.max_candidates.max(1).min(offers.len());
    left_out.extend(offers.drain(room..).map(|offer| LeftOut { id: offer.record.id, why: Why::NoRoom }));
    left_out.extend(overruled.iter().map(|id| LeftOut { id: id.clone(), why: Why::Overruled }));

    let mut add = |offer: Offer| {
        let id = &offer.record.id;
        if occasion.objection(&offer.record).is_none() && !overruled.contains(id) {
            match offers.iter().position(|known| known.record.id == *id) {
                None => offers.push(offer),
                Some(at) if offer.candidate.via == Via::Pin => offers[at].candidate.via = Via::Pin,
                Some(_) => {}
            }
        }
    };
    let has_phase = verdict.offers.iter().any(|offer| offer.candidate.via == Via::Phase);
    if room == 0 && !has_phase {
        return Ok(Choice { left_out, confidence: verdict.confidence, ..occasion.listing(&records, verdict.reason) });
    }
    verdict
        .offers
        .into_iter()
        .filter(|offer| matches!(offer.candidate.via, Via::Phase | Via::Requirement))
        .for_each(&mut add);
    let rules = rules_alone(&records, occasion, settings);
    rules.offers.iter().cloned().for_each(add);
    Ok(Choice { offers, left_out, confidence: verdict.confidence, ..rules })
}

/// The standing rules, which come with every shortlist.
pub fn rules_alone(records: &[Record], occasion: &Occasion, settings: &Settings) -> Choice {
    let rules = records.iter().filter(|record| is_rule(record, settings) && occasion.objection(record).is_none());
    let offer = |record: &Record| Offer::new(Kind::Memory, record.clone(), Via::Pin, 0.0, Default::default());
    Choice::hit(Kind::Memory, rules.map(offer).collect(), Totals::of(Kind::Memory, records))
}

fn is_rule(record: &Record, settings: &Settings) -> bool {
    !record.manual && (record.facts.as_ref().is_some_and(|facts| facts.pinned) || settings.pin.contains(&record.id))
}

/// The good matches that may be offered, best first, and those that may not.
///
/// A superseded match hands its place to its correction, since people ask in the words of the old fact.
fn current_matches(
    index: &Index,
    query: &str,
    overruled: &[String],
    occasion: &Occasion,
    settings: &Settings,
) -> Result<(Vec<Offer>, Vec<LeftOut>), Damaged> {
    let query = Query { text: query, today: &occasion.today, ..Query::default() };
    let ranking = route::search(index, query, DEPTH.max(settings.memory.max_candidates.saturating_mul(2)))?;
    let (mut offers, mut left_out) = (Vec::<Offer>::new(), Vec::new());
    let best = ranking.first().map_or(0.0, |offer| offer.candidate.score);
    for mut offer in ranking {
        // What may not be offered lowers the bar for the rest, but by one step at most: the request may be about it alone.
        let best_current = offers.first().map_or(best * settings.memory.keep_ratio, |first| first.candidate.score);
        if offer.candidate.score < best_current * settings.memory.keep_ratio {
            break;
        }
        if let Some(why) = occasion.objection(&offer.record) {
            left_out.push(LeftOut { id: offer.record.id.clone(), why });
            let correction = if why == Why::Superseded { correction_of(index, &offer.record)? } else { None };
            let Some(record) = correction.filter(|record| occasion.objection(record).is_none()) else { continue };
            offer.candidate.id.clone_from(&record.id);
            offer.record = record;
        }
        if !overruled.contains(&offer.record.id) && offers.iter().all(|known| known.record.id != offer.record.id) {
            offers.push(offer);
        }
    }
    Ok((offers, left_out))
}

fn correction_of(index: &Index, record: &Record) -> Result<Option<Record>, Damaged> {
    let mut latest = record.clone();
    for _ in 0..LONGEST_CHAIN {
        let Some(id) = latest.facts.as_ref().and_then(|facts| facts.superseded_by.clone()) else {
            return Ok(Some(latest).filter(|latest| !latest.manual));
        };
        match index.named(&id)?.into_iter().next() {
            Some((_, next)) if next.id == id => latest = next,
            _ => break,
        }
    }
    Ok(None)
}

/// For each part of the request that changes an instruction, the memory that it is most likely about.
///
/// A standing rule is never set aside: a guess from keywords must not be able to switch off a safeguard.
fn overruled(index: &Index, query: &str, occasion: &Occasion, settings: &Settings) -> Result<Vec<String>, Damaged> {
    let mut ids = Vec::new();
    for change in overrule::changes(&route::bounded(query)).iter().map(|change| overrule::topic(change)) {
        // A change that no memory clearly fits is about something else.
        if route::choose(index, Query { text: &change, ..Query::default() }, settings)?.outcome != Outcome::Hit {
            continue;
        }
        let about = current_matches(index, &change, &[], occasion, settings)?.0.into_iter().next();
        let about = about.filter(|offer| offer.candidate.via != Via::Name && !is_rule(&offer.record, settings));
        ids.extend(about.map(|offer| offer.record.id).filter(|id| !ids.contains(id)));
    }
    Ok(ids)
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
