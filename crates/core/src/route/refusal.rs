//! What a request turns down, as in "don't use X": those words ask for nothing, and an entry that they name is not offered.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use crate::entry::Kind;
use crate::index::{Damaged, Index};
use crate::text::{self, Cues, Sieve, lexicon};

/// These refuse what follows when they give an order: "don't use mocks", but not "tests that don't use mocks".
const ORDERS: Cues = Cues(
    "don't use|don’t use|dont use|do not use|never use|don't load|don’t load|do not load|don't invoke|do not invoke|\
     don't call|do not call|don't run|don’t run|do not run|no need to use|no need for|avoid using|stop using",
);
const BEFORE_AN_ORDER: [&str; 8] = ["and", "but", "please", "just", "so", "also", "then", "now"];
const ANYWHERE: Cues = Cues("without using|不要用|不要使用|别用|別用|别使用|不用|勿使用|不使用");
/// These do so only before what is plainly an entry: "vitest instead of jest" is still about jest.
const BEFORE_AN_ENTRY: Cues = Cues("without|instead of|rather than|not the|skip|avoid|except");
const BEFORE_A_MENTION: Cues = Cues("not|without|instead of|rather than|skip|avoid|except");
const ENTRY_WORDS: Cues = Cues("skill|skills|tool|tools|스킬|도구|スキル|ツール|技能|工具");
/// Korean and Japanese put the verb last.
const CLOSERS: Cues = Cues(
    "쓰지 말|쓰지 마|쓰지말|쓰지마|쓰지 않고|사용하지 말|사용하지 마|사용하지 않고|말고|빼고|\
     使わないで|使わず|使用しないで|使用せず|使うな",
);
const JOINTS: Cues = Cues("and|but|then|to|for|because|since|when|if|just|use|on|in|with|so|来|直接|改用|而");
const MARKS: [char; 13] = [',', ';', '!', '?', '\n', '(', ')', '—', '、', '，', '；', '。', '！'];
/// A refused thing is a name and a few words around it.
const LONGEST_CHARS: usize = 80;
const MOST_REFUSALS: usize = 8;
const MOST_WORDS_OF_A_NAME: usize = 4;

/// The bytes of each refusal, and of the thing that it refuses.
fn refusals(request: &str) -> Vec<(Range<usize>, Range<usize>)> {
    static ANY_CUE: LazyLock<Sieve> =
        LazyLock::new(|| Sieve::new(&[ORDERS, ANYWHERE, BEFORE_AN_ENTRY, BEFORE_A_MENTION, CLOSERS]));
    let lower = request.to_ascii_lowercase();
    if !ANY_CUE.passes(&lower) {
        return Vec::new();
    }
    let thing_after = |cue: &Range<usize>| {
        let rest = text::start_of(&lower[cue.end..], LONGEST_CHARS);
        let is_in_a_name = |joint: &Range<usize>| {
            rest[..joint.start].ends_with(['-', '_', '/']) || rest[joint.end..].starts_with(['-', '_'])
        };
        let ends = JOINTS.places(rest).filter(|joint| !is_in_a_name(joint)).map(|joint| joint.start);
        cue.end..cue.end + ends.chain(rest.find(MARKS)).chain(rest.find(". ")).min().unwrap_or(rest.len())
    };
    let is_order = |cue: &Range<usize>| {
        let before = lower[..cue.start].trim_end_matches(' ');
        let last_word = before.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        last_word.is_empty() || BEFORE_AN_ORDER.contains(&last_word)
    };
    let is_entry = |cue: &Range<usize>| {
        let thing = lower[thing_after(cue)].trim_end_matches([' ', '.']);
        let last_word = thing.rsplit(' ').next().unwrap_or_default();
        thing.starts_with(' ')
            && thing.split_whitespace().count() <= MOST_WORDS_OF_A_NAME
            && ENTRY_WORDS.open(last_word)
    };
    let opening = (ORDERS.places(&lower).filter(is_order).take(MOST_REFUSALS))
        .chain(ANYWHERE.places(&lower).take(MOST_REFUSALS))
        .chain(BEFORE_AN_ENTRY.places(&lower).take(4 * MOST_REFUSALS).filter(is_entry))
        .chain(BEFORE_A_MENTION.places(&lower).filter(|cue| lower[cue.end..].starts_with(" $")).take(MOST_REFUSALS))
        .map(|cue| (cue.start..thing_after(&cue).end, thing_after(&cue)));
    let closing = CLOSERS.places(&lower).take(MOST_REFUSALS).map(|cue| {
        let start = start_of_thing(&lower[..cue.start]);
        (start..cue.end, start..cue.start)
    });
    opening.chain(closing).collect()
}

/// Where the last word of `before` starts, or the last two if it only says "skill".
fn start_of_thing(before: &str) -> usize {
    let is_edge = |c: char| c == ' ' || c == 'て' || MARKS.contains(&c);
    let last_word = |text: &str| {
        let text = text.trim_end_matches(' ').trim_end_matches(['は', 'を']).trim_end_matches(' ');
        let word = text.char_indices().rev().take(LONGEST_CHARS).take_while(|&(_, c)| !is_edge(c));
        word.last().map_or(text.len(), |(at, _)| at)
    };
    let start = last_word(before);
    if ENTRY_WORDS.open(&before[start..]) { last_word(&before[..start]) } else { start }
}

/// The request with spaces in place of its refusals. A memory may well be about what is not to be used.
pub fn wanted(request: &str, kind: Kind) -> Cow<'_, str> {
    let mut wanted = Cow::from(request);
    for (whole, _) in if kind == Kind::Memory { Vec::new() } else { refusals(request) } {
        wanted.to_mut().replace_range(whole.clone(), &" ".repeat(whole.len()));
    }
    wanted
}

/// The entries that a request's refusals name, in English or through the lexicon.
pub(super) fn refused(index: &Index, request: &str) -> Result<Vec<usize>, Damaged> {
    let mut entries = Vec::new();
    for (_, thing) in refusals(request) {
        let thing = &request[thing];
        let pieces = lexicon::cut(thing);
        let in_name = |c: char| c.is_ascii_alphanumeric() || "-_/:.".contains(c);
        let english = pieces.iter().map(|piece| piece.senses().next().map_or(piece.text, |(sense, _)| sense));
        let words: Vec<&str> = english.flat_map(|text| text.split(|c| !in_name(c))).collect();
        let words: Vec<&str> =
            words.iter().map(|it| it.trim_matches(['/', '.', ':'])).filter(|it| !it.is_empty()).collect();
        let mut at = 0;
        while at < words.len() {
            // The longest name alone: "the slide deck skill" does not refuse `slide`.
            let mut length = 1;
            for run in (1..=MOST_WORDS_OF_A_NAME).rev().filter_map(|length| words.get(at..at + length)) {
                let named = [index.named(&run.join("-"))?, index.named(&run.join("_"))?].concat();
                if !named.is_empty() {
                    entries.extend(named.into_iter().map(|(entry, _)| entry));
                    length = run.len();
                    break;
                }
            }
            at += length;
        }
        let native = thing.split(' ').flat_map(|word| [word, text::without_korean_ending(word)]);
        for name in native.filter(|word| !word.is_ascii()) {
            entries.extend(index.named(name)?.into_iter().map(|(entry, _)| entry));
        }
    }
    Ok(entries)
}
