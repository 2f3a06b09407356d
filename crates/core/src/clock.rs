//! Times as the stored files hold them.

use std::time::SystemTime;

/// Milliseconds since 1970, UTC.
pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

/// The user's day at such a time, as `YYYY-MM-DD`.
pub fn day_of(time_ms: u64) -> String {
    let time = i64::try_from(time_ms).ok().and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
    jiff::tz::TimeZone::system().to_datetime(time.unwrap_or(jiff::Timestamp::MAX)).date().to_string()
}
