//! All that the command needs beyond the API, under the paths that it has here. It may change in any release.
//!
//! Where an inner module is exported whole, what only the core needs of it is `pub(crate)`, so that dead code shows.

pub mod limits {
    pub use crate::limits::{
        DATA_FILE_BYTES, DOCUMENT_BYTES, ENTRIES, FOLDER_DEPTH, FOLDERS, ID_CHARS, LINE_BYTES, LINES_FILE_BYTES,
    };
}

pub mod secrets {
    pub use crate::secrets::{MASK, Secrets, cover, excerpt, mask, names_a_credential, odd_words};
}

pub mod entry {
    pub use crate::entry::{Entry, Kind, MemoryFacts};
}

pub mod error {
    pub use crate::error::{Action, Error, Note, Result};
}

pub mod progress {
    pub use crate::progress::{OnProgress, Progress};
}

pub mod clock {
    pub use crate::clock::{day_of, now_ms};
}

pub mod files {
    pub use crate::files::{
        Durability, Lock, create_private_folder, data, decode, has_other_names, is_same, link_target, main_checkout,
        open_regular, read_bytes, read_text, remove_every_draft, repository_of, sha256, trim_cache, under,
        write_atomically, write_named, write_private, write_report,
    };
    pub mod long_numbers {
        pub use crate::files::long_numbers::protect;
    }
}

pub mod settings {
    pub use crate::settings::{FILE_NAME, Settings, gateway, matches_pattern, memory, price, ranking};
}

pub mod text {
    pub use crate::text::{
        Cues, Size, commonness, fold_name, grouped, inert, inert_id, one_line, shell_word, start_of, terms,
        without_disclaimers, words,
    };
    pub mod language {
        pub use crate::text::language::{ASSENT, DECISION, GENERAL, OWNER, REASON};
    }
}

pub mod source {
    pub use crate::source::{
        Fence, Reading, Registry, Source, combine, frontmatter, markdown, plugin, read, read_all, skill_folder,
        stamp_of,
    };
    pub mod dialect {
        pub use crate::source::dialect::{Dialect, Hidden, Layout, Switch, ToolsAtHand};
    }
    pub mod memory {
        pub use crate::source::memory::parse;
    }
    pub mod tool {
        pub use crate::source::tool::ToolFormat;
    }
}

pub mod index {
    pub use crate::index::{Counting, Damaged, Index, Record, build_plain, records_of};
}

pub mod route {
    pub use crate::route::{
        Candidate, Cost, Offer, Outcome, Query, Reading, Via, Why, background_terms, bounded, choose, evidence, rank,
        terms_of,
    };
}

pub mod present {
    pub use crate::present::{
        Conversation, Form, Has, Presented, Repeats, Surface, Wording, catalogue, compact, further_names, listing,
    };
}

pub mod state {
    pub use crate::state::{
        conversation, default_index_folder, host_turn, learned, ledger, memory_turn, migrate, redact, remembered,
        requests, stored,
    };
}

pub mod cost {
    pub use crate::cost::{Amount, Charge, Meter, Priced, PromptCache};
}

pub mod store {
    pub use crate::store::{Built, Listed, Need, Repair, Snapshot, Store, background};
}

pub mod memory {
    pub use crate::memory::{change_gate, criteria, drawn_on, labels, note_withheld, promotion, selector, settle};
}

pub mod turn {
    pub use crate::present::catalogue::Carried;
    pub use crate::turn::{
        Ask, Call, MemoryMode, Pending, Request, Turn, begin, load, log, observe, serve, take, write_catalogue,
    };
}

pub mod metrics {
    pub use crate::metrics::{case, interval, registries, report, run, stats};
}
