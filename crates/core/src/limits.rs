//! The stated limits. `docs/sources.md` lists them for users.

/// One `SKILL.md`, note or settings file. The largest of 11,785 public skills is 294 kB.
pub const DOCUMENT_BYTES: u64 = 8 << 20;
/// A JSON Lines file.
pub const LINES_FILE_BYTES: u64 = 1 << 30;
/// A registry or case file that has to be parsed in one piece.
pub const DATA_FILE_BYTES: u64 = 128 << 20;
/// A YAML file, or a registry that is one JSON document.
pub const TREE_BYTES: usize = 16 << 20;
/// One line of a batch on standard input.
pub const LINE_BYTES: u64 = 32 << 20;
pub const FOLDER_DEPTH: usize = 32;
/// Folders under one source.
pub const FOLDERS: usize = 500_000;
/// Entries of one kind.
pub const ENTRIES: usize = 1_000_000;
pub const ID_CHARS: usize = 256;
/// A longer description is cut in listings; `load` still returns all of it.
pub const SUMMARY_CHARS: usize = 8_000;
/// A listing shows this much of a memory, which is all that Hermes lets one file hold.
pub const MEMORY_CHARS: usize = 2_200;
/// It shows this much of the body of a memory that has a description to speak for it.
pub const DESCRIBED_MEMORY_CHARS: usize = 500;
/// A longer query keeps its start and its end.
pub const QUERY_BYTES: usize = 32 << 10;
