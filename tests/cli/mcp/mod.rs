//! `serve`, driven over its standard streams, with `mock_server.py` behind it.

mod bridge;
pub mod client;
mod faults;
mod gateway;
mod http;
mod policy;
mod trouble;
