//! Expands references to environment variables in the servers file.

/// Looks up an environment variable.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// `${NAME}`, `${env:NAME}` and `${NAME:-default}`. A bare `$NAME` in an argument may be meant for a shell.
    Braced,
    /// Also `$NAME`, when it is set.
    BracedOrBare,
}

/// A value is inserted as it is, and never expanded again.
pub(super) fn expand(
    written: &str,
    syntax: Syntax,
    mut environment: impl FnMut(&str) -> Option<String>,
) -> Result<String, String> {
    let (mut text, mut rest) = (String::new(), written);
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        if let Some((inside, tail)) = after.strip_prefix('{').and_then(|open| open.split_once('}')) {
            if inside.starts_with("input:") {
                return Err("the gateway cannot prompt for `${input:...}`; use an environment variable".into());
            }
            let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, text)| (name, Some(text)));
            let name = name.strip_prefix("env:").unwrap_or(name);
            if !name.is_empty() && leading_name(name) == name {
                let value = environment(name).filter(|value| !value.is_empty() || default.is_none());
                let unset = || format!("the variable {name} is not set in the environment of `skillroute serve`");
                text.push_str(value.as_deref().or(default).ok_or_else(unset)?);
                rest = tail;
                continue;
            }
        }
        let name = leading_name(after);
        let value = (syntax == Syntax::BracedOrBare && !name.is_empty()).then(|| environment(name)).flatten();
        text.push_str(value.as_deref().unwrap_or("$"));
        rest = if value.is_some() { &after[name.len()..] } else { after };
    }
    Ok(text + rest)
}

fn leading_name(text: &str) -> &str {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return "";
    }
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or("")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn environment(name: &str) -> Option<String> {
        [("A", "one"), ("EMPTY", ""), ("NESTED", "${A}")].iter().find(|pair| pair.0 == name).map(|pair| pair.1.into())
    }

    #[test]
    fn each_form_expands() {
        for (written, expected) in [
            ("${A}/${env:A}", "one/one"),
            ("${B:-two} ${EMPTY:-three} ${A:-four}", "two three one"),
            ("[${EMPTY}]", "[]"),
            ("$A-$B", "one-$B"),
            ("${NESTED}", "${A}"),
            ("$5 ${1} ${ $", "$5 ${1} ${ $"),
        ] {
            assert_eq!(expand(written, Syntax::BracedOrBare, environment).unwrap(), expected);
        }
        assert_eq!(expand("echo $A", Syntax::Braced, environment).unwrap(), "echo $A");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_without_a_reference_is_unchanged(written in "[$}:é한 a-z-]{0,24}") {
            prop_assert_eq!(expand(&written, Syntax::BracedOrBare, environment).unwrap(), written);
        }
    }
}
