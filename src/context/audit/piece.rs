//! The parts that an agent's input is made of, and how one host arranges them.

use std::path::PathBuf;

use serde::Serialize;

use crate::text::Size;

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

    pub(super) fn envelope(name: &str, bytes: usize) -> Piece {
        Piece::of_size(Layer::Envelope, name, Size { bytes: bytes as u64, ..Size::default() })
    }
}

/// What an audit must know of one host.
#[derive(Clone, Copy)]
pub(crate) struct Customs {
    /// Files that it loads from a folder unasked, beside those that several hosts do.
    pub standing_files: &'static [&'static str],
    /// Names of tools, and phrases of its system prompt, by which a captured request is known for its own.
    pub telltales: &'static [&'static str],
    /// Each with the patterns of its tools.
    pub toolsets: &'static [(&'static str, &'static [&'static str])],
    /// Remedies. `NAME` stands for the toolset.
    pub unused_skills: &'static str,
    pub unused_toolset: &'static str,
    /// Follows the general remedy for a history ceiling of so many tokens.
    pub ceiling: fn(u64) -> String,
}

impl Customs {
    pub const NONE: Customs = Customs {
        standing_files: &[],
        telltales: &[],
        toolsets: &[],
        unused_skills: "route them, which keeps them loadable (`skillroute install HOST`), or switch them off in the host's settings",
        unused_toolset: "switch off `NAME` in the host's settings",
        ceiling: |_| String::new(),
    };
}

impl Default for Customs {
    fn default() -> Customs {
        Customs::NONE
    }
}
