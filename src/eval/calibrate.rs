//! The cheapest settings that keep a recall.
