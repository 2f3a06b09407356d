//! Tool definitions as each model API and MCP spell them, and the names that they go by there.

mod definition;
mod format;
mod names;
mod wrapper;

pub(super) use definition::looks_like_tool;
pub use definition::{Definition, Sort};
pub use format::ToolFormat;
pub use names::{CALL_TOOL, Names, SEARCH_TOOLS, is_sent_as};
pub(super) use wrapper::{definitions_in, is_tools_array};
