//! Replaces our estimate of a listing by what happened to it, and notices when nothing did.

use serde_json::Value;

use super::notices;
use super::session::Session;
use crate::error::Result;
use crate::hosts::spec::Shrink;
use crate::hosts::{Recorded, catalogue_file};
use crate::state::host_turn::{ListingSizes, TextSize};

const UNKNOWN_FORMAT: &str = "an update may have changed its format, so it is left whole";
const IGNORED: &str = "the setting that shortened it no longer holds";
const NO_GAIN: &str = "with this model it is cut short already";

/// A plugin's `report` has the listing's bytes `before` and `after`, or nothing if it could not read that.
pub(super) fn from_report(session: &mut Session, report: &Value) -> Result<()> {
    let recorded = match report["before"].as_u64().zip(report["after"].as_u64()) {
        Some((native, sent)) => Recorded::Sizes { native, sent },
        None => Recorded::Unshortened,
    };
    settle(session, recorded, TextSize::default(), UNKNOWN_FORMAT)
}

/// After a turn, the host's own record may show what it sent.
pub(super) fn from_record(session: &mut Session, event: &Value) -> Result<()> {
    let registry = session.registry;
    if session.state.is_measured || !registry.setup.may_shorten() || registry.discovery.shrunk.is_empty() {
        return Ok(());
    }
    let recorded = registry.recorded_listing(event, &registry.store.records()?.0);
    // A first prompt that asked for nothing has not sized the catalogue.
    session.sizes()?;
    let catalogue = session.state.catalogue.map(|it| it.size).unwrap_or_default();
    if matches!(recorded, Recorded::Sizes { native, sent } if native <= sent + catalogue.bytes) {
        notices::note_stopped(&registry.setup.home, NO_GAIN);
    }
    settle(session, recorded, catalogue, IGNORED)
}

/// Before a prompt, checks what can be told without a record.
pub(super) fn check(session: &mut Session) {
    let (registry, setup) = (session.registry, session.registry.setup);
    let has_switches = setup.install.as_ref().is_some_and(|install| !install.shrunk.is_empty());
    let has_catalogue =
        || catalogue_file::read(setup.home.host, &setup.home.host.adapter().catalogue_file(&setup.home));
    let awaits_report = registry.host().shrink == Shrink::Plugin && !session.state.is_measured;
    // One turn may have been cut short before its request was made.
    let is_unreported = awaits_report && session.state.unreported_turns >= 2;
    session.state.unreported_turns = session.state.unreported_turns.saturating_add(awaits_report.into());
    match () {
        () if !setup.may_shorten() => {}
        () if has_switches && registry.discovery.shrunk.is_empty() => notices::note_stopped(&setup.home, IGNORED),
        () if is_unreported && has_catalogue().is_some() => notices::note_stopped(&setup.home, UNKNOWN_FORMAT),
        () => {}
    }
}

/// `beside` is the catalogue, where it stands apart from the listing and is sent whatever becomes of that.
fn settle(session: &mut Session, recorded: Recorded, beside: TextSize, cause: &str) -> Result<()> {
    if !session.registry.setup.may_shorten() {
        return Ok(());
    }
    let estimate = session.sizes()?.native;
    // Tokens go by the estimate's share, which follows the script that the skills are written in.
    let size = |bytes: u64| TextSize { bytes, tokens: bytes.saturating_mul(estimate.tokens) / estimate.bytes.max(1) };
    let (native, sent) = match recorded {
        Recorded::Nothing => return Ok(()),
        Recorded::Sizes { native, sent } => (size(native), size(sent)),
        Recorded::Unshortened => {
            notices::note_stopped(&session.registry.setup.home, cause);
            (estimate, estimate)
        }
    };
    session.measured(ListingSizes { native, shrunk: sent + beside, measured: true });
    Ok(())
}
