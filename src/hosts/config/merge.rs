//! A three-way merge of lines.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `base` with the edits of both `sides`, or `None` where they touch the same lines.
pub(super) fn lines(base: &str, sides: [&str; 2]) -> Option<String> {
    let split = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    let (base, mut edits) = (split(base), Vec::new());
    for side in sides.map(split) {
        let changes = capture_diff_slices(Algorithm::Patience, &base, &side).into_iter();
        let changes = changes.filter(|change| change.tag() != DiffTag::Equal);
        edits.extend(changes.map(|change| (change.old_range(), side[change.new_range()].concat())));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut merged, mut at) = (String::new(), 0);
    for (range, replacement) in edits {
        merged += &(base.get(at..range.start)?.concat() + &replacement);
        at = range.end;
    }
    Some(merged + &base.get(at..)?.concat())
}
