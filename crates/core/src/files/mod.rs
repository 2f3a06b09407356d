//! Reading files as people really save them, and writing files so that a crash leaves the old or the new one.

mod cache;
pub mod data;
mod lock;
pub mod long_numbers;
mod named;
mod paths;
mod read;
#[cfg(windows)]
pub mod windows;
mod write;

pub use cache::{cached_files, trim_cache};
pub use lock::Lock;
pub use named::{has_other_names, link_target, remove_every_draft, write_named, write_private, write_report};
pub use paths::{is_same, main_checkout, repository_of, under};
pub use read::{decode, open_regular, read_bytes, read_text, sha256};
pub use write::{Durability, create_private_folder, keep_private, private_file, remove_abandoned, write_atomically};
