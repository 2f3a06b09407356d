//! What else fills the prompt?
