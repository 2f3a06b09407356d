//! The words of a dictionary that are one typo away from a typed one: a letter added, lost, changed or swapped.

use fst::raw::{Fst, Node};

type Words<'a> = Fst<&'a [u8]>;

/// Those that start with a letter from `first` to `last`, sorted. The typed word itself is one of them, if it is there.
pub fn one_typo_from(typed: &str, (first, last): (char, char), words: &Words) -> Vec<String> {
    let (mut near, mut node) = (Vec::new(), Some(words.root()));
    for at in (0..=typed.len()).filter(|&at| typed.is_char_boundary(at)) {
        let (Some(here), (before, rest)) = (node, typed.split_at(at)) else { break };
        let (letter, after) = split_letter(rest);
        let (next, after_next) = split_letter(after);
        let mut keep_if_word = |from: Option<Node>, passed: &[&str], rest: &str| {
            if from.and_then(|from| follow(words, from, rest)).is_some_and(|end| end.is_final()) {
                near.push([before, &passed.concat(), rest].concat());
            }
        };
        keep_if_word(Some(here), &[], after);
        keep_if_word(follow(words, here, next).and_then(|it| follow(words, it, letter)), &[next, letter], after_next);
        let bounds = if at == 0 { (packed(first), packed(last)) } else { (0, u32::MAX) };
        for_each_letter(words, here, bounds, [0; 4], 0, &mut |other, from| {
            keep_if_word(Some(from), &[other], rest);
            keep_if_word(Some(from), &[other], after);
        });
        node = follow(words, here, letter).filter(|_| typed.starts_with(|c| (first..=last).contains(&c)));
    }
    near.retain(|word| word.starts_with(|c| (first..=last).contains(&c)));
    near.sort_unstable();
    near.dedup();
    near
}

fn packed(letter: char) -> u32 {
    let mut bytes = [0; 4];
    letter.encode_utf8(&mut bytes);
    u32::from_be_bytes(bytes)
}

fn split_letter(text: &str) -> (&str, &str) {
    text.split_at(text.ceil_char_boundary(1))
}

fn follow<'f>(words: &'f Words, from: Node<'f>, text: &str) -> Option<Node<'f>> {
    text.bytes().try_fold(from, |node, byte| Some(words.node(node.transition_addr(node.find_input(byte)?))))
}

/// Visits each letter within `bounds` that can follow `from`, with where it leads. `known` of its bytes are behind.
fn for_each_letter<'f>(
    words: &'f Words,
    from: Node<'f>,
    bounds: (u32, u32),
    mut bytes: [u8; 4],
    known: usize,
    visit: &mut dyn FnMut(&str, Node<'f>),
) {
    for step in from.transitions().take_while(|_| known < 4) {
        bytes[known] = step.inp;
        let start = &bytes[..=known];
        // Bytes sort as their characters do.
        let filled = |rest: u8| u32::from_be_bytes(std::array::from_fn(|at| start.get(at).copied().unwrap_or(rest)));
        if filled(0) > bounds.1 {
            break;
        }
        if filled(u8::MAX) < bounds.0 {
            continue;
        }
        match str::from_utf8(start) {
            Ok(letter) => visit(letter, words.node(step.addr)),
            Err(_) => for_each_letter(words, words.node(step.addr), bounds, bytes, known + 1, visit),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_words_found_are_those_within_one_edit(
            words in prop::collection::btree_set("[abж가각]{1,4}", 0..300),
            typed in "[abж가각]{1,4}",
            letters in prop::sample::select(&[('a', 'a'), ('b', 'ж'), ('가', '각')][..]),
        ) {
            let set = fst::Set::from_iter(&words).unwrap();
            let found = one_typo_from(&typed, letters, &Fst::new(set.as_fst().as_bytes()).unwrap());
            let starts_well = |word: &String| word.starts_with(|c| (letters.0..=letters.1).contains(&c));
            let near = words.into_iter().filter(|word| starts_well(word) && strsim::osa_distance(&typed, word) <= 1);
            prop_assert_eq!(found, near.collect::<Vec<_>>());
        }
    }
}
