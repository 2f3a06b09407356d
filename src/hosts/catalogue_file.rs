//! The catalogue's place in a file that a host sends with every request: a marked block, which may share that file with
//! the user's own text. Its marks are all the record that it needs.

use std::path::Path;

use super::config;
use super::edits::Wanted;
use super::error::HostError;
use super::spec::Host;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const END: &str = "<!-- end of skillroute -->";

/// It names the host, since people link one host's file to another's.
fn start(host: Host) -> String {
    format!("<!-- skillroute {}: kept current, edits are lost -->", host.id)
}

/// The text before the block, inside it, and after it.
fn parts(host: Host, text: &str) -> Option<[&str; 3]> {
    let (before, rest) = text.split_once(&start(host))?;
    let (inside, after) = rest.split_once(END)?;
    Some([before, inside.trim_start(), without_line_end(after)])
}

fn without_line_end(text: &str) -> &str {
    text.strip_prefix("\r\n").or(text.strip_prefix('\n')).unwrap_or(text)
}

pub(crate) fn read(host: Host, file: &Path) -> Option<String> {
    Some(parts(host, &config::read_text(file).ok()??)?[1].to_owned())
}

/// The file with this catalogue in it, or with none. `None` if it is so already.
pub(crate) fn wanted(host: Host, file: &Path, catalogue: Option<&str>) -> Result<Option<Wanted>, HostError> {
    let current = match config::read_text(file) {
        // We cannot have written to such a file.
        Err(_) if catalogue.is_none() => return Ok(None),
        read => read?,
    };
    let new = rewritten(host, current.as_deref(), catalogue);
    Ok((new != current).then(|| Wanted::Shared(file.to_owned(), new)))
}

/// The block goes first, so that the user's text comes back exactly however it ends. An empty line follows it only in a
/// file that was there before, which tells an empty file from none.
fn rewritten(host: Host, text: Option<&str>, catalogue: Option<&str>) -> Option<String> {
    let block = catalogue.map(|catalogue| format!("{}\n{}{END}\n", start(host), catalogue.replace(END, "")));
    match (text.and_then(|text| parts(host, text)), block, text) {
        (Some([before, _, after]), Some(block), _) => Some([before, &block, after].concat()),
        (Some(["", _, ""]), None, _) => None,
        (Some([before, _, after]), None, _) => Some([before, without_line_end(after)].concat()),
        (None, Some(block), Some(text)) => {
            let (mark, body) = text.strip_prefix(BYTE_ORDER_MARK).map_or(("", text), |body| (BYTE_ORDER_MARK, body));
            Some([mark, &block, "\n", body].concat())
        }
        (None, block, text) => block.or(text.map(str::to_owned)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_file_comes_back_byte_for_byte(text in prop::option::of("\u{feff}?(a|한|\n|\r\n| |<!-- x -->){0,12}")) {
            let host = Host::with_profiles();
            let first = rewritten(host, text.as_deref(), Some("kiln\n"));
            let second = rewritten(host, first.as_deref(), Some("kiln, loom\n"));
            prop_assert_eq!(parts(host, second.as_deref().unwrap()).unwrap()[1], "kiln, loom\n");
            prop_assert_eq!(rewritten(host, second.as_deref(), None), text);
        }
    }
}
