//! Past conversations, as a host keeps them: each prompt with the skills that were then loaded. Only ever read.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Row, Rows};
use serde_json::Value;

use super::error::HostError;
use super::spec::{Compaction, Host};
use super::usage::{Use, uses};
use super::{config, prompt};
use crate::files;

/// A longer row holds an image or a tool's output, never a prompt that we could use.
const MAX_ROW_BYTES: u64 = 16 << 20;
/// What the agent says after this much in one turn is not kept.
const MAX_REPLY_BYTES: usize = 16_000;
/// Deep enough for year, month and day folders.
const MAX_DEPTH: usize = 4;

/// One prompt, and what followed until the next.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    /// `None` for an acknowledgement or a notice, which still costs a request.
    pub request: Option<String>,
    pub uses: Vec<Use>,
    /// What the agent said, without its thinking and its calls.
    pub reply: String,
    pub after_compaction: bool,
    pub time_ms: u64,
}

#[derive(Debug)]
pub(crate) struct Chat {
    host: Host,
    pub working_folder: Option<PathBuf>,
    pub turns: Vec<Turn>,
    /// The names of the tools that were called. A subagent's chat has these and no turns.
    pub tools: BTreeSet<String>,
    compacted: bool,
}

impl Chat {
    pub(super) fn new(host: Host) -> Chat {
        Chat { host, working_folder: None, turns: Vec::new(), tools: BTreeSet::new(), compacted: false }
    }

    /// `time` is in ISO 8601, or in seconds since 1970.
    pub(super) fn prompt(&mut self, content: &Value, time: &Value) {
        let request = prompt::request(&message_text(content));
        let after_compaction =
            std::mem::take(&mut self.compacted) || matches!(self.host.hook.compaction, Compaction::EachPrompt);
        let written = || Some(time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond() as f64);
        let time_ms = time.as_f64().map(|seconds| seconds * 1e3).or_else(written).unwrap_or_default() as u64;
        self.turns.push(Turn { request, after_compaction, time_ms, ..Turn::default() });
    }

    pub(super) fn reply(&mut self, content: &Value) {
        let parts = config::items(content).iter().filter(|part| part["type"] != "reasoning" && part["thought"] != true);
        let said = content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str()));
        if let Some(turn) = self.turns.last_mut().filter(|turn| turn.reply.len() < MAX_REPLY_BYTES) {
            turn.reply.extend(said.flat_map(|text| [text, "\n"]));
        }
    }

    pub(super) fn compaction(&mut self) {
        self.compacted = true;
    }

    /// `input` is the call's arguments, or their JSON text.
    pub(super) fn tool_call(&mut self, tool: &Value, input: &Value) {
        let parsed = input.as_str().and_then(|text| serde_json::from_str(text).ok());
        self.called(tool);
        let Some(turn) = self.turns.last_mut() else { return };
        for found in uses(&self.host.tools, tool.as_str().unwrap_or_default(), parsed.as_ref().unwrap_or(input)) {
            if !turn.uses.contains(&found) {
                turn.uses.push(found);
            }
        }
    }

    pub(super) fn called(&mut self, tool: &Value) {
        self.tools.extend(tool.as_str().map(str::to_owned));
    }

    /// Reads one entry of the session log that two of the hosts share.
    pub(super) fn session_entry(&mut self, entry: &Value) {
        let message = &entry["message"];
        match entry["type"].as_str() {
            Some("session") => self.started_in(&entry["cwd"]),
            Some("compaction") => self.compaction(),
            _ if message["role"] == "user" => self.prompt(&message["content"], &entry["timestamp"]),
            _ => {
                if message["role"] == "assistant" {
                    self.reply(&message["content"]);
                }
                let calls = config::items(&message["content"]).iter().filter(|part| part["type"] == "toolCall");
                calls.for_each(|call| self.tool_call(&call["name"], &call["arguments"]));
            }
        }
    }

    pub(super) fn started_in(&mut self, folder: &Value) {
        if self.working_folder.is_none() {
            self.working_folder = folder.as_str().map(PathBuf::from);
        }
    }
}

/// The text of a message, given as a string or as a list of parts.
pub(crate) fn message_text(content: &Value) -> String {
    let parts = config::items(content).iter().filter_map(|part| part["text"].as_str());
    content.as_str().map_or_else(|| parts.collect::<Vec<_>>().join("\n"), str::to_owned)
}

/// One chat for each JSON Lines file under `folder`, newest first.
pub(super) fn transcripts(
    host: Host,
    folder: PathBuf,
    read_row: impl Fn(&mut Chat, &Value),
) -> impl Iterator<Item = Chat> {
    newest_first(&folder).into_iter().filter_map(move |file| {
        let (mut chat, mut seen) = (Chat::new(host), BTreeSet::new());
        // A resumed transcript may repeat earlier rows.
        for row in rows(&file).filter(|row| row["uuid"].as_str().is_none_or(|id| seen.insert(id.to_owned()))) {
            read_row(&mut chat, &row);
        }
        Some(chat).filter(|chat| !chat.turns.is_empty() || !chat.tools.is_empty())
    })
}

/// The JSON Lines files under `folder`.
pub(super) fn newest_first(folder: &Path) -> Vec<PathBuf> {
    let mut files = super::folders::files_under(folder, "jsonl", MAX_DEPTH);
    files.sort_by_cached_key(|file| (fs::metadata(file).and_then(|found| found.modified()).ok(), file.clone()));
    files.reverse();
    files
}

/// At most the last `most` bytes of a log that follow `start`, and the log's length.
pub(crate) fn tail(file: &Path, start: u64, most: u64) -> Option<(String, u64)> {
    let (mut file, length) = files::open_regular(file).ok()?;
    let start = if start <= length { start } else { 0 }.max(length.saturating_sub(most));
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).and_then(|_| file.take(length - start).read_to_end(&mut bytes)).ok()?;
    Some((String::from_utf8_lossy(&bytes).into_owned(), length))
}

/// The rows of a JSON Lines file. Those that cannot be parsed are passed over.
pub(super) fn rows(file: &Path) -> impl Iterator<Item = Value> + use<> {
    let mut reader = files::open_regular(file).ok().map(|(file, _)| BufReader::new(file));
    let lines = std::iter::from_fn(move || {
        let mut line = Vec::new();
        (reader.as_mut()?.take(MAX_ROW_BYTES).read_until(b'\n', &mut line).ok()? > 0).then_some(line)
    });
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}

/// What `read` finds in a host's database, which is nothing if there is none yet.
pub(super) fn database<T>(
    host: Host,
    path: &Path,
    read: fn(&Connection) -> rusqlite::Result<Vec<T>>,
) -> Result<Vec<T>, HostError> {
    if !path.is_file() {
        return Ok(Vec::new());
    }
    // Even a read-only connection makes journal files. Without a journal no writer is at work, and we need none.
    let is_idle = !Path::new(&format!("{}-wal", path.display())).exists();
    let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let address = format!("file:{escaped}?mode=ro{}", if is_idle { "&immutable=1" } else { "" });
    Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)
        .and_then(|database| read(&database))
        .map_err(|cause| HostError::History { host, path: path.to_owned(), cause })
}

/// One chat for each run of rows that have the same session in their first column.
pub(super) fn chats_of_rows(host: Host, mut rows: Rows, read_row: fn(&mut Chat, &Row)) -> rusqlite::Result<Vec<Chat>> {
    let (mut chats, mut session) = (Vec::new(), None);
    while let Some(row) = rows.next()? {
        let id = row.get::<_, String>(0).unwrap_or_default();
        if session.replace(id) != session {
            chats.push(Chat::new(host));
        }
        chats.last_mut().into_iter().for_each(|chat| read_row(chat, row));
    }
    Ok(chats)
}
