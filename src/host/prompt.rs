//! Tells a user's request from an acknowledgement and from the notices that hosts send in the user's name.

/// Blocks that hosts put into a prompt.
const NOTICE_TAGS: [&str; 21] = [
    "system-reminder",
    "task-notification",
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
    let mut text = without_notices(prompt);
    if let Some((_, rest)) = text.strip_prefix("[System note:").and_then(|note| note.split_once(']')) {
        text = rest.trim().to_owned();
    }
    let is_notice = NOTICE_OPENINGS.iter().any(|opening| text.starts_with(opening));
    (!is_notice && !is_acknowledgement(&text)).then_some(text)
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

fn without_notices(prompt: &str) -> String {
    let mut text = prompt.to_owned();
    for tag in NOTICE_TAGS {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), text.as_str());
        while let Some((before, inside)) = rest.split_once(&open)
            && let Some((_, after)) = inside.split_once(&close)
        {
            kept.push_str(before);
            rest = after;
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
