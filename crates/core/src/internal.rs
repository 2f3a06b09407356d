//! All that the command needs beyond the API, under the paths that it has here. It may change in any release.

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
        Durability, Lock, create_private_folder, decode, has_other_names, is_same, link_target, main_checkout,
        open_regular, read_bytes, read_text, remove_every_draft, repository_of, sha256, trim_cache, under,
        write_atomically, write_named, write_private, write_report,
    };
    pub mod long_numbers {
        pub use crate::files::long_numbers::protect;
    }
    pub mod data {
        pub use crate::files::data::{
            Object, Syntax, as_list, as_text, field, flag_field, is_json_lines, parse_json, parse_yaml, same_key,
            text_field, unfenced, value_lines,
        };
    }
}

pub mod settings {
    pub use crate::settings::{FILE_NAME, Settings, matches_pattern};
    pub mod gateway {
        pub use crate::settings::gateway::GatewaySettings;
    }
    pub mod memory {
        pub use crate::settings::memory::GateSettings;
    }
    pub mod price {
        pub use crate::settings::price::Prices;
    }
    pub mod ranking {
        pub use crate::settings::ranking::RankingSettings;
    }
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
    pub use crate::source::{Fence, Reading, Registry, Source, combine, read, read_all, stamp_of};
    pub mod dialect {
        pub use crate::source::dialect::{Dialect, Hidden, Layout, Switch, ToolsAtHand};
    }
    pub mod frontmatter {
        pub use crate::source::frontmatter::parse;
    }
    pub mod markdown {
        pub use crate::source::markdown::read;
    }
    pub mod memory {
        pub use crate::source::memory::parse;
    }
    pub mod plugin {
        pub use crate::source::plugin::{declared_paths, roots, skill_folders};
    }
    pub mod skill_folder {
        pub use crate::source::skill_folder::{of, read};
    }
    pub mod tool {
        pub use crate::source::tool::ToolFormat;
    }
}

pub mod index {
    pub use crate::index::{Counting, Damaged, Index, Record, build_plain, records_of};
}

pub mod route {
    pub use crate::route::{Candidate, Cost, Offer, Outcome, Query, Reading, Via, Why, bounded, choose, terms_of};
    pub mod evidence {
        pub use crate::route::evidence::evidence;
    }
    pub mod rank {
        pub use crate::route::rank::rank;
    }
    pub mod background_terms {
        pub use crate::route::background_terms::{BackgroundTerms, Habits, PER};
    }
}

pub mod present {
    pub use crate::present::{Conversation, Form, Has, Presented, Repeats, Surface, Wording, further_names, listing};
    pub mod catalogue {
        pub use crate::present::catalogue::{name, names_in};
    }
    pub mod compact {
        pub use crate::present::compact::listing;
    }
}

pub mod state {
    pub use crate::state::default_index_folder;
    pub mod conversation {
        pub use crate::state::conversation::{Locked, forget};
    }
    pub mod host_turn {
        pub use crate::state::host_turn::{HostTurn, ListingLine, ListingSizes, TextSize};
    }
    pub mod learned {
        pub use crate::state::learned::{Requests, adopt, adopt_habits, forget, path, requests_by_id};
    }
    pub mod ledger {
        pub use crate::state::ledger::{Line, LoadLine, ReplyLine, RouteLine, Standing, conversation_key};
    }
    pub mod memory_turn {
        pub use crate::state::memory_turn::MemoryTurn;
    }
    pub mod migrate {
        pub use crate::state::migrate::before_reading;
    }
    pub mod redact {
        pub use crate::state::redact::Redactor;
    }
    pub mod remembered {
        pub use crate::state::remembered::{Recipe, recipes, remember};
    }
    pub mod requests {
        pub use crate::state::requests::{Log, LoggedRequest, read};
    }
    pub mod stored {
        pub use crate::state::stored::{read, write};
    }
}

pub mod cost {
    pub use crate::cost::{Amount, Charge, Meter, Priced, PromptCache};
}

pub mod store {
    pub use crate::store::{Built, Listed, Need, Repair, Snapshot, Store};
    pub mod background {
        pub use crate::store::background::{SUBCOMMAND, run_job, wait_for_threads};
    }
}

pub mod memory {
    pub use crate::memory::{change_gate, drawn_on, note_withheld, selector, settle};
    pub mod criteria {
        pub use crate::memory::criteria::{Check, Count, Criterion, Evidence, Origin, Scorecard};
    }
    pub mod labels {
        pub use crate::memory::labels::{Judgement, Label, read, write};
    }
    pub mod promotion {
        pub use crate::memory::promotion::{Gate, Promotion};
    }
}

pub mod turn {
    pub use crate::turn::{
        Ask, Call, Carried, MemoryMode, Pending, Request, Turn, begin, load, log, observe, serve, take, write_catalogue,
    };
}

pub mod metrics {
    pub mod case {
        pub use crate::metrics::case::{Case, check_spelling, to_case};
    }
    pub mod interval {
        pub use crate::metrics::interval::Estimate;
    }
    pub mod registries {
        pub use crate::metrics::registries::Registries;
    }
    pub mod report {
        pub use crate::metrics::report::EvalReport;
    }
    pub mod run {
        pub use crate::metrics::run::{Caller, CaseResult, run};
    }
    pub mod stats {
        pub use crate::metrics::stats::{Hints, Stats, Tally, is_beside_skills};
    }
}
