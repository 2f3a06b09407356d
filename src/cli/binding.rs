//! The process behind the npm package's `Router`: a line of JSON in for each call, and one out. Its first line names
//! the private folder that it has made, if there is no `--index`. The lines may change in any release.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io, process, sync, thread};

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::common::Global;
use super::output::print_json;
use crate::binding::Binding;

/// How long a call may go on once the caller has gone.
const LAST_CALL: Duration = Duration::from_secs(1);
/// The full listing takes longer to send than to make. So a longer text is null, and `keep` has it when it is new.
const LONG_TEXT: usize = 16 << 10;

pub(super) fn run(global: &Global) -> Result<()> {
    let private = global.index.is_none().then(|| tempfile::Builder::new().prefix("skillroute-").tempdir()).transpose();
    let private = private.map_err(|cause| anyhow!("cannot make a private folder: {cause}; pass `index`"))?;
    let private_path: Option<PathBuf> = private.as_ref().map(|folder| folder.path().into());
    print_json(&json!({"done": private_path.as_ref().map(|path| path.to_string_lossy())}))?;
    // The inner folder is made for its owner alone.
    let folder = private_path.as_ref().map(|path| path.join("index")).or(global.index.clone());
    let binding = Binding::new(&folder.unwrap_or_default());
    let (sender, calls) = sync::mpsc::channel();
    thread::Builder::new().spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(move |call| sender.send(call));
        thread::sleep(LAST_CALL);
        let _ = private_path.map(fs::remove_dir_all);
        process::exit(0)
    })?;
    let mut kept = Value::Null;
    calls.into_iter().try_for_each(|call| {
        let mut reply = binding.call(&call);
        if let Some(text) = reply.pointer_mut("/done/text").filter(|it| it.as_str().map(str::len) > Some(LONG_TEXT)) {
            let text = text.take();
            if text != kept {
                (reply["keep"], kept) = (text.clone(), text);
            }
        }
        print_json(&reply)
    })
}
