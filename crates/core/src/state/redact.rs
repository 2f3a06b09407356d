//! What may be stored of a request: its ordinary words, and those that the registry holds too.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::entry::Kind;
use crate::index::Index;
use crate::{files, secrets, text};

/// Looks words up in the saved indexes of one kind, which are opened only if a request has an odd word.
pub struct Redactor<'a> {
    folder: &'a Path,
    kind: Kind,
    indexes: OnceCell<Vec<Index>>,
}

impl<'a> Redactor<'a> {
    pub fn new(folder: &'a Path, kind: Kind) -> Self {
        Redactor { folder, kind, indexes: OnceCell::new() }
    }

    /// At most the first `chars` characters, with `[secret]` for every other word.
    pub fn excerpt(&self, request: &str, chars: usize) -> String {
        secrets::redact(request, chars, &|word| self.is_in_registry(word))
    }

    /// The whole word must be there: `Blue7Horse` is not known because "blue", "7" and "horse" are.
    fn is_in_registry(&self, word: &str) -> bool {
        let open = || index_files(self.folder, self.kind).filter_map(|file| Index::open(&file).ok()).collect();
        let lower = word.to_lowercase();
        let term = text::term(&lower);
        self.indexes.get_or_init(open).iter().any(|index| {
            term.as_ref().is_some_and(|term| index.postings(term).is_ok_and(|found| found.is_some()))
                || index.named(word).is_ok_and(|found| !found.is_empty())
        })
    }
}

pub(super) fn index_files(folder: &Path, kind: Kind) -> impl Iterator<Item = PathBuf> {
    let is_of_kind = move |name: &str| name.contains(kind.singular()) && name.ends_with(".idx");
    let files = files::cached_files(folder).into_iter().map(|(_, file)| file);
    files.filter(move |file| is_of_kind(&file.file_name().unwrap_or_default().to_string_lossy()))
}
