//! Strings and buffers on their way into and out of LLVM.

use std::ffi::{CStr, CString};
use std::slice;

use super::ffi::{BufferRef, Message, Str};
use super::library::core;

/// `text` up to its first NUL, which is all that C would see of it.
pub fn c_string(text: impl AsRef<[u8]>) -> CString {
    let prefix = text.as_ref().split(|&byte| byte == 0).next().unwrap_or_default();
    CString::new(prefix).expect("the prefix has no NUL")
}

/// Copies `length` bytes.
///
/// # Safety
/// Unless it is null, `start` points to that many bytes.
pub unsafe fn copy_bytes(start: Str, length: usize) -> Vec<u8> {
    if start.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start.cast(), length) }.to_vec()
}

/// Copies a C string.
///
/// # Safety
/// Unless it is null, `text` is NUL-terminated.
pub unsafe fn copy_text(text: Str) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().trim_end().to_owned()
}

/// Copies and frees a message.
///
/// # Safety
/// Unless it is null, `message` is the caller's to free with `LLVMDisposeMessage`.
pub unsafe fn take_message(message: Message) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = copy_text(message);
        (core().LLVMDisposeMessage)(message);
        text
    }
}

/// Copies and frees a buffer.
///
/// # Safety
/// `buffer` is the caller's to free.
pub unsafe fn take_buffer(buffer: BufferRef) -> Vec<u8> {
    let llvm = core();
    // SAFETY: the caller's promise; the start and the size are the buffer's own.
    unsafe {
        let bytes = copy_bytes((llvm.LLVMGetBufferStart)(buffer), (llvm.LLVMGetBufferSize)(buffer));
        (llvm.LLVMDisposeMemoryBuffer)(buffer);
        bytes
    }
}

/// The parser gives no line or column in a buffer without a name.
pub const BUFFER_NAME: &CStr = c"input";

/// An aligned, NUL-terminated copy of `bytes`, which the caller must free.
pub fn new_buffer(bytes: &[u8]) -> BufferRef {
    let (start, name) = (bytes.as_ptr().cast(), BUFFER_NAME.as_ptr());
    // SAFETY: the range is a slice, and LLVM copies it.
    unsafe { (core().LLVMCreateMemoryBufferWithMemoryRangeCopy)(start, bytes.len(), name) }
}
