//! What does use teach?
