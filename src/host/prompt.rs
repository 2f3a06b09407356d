//! Tells a user's request from an acknowledgement and from the notices that hosts send in the user's name.

/// Blocks that hosts put into a prompt.
const NOTICE_TAGS: [&str; 23] = [
    "system-reminder",
    "task-notification",
    "agent-message",
    "teammate-message",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "command-message",
    "command-name",
    "command-args",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "ide_opened_file",
    "ide_selection",
    "environment_context",
    "user_instructions",
    "user_shell_command",
    "turn_aborted",
    "subagent_notification",
    "skill",
    "hook_context",
    "session_context",
];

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

/// Words of greeting, thanks and assent. A prompt made only of these asks for nothing new.
const ACKNOWLEDGING: &str = "ok okay k kk y n yes yeah yep yup no nope sure fine good great nice cool perfect awesome \
    excellent right correct alright thanks thank thx ty cheers you so very much a lot lgtm sounds looks that that's \
    it it's works worked got understood makes sense go on ahead do continue proceed carry keep going please done \
    all to me hi hello hey there morning bye goodbye \
    네 넵 예 응 어 아니 아니요 아니오 그래 그래요 좋아 좋아요 좋습니다 고마워 고마워요 고맙습니다 감사 감사해요 감사합니다 \
    알겠어 알겠어요 알겠습니다 알았어 오케이 ㅇㅇ ㅇㅋ ㄱㄱ ㄱㅅ 계속 계속해 계속해줘 진행 진행해 진행해줘 진행해주세요 해줘 \
    해주세요 안녕 안녕하세요 수고했어 정말 \
    はい いいえ うん ええ 了解 了解です 了解しました わかった わかりました 分かりました ありがとう ありがとうございます \
    ありがとうございました どうも お願い お願いします 続けて 続けてください いいね いいです こんにちは おはよう \
    好 好的 好吧 行 可以 是 是的 对 對 对的 嗯 不 不用 谢谢 謝謝 谢谢你 多谢 感谢 明白 明白了 知道了 收到 继续 繼續 请继续 \
    继续吧 没问题 你好 您好";

/// A prompt up to this long may lean on the one before it. Han, kana and Hangul say more in a character, and take
/// three bytes for it.
const FOLLOW_UP_BYTES: usize = 64;

const POINTING_BACK: &str = "it that this them those these same again too also instead another other one ones more \
    그거 그것 그걸 이거 이것 이걸 저거 다시 그럼 똑같 말고 それ これ あれ 同じ もう じゃあ 这个 這個 那 它 也 再 呢 同样";

/// What the user asked for, without the host's additions. `None` if the prompt asks for nothing.
pub(crate) fn request(prompt: &str) -> Option<String> {
    let text = without_metadata(&without_notices(prompt));
    let text = after_preambles(beside_invoked_skills(&text).unwrap_or(&text));
    let is_notice = NOTICE_OPENINGS.iter().any(|opening| text.starts_with(opening));
    (!is_notice && !is_acknowledgement(text)).then(|| text.to_owned())
}

/// A short request that points back, or says too little to stand alone.
pub(crate) fn is_follow_up(request: &str) -> bool {
    if request.len() > FOLLOW_UP_BYTES {
        return false;
    }
    let lower = request.to_lowercase();
    let has = |mark: &str| match mark.is_ascii() {
        true => lower.split(|c: char| !c.is_alphanumeric()).any(|word| word == mark),
        false => lower.contains(mark),
    };
    // A word of the unspaced scripts makes two or three terms.
    let is_fragment = || crate::text::terms(request).len() <= if request.is_ascii() { 1 } else { 4 };
    let goes_on = ["and ", "but ", "now ", "then ", "what about ", "how about "].iter().any(|it| lower.starts_with(it));
    goes_on || POINTING_BACK.split(' ').any(has) || is_fragment()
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

fn without_notices(prompt: &str) -> String {
    let mut text = prompt.to_owned();
    for tag in NOTICE_TAGS {
        let (open, close) = (format!("<{tag}"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), text.as_str());
        while let Some((before, inside)) = rest.split_once(&open)
            && let Some((_, after)) = inside.split_once(&close)
        {
            // A longer name is another tag.
            let is_notice = inside.starts_with(['>', ' ']);
            kept.extend([before, if is_notice { "" } else { &open }]);
            rest = if is_notice { after } else { inside };
        }
        text = kept + rest;
    }
    text.trim().to_owned()
}

fn is_acknowledgement(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    // A bare number picks one of the options that the agent has just given.
    let is_choice = |word: &str| word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_digit());
    words.all(|word| is_choice(word) || ACKNOWLEDGING.split_whitespace().any(|known| known == word))
}
