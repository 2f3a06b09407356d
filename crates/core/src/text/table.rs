//! A sorted text table, searched where it lies: a route cannot spend the time to build a map.

use std::cmp::Ordering;

/// The rest of the line whose first word is `key`. Comments go on top, where `#` sorts.
pub(crate) fn row<'a>(table: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = table;
    while !lines.is_empty() {
        let start = lines.as_bytes()[..lines.len() / 2].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let line = lines[start..].split_inclusive('\n').next()?;
        let (listed, rest) = line.split_once(' ')?;
        match key.cmp(listed) {
            Ordering::Equal => return Some(rest.trim_end()),
            Ordering::Less => lines = &lines[..start],
            Ordering::Greater => lines = &lines[start + line.len()..],
        }
    }
    None
}

/// A digit from 1 to 9 as a share.
pub(super) fn level(digit: &str) -> Option<f32> {
    digit.parse::<u8>().ok().map(|level| f32::from(level) / 10.0)
}
