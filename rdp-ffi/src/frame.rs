//! Frames, whose pixels C reads in place.

use rdp_automation::{Frame, Rect, Session};

use crate::boundary::{check_size, free, guard, output};
use crate::handles;
use crate::types::{rdp_error, rdp_frame, rdp_session, rdp_status};

pub struct HeldFrame {
    frame: Frame,
    damage: Vec<rdp_rect>,
}

pub fn hand_over(frame: Frame) -> rdp_frame {
    let damage = frame.damage().iter().map(|&Rect { x, y, width, height }| rdp_rect { x, y, width, height }).collect();
    handles::insert(HeldFrame { frame, damage })
}

/// A rectangle of pixels.
#[repr(C)]
pub struct rdp_rect {
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

/// A frame's content. The pointers live until the frame is freed, even if its session goes first.
#[repr(C)]
pub struct rdp_frame_info {
    /// Set this to `sizeof(rdp_frame_info)` before the call.
    pub size: usize,
    /// Opaque RGBA, top row first, `width * 4` bytes a row. Read-only.
    pub pixels: *const u8,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Goes up by one each time pixels change.
    pub seq: u64,
    /// How long ago this picture appeared.
    pub age_seconds: f64,
    /// Boxes around what changed since the frame before, or since the one that `wait_for_change` was given.
    pub damage: *const rdp_rect,
    /// How many boxes there are.
    pub damage_count: usize,
}

/// Gives the newest frame, without copying a pixel, as a handle to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_session_frame(
    session: rdp_session,
    frame: *mut rdp_frame,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let frame = output(frame, "frame")?;
            *frame = hand_over(handles::get::<Session>(session)?.frame()?);
            Ok(())
        })
    }
}

/// Reads a frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_frame_read(
    frame: rdp_frame,
    info: *mut rdp_frame_info,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            check_size(info, "info")?;
            let HeldFrame { frame, damage } = &*handles::get(frame)?;
            info.write(rdp_frame_info {
                size: size_of::<rdp_frame_info>(),
                pixels: frame.pixels().as_ptr(),
                width: frame.width(),
                height: frame.height(),
                seq: frame.seq(),
                age_seconds: frame.age().as_secs_f64(),
                damage: damage.as_ptr(),
                damage_count: damage.len(),
            });
            Ok(())
        })
    }
}

/// Gives a hash of a frame's size and pixels. It is not cryptographic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_frame_hash(frame: rdp_frame, hash: *mut u64, error: *mut rdp_error) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            *output(hash, "hash")? = handles::get::<HeldFrame>(frame)?.frame.hash();
            Ok(())
        })
    }
}

/// Frees a frame.
#[unsafe(no_mangle)]
pub extern "C" fn rdp_frame_free(frame: rdp_frame) -> rdp_status {
    free::<HeldFrame>(frame, |_| Ok(()))
}
