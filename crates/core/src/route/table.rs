//! A sorted text table, searched where it lies: a route cannot spend the time to build a map.

/// The rest of the line whose first word is `key`. Comments go on top, where `#` sorts.
pub(super) fn row<'a>(table: &'a str, key: &str) -> Option<&'a str> {
    let (bytes, mut low, mut high) = (table.as_bytes(), 0, table.len());
    while low < high {
        let middle = low.midpoint(high);
        let start = bytes[low..middle].iter().rposition(|&byte| byte == b'\n').map_or(low, |at| low + at + 1);
        let listed = bytes[start..].iter().copied().take_while(|&byte| byte != b' ');
        match key.bytes().cmp(listed) {
            std::cmp::Ordering::Equal => return table.get(start + key.len() + 1..)?.lines().next(),
            std::cmp::Ordering::Less => high = start,
            std::cmp::Ordering::Greater => low = middle + 1 + bytes[middle..].iter().position(|&byte| byte == b'\n')?,
        }
    }
    None
}
