//! Tests against real servers, judged from the far side.

mod connecting;
mod keyboard;
mod languages;
mod mouse;
mod picture;
mod text;
