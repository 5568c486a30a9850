//! What every function does on the way in and out: the fork check, the panic guard, and raw pointers.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rdp_automation::{Error, ErrorCode, Result};
use tokio::runtime::Runtime;

use crate::error::{FORKED, Failure};
use crate::handles;
use crate::types::{RDP_FAILED, RDP_OK, rdp_error, rdp_status};

/// A forked child has none of the parent's threads, and may have its locks locked for ever.
pub fn is_forked() -> bool {
    static FIRST_USER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    FIRST_USER.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed).is_err_and(|first| first != process)
}

pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let start = || {
        if let Some(folder) = crate::home::agents_folder() {
            rdp_automation::agent::set_packed_folder(folder);
        }
        tokio::runtime::Builder::new_multi_thread().thread_name("rdp-worker").enable_all().build()
    };
    let runtime = RUNTIME.get_or_init(start).as_ref();
    runtime.map_err(|cause| Error::new(ErrorCode::InternalError, format!("could not start threads: {cause}")))
}

/// Runs the body of an exported function. `error` is null or writable.
pub unsafe fn guard(error: *mut rdp_error, body: impl FnOnce() -> Result<()>) -> rdp_status {
    let failure = if is_forked() {
        Some(FORKED)
    } else {
        let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(Error::panicked(&*panic)));
        match outcome {
            Ok(()) => None,
            // The caller takes no error handle, so nobody would free one.
            Err(_) if error.is_null() => Some(0),
            Err(failure) => Some(handles::insert(Failure::new(&failure))),
        }
    };
    // SAFETY: the caller's promise.
    if let Some(error) = unsafe { error.as_mut() } {
        *error = failure.unwrap_or(0);
    }
    if failure.is_some() { RDP_FAILED } else { RDP_OK }
}

/// Frees a handle. Zero, and anything in a forked child, is left alone.
pub fn free<T: handles::Kind>(handle: u64, finish: impl FnOnce(&T) -> Result<()>) -> rdp_status {
    if handle == 0 || is_forked() {
        return RDP_OK;
    }
    // SAFETY: null is allowed.
    unsafe { guard(std::ptr::null_mut(), || finish(&*handles::remove(handle)?)) }
}

fn null(name: &str) -> Error {
    Error::invalid(format!("{name} is NULL"))
}

/// `pointer` is null or a terminated string.
pub unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    if pointer.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map(Some).map_err(|cause| Error::invalid(format!("{name} is not UTF-8 from byte {}", cause.valid_up_to())))
}

/// `pointer` is null or a terminated string.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    unsafe { optional_text(pointer, name) }?.ok_or_else(|| null(name))
}

/// `pointer` is null or points to `length` values.
pub unsafe fn slice<'a, T>(pointer: *const T, length: usize, name: &str) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(pointer, length) })
}

/// An output, zeroed so that a failure leaves no stray handle in it. `pointer` is null or writable, and `T` is plain data.
pub unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller's promise; all zeros is a value of plain data.
    unsafe {
        pointer.write_bytes(0, 1);
        Ok(&mut *pointer)
    }
}

/// Checks a struct whose first field is its size as the caller compiled it. `pointer` is null or points to one.
pub unsafe fn check_size<T>(pointer: *const T, name: &str) -> Result<()> {
    // SAFETY: the caller's promise.
    match unsafe { pointer.cast::<usize>().as_ref() } {
        None => Err(null(name)),
        Some(size) if *size == size_of::<T>() => Ok(()),
        Some(size) => Err(Error::invalid(format!("{name}->size is {size}, not {}", size_of::<T>()))
            .with_hint("Set it to the struct's sizeof, and use a library at least as new as the header")),
    }
}
