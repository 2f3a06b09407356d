//! Words that mark a sentence as a decision, an owner or a reason, in English, Korean, Japanese and Chinese.

/// Cues are separated by `|`. One in Latin letters matches whole words, or their start if it ends with `*`.
#[derive(Clone, Copy)]
pub(super) struct Cues(pub &'static str);

pub(super) const REASON: Cues = Cues(
    "because|since|so that|due to|reason*|why|rationale|therefore|in order to|given that|otherwise|to avoid|as the|\
     때문|이유|므로|위해|니까|라서|어서|아서|해서|ため|ので|理由|なぜなら|だから|からです|因为|因為|由于|由於|原因|为了|為了|所以",
);

impl Cues {
    pub fn are_in(self, text: &str) -> bool {
        let text = text.to_lowercase().replace('’', "'");
        self.0.split('|').any(|cue| {
            let stem = cue.trim_end_matches('*');
            let stands_alone = |(at, _): (usize, &str)| {
                let is_letter = |c: char| c.is_ascii_alphanumeric();
                !text[..at].ends_with(is_letter) && (stem != cue || !text[at + stem.len()..].starts_with(is_letter))
            };
            if cue.is_ascii() { text.match_indices(stem).any(stands_alone) } else { text.contains(cue) }
        })
    }
}
