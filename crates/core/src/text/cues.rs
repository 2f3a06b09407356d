//! Finds set phrases in a text, in scripts with spaces and without.

use std::ops::Range;

/// Lower-case phrases, separated by `|`. One in ASCII matches whole words, or their start if it ends with `*`.
#[derive(Clone, Copy)]
pub struct Cues(pub &'static str);

impl Cues {
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split('|')
    }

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
        self.iter().filter(|cue| lower.contains(cue.trim_end_matches('*'))).flat_map(move |cue| {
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

/// Tells in one pass that a text holds none of many cues, as nearly every text does. Each has three bytes or more.
pub struct Sieve {
    cues: Vec<&'static str>,
    /// One bit for the hash of each cue's start.
    starts: [u64; 64],
}

impl Sieve {
    pub fn new(all: &[Cues]) -> Sieve {
        let cues: Vec<_> = all.iter().flat_map(|cues| cues.iter()).map(|cue| cue.trim_end_matches('*')).collect();
        let mut starts = [0; 64];
        cues.iter().filter_map(|cue| cue.as_bytes().first_chunk()).map(bit_of).for_each(|(at, bit)| starts[at] |= bit);
        Sieve { cues, starts }
    }

    /// Whether a lower-case text holds one, if only inside a word.
    pub fn passes(&self, lower: &str) -> bool {
        lower.as_bytes().array_windows().enumerate().any(|(at, start)| {
            let ((word, bit), rest) = (bit_of(start), &lower.as_bytes()[at..]);
            let opens = |cue: &[u8]| cue.first_chunk() == Some(start) && rest.starts_with(cue);
            self.starts[word] & bit != 0 && self.cues.iter().any(|cue| opens(cue.as_bytes()))
        })
    }
}

#[inline]
fn bit_of(&[first, second, third]: &[u8; 3]) -> (usize, u64) {
    let hash = u32::from_le_bytes([first, second, third, 0]).wrapping_mul(0x9e37_79b9) >> 20;
    (hash as usize / 64, 1 << (hash % 64))
}
