//! What happens for one request. The library, `route`, the hooks, MCP, `eval` and the replay all run [`take`], and differ
//! only in what they [`Ask`], in their [`Surface`](crate::present::Surface), and in whether they record the result.

mod array;
mod asked;
mod call;
mod constant;
mod memories;
mod record;
mod request;
mod steps;
mod take;

pub use call::{Call, resolve};
pub use record::{Loaded, Pending, begin, load, log, observe, serve};
pub use request::{Ask, MemoryMode, Request};
pub use steps::write_catalogue;
pub use take::{Turn, take};
