//! Reading files as people really save them, and writing files so that a crash leaves the old or the new one.

mod cache;
mod count;
pub mod data;
mod lock;
mod named;
mod read;
mod write;

pub use cache::{cached_files, trim_cache};
pub use lock::Lock;
pub use named::{has_other_names, link_target, remove_every_draft, write_named, write_private, write_report};
pub use read::{Text, decode, open_regular, read_bytes, read_text, sha256};
pub use write::{Durability, create_private_folder, private_file, remove_abandoned, write_atomically};
