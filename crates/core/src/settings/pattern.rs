//! Ids with `*` wildcards.

/// Whether `id` fits `pattern`, in which `*` stands for any run of characters.
pub fn matches_pattern(pattern: &str, id: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == id };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = id.strip_prefix(first).and_then(|id| id.strip_suffix(last)) else { return false };
    middle.split('*').try_fold(inner, |left, piece| left.split_once(piece).map(|(_, after)| after)).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches_pattern;

    #[test]
    fn a_star_stands_for_any_run() {
        for (pattern, id, fits) in [
            ("canoe", "canoe", true),
            ("canoe", "canoes", false),
            ("github/*", "github/create_issue", true),
            ("*-old", "deploy-old", true),
            ("a*b*c", "a-b-b-c", true),
            ("ab*ba", "aba", false),
            ("a*x*c", "abc", false),
        ] {
            assert_eq!(matches_pattern(pattern, id), fits, "{pattern} on {id}");
        }
    }
}
