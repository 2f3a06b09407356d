//! The parts that an agent's input is made of, and how one host arranges them.

use std::path::PathBuf;

use serde::Serialize;

use crate::state::host_turn::TextSize;
use crate::text::Size;

const CATALOGUE: &str = "skillroute's catalogue";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Layer {
    Rules,
    Memory,
    Profile,
    Skills,
    Tools,
    /// The host's own instructions.
    System,
    Conversation,
    /// Sent, but not read by the model.
    Envelope,
}

impl Layer {
    pub fn title(self) -> &'static str {
        match self {
            Layer::Rules => "rules files",
            Layer::Memory => "memory",
            Layer::Profile => "user profile",
            Layer::Skills => "skill listing",
            Layer::Tools => "tool schemas",
            Layer::System => "host instructions",
            Layer::Conversation => "conversation",
            Layer::Envelope => "envelope",
        }
    }

    pub fn is_fixed(self) -> bool {
        self < Layer::Conversation
    }
}

/// Some of the input. Pieces of one layer and name are reported together.
pub(crate) struct Piece {
    pub layer: Layer,
    pub name: String,
    pub text: String,
    pub size: Size,
    /// The file that holds it.
    pub path: Option<PathBuf>,
    /// The name of the tool whose schema it is.
    pub tool: Option<String>,
}

impl Piece {
    pub fn new(layer: Layer, name: impl Into<String>, text: impl Into<String>) -> Piece {
        let text = text.into();
        Piece { size: Size::exact(&text), text, ..Piece::of_size(layer, name, Size::default()) }
    }

    /// For text that we do not have.
    pub fn of_size(layer: Layer, name: impl Into<String>, size: Size) -> Piece {
        Piece { layer, name: name.into(), text: String::new(), size, path: None, tool: None }
    }

    /// For English text of which we know only the length.
    pub fn estimated(layer: Layer, name: impl Into<String>, bytes: u64) -> Piece {
        let tokens = TextSize::of_english(bytes).tokens;
        Piece::of_size(layer, name, Size { bytes, cl100k: tokens, o200k: tokens, estimated: true })
    }

    /// Takes our catalogue out of a rules file, since it is part of the skill listing.
    pub(super) fn without_catalogue(self) -> Vec<Piece> {
        // A host may have left out the comments around it.
        let marks = [("<!-- skillroute ", "<!-- end of skillroute -->"), ("<skillroute>\n", "</skillroute>")];
        let between = |(start, end): (&str, &str)| {
            let at = self.text.find(start).filter(|_| self.layer == Layer::Rules)?;
            Some(at..at + self.text[at..].find(end)? + end.len())
        };
        let Some(range) = marks.into_iter().find_map(between) else { return vec![self] };
        let catalogue = Piece::new(Layer::Skills, CATALOGUE, &self.text[range.clone()]);
        let rest = [&self.text[..range.start], &self.text[range.end..]].concat();
        vec![Piece { path: self.path, ..Piece::new(self.layer, self.name, rest) }, catalogue]
    }

    pub(super) fn envelope(name: &str, bytes: usize) -> Piece {
        Piece::of_size(Layer::Envelope, name, Size { bytes: bytes as u64, ..Size::default() })
    }
}

/// A name, the patterns of its tools, and the ability that they give. Without that, it is never proposed for removal.
pub(crate) type Toolset = (&'static str, &'static [&'static str], &'static str);

/// What an audit must know of one host.
#[derive(Clone, Copy)]
pub(crate) struct Customs {
    /// Files that it loads from a folder unasked, beside those that several hosts do.
    pub standing_files: &'static [&'static str],
    /// Names of tools, and phrases of its system prompt, by which a captured request is known for its own.
    pub telltales: &'static [&'static str],
    pub toolsets: &'static [Toolset],
    /// Of its own instructions and its own tools, as captured from the pinned version.
    pub own_bytes: [u64; 2],
    /// How to switch skills off.
    pub unused_skills: &'static str,
    /// Follows the general remedy for a history ceiling of so many tokens.
    pub ceiling: fn(u64) -> String,
}

impl Customs {
    pub const NONE: Customs = Customs {
        standing_files: &[],
        telltales: &[],
        toolsets: &[],
        own_bytes: [0, 0],
        unused_skills: "move their folders out of the host's reach",
        ceiling: |_| String::new(),
    };
}

impl Default for Customs {
    fn default() -> Customs {
        Customs::NONE
    }
}
