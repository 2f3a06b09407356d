//! What a ranking shows about whether its best entries are needed: the inputs of the fitted model.
//!
//! `eval/hints/fit.py` gets these very numbers. After a change here, or to the ranking, run it again.

use super::background_terms::BackgroundTerms;
use super::lists::Link;
use super::rank::Ranking;
use super::word::Origin;
use crate::index::{Index, Tier};
use crate::text::{self, Script, language};

/// Each input with its name, in the order of the weights.
pub type Features = Vec<(&'static str, f32)>;

/// One word of the request, and how the best entry meets it. Everything runs from 0 to about 1.
#[derive(Default)]
struct Met {
    weight: f32,
    /// In talk to an agent, and its opposite.
    ordinary: f32,
    surprising: f32,
    /// In English at large.
    common: f32,
    /// Among the entries.
    rare: f32,
    /// The entry's strength for it: in the name, description or learned requests; in the body; with the word before.
    head: f32,
    body: f32,
    pair: f32,
    /// The strongest of its ways to the entry, by meaning too.
    strength: f32,
    /// The runner-up's strength for it, in the head.
    rival: f32,
    /// Some entry has it in its head; some entry has it at all.
    is_described: bool,
    is_known: bool,
    origin: Origin,
    is_cut_in_pairs: bool,
}

impl Met {
    fn of(ranking: &Ranking, at: usize, entry: usize, background: BackgroundTerms) -> Met {
        let word = &ranking.query.words[at];
        let ordinary = background.ordinariness(&word.term);
        let mut met = Met {
            ordinary,
            surprising: 1.0 - ordinary,
            common: word.commonness,
            rare: ranking.rarities[at],
            origin: word.origin,
            is_cut_in_pairs: Script::of(&word.term).is_cut_in_pairs(),
            ..Met::default()
        };
        for list in ranking.lists_of(at).iter().filter(|list| list.link != Link::Prefix) {
            let strength = list.strength_of(entry);
            let is_literal = matches!(list.link, Link::Literal | Link::Corrected);
            match list.link {
                Link::Pair => met.pair = met.pair.max(strength),
                _ if !is_literal => met.strength = met.strength.max(strength / 2.0),
                _ if list.tier == Tier::Body => met.body = met.body.max(strength),
                _ => {
                    (met.head, met.is_described) = (met.head.max(strength), true);
                    met.rival = ranking.top.get(1).map_or(0.0, |&(rival, _)| list.strength_of(rival)).max(met.rival);
                }
            }
            met.is_known |= is_literal;
        }
        // An order number or a quantity says nothing against an entry that lacks it.
        let is_detail = met.head == 0.0 && word.term.starts_with(|c: char| c.is_ascii_digit());
        Met {
            weight: if is_detail { 0.0 } else { word.weight },
            strength: met.strength.max(met.head).max(met.body),
            ..met
        }
    }

    fn in_head(&self) -> f32 {
        f32::from(self.head > 0.0)
    }

    fn missing(&self) -> f32 {
        f32::from(self.head == 0.0 && self.body == 0.0)
    }

    fn translated(&self) -> f32 {
        f32::from(self.origin == Origin::Translated)
    }
}

/// `evidence` is the shortlist's own measure. No record is read.
pub(super) fn features(
    index: &Index,
    ranking: &Ranking,
    request: &str,
    evidence: f32,
    background: BackgroundTerms,
) -> Features {
    let (entry, best) = ranking.top.first().copied().unwrap_or_default();
    let words: Vec<Met> = (0..ranking.query.words.len()).map(|at| Met::of(ranking, at, entry, background)).collect();
    let sum = |of: &dyn Fn(&Met) -> f32| words.iter().map(|word| word.weight * of(word)).sum::<f32>();
    let most = |of: &dyn Fn(&Met) -> f32| words.iter().map(|word| word.weight * of(word)).fold(0.0, f32::max);
    let length = sum(&|_| 1.0);
    // Chance matches add up like the root of the length.
    let pooled = |of: &dyn Fn(&Met) -> f32| sum(of) / (length + 1.0).sqrt();
    // A share does not grow with the length, so it speaks for a short request too.
    let share = |of: &dyn Fn(&Met) -> f32| sum(of) / (length + 0.3);
    let score_at = |place: usize| ranking.top.get(place).map_or(0.0, |(_, score)| *score);
    // The sizes are held within those of the labelled sets, beyond which the fit knows nothing.
    let (summary, entries) = (&index.meta().summary, index.entry_count().clamp(4, 400) as f32);
    vec![
        ("evidence", (evidence + 0.03).ln()),
        ("best score", (best + 0.05).ln()),
        ("second over best", score_at(1) / best),
        ("lead over second", (best - score_at(1) + 0.05).ln()),
        ("lead over fourth", (best - score_at(3) + 0.05).ln()),
        ("entries", entries.ln()),
        ("description length", summary.description_terms().clamp(10.0, 100.0).ln()),
        ("length, with bodies", summary.wordiness() * pooled(&|_| 1.0)),
        ("lines", (request.trim().lines().count().min(8) as f32).ln()),
        ("follows on", f32::from(follows_on(request))),
        ("lone word", lone_word(&words)),
        ("strongest in head", most(&|it| it.head.powi(2))),
        ("strongest rare word", most(&|it| it.rare * it.strength)),
        ("uncommon match", pooled(&|it| (1.0 - it.common) * it.strength)),
        ("surprising, strong in head", share(&|it| it.surprising.powi(4) * it.head.powi(2))),
        ("surprising, in this head alone", share(&|it| it.surprising * it.in_head() * f32::from(it.rival == 0.0))),
        ("surprising, in the rival's head", (sum(&|it| it.surprising * it.rival) + 0.2).ln()),
        ("surprising, in body", pooled(&|it| it.surprising * it.rare * f32::from(it.body > 0.0))),
        ("surprising, unknown", pooled(&|it| it.surprising * (1.0 - it.common) * f32::from(!it.is_known))),
        ("ordinary, undescribed", pooled(&|it| it.ordinary * f32::from(!it.is_described))),
        ("ordinary, rare here", share(&|it| it.ordinary * it.rare)),
        ("ordinary, rare here, in body", most(&|it| it.ordinary * it.rare * it.body)),
        ("common, strong in head", pooled(&|it| it.common * it.head.powi(2))),
        ("common, in a pair", share(&|it| it.common * it.pair)),
        ("cut in pairs", share(&|it| f32::from(it.is_cut_in_pairs && it.origin == Origin::Typed))),
        ("translated, in head", pooled(&|it| it.translated() * it.head)),
        ("translated, missing", pooled(&|it| it.translated() * it.missing())),
        ("translated, surprising, in head", pooled(&|it| it.translated() * it.surprising.powi(4) * it.head)),
    ]
}

/// One word makes the match, and several others are about something else: the `slack` of a rope.
fn lone_word(words: &[Met]) -> f32 {
    let gains = words.iter().map(|word| word.weight * word.rare * word.head.max(word.body));
    let most = gains.clone().fold(0.0, f32::max);
    let share = most / (gains.sum::<f32>() + f32::EPSILON);
    let typed = words.iter().filter(|word| word.origin == Origin::Typed);
    let missing: f32 = typed.map(|word| word.weight * word.missing()).sum();
    most * share.powi(4) * (missing - 0.8).clamp(0.0, 1.0)
}

/// Whether the request opens as a reply to what went before.
fn follows_on(request: &str) -> bool {
    let mut first = None;
    text::words(text::start_of(request, 24), &mut |word| {
        first.get_or_insert(language::REPLY.contains(word));
    });
    first.unwrap_or_default()
}
