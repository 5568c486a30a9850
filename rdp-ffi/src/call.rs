//! Any operation by name.

use std::ffi::c_char;

use bytes::Bytes;
use rdp_automation::catalogue::{self, Effect, Reply};
use rdp_automation::{Error, ErrorCode, Result, Session};

use crate::boundary::{guard, optional_text, output, runtime, slice, text};
use crate::types::{RDP_ABI_VERSION, RDP_OK, rdp_bytes, rdp_error, rdp_result, rdp_session, rdp_status};
use crate::{handles, result};

const MAX_ATTACHMENTS: usize = 64;
const MAX_ATTACHMENT_BYTES: usize = 256 << 20;

/// Copies and checks a call's arguments. The pointers follow the crate's contract.
pub unsafe fn prepare(
    session: rdp_session,
    operation: *const c_char,
    parameters: *const c_char,
    attachments: *const rdp_bytes,
    attachment_count: usize,
) -> Result<(Effect, impl Future<Output = Result<Reply>> + Send + use<>)> {
    let session = match session {
        0 => None,
        handle => Some(Session::clone(&*handles::get::<Session>(handle)?)),
    };
    Error::check_limit("the number of attachments", attachment_count, MAX_ATTACHMENTS)?;
    // SAFETY: the caller's promise.
    unsafe {
        let copy = |bytes: &rdp_bytes| {
            Error::check_limit("the size of an attachment in bytes", bytes.length, MAX_ATTACHMENT_BYTES)?;
            slice(bytes.data, bytes.length, "an attachment's data").map(Bytes::copy_from_slice)
        };
        let attachments =
            slice(attachments, attachment_count, "attachments")?.iter().map(copy).collect::<Result<_>>()?;
        let row = catalogue::find(text(operation, "operation")?)?;
        let parameters = optional_text(parameters, "parameters")?.unwrap_or_default();
        Ok((row.effect(), row.prepare(session, parameters, attachments)?))
    }
}

/// Fails if the library is older than the header. Pass `RDP_ABI_VERSION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_check_abi(version: u32, error: *mut rdp_error) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        if version <= RDP_ABI_VERSION {
            // Success does not count as using the library, so a program may load it and then fork.
            let _ = output(error, "error");
            return RDP_OK;
        }
        let message = format!("the library has ABI version {RDP_ABI_VERSION}, and version {version} is needed");
        guard(error, || Err(Error::new(ErrorCode::Unsupported, message)))
    }
}

/// Gives a result whose JSON describes every operation and error code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_catalogue(result: *mut rdp_result, error: *mut rdp_error) -> rdp_status {
    let mut reply = Reply::default();
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let result = output(result, "result")?;
            reply.json = catalogue::describe();
            *result = result::hand_over(reply);
            Ok(())
        })
    }
}

/// Runs an operation of docs/reference.md, and waits for it. `session` is zero for operations that need none.
/// `parameters` is a JSON object or NULL; `{"attachment": n}` in it stands for `attachments[n]`.
/// `result` may be NULL if it is not wanted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_call(
    session: rdp_session,
    operation: *const c_char,
    parameters: *const c_char,
    attachments: *const rdp_bytes,
    attachment_count: usize,
    result: *mut rdp_result,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let result = output(result, "result").ok();
            let runtime = runtime()?;
            let (_effect, work) = prepare(session, operation, parameters, attachments, attachment_count)?;
            let reply = runtime.block_on(work)?;
            if let Some(result) = result {
                *result = result::hand_over(reply);
            }
            Ok(())
        })
    }
}
