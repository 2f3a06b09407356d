//! Bounded reading, and decoding to UTF-8 with `\n` line ends.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};

/// A decoded file.
pub struct Text {
    pub content: String,
    /// Set when the encoding had to be guessed.
    pub caveat: Option<String>,
}

pub fn read_text(path: &Path, limit: u64) -> Result<Text> {
    decode(read_bytes(path, limit)?).map_err(|problem| Error::invalid(path, None, problem))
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

pub fn decode(bytes: Vec<u8>) -> Result<Text, String> {
    let (mut content, mut caveat) =
        match Encoding::for_bom(&bytes).map(|(found, _)| found).or_else(|| bare_utf16(&bytes)) {
            Some(encoding) if encoding != encoding_rs::UTF_8 => (encoding.decode(&bytes).0.into_owned(), None),
            _ => match String::from_utf8(bytes) {
                Ok(content) => (content, None),
                Err(error) => guess(error.as_bytes()),
            },
        };
    // DOS editors end a file with Ctrl-Z, and an interrupted copy pads it with zeros.
    content.truncate(content.trim_end_matches(['\0', '\x1a']).len());
    if content.contains('\0') {
        if caveat.is_some() || content.matches('\0').count() > 1 + content.len() / 200 {
            return Err("is not text (it holds NUL bytes); save it as UTF-8".to_owned());
        }
        content.retain(|c| c != '\0');
        caveat = Some("holds stray NUL bytes, which were dropped; remove them".to_owned());
    }
    content.drain(..content.len() - content.trim_start_matches('\u{feff}').len());
    if content.contains('\r') {
        content = content.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    Ok(Text { content, caveat })
}

/// UTF-16 without a byte-order mark: every format that we read opens with ASCII, so every other byte is zero.
fn bare_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [1..=127, 0, 1..=127, 0, ..] => Some(UTF_16LE),
        [0, 1..=127, 0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn guess(bytes: &[u8]) -> (String, Option<String>) {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += chunk.invalid().len();
    }
    if valid > 2 * invalid {
        let caveat = format!("{invalid} bytes are not UTF-8 and were replaced; save it as UTF-8");
        return (String::from_utf8_lossy(bytes).into_owned(), Some(caveat));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let first_odd = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0).saturating_sub(64);
    let sample = &bytes[first_odd..bytes.len().min(first_odd + (256 << 10))];
    detector.feed(sample, first_odd + sample.len() == bytes.len());
    let encoding = detector.guess(None, Utf8Detection::Deny);
    let caveat = format!("is not UTF-8 and was read as {}; save it as UTF-8", encoding.name());
    (encoding.decode(bytes).0.into_owned(), Some(caveat))
}
