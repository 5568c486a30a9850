//! Error objects.

use std::ffi::{CString, c_char};
use std::sync::{Arc, LazyLock};

use rdp_automation::{Error, ErrorCode};

use crate::boundary::{check_size, free, is_forked};
use crate::handles;
use crate::types::{RDP_FAILED, RDP_OK, rdp_error, rdp_status};

/// The one error that a forked child gets. It is not in the table, whose lock the child cannot trust.
pub(crate) const FORKED: rdp_error = u64::MAX;

pub struct Failure {
    code: CString,
    message: CString,
    hint: CString,
    delivery: CString,
    json: CString,
    is_safe_to_retry: bool,
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

impl Failure {
    pub fn new(error: &Error) -> Self {
        Self {
            code: c_string(error.code().as_str()),
            message: c_string(error.message()),
            hint: c_string(error.hint().unwrap_or_default()),
            delivery: c_string(error.delivery().as_str()),
            json: c_string(&serde_json::to_string(error).unwrap_or_default()),
            is_safe_to_retry: error.is_safe_to_retry(),
        }
    }
}

/// An error's content. The strings are never NULL, and live until the error is freed.
#[repr(C)]
pub struct rdp_error_info {
    /// Set this to `sizeof(rdp_error_info)` before the call.
    pub size: usize,
    /// A stable name such as `authentication_failed`.
    pub code: *const c_char,
    /// The cause, for people.
    pub message: *const c_char,
    /// What to do about it; may be empty.
    pub hint: *const c_char,
    /// `not_delivered`, `uncertain`, `delivered` or `verified`.
    pub delivery: *const c_char,
    /// All of this and the error's `details`, as a JSON object.
    pub json: *const c_char,
    /// Whether repeating the call cannot apply anything twice.
    pub safe_to_retry: bool,
}

/// Reads an error. Fails if the handle is not a live error or `info->size` is wrong.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_error_read(error: rdp_error, info: *mut rdp_error_info) -> rdp_status {
    static FORK_FAILURE: LazyLock<Arc<Failure>> = LazyLock::new(|| {
        let error = Error::new(ErrorCode::Forked, "this process was forked after the library had been used");
        Failure::new(&error.with_hint("Fork before the first call, or start a new program")).into()
    });
    let failure = match error {
        FORKED => Some(FORK_FAILURE.clone()),
        _ if is_forked() => None,
        _ => handles::get::<Failure>(error).ok(),
    };
    let Some(failure) = failure else { return RDP_FAILED };
    // SAFETY: see the crate's contract.
    if unsafe { check_size(info, "info") }.is_err() {
        return RDP_FAILED;
    }
    let content = rdp_error_info {
        size: size_of::<rdp_error_info>(),
        code: failure.code.as_ptr(),
        message: failure.message.as_ptr(),
        hint: failure.hint.as_ptr(),
        delivery: failure.delivery.as_ptr(),
        json: failure.json.as_ptr(),
        safe_to_retry: failure.is_safe_to_retry,
    };
    // SAFETY: checked above to be there and large enough.
    unsafe { info.write(content) };
    RDP_OK
}

/// Frees an error. Like every free, it accepts zero and fails for a handle that is not live.
#[unsafe(no_mangle)]
pub extern "C" fn rdp_error_free(error: rdp_error) -> rdp_status {
    free::<Failure>(error, |_| Ok(()))
}
