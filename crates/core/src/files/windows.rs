//! The calls of Windows that the standard library does not offer.
#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null;

use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};
use windows_sys::Win32::Storage::FileSystem as fs;
use windows_sys::Win32::System::Threading as process;

/// A list of permissions has at most 64 KiB, and its descriptor a short header.
const DESCRIPTOR_BYTES: u32 = 66 << 10;

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Opens a file or folder for its metadata alone, which hinders no other program.
pub fn inspect(path: &Path) -> Option<File> {
    File::options().access_mode(0).custom_flags(fs::FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()
}

/// Only for a `T` of plain numbers, which `class` fills.
fn information<T: Default>(file: &File, class: fs::FILE_INFO_BY_HANDLE_CLASS) -> T {
    let mut found = T::default();
    // SAFETY: the handle is open, and no more than the given size is written. A failure leaves zeros.
    unsafe {
        fs::GetFileInformationByHandleEx(file.as_raw_handle(), class, (&raw mut found).cast(), size_of::<T>() as u32)
    };
    found
}

/// In units of 100 ns since 1601, or 0 on a file system that does not keep it.
pub fn change_time(file: &File) -> i64 {
    information::<fs::FILE_BASIC_INFO>(file, fs::FileBasicInfo).ChangeTime
}

pub fn link_count(file: &File) -> u32 {
    information::<fs::FILE_STANDARD_INFO>(file, fs::FileStandardInfo).NumberOfLinks
}

/// Gives `path` the permissions of `model`, where their file systems have any.
pub fn copy_permissions(model: &Path, path: &Path) {
    let mut buffer = vec![0_u64; DESCRIPTOR_BYTES as usize / 8];
    let (descriptor, part) = (buffer.as_mut_ptr().cast(), DACL_SECURITY_INFORMATION);
    // SAFETY: both names end in a zero, and the buffer has the given size. It is read only once it has been filled.
    unsafe {
        if GetFileSecurityW(wide(model).as_ptr(), part, descriptor, DESCRIPTOR_BYTES, &mut 0) != 0 {
            SetFileSecurityW(wide(path).as_ptr(), part, descriptor);
        }
    }
}

/// Starts a program with none of our handles. `Command` would pass on all that we inherited, a host's pipes among them.
///
/// No word may hold a double quote, or end in a backslash.
pub fn spawn_detached(words: &[&OsStr]) -> io::Result<()> {
    let quoted = words.iter().flat_map(|word| [OsStr::new("\""), word, OsStr::new("\" ")]);
    let mut line = wide(quoted.collect::<OsString>());
    let flags = process::DETACHED_PROCESS | process::CREATE_NEW_PROCESS_GROUP;
    let start = process::STARTUPINFOW { cb: size_of::<process::STARTUPINFOW>() as u32, ..Default::default() };
    let (line, mut started) = (line.as_mut_ptr(), process::PROCESS_INFORMATION::default());
    // SAFETY: the line ends in a zero, every pointer outlives the call, and a success gives us the two handles.
    unsafe {
        if process::CreateProcessW(null(), line, null(), null(), 0, flags, null(), null(), &start, &mut started) == 0 {
            return Err(io::Error::last_os_error());
        }
        drop([started.hProcess, started.hThread].map(|handle| OwnedHandle::from_raw_handle(handle)));
    }
    Ok(())
}
