//! Decides when a new connection shows a desktop that is worth looking at.

use std::time::Duration;

use tokio::time::Instant;

use super::scene::Scene;

/// Programs paint in bursts, with gaps shorter than this.
const QUIET: Duration = Duration::from_millis(150);
/// A screen that may still give way to the desktop must hold still for longer.
const QUIET_BEFORE_DESKTOP: Duration = Duration::from_millis(1500);
/// A desktop that never stops moving is ready after this long.
const RESTLESS_LIMIT: Duration = Duration::from_secs(3);
/// A desktop of one colour is usually still starting, but may really be empty.
const BLANK_LIMIT: Duration = Duration::from_secs(5);

/// A completely painted picture.
#[derive(Clone, Copy)]
pub(super) struct Picture {
    pub scene: Scene,
    pub is_logged_on: bool,
    /// When it last changed, other than by a blinking caret.
    pub changed_at: Instant,
}

pub(super) struct Readiness {
    accepts_login_screen: bool,
    /// The last picture, and when one of its kind was first seen.
    last: Option<(Picture, Instant)>,
}

impl Readiness {
    pub fn new(accepts_login_screen: bool) -> Self {
        Self { accepts_login_screen, last: None }
    }

    /// When the connection is ready if nothing changes. `None` if this picture will never do.
    pub fn ready_at(&mut self, picture: Option<Picture>, now: Instant) -> Option<Instant> {
        let kind = |picture: Picture| (picture.scene, picture.is_logged_on);
        let last = self.last.take();
        let picture = picture?;
        let since = match last {
            Some((last, since)) if kind(last) == kind(picture) => since,
            _ => now,
        };
        self.last = Some((picture, since));
        let Picture { scene, is_logged_on, changed_at } = picture;
        let still_since = changed_at.max(since);
        match scene {
            _ if !is_logged_on && !self.accepts_login_screen => None,
            Scene::Black => None,
            Scene::Plain => Some(since + BLANK_LIMIT),
            // A screen that waits for a person holds still, and one that is at work shows a spinner.
            _ if !is_logged_on => Some(still_since + QUIET_BEFORE_DESKTOP),
            Scene::LogonScreen => None,
            Scene::Dim => Some((still_since + QUIET_BEFORE_DESKTOP).min(since + BLANK_LIMIT)),
            Scene::Desktop => Some((still_since + QUIET).min(since + RESTLESS_LIMIT)),
        }
    }

    /// Whether the last picture is of a kind that waits for a person, and holds still.
    pub fn is_waiting_for_a_person(&self, now: Instant) -> bool {
        self.last.is_some_and(|(picture, _)| {
            !picture.is_logged_on && picture.scene != Scene::Black && now >= picture.changed_at + QUIET_BEFORE_DESKTOP
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When a scene is ready that changes ten times a second, or never. `None` if not within a minute.
    fn ready_after(scene: Scene, is_logged_on: bool, accepts: bool, is_moving: bool) -> Option<Duration> {
        let mut readiness = Readiness::new(accepts);
        let start = Instant::now();
        let is_ready = |elapsed: &Duration| {
            let now = start + *elapsed;
            let picture = Picture { scene, is_logged_on, changed_at: if is_moving { now } else { start } };
            readiness.ready_at(Some(picture), now).is_some_and(|ready_at| ready_at <= now)
        };
        (0..1200).map(|tick| Duration::from_millis(50 * tick)).find(is_ready)
    }

    #[test]
    fn a_desktop_is_ready_when_it_rests_and_a_video_or_a_plain_one_after_a_limit() {
        assert_eq!(ready_after(Scene::Desktop, true, false, false), Some(QUIET));
        assert_eq!(ready_after(Scene::Desktop, true, false, true), Some(RESTLESS_LIMIT));
        assert_eq!(ready_after(Scene::Plain, true, false, false), Some(BLANK_LIMIT));
    }

    #[test]
    fn what_windows_shows_between_the_notice_and_the_desktop_is_never_ready() {
        for scene in [Scene::LogonScreen, Scene::Black] {
            assert_eq!(ready_after(scene, true, true, false), None);
        }
    }

    #[test]
    fn a_login_screen_is_ready_only_if_it_is_accepted_and_has_no_spinner() {
        assert_eq!(ready_after(Scene::LogonScreen, false, true, false), Some(QUIET_BEFORE_DESKTOP));
        assert_eq!(ready_after(Scene::LogonScreen, false, true, true), None);
        assert_eq!(ready_after(Scene::LogonScreen, false, false, false), None);
    }
}
