//! Tells a user's request from an acknowledgement and from the notices that hosts send in the user's name.

use crate::text::language;

/// A tag whose name ends in one of these holds the user's own words.
const OWN_TAGS: [&str; 8] =
    ["query", "request", "prompt", "question", "task", "description", "user_input", "user_message"];
/// The search for an end that is not there reads the whole prompt.
const MOST_UNCLOSED_TAGS: usize = 32;

/// How whole messages begin that a host wrote.
const NOTICE_OPENINGS: [&str; 13] = [
    "[IMPORTANT: The user has invoked the ",
    "[IMPORTANT: Background process ",
    "[ASYNC DELEGATION",
    "[System: ",
    "[CONTEXT COMPACTION",
    "[Request interrupted by user",
    "Review the conversation above and consider saving to memory",
    "Review the conversation above and update t",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
    "System: Please continue.",
    "# AGENTS.md instructions",
    "<state_snapshot>",
];

/// Bracketed notes that a host puts before the user's words, after any label such as `IMPORTANT:`.
const PREAMBLES: [&str; 3] =
    ["System note:", "You are running as a scheduled cron job", "The following skill(s) were listed"];
const WEEKDAYS: [&str; 7] = ["Mon 2", "Tue 2", "Wed 2", "Thu 2", "Fri 2", "Sat 2", "Sun 2"];

/// In a message that holds invoked skills, what stands before the user's own words, and what may follow them.
const OWN_WORDS: [(&str, &str); 2] = [
    ("The user has provided the following instruction alongside the skill invocation:", "\n\n[Runtime note:"),
    ("\nUser instruction:", "\n\n[Loaded as part of "),
];

/// What the user asked for, without the host's additions. `None` if the prompt asks for nothing.
pub(crate) fn request(prompt: &str) -> Option<String> {
    let text = without_metadata(&without_notices(after_editor_context(prompt)));
    let text = after_preambles(beside_invoked_skills(&text).unwrap_or(&text));
    let is_notice = NOTICE_OPENINGS.iter().any(|opening| text.starts_with(opening));
    (!is_notice && !is_acknowledgement(text)).then(|| text.to_owned())
}

fn beside_invoked_skills(message: &str) -> Option<&str> {
    let [single, bundle] = OWN_WORDS;
    let first_line = message.lines().next().filter(|line| line.starts_with('[') && line.contains("skill"))?;
    // A skill's own text may quote either mark: one skill stands before the user's words, and a bundle after them.
    let ((_, words), end) = match first_line.contains("skill bundle") {
        true => (message.split_once(bundle.0)?, bundle.1),
        false => (message.rsplit_once(single.0)?, single.1),
    };
    words.split(end).next()
}

fn after_preambles(text: &str) -> &str {
    let mut text = text.trim();
    while let Some(inside) = text.strip_prefix('[') {
        let note = inside.trim_start_matches("IMPORTANT: ").trim_start_matches("SYSTEM: ");
        // A preamble may quote words in brackets of their own.
        let mut depth = 1;
        let closes = |c: char| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0
        };
        let is_preamble = PREAMBLES.iter().chain(&WEEKDAYS).any(|opening| note.starts_with(opening));
        let Some((_, rest)) = inside.split_once(closes).filter(|_| is_preamble) else { break };
        text = rest.trim_start();
    }
    text
}

/// Takes out each fenced block with a label such as "Conversation info (untrusted metadata):".
fn without_metadata(prompt: &str) -> String {
    let (mut kept, mut rest) = (String::new(), prompt);
    while let Some((before, label)) = rest.split_once(" (untrusted")
        && let Some((remark, block)) = label.split_once("):")
    {
        let block = block.trim_start().strip_prefix("```").filter(|_| !remark.contains('\n'));
        match block.and_then(|block| block.split_once("```")) {
            Some((_, after)) => {
                kept.push_str(&before[..before.rfind('\n').map_or(0, |end| end + 1)]);
                rest = after;
            }
            None => {
                let (passed, after) = rest.split_at(rest.len() - label.len() + remark.len());
                kept.push_str(passed);
                rest = after;
            }
        }
    }
    (kept + rest).trim().to_owned()
}

/// An editor sends a Markdown page of open files and selections, whose last section is the request.
fn after_editor_context(prompt: &str) -> &str {
    let section = prompt.rsplit_once("\n## My request").filter(|_| prompt.trim_start().starts_with(['#', '<']));
    let heading = section.and_then(|(_, section)| section.split_once(':'));
    heading.filter(|(rest, _)| !rest.contains('\n')).map_or(prompt, |(_, request)| request)
}

/// The name in an opening tag, if a host wrote it. Hosts join several words, as HTML never does, or say who is speaking.
fn notice_name(tag: &str) -> Option<&str> {
    let (name, attributes) = tag.split_at(tag.find(char::is_whitespace).unwrap_or(tag.len()));
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_compound = name.contains(['-', '_']) && !OWN_TAGS.iter().any(|own| name.ends_with(own));
    let has_sender = [" from=", " sender=", " agent"].iter().any(|key| attributes.contains(key));
    (is_name && (is_compound || has_sender || name == "skill")).then_some(name)
}

fn without_notices(prompt: &str) -> String {
    let (mut kept, mut rest, mut unclosed) = (String::new(), prompt, 0);
    while let Some((before, inside)) = rest.split_once('<').filter(|_| unclosed < MOST_UNCLOSED_TAGS) {
        let name = inside.find(['<', '>']).and_then(|end| notice_name(&inside[..end]));
        let after = name.and_then(|name| inside.split_once(&format!("</{name}>"))).map(|(_, after)| after);
        unclosed += usize::from(name.is_some() && after.is_none());
        kept.extend([before, if after.is_some() { "" } else { "<" }]);
        rest = after.unwrap_or(inside);
    }
    (kept + rest).trim().to_owned()
}

fn is_acknowledgement(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    // A bare number picks one of the options that the agent has just given.
    let is_choice = |word: &str| word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_digit());
    words.all(|word| is_choice(word) || language::ASSENT.contains(word))
}
