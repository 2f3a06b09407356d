//! Expands references to environment variables in the servers file.

/// Looks up an environment variable.
pub(in crate::mcp) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// `${NAME}`, `${env:NAME}` and `${NAME:-default}`. A bare `$NAME` in an argument may be meant for a shell.
    Braced,
    /// Also `$NAME`, when it is set.
    BracedOrBare,
}

#[derive(Debug, Default)]
pub(super) struct Expansion {
    pub text: String,
    /// The variables that were read, with their values.
    pub used: Vec<(String, String)>,
}

/// A value is inserted as it is, and never expanded again.
pub(super) fn expand(written: &str, syntax: Syntax, environment: Environment) -> Result<Expansion, String> {
    let mut expansion = Expansion::default();
    let mut rest = written;
    while let Some((before, after)) = rest.split_once('$') {
        expansion.text.push_str(before);
        rest = after;
        if let Some((inside, tail)) = after.strip_prefix('{').and_then(|open| open.split_once('}')) {
            if inside.starts_with("input:") {
                return Err("the gateway cannot prompt for `${input:...}`; use an environment variable".into());
            }
            let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, text)| (name, Some(text)));
            let name = name.strip_prefix("env:").unwrap_or(name);
            if !name.is_empty() && leading_name(name) == name {
                match (environment(name).filter(|value| !value.is_empty() || default.is_none()), default) {
                    (Some(value), _) => expansion.insert(name, value),
                    (None, Some(default)) => expansion.text.push_str(default),
                    (None, None) => {
                        return Err(format!("the variable {name} is not set in the environment of `skillroute serve`"));
                    }
                }
                rest = tail;
                continue;
            }
        }
        let name = leading_name(after);
        match (syntax == Syntax::BracedOrBare && !name.is_empty()).then(|| environment(name)).flatten() {
            Some(value) => {
                expansion.insert(name, value);
                rest = &after[name.len()..];
            }
            None => expansion.text.push('$'),
        }
    }
    expansion.text.push_str(rest);
    Ok(expansion)
}

impl Expansion {
    fn insert(&mut self, name: &str, value: String) {
        self.text.push_str(&value);
        self.used.push((name.to_owned(), value));
    }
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
            assert_eq!(expand(written, Syntax::BracedOrBare, &environment).unwrap().text, expected);
        }
        assert_eq!(expand("echo $A", Syntax::Braced, &environment).unwrap().text, "echo $A");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_without_a_reference_is_unchanged(written in "[$}:é한 a-z-]{0,24}") {
            prop_assert_eq!(expand(&written, Syntax::BracedOrBare, &environment).unwrap().text, written);
        }
    }
}
