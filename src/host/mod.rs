//! How each agent program speaks to the router.

/// The skill and memory sources of every host that is set up for this user and project.
pub(crate) fn discover_everything(_project: &std::path::Path) -> Vec<crate::source::Source> {
    Vec::new()
}
