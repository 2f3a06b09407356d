//! Each step from a request to a verdict, on indexes built in memory.

use super::cut::{self, Verdict};
use super::named::{bounded, mentions};
use super::query::QueryWords;
use super::rank::rank;
use super::word::Word;
use crate::entry::{Entry, Kind};
use crate::index::{Counting, Index, build_plain};
use crate::limits;
use crate::settings::ranking::RankingSettings;

const HARBOUR: [&str; 4] =
    ["Write the tide report", "Resize photos and thumbnails", "Schedule crane maintenance", "Translate customs forms"];

fn index_of(descriptions: &[&str]) -> Index {
    let entry =
        |(at, text): (usize, &&str)| Entry { id: at.to_string(), description: (*text).into(), ..Entry::default() };
    let entries: Vec<Entry> = descriptions.iter().enumerate().map(entry).collect();
    build_plain(Kind::Skill, &entries, Counting::Estimate).unwrap()
}

fn read(request: &str) -> QueryWords {
    QueryWords::read(request, &index_of(&HARBOUR)).unwrap()
}

fn word<'a>(query: &'a QueryWords, text: &str) -> &'a Word {
    query.words.iter().find(|word| word.text == text).unwrap()
}

#[test]
fn a_word_counts_once_and_knows_its_clauses() {
    let query = read("Resize the photos, then print the photo");
    assert_eq!(query.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>(), ["resize", "photos", "print"]);
    assert_eq!((query.clause_count, word(&query, "resize").clauses, word(&query, "photos").clauses), (2, 0b01, 0b11));
}

#[test]
fn common_and_pasted_words_weigh_less() {
    let query = read("make sourdough\n```\nbarnacle\n```");
    assert!(word(&query, "make").weight < word(&query, "sourdough").weight);
    assert!(word(&query, "barnacle").pasted && word(&query, "barnacle").weight < word(&query, "make").weight);
    assert!(!word(&read("```\nbarnacle\n```"), "barnacle").pasted);
    assert!(read("thanks, looks good").is_chat && !query.is_chat);
}

#[test]
fn a_slash_names_an_entry_but_a_path_does_not() {
    let names = |query: &str, name: &str| mentions(query).concat().contains(&name);
    assert!(names("run /tide-report.", "tide-report") && names("이걸/tide로 해줘", "tide") && names("`tide`", "tide"));
    assert!(!names("open docs/tide now", "tide") && !names("see https://tide now", "tide"));
}

#[test]
fn an_overlong_request_keeps_both_ends() {
    let request = format!("first {} last", "가".repeat(limits::QUERY_BYTES));
    let kept = bounded(&request);
    assert!(kept.starts_with("first") && kept.ends_with("last") && kept.len() <= limits::QUERY_BYTES + 1);
}

#[test]
fn a_second_intent_does_not_lengthen_a_full_shortlist() {
    let (index, one) = (index_of(&HARBOUR), RankingSettings { max_candidates: 1, ..RankingSettings::default() });
    let ranking = rank(&index, "tide report and photos", cut::depth(&one)).unwrap();
    let verdict = cut::cut(&index, &ranking, &super::evidence::evidence(&index, &ranking), &one);
    assert!(matches!(verdict, Verdict::Shortlist(kept) if kept.len() == 1));
}

#[test]
fn one_entry_is_found_in_a_long_list() {
    let descriptions: Vec<&str> = (0..1500).map(|at| HARBOUR[at % 7 % 2]).collect();
    let index = index_of(&descriptions);
    let ranking = rank(&index, "tide", 1).unwrap();
    for (entry, description) in descriptions.iter().enumerate() {
        assert_eq!(ranking.lists_of(0)[0].strength_of(entry) > 0.0, description.contains("tide"), "{entry}");
    }
}

#[test]
fn a_slip_is_corrected_but_a_real_word_is_not() {
    let index = index_of(&HARBOUR);
    let best = |request| rank(&index, request, 1).unwrap().top.first().map(|(entry, _)| *entry);
    assert_eq!([best("thubmnails"), best("miantenance"), best("ride"), best("tde")], [Some(1), Some(2), None, None]);
}
