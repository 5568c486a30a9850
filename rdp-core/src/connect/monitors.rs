//! Several monitors as one desktop, whose origin is the top left corner of the box around them.

use ironrdp_pdu::gcc::{ClientMonitorData, Monitor, MonitorFlags};

use super::plan::check_size;
use crate::{Error, Point, Rect, Result};

/// [MS-RDPBCGR] 2.2.1.3.6.
const MAX_MONITORS: usize = 16;

/// The first is the primary one. There are none on an ordinary desktop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Monitors(pub Vec<Rect>);

impl Monitors {
    /// Reads geometries such as `1280x800+0+0,1024x800+1280+0`. One without a place goes right of the one before it.
    pub fn parse(text: &str) -> Result<Self> {
        let written = text.split([',', ' ']).filter(|geometry| !geometry.is_empty());
        Error::check_limit("the number of monitors", written.clone().count(), MAX_MONITORS)?;
        let mut placed = Vec::<Rect<i32>>::new();
        for geometry in written {
            let next_place = placed.last().map_or((0, 0), |last| (last.right(), last.y));
            let monitor = parse_geometry(geometry, next_place).ok_or_else(|| {
                Error::invalid(format!("{geometry:?} is not a monitor"))
                    .with_hint("Write WIDTHxHEIGHT+LEFT+TOP, as in 1280x800+0+0,1024x800+1280+0")
            })?;
            check_size(monitor.width, monitor.height)?;
            placed.push(monitor);
        }
        let Some(whole) = placed.iter().copied().reduce(Rect::union) else { return Ok(Self::default()) };
        check_size(whole.width, whole.height)?;
        let on_desktop =
            |own: &Rect<i32>| Rect::new(own.x.abs_diff(whole.x), own.y.abs_diff(whole.y), own.width, own.height);
        let monitors = Self(placed.iter().map(on_desktop).collect());
        monitors.check_arrangement()?;
        Ok(monitors)
    }

    /// Windows rearranges monitors that overlap or stand apart, which would move every coordinate.
    fn check_arrangement(&self) -> Result<()> {
        for (number, own) in self.0.iter().enumerate() {
            if let Some(other) = self.0[..number].iter().position(|other| other.overlaps(*own)) {
                return Err(Error::invalid(format!("monitors {other} and {number} overlap")));
            }
        }
        let touch = |a: Rect, b: Rect| a.grown_by(1, 0).overlaps(b) || a.grown_by(0, 1).overlaps(b);
        let mut joined = self.0[..1].to_vec();
        let mut apart = self.0[1..].to_vec();
        while let Some(at) = apart.iter().position(|own| joined.iter().any(|other| touch(*own, *other))) {
            joined.push(apart.remove(at));
        }
        match apart.first() {
            Some(own) => Err(Error::invalid(format!("the monitor at {own} has no edge in common with the others"))),
            None => Ok(()),
        }
    }

    /// The box around them all.
    pub fn whole(&self) -> Option<Rect> {
        self.0.iter().copied().reduce(Rect::union)
    }

    /// The parts of a screen. One of another size than was asked for is a single monitor.
    pub fn of(&self, screen: Rect) -> Vec<Rect> {
        if self.whole() == Some(screen) { self.0.clone() } else { vec![screen] }
    }

    pub fn leave_gaps(&self) -> bool {
        let pixels = |area: &Rect| area.width * area.height;
        self.whole().is_some_and(|whole| self.0.iter().map(pixels).sum::<u32>() < pixels(&whole))
    }

    /// The primary monitor's corner, from which the server counts places.
    pub fn origin(&self) -> Point {
        self.0.first().map_or(Point { x: 0, y: 0 }, |primary| Point { x: primary.x as i32, y: primary.y as i32 })
    }

    pub fn announcement(&self) -> Option<ClientMonitorData> {
        let origin = self.origin();
        let monitor = |(number, own): (usize, &Rect)| {
            let own = own.signed();
            Monitor {
                left: own.x - origin.x,
                top: own.y - origin.y,
                right: own.right() - 1 - origin.x,
                bottom: own.bottom() - 1 - origin.y,
                flags: if number == 0 { MonitorFlags::PRIMARY } else { MonitorFlags::empty() },
            }
        };
        (self.0.len() > 1).then(|| ClientMonitorData { monitors: self.0.iter().enumerate().map(monitor).collect() })
    }
}

fn parse_geometry(text: &str, next_place: (i32, i32)) -> Option<Rect<i32>> {
    // xrandr prints a negative place as `+-1024`.
    let text = text.replace("+-", "-");
    let (size, place) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let (width, height) = size.split_once(['x', 'X', '×'])?;
    let (x, y) = match place.rfind(['+', '-']).map(|sign| place.split_at(sign)) {
        Some((left, top)) => (left.parse::<i16>().ok()?.into(), top.parse::<i16>().ok()?.into()),
        None => next_place,
    };
    Some(Rect { x, y, width: width.parse::<u16>().ok()?.into(), height: height.parse::<u16>().ok()?.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_monitor_left_of_the_primary_one_moves_the_origin() {
        let monitors = Monitors::parse("1280x800+0+0, 1024x600-1024+100").unwrap();
        assert_eq!(monitors.0, [Rect::new(1024, 0, 1280, 800), Rect::new(0, 100, 1024, 600)]);
        assert!(monitors.leave_gaps());
        let second = &monitors.announcement().unwrap().monitors[1];
        assert_eq!((second.left, second.top, second.right, second.bottom), (-1024, 100, -1, 699));
    }

    #[test]
    fn monitors_without_places_stand_side_by_side() {
        let monitors = Monitors::parse("800x600,800x600").unwrap();
        assert_eq!((monitors.whole(), monitors.leave_gaps()), (Some(Rect::new(0, 0, 1600, 600)), false));
    }

    #[test]
    fn impossible_arrangements_name_their_fault() {
        for (text, fault) in [
            ("800x600+0", "not a monitor"),
            ("800x600,800x600+700+0", "overlap"),
            ("800x600,800x600+800+600", "no edge"),
            ("8000x600,800x600", "8800x600"),
            ("100x100,800x600", "100x100"),
            (&"200x200,".repeat(17), "number of monitors"),
        ] {
            assert!(Monitors::parse(text).unwrap_err().message().contains(fault), "{text}");
        }
    }
}
