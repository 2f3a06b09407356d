//! Memories: their sources, the shadow, the gate, and what is served once live.

mod sources;
