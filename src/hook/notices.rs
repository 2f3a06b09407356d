//! What the user is told through the host.

use crate::hosts::edits::{self, Manifest};
use crate::hosts::spec::Shrink;
use crate::hosts::{HostHome, InstallRecord, Mode, Setup, catalogue_file, config};

/// Exists once the shortening has been seen to fail, until the next `install`. It is empty once the user has been told.
const STOPPED_NOTE: &str = "stopped.txt";

/// What our own files have lost, with the way to repair it.
pub(crate) fn faults(setup: &Setup) -> Vec<String> {
    let (home, arguments) = (&setup.home, setup.home.as_arguments());
    let Some(install) = &setup.install else {
        let has_catalogue = catalogue_file::read(home.host, &home.host.adapter().catalogue_file(home)).is_some();
        let folder = home.record_folder();
        let lost = format!("{} is gone; `skillroute uninstall {arguments}` says what to remove", folder.display());
        return Vec::from_iter(has_catalogue.then_some(lost));
    };
    let lost =
        [InstallRecord::read(home).is_none().then(|| home.record_file()), Manifest::damaged_in(&home.record_folder())];
    let lost: Vec<String> = lost.iter().flatten().map(|file| file.display().to_string()).collect();
    let records = (!lost.is_empty()).then(|| {
        format!("{}: damaged or missing; run `skillroute install {arguments}` to repair that", lost.join(", "))
    });
    let index = (!install.index.exists()).then(|| {
        format!("{} is gone, with its ledger and any settings in it; the index is made anew", install.index.display())
    });
    records.into_iter().chain(index).collect()
}

/// What holds until the user acts, and so is said in each conversation.
pub(super) fn standing(setup: &Setup) -> Vec<String> {
    let command = format!("`skillroute install {}`", setup.home.as_arguments());
    let step = match &setup.install {
        Some(install) if install.is_outdated() => {
            Some(format!("an earlier release made this install, which may hide skills or servers; run {command}"))
        }
        _ => (setup.mode() == Mode::Waiting && matches!(setup.home.host.shrink, Shrink::NamesOnly | Shrink::Disable))
            .then(|| format!("the hook works; run {command} again to shorten the skill listing")),
    };
    setup.faults.iter().chain(&step).map(|notice| format!("skillroute: {notice}.")).collect()
}

/// Notes that shortening the listing does no good, for the user to be told once.
pub(super) fn note_stopped(home: &HostHome, cause: &str) {
    let (file, host, arguments) = (home.note_file(STOPPED_NOTE), home.host, home.as_arguments());
    let notice = format!(
        "skillroute saves nothing on {host}'s skill listing: {cause}. No skill is lost, and hints go on. \
         Run `skillroute install {arguments}` again, with the latest skillroute."
    );
    if !file.exists() {
        let _ = edits::put(&file, Some(&notice));
    }
}

/// That notice, if the user has not had it.
pub(super) fn take_stopped(home: &HostHome) -> Option<String> {
    let file = home.note_file(STOPPED_NOTE);
    let notice = config::read_text(&file).ok()?.filter(|notice| !notice.is_empty())?;
    edits::put(&file, Some("")).ok().map(|()| notice)
}

/// After an install, a failure is news again.
pub(crate) fn forget_stopped(home: &HostHome) {
    let _ = edits::put(&home.note_file(STOPPED_NOTE), None);
}
