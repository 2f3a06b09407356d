//! Words that mark a sentence as a decision, an owner or a reason, in English, Korean, Japanese and Chinese.

use crate::text::Cues;

pub(super) const REASON: Cues = Cues(
    "because|since|so that|due to|reason*|why|rationale|therefore|in order to|given that|otherwise|to avoid|as the|\
     때문|이유|므로|위해|니까|라서|어서|아서|해서|ため|ので|理由|なぜなら|だから|からです|因为|因為|由于|由於|原因|为了|為了|所以",
);

/// Making a decision, and taking one back.
pub(super) const DECISION: Cues = Cues(
    "decid*|decision*|agree*|chose*|choose|go with|going with|settle*|approv*|reject*|recommend*|suggest*|propos*|must|\
     has to|have to|should|never|always|we will|we'll|won't|let's|want to|plan*|rule|deadline|budget|instead|\
     rather than|no longer|switch*|cancel*|drop*|keep|\
     결정|하기로|합시다|하자|확정|해야|금지|대신|취소|決定|決め|ことにし|にします|方針|必ず|禁止|代わり|中止|决定|确定|採用|采用|必须|必須|改为|取消",
);

pub(super) const OWNER: Cues = Cues(
    "own|owns|owner*|owned|responsib*|assign*|in charge|lead|leads|will handle|takes over|담당|책임|맡|担当|責任|负责|負責",
);
