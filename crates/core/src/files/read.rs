//! Bounded reading, and decoding to UTF-8 with `\n` line ends.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    decode(&read_bytes(path, limit)?).map_err(|problem| Error::invalid(path, None, problem))
}

/// Opens a file and returns its length. Refuses pipes and devices, on which a read could wait for ever.
pub fn open_regular(path: &Path) -> Result<(File, u64)> {
    let mut options = File::options();
    options.read(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let file = options.open(path).map_err(|cause| Error::read(path, cause))?;
    let metadata = file.metadata().map_err(|cause| Error::read(path, cause))?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a pipe or device" };
        return Err(Error::invalid(path, None, format!("is {what}; a regular file is needed here")));
    }
    Ok((file, metadata.len()))
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || Error::invalid(path, None, format!("is over the limit of {} MiB; split it", limit >> 20));
    let (file, length) = open_regular(path)?;
    if length > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize + 1).map_err(|cause| Error::read(path, cause.into()))?;
    file.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| Error::read(path, cause))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// As `sha256sum` prints it.
pub fn sha256(bytes: &[u8]) -> String {
    hmac_sha256::Hash::hash(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let fault = if is_malformed { text.find(['\0', char::REPLACEMENT_CHARACTER]) } else { text.find('\0') };
    if let Some(at) = fault {
        return Err(format!("is not UTF-8 text (see line {}); save it as UTF-8", text[..at].split('\n').count()));
    }
    let text = text.trim_start_matches('\u{feff}');
    Ok(match text.contains('\r') {
        true => text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"),
        false => text.to_owned(),
    })
}
