//! Whether a Latin word could be what a Hangul or katakana loanword spells out.
//!
//! A loanword becomes a row of rough sounds, and an automaton lets each English letter stand for any sound that it can
//! have. It walks a dictionary of spellings without reading the words that start otherwise.

use fst::Automaton;

/// With fewer sounds, some Latin word fits nearly any native one.
const FEWEST_SOUNDS: usize = 5;
const FEWEST_CONSONANTS: usize = 3;
const FEWEST_CHARACTERS: usize = 3;

/// `@` is the vowel of "bird", `_` one that may only be there to carry its consonant, and a capital closes a syllable.
const VOWELS: &[u8] = b"aeiou@_";
const HANGUL_ONSETS: &[u8; 19] = b"gkndtlmbpss jjcktph";
const HANGUL_VOWELS: &[u8; 21] = b"aeae@e@eoaeeou@eiu_ii";
/// A loanword ends a syllable in no `!`.
const HANGUL_CODAS: &[u8; 28] = b" K!!n!!!l!!!!!!!mP!T!G!!!!!!";
/// From ァ to ヴ. A small kana starts with `<`, and takes the place of the vowel before it.
const KATAKANA: &str = "<a a <i i <u u <e e <o o ka ga k_ gi k_ g_ ke ge ko go sa ja s_ j_ s_ j_ se je so jo ta da c_ j_ - \
    c_ j_ te de t_ d_ na ni n_ ne no ha ba pa hi bi pi p_ b_ p_ he be pe ho bo po ma mi m_ me mo <a a <u u <o o \
    la li l_ le lo <a a i e o N b_";

/// A set of places has one bit for each number of sounds that can have been spelt.
pub struct Loanword {
    length: usize,
    /// For each sound, the places before it.
    before: [u32; 256],
}

impl Loanword {
    /// `None` for a word in another script, too short to tell, or with a syllable that no loanword has.
    pub fn new(word: &str) -> Option<Loanword> {
        let mut sounds: Vec<u8> = Vec::new();
        for c in word.chars() {
            let syllable = match c {
                '가'..='힣' => hangul(c as usize - '가' as usize)?,
                'ー' | 'ッ' => continue,
                _ => KATAKANA.split(' ').nth((c as usize).checked_sub('ァ' as usize)?)?.into(),
            };
            for sound in syllable {
                let after_a_vowel = sounds.last().is_some_and(|last| VOWELS.contains(last));
                match sound {
                    b'<' => drop(sounds.pop_if(|last| VOWELS.contains(last))),
                    // The second half of a diphthong has no letter of its own.
                    _ if VOWELS.contains(&sound) && after_a_vowel => sounds.push(b'_'),
                    _ if sound == b' ' || sounds.last() == Some(&sound) => {}
                    _ => sounds.push(sound),
                }
            }
        }
        let consonants = sounds.iter().filter(|sound| !VOWELS.contains(sound)).count();
        let is_long = word.chars().count() >= FEWEST_CHARACTERS && consonants >= FEWEST_CONSONANTS;
        (is_long && (FEWEST_SOUNDS..32).contains(&sounds.len())).then(|| Loanword::of_sounds(&sounds))
    }

    fn of_sounds(sounds: &[u8]) -> Loanword {
        let mut before = [0; 256];
        sounds.iter().enumerate().for_each(|(at, &sound)| before[usize::from(sound)] |= 1 << at);
        // A letter that can be one of these can be any vowel.
        b"@i".iter().for_each(|&vowel| before[usize::from(vowel)] |= before[usize::from(b'_')]);
        Loanword { length: sounds.len(), before }
    }

    /// The places after one more sound, if that is among `sounds`.
    fn after(&self, places: u32, sounds: &str) -> u32 {
        let fitting = sounds.bytes().fold(0, |fitting, sound| fitting | self.before[usize::from(sound)]);
        self.past_weak_vowels((places & fitting) << 1)
    }

    /// The carry of the sum runs through each row of weak vowels from its first place on.
    fn past_weak_vowels(&self, places: u32) -> u32 {
        let weak = self.before[usize::from(b'_')];
        places | (((places & weak) + weak) ^ weak)
    }
}

fn hangul(number: usize) -> Option<Vec<u8>> {
    let [onset, vowel, coda] =
        [HANGUL_ONSETS[number / 588], HANGUL_VOWELS[number / 28 % 21], HANGUL_CODAS[number % 28]];
    // 치, 지 and 시 also stand for a bare consonant.
    let vowel = if vowel == b'i' && b"cjs".contains(&onset) { b'_' } else { vowel };
    (coda != b'!').then(|| vec![onset, vowel, coda])
}

/// The sounds that a letter can have after another, and whether it can have none.
fn sounds_of(before: u8, letter: u8) -> (&'static str, bool) {
    let after = |letters: &str| letters.bytes().any(|letter| letter == before);
    let (sounds, is_silent) = match letter {
        b'a' => ("ae@o", after("eiou")),
        b'e' => ("ei@a", before != 0),
        b'i' => ("ia@", after("aeou")),
        b'o' => ("oa@u", after("aeiu")),
        b'u' => ("u@a", after("aeioqg")),
        b'y' => ("ia", before == 0 || after("aeoun")),
        b'w' => ("u", true),
        b'b' | b'v' => ("bP", false),
        b'c' => ("kK", after("st")),
        b'd' => ("dT", false),
        b'f' | b'p' => ("pP", false),
        b'g' => ("gK", after("niud")),
        b'h' => ("h", before != 0),
        b'j' => ("j", false),
        b'k' | b'q' => ("kK", after("c")),
        b'l' => ("l", false),
        b'm' => ("mN", false),
        b'n' => ("nN", false),
        b'r' if after("aeiouy") => ("l@", true),
        b'r' => ("l", false),
        b's' if after("aeiouymn") => ("sj", false),
        b's' => ("s", after("t")),
        b't' => ("tT", false),
        b'x' => ("j", false),
        b'z' => ("jc", false),
        _ => return ("", false),
    };
    (sounds, is_silent || letter == before)
}

/// The sounds that a letter has only before some others, and those others.
fn soft_sounds_of(letter: u8) -> (&'static str, &'static str) {
    match letter {
        b'c' => ("sc", "eiyh"),
        b'd' => ("j", "gu"),
        b'g' => ("j", "eiy"),
        b'n' => ("G", "gkcqx"),
        b't' => ("scj", "hiusz"),
        _ => ("", ""),
    }
}

impl Automaton for Loanword {
    /// The places that the letters so far reach; the same if the last letter turns out to be soft; and that letter.
    type State = (u32, u32, u8);

    fn start(&self) -> Self::State {
        (self.past_weak_vowels(1), 0, 0)
    }

    fn is_match(&self, (places, ..): &Self::State) -> bool {
        places >> self.length & 1 == 1
    }

    fn can_match(&self, (places, if_soft, _): &Self::State) -> bool {
        places | if_soft != 0
    }

    fn accept(&self, &(places, if_soft, before): &Self::State, letter: u8) -> Self::State {
        let places = places | if soft_sounds_of(before).1.bytes().any(|it| it == letter) { if_soft } else { 0 };
        let (sounds, is_silent) = sounds_of(before, letter);
        let as_two = if letter == b'x' { self.after(self.after(places, "kK"), "s") } else { 0 };
        let hard = self.after(places, sounds) | as_two | if is_silent { places } else { 0 };
        (hard, self.after(places, soft_sounds_of(letter).0), letter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spells(loan: &str, latin: &str) -> bool {
        Loanword::new(loan)
            .is_some_and(|it| it.is_match(&latin.bytes().fold(it.start(), |at, byte| it.accept(&at, byte))))
    }

    #[test]
    fn a_loanword_fits_its_source_and_not_its_neighbours() {
        let words = [
            ("폴리마켓", "ポリマーケット", "polymarket"),
            ("스노우플레이크", "スノーフレーク", "snowflake"),
            ("넷플릭스", "ネットフリックス", "netflix"),
            ("클릭하우스", "クリックハウス", "clickhouse"),
            ("매트플롯립", "マットプロットリブ", "matplotlib"),
        ];
        for (korean, japanese, source) in words {
            for (_, _, latin) in words {
                assert_eq!([spells(korean, latin), spells(japanese, latin)], [latin == source; 2], "{korean} {latin}");
            }
        }
        assert_eq!(KATAKANA.split(' ').count(), ('ァ'..='ヴ').count());
        assert!(Loanword::new("괜찮습니다").is_none() && Loanword::new("노트").is_none());
    }
}
