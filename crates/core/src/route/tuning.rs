//! The ranking's tuned numbers, in the order in which a request meets them. They were chosen on the sets of `eval/DATA.md`.
//! What a field of an entry counts is worked into the index, so those weights are in `index::weigh`.

// What a word of the request tells.

/// The commonest English words lose nearly this share of their weight.
pub const COMMONNESS_COST: f32 = 0.5;
/// A number is more often a detail of the task than its topic.
pub const NUMBER_WEIGHT: f32 = 0.6;
/// So is a day, though a description may well say "today".
pub const DATE_WEIGHT: f32 = 0.35;
/// One character is part of many words.
pub const ONE_CHARACTER_WEIGHT: f32 = 0.3;
/// People put what they want first or last, and the details between: weight falls by this power of the distance.
pub const MIDDLE_DECAY: f32 = 0.35;
/// That distance is counted in steps of this many words, so that a short request is even.
pub const MIDDLE_WORDS: f32 = 10.0;
/// The end counts as this many words from the start, where the task more often stands.
pub const END_HANDICAP: usize = 5;
/// Pasted code and logs show what the request is about, but not what it wants.
pub const PASTED_WEIGHT: f32 = 0.3;
/// All pasted words together weigh at most this share of the user's own.
pub const PASTED_SHARE: f32 = 0.75;

// Requests in another language than the entries.

/// From this share of the entries on, a script is the registry's own, and its words count as typed.
pub const NATIVE_SHARE: f32 = 0.75;
/// There a word's English only stands in for it.
pub const NATIVE_SENSE: f32 = 0.6;
/// A sense for which the lexicon has a likelier word, beside one for which it has none.
pub const LATER_SENSE: f32 = 0.85;
/// The word as typed, beside its likeliest sense. A translation has senses that the user did not mean.
pub const OWN_WORD: f32 = 1.5;
/// How far a sense's rarity is that of all the word's senses together.
pub const POOLED_RARITY: f32 = 0.5;
/// One character may be part of a word that the lexicon lacks.
pub const ONE_CHARACTER_SENSE: f32 = 0.6;
/// A word that the lexicon lacks leaves several overlapping pairs, and a long one must not outweigh the rest.
pub const LEFTOVER_WEIGHT: f32 = 0.8;
/// Those that no entry holds are mostly grammar, and only cast some doubt.
pub const UNREAD_WEIGHT: f32 = 0.3;
/// A Hangul word of this many syllables does not sound like a common English one by chance.
pub const SURE_LOAN_SYLLABLES: usize = 4;

// What each sort of match is worth, beside the word itself.

/// A shared start joins forms of one word, but unrelated words too.
pub const PREFIX_WEIGHT: f32 = 0.15;
/// A start that more entries share is worth too little to read.
pub const MOST_PREFIX_HOLDERS: f32 = 200.0;
/// Two words in a row have each been counted already.
pub const PAIR_WEIGHT: f32 = 0.2;
/// A past request holds its details as well as its topic.
pub const LEARNED_WEIGHT: f32 = 0.7;
/// The word may have been meant as typed.
pub const CORRECTION_WEIGHT: f32 = 0.7;
/// Only a word less common than this, matched as typed, keeps a correction from the first place.
pub const TELLING_COMMONNESS: f32 = 0.5;
/// Each half of "web page" stands for "webpage", so that the two together count a little more than one word.
pub const JOINED_HALF: f32 = 0.6;
pub const SPLIT_WORD: f32 = 1.0;
/// Without a stemmer, a shared root may belong to another word.
pub const OTHER_ENDING: f32 = 0.8;
/// A memory of the day that a request speaks of goes before better matches of other days, though not before any.
pub const DAY_FACTOR: f32 = 2.0;
/// One that matches by its day alone is still found by a search.
pub const DAY_ALONE: f32 = 0.1;
/// A model's neighbours are right less often than an author's words.
pub const EXPANSION_WEIGHT: f32 = 0.8;
/// Long bodies leave the model least to add, so its words, and their chance matches, count this much less there.
pub const EXPANSION_OF_BODIES: f32 = 0.6;
/// A memory is asked for by its particulars, which a model blurs.
pub const MEMORY_EXPANSION_WEIGHT: f32 = 0.2;
/// In a script that the entries are not written in, the model is all there is to go by.
pub const TRANSLATION_WEIGHT: f32 = 0.8;
/// Expansion counts for less when some entry has the word itself in its name or description.
pub const SECOND_HAND: f32 = 0.6;
/// From this wordiness on, bodies say a thing in enough ways to need no related words.
pub const WORDY: f32 = 0.5;

// How rare a word is.

/// How much a mention in a body makes a word less rare, beside one in a description.
pub const BODY_MENTION: f32 = 0.5;
/// A word that every entry holds still orders them.
pub const RARITY_FLOOR: f32 = 0.05;
/// Rarity is judged as if the registry had this many more entries, or among two entries nothing would be rare.
pub const UNSEEN_ENTRIES: f32 = 5.0;

// How sure a ranking is.

/// A longer request and a larger registry both score more by chance, but far less than in proportion.
pub const LENGTH_POWER: f32 = 0.37;
pub const SIZE_POWER: f32 = 0.1;
/// Added to each, so that the shortest request and the smallest registry are not sure of anything at all.
pub const LENGTH_FLOOR: f32 = 0.3;
pub const SIZE_FLOOR: f32 = 10.0;
/// What a match by meaning is worth as evidence, beside a literal one of the same strength.
pub const MEANING_EVIDENCE: f32 = 0.3;
/// The same in a script that only the model reads.
pub const TRANSLATION_EVIDENCE: f32 = 1.0;
/// A match by meaning of this strength accounts for its word in full.
pub const COVERING_MEANING: f32 = 0.5;
/// A match of one word may be a coincidence when the registry knows less than this share of the request.
pub const LONE_WORD_SHARE: f32 = 0.4;
pub const LONE_WORD_POWER: f32 = 2.5;
/// An entry that accounts for more of the request is a little surer at the same score.
pub const COVERAGE_POWER: f32 = 0.1;
/// Keeps an entry that accounts for next to nothing in the running.
pub const COVERAGE_FLOOR: f32 = 0.2;
/// A clause is an intent of its own when its strength, times the share of it that its entry covers, reaches this.
pub const SURE_CLAUSE: f32 = 0.3;
/// A request has many clauses, so one of them is sure by chance more often than the whole is.
pub const CLAUSE_DISCOUNT: f32 = 0.5;
/// What a doubtful request scores. Chance matches add up faster over long bodies, and over expansion terms.
pub const CHANCE: f32 = 0.53;
pub const CHANCE_OF_BODIES: f32 = 0.4;
pub const CHANCE_OF_EXPANSION: f32 = 0.25;
pub const CHANCE_OF_TRANSLATION: f32 = 0.3;
/// How far strength rests on uncommon words instead of the score. A long body holds every common word.
pub const UNCOMMON_PART: f32 = 0.15;
pub const UNCOMMON_PART_OF_BODIES: f32 = 0.35;
/// A request of common words alone can still be sure.
pub const UNCOMMON_FLOOR: f32 = 0.1;

// Where the shortlist ends.

/// Long bodies give every entry some score by chance, so a place on their shortlist takes this share more.
pub const BAR_OF_BODIES: f32 = 0.1;
/// The bar rises with strength, so that a doubtful request gets more candidates. At this one it is as set.
pub const USUAL_STRENGTH: f32 = 0.325;
pub const STRENGTH_POWER: f32 = 0.12;
/// A model's translation orders entries only roughly, so the bar falls by this share for a translated request.
pub const BAR_OF_TRANSLATION: f32 = 0.5;
/// The lexicon's is less rough: the bar falls by this part of that.
pub const BAR_OF_LEXICON: f32 = 0.2;
/// Entries this close to the best cannot be told from it.
pub const EQUAL: f32 = 0.95;
/// Past requests match a little of anything, so they turn a miss into a hit only at this many times the usual strength.
pub const SURER: f32 = 2.0;
