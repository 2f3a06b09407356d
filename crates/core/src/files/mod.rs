//! Reading files as people really save them, and writing files so that a crash leaves the old or the new one.

pub mod data;
mod lock;
mod read;
mod write;

pub use lock::Lock;
pub use read::{Text, decode, open_regular, read_bytes, read_text, sha256};
pub use write::{
    Durability, create_private_folder, private_file, remove_abandoned, write_atomically, write_named, write_report,
};
