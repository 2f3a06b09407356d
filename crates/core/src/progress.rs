//! How long work reports its progress.

/// How far one stage of a build has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub stage: &'static str,
    pub done: usize,
    pub total: usize,
}

/// Called from any thread, often.
pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);
