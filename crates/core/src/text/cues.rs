//! Finds set phrases in a text, in scripts with spaces and without.

use std::ops::Range;

/// Lower-case phrases, separated by `|`. One in ASCII matches whole words, or their start if it ends with `*`.
#[derive(Clone, Copy)]
pub struct Cues(pub &'static str);

impl Cues {
    pub fn are_in(self, text: &str) -> bool {
        self.places(&text.to_lowercase().replace('’', "'")).next().is_some()
    }

    /// Whether one of them is the first thing that a lower-case text says.
    pub fn open(self, lower: &str) -> bool {
        self.places(lower.trim_start()).any(|place| place.start == 0)
    }

    /// The bytes that each takes in a lower-case text, in the order of the cues.
    pub fn places(self, lower: &str) -> impl Iterator<Item = Range<usize>> {
        // `contains` is vectorised and `match_indices` is not, and nearly every text holds no cue.
        self.0.split('|').filter(|cue| lower.contains(cue.trim_end_matches('*'))).flat_map(move |cue| {
            let stem = cue.trim_end_matches('*');
            let is_letter = |c: char| c.is_ascii_alphanumeric();
            let stands_alone = move |place: &Range<usize>| {
                !lower[..place.start].ends_with(is_letter)
                    && (stem != cue || !lower[place.end..].starts_with(is_letter))
            };
            let places = lower.match_indices(stem).map(move |(at, _)| at..at + stem.len());
            places.filter(move |place| !cue.is_ascii() || stands_alone(place))
        })
    }
}
