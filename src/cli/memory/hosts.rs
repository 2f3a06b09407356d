//! What promotion could and could not do in a host, said before anyone spends time on labels.

use crate::cli::host::counted;
use crate::cli::output::grouped;
use crate::hook::memory_share::MemoryShare;

fn sized(memories: usize, bytes: u64) -> String {
    format!(
        "{} {} ({} bytes)",
        grouped(memories),
        if memories == 1 { "memory" } else { "memories" },
        grouped(bytes as usize)
    )
}

pub(super) fn describe(share: &MemoryShare) -> String {
    let MemoryShare { host, requests, requests_with_unsent, .. } = *share;
    let mut lines = Vec::new();
    if share.sent > 0 {
        let sent = sized(share.sent, share.sent_bytes);
        lines.push(format!(
            "It sends {sent} with every request by itself, and goes on doing so once selection is live."
        ));
    }
    if share.unsent == 0 {
        lines.push(
            "Those are all that there are, so the hook would add none either: labels would change nothing.".into(),
        );
        lines.extend(share.mean_load.map(|load| {
            let (choices, percent) = (counted(requests, "logged choice"), 100.0 * load);
            format!("The {choices} came to {percent:.0}% of the full listing, but only `route` and MCP send them in its place.")
        }));
        lines.push(
            "To send less, move memories out of the host's files, and give them to `skillroute build --memory`.".into(),
        );
    } else {
        let unsent = sized(share.unsent, share.unsent_bytes);
        lines
            .push(format!("It does not send {unsent}. Once live, the hook adds those that are chosen, at their cost."));
        lines.extend((requests > 0).then(|| {
            format!("One of them was chosen for {requests_with_unsent} of {}.", counted(requests, "logged request"))
        }));
    }
    format!("\nIn {host}, promotion saves no bytes.\n  {}\n", lines.join("\n  "))
}

/// A warning, where no hook would have anything to add.
pub(super) fn futility(shares: &[MemoryShare]) -> Option<String> {
    let host = shares.first().filter(|_| shares.iter().all(|share| share.unsent == 0))?.host;
    Some(format!(
        "{host} sends all of these memories by itself, so promotion changes nothing there; see `skillroute memory status`"
    ))
}
