//! Offers an agent only the entries that a request needs.
