//! May memory go live?
