//! The append-only log of real requests and loads: one versioned JSON object a line.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::host_turn::{HostTurn, ListingLine, TextSize};
use super::memory_turn::MemoryTurn;
use super::migrate;
use super::redact::Redactor;
use super::stored::Versioned;
use crate::clock::now_ms;
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::present::Form;
use crate::route::{Cost, Outcome, Reason};
use crate::settings::LedgerSettings;
use crate::text::{self, Size};

const VERSION: u32 = 1;
const LONGEST_LINE: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line {
    Route(Box<RouteLine>),
    Load(LoadLine),
    Listing(ListingLine),
    Reply(ReplyLine),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RouteLine {
    /// Unique; labels refer to it.
    pub request: String,
    pub time_ms: u64,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// [`append`] redacts it, and cuts it to what the settings allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    pub outcome: Outcome,
    pub reason: Option<Reason>,
    pub candidates: Vec<String>,
    pub cost: Cost,
    pub micros: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repaired: Option<Reason>,
    /// The text served before any request: a cost, but not a request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub startup: bool,
    /// The catalogue that this line served, or that the agent had when it was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub catalogue: Option<Standing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shadow: Option<Shadow>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<MemoryTurn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<HostTurn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array: Option<ArrayTurn>,
    /// Of a tools array's bytes. It heads the prompt, so a change voids the whole cache.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array_hash: Option<u64>,
}

/// A model call whose tools array has `search_tools`. Its line's cost is that of the array and of what is `added`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ArrayTurn {
    /// It follows the model's search: one more call for the request before it, which nobody would make without us.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_search: bool,
    /// The part of the cost that the conversation has not sent before.
    pub added: TextSize,
    /// Sent again among the messages, beside the cost.
    #[serde(rename = "earlier_searches")]
    pub carried: TextSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub form: Form,
    pub size: TextSize,
}

/// What the index would have served, while the agent got something else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shadow {
    pub outcome: Outcome,
    pub candidates: Vec<String>,
    pub cost: Cost,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoadLine {
    pub time_ms: u64,
    pub kind: Kind,
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    pub bytes: u64,
    pub tokens: u64,
    pub estimated: bool,
}

/// The memories that the agent's reply to a conversation's latest request drew on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplyLine {
    pub time_ms: u64,
    pub conversation: String,
    pub used: Vec<String>,
}

impl ReplyLine {
    pub fn new(conversation: &str, used: Vec<String>) -> ReplyLine {
        ReplyLine { time_ms: now_ms(), conversation: conversation_key(conversation), used }
    }
}

impl From<RouteLine> for Line {
    fn from(route: RouteLine) -> Line {
        Line::Route(Box::new(route))
    }
}

impl RouteLine {
    /// A line for a request made now.
    pub fn new(kind: Kind, query: &str, conversation: Option<&str>, outcome: Outcome, cost: Cost) -> RouteLine {
        let time_ms = now_ms();
        RouteLine {
            request: format!("{:012x}", RandomState::new().hash_one(time_ms) >> 16),
            time_ms,
            kind,
            conversation: conversation.map(conversation_key),
            query: Some(query.to_owned()),
            outcome,
            cost,
            ..RouteLine::default()
        }
    }
}

impl LoadLine {
    /// A line for a load made now.
    pub fn new(kind: Kind, id: &str, conversation: Option<&str>, size: Size) -> LoadLine {
        let (time_ms, conversation) = (now_ms(), conversation.map(conversation_key));
        LoadLine {
            time_ms,
            kind,
            id: id.to_owned(),
            conversation,
            bytes: size.bytes,
            tokens: size.o200k,
            estimated: size.estimated,
        }
    }
}

pub fn conversation_key(id: &str) -> String {
    text::start_of(id, 256).to_owned()
}

/// Generation 0 is the current file; higher ones are older.
fn path(folder: &Path, generation: usize) -> PathBuf {
    folder.join(if generation == 0 { "ledger.jsonl".to_owned() } else { format!("ledger.{generation}.jsonl") })
}

/// One `write` of a whole line, so that lines from several processes never mix. It does not sync.
pub(crate) fn append(folder: &Path, mut line: Line, settings: &LedgerSettings) -> Result<()> {
    migrate::before_writing(folder)?;
    if let Line::Route(route) = &mut line {
        let excerpt = |query: String| Redactor::new(folder, route.kind).excerpt(&query, settings.query_chars);
        route.query = route.query.take().map(excerpt).filter(|query| !query.is_empty());
    }
    let current = path(folder, 0);
    let write = || -> io::Result<u64> {
        // On Windows a lock on the ledger itself would make other writers fail, and appends may overwrite each other.
        let _turn = cfg!(windows).then(|| Lock::acquire(&folder.join("locks/append"), Duration::from_secs(2)));
        let mut file = files::private_file().read(true).append(true).open(&current)?;
        let mut bytes = Vec::new();
        let length = file.metadata()?.len();
        // Without the lock, another process's write in progress would look like a torn line.
        if length == 0 {
            files::keep_private(&current);
        } else if (cfg!(windows) || file.try_lock().is_ok()) && ends_mid_line(&mut file) {
            bytes.push(b'\n');
        }
        serde_json::to_writer(&mut bytes, &Versioned { version: VERSION, content: &line })?;
        bytes.push(b'\n');
        file.write_all(&bytes)?;
        Ok(length + bytes.len() as u64)
    };
    if write().map_err(|cause| Error::write(&current, cause))? > settings.rotate_bytes {
        rotate(folder, settings)?;
    }
    Ok(())
}

/// A full disk or a power cut leaves half a line, which must not swallow the next record.
fn ends_mid_line(file: &mut File) -> bool {
    let mut last = [b'\n'];
    let _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last));
    last != *b"\n"
}

/// A process that still has the old file open appends to it under its new name, so nothing is lost.
fn rotate(folder: &Path, settings: &LedgerSettings) -> Result<()> {
    let Some(_lock) = Lock::acquire(&folder.join("locks/ledger"), Duration::ZERO)? else { return Ok(()) };
    if fs::metadata(path(folder, 0)).is_ok_and(|metadata| metadata.len() > settings.rotate_bytes) {
        for generation in generations(folder) {
            let from = path(folder, generation);
            let is_kept = generation < settings.keep_files.max(1);
            let moved = if is_kept { fs::rename(&from, path(folder, generation + 1)) } else { fs::remove_file(&from) };
            moved.map_err(|cause| Error::write(&from, cause))?;
        }
    }
    Ok(())
}

/// The generations on disk, oldest first.
fn generations(folder: &Path) -> Vec<usize> {
    let generation = |name: &str| match name.strip_prefix("ledger.")?.strip_suffix("jsonl")? {
        "" => Some(0),
        number => number.strip_suffix('.')?.parse().ok().filter(|&number| number > 0),
    };
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<usize> = files.filter_map(|file| generation(file.file_name().to_str()?)).collect();
    found.sort_unstable_by(|a, b| b.cmp(a));
    found
}

/// Visits every line, oldest first, and returns how many were torn or of an unknown version or type.
pub(super) fn read(folder: &Path, mut visit: impl FnMut(Line)) -> Result<usize> {
    let is_redacted = migrate::before_reading(folder).is_ok();
    // All are opened first, so that a rotation meanwhile changes nothing.
    let mut opened = Vec::new();
    for path in generations(folder).into_iter().map(|generation| path(folder, generation)) {
        match files::open_regular(&path) {
            Ok((file, length)) => opened.push((path, BufReader::new(file.take(length)))),
            Err(error) if error.is_not_found() => {}
            Err(error) => return Err(error),
        }
    }
    let (mut skipped, mut bytes) = (0, Vec::new());
    for (path, mut reader) in opened {
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).map_err(|e| Error::read(&path, e))? > 0 {
            match serde_json::from_slice::<Versioned<Line>>(&bytes) {
                Ok(Versioned { version: VERSION, content: Line::Route(route) }) if !is_redacted => {
                    visit(RouteLine { query: None, ..*route }.into());
                }
                Ok(Versioned { version: VERSION, content }) => visit(content),
                _ => skipped += usize::from(!bytes.trim_ascii().is_empty()),
            }
            bytes.clear();
        }
    }
    Ok(skipped)
}
