//! Result objects.

use std::ffi::{CString, c_char};

use bytes::Bytes;
use parking_lot::Mutex;
use rdp_automation::catalogue::Reply;
use rdp_automation::{Error, Frame, Session};

use crate::boundary::{free, guard, output};
use crate::error::c_string;
use crate::types::{rdp_bytes, rdp_error, rdp_frame, rdp_result, rdp_session, rdp_status};
use crate::{frame, handles};

pub struct Outcome {
    json: CString,
    attachments: Vec<Bytes>,
    frame: Option<Frame>,
    session: Mutex<Option<Session>>,
}

pub fn hand_over(reply: Reply) -> rdp_result {
    let json = c_string(&reply.json.to_string());
    let session = Mutex::new(reply.session);
    handles::insert(Outcome { json, attachments: reply.attachments, frame: reply.frame, session })
}

/// Gives a result's JSON object, which lives until the result is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_result_json(
    result: rdp_result,
    json: *mut *const c_char,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            *output(json, "json")? = handles::get::<Outcome>(result)?.json.as_ptr();
            Ok(())
        })
    }
}

/// Gives the bytes that `{"attachment": index}` in a result's JSON stands for. They live until the result is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_result_attachment(
    result: rdp_result,
    index: usize,
    bytes: *mut rdp_bytes,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let bytes = output(bytes, "bytes")?;
            let outcome = handles::get::<Outcome>(result)?;
            let found = outcome
                .attachments
                .get(index)
                .ok_or_else(|| Error::invalid(format!("there is no attachment {index}")))?;
            *bytes = rdp_bytes { data: found.as_ptr(), length: found.len() };
            Ok(())
        })
    }
}

/// Gives the frame of an operation such as `wait_for_change`, as a handle to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_result_frame(
    result: rdp_result,
    frame: *mut rdp_frame,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let frame = output(frame, "frame")?;
            let held = handles::get::<Outcome>(result)?.frame.clone();
            *frame = frame::hand_over(held.ok_or_else(|| Error::invalid("the result holds no frame"))?);
            Ok(())
        })
    }
}

/// Takes the session out of the result of `connect`, as a handle to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_result_session(
    result: rdp_result,
    session: *mut rdp_session,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let session = output(session, "session")?;
            let held = handles::get::<Outcome>(result)?.session.lock().take();
            *session = handles::insert(held.ok_or_else(|| Error::invalid("the result holds no session"))?);
            Ok(())
        })
    }
}

/// Frees a result.
#[unsafe(no_mangle)]
pub extern "C" fn rdp_result_free(result: rdp_result) -> rdp_status {
    free::<Outcome>(result, |_| Ok(()))
}
