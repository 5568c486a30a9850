//! A time zone as Windows describes one ([MS-RDPBCGR] 2.2.1.11.1.1.1.1): an offset, and two days in each year.

use ironrdp_pdu::rdp::client_info::{
    DayOfWeek, DayOfWeekOccurrence, Month, OptionalSystemTime, SystemTime, TimezoneInfo,
};
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::{Error, Result};

const MAX_NAME_CHARACTERS: usize = 31;
const YEAR: SignedDuration = SignedDuration::from_hours(366 * 24);

/// The part of each year that has one offset: standard time or daylight saving time.
struct Season {
    offset: Offset,
    begins: OptionalSystemTime,
}

/// The named zone, or this machine's. It reads files.
pub(super) fn describe(name: Option<&str>, now: Timestamp) -> Result<TimezoneInfo> {
    let zone = match name {
        Some(name) => TimeZone::get(name.trim()).map_err(|_| {
            Error::invalid(format!("there is no time zone {name:?}"))
                .with_hint("Give an IANA name, such as Europe/Vienna or UTC")
        })?,
        None => TimeZone::system(),
    };
    let name = zone.iana_name().unwrap_or("Local time").chars().take(MAX_NAME_CHARACTERS).collect::<String>();
    let current = zone.to_offset(now);
    let mut info = TimezoneInfo {
        bias: bias(current),
        standard_name: name.clone(),
        standard_date: OptionalSystemTime(None),
        standard_bias: 0,
        daylight_name: name,
        daylight_date: OptionalSystemTime(None),
        daylight_bias: 0,
    };

    let coming = zone.following(now).take_while(|change| change.timestamp().duration_since(now) <= YEAR);
    if let [away, back] = &coming.take(2).collect::<Vec<_>>()[..]
        && back.offset() == current
    {
        // Each change is dated by the local time that holds just before it.
        let other = Season { offset: away.offset(), begins: yearly(current.to_datetime(away.timestamp())) };
        let this = Season { offset: current, begins: yearly(other.offset.to_datetime(back.timestamp())) };
        let (standard, daylight) = if other.offset < this.offset { (other, this) } else { (this, other) };
        info.bias = bias(standard.offset);
        info.daylight_bias = bias(daylight.offset) - bias(standard.offset);
        info.standard_date = standard.begins;
        info.daylight_date = daylight.begins;
    }
    Ok(info)
}

/// The minutes to add to local time to get UTC.
fn bias(offset: Offset) -> i32 {
    -offset.seconds() / 60
}

/// A rule such as "the last Sunday in March at 2:00".
fn yearly(moment: DateTime) -> OptionalSystemTime {
    use {DayOfWeek::*, DayOfWeekOccurrence::*, Month::*};
    let months = [January, February, March, April, May, June, July, August, September, October, November, December];
    let weekdays = [Sunday, Monday, Tuesday, Wednesday, Thursday, Friday, Saturday];
    let is_last = moment.day() + 7 > moment.days_in_month();
    OptionalSystemTime(Some(SystemTime {
        month: months[moment.month() as usize - 1],
        day_of_week: weekdays[moment.weekday().to_sunday_zero_offset() as usize],
        day: if is_last { Last } else { [First, Second, Third, Fourth][(moment.day() as usize - 1) / 7] },
        hour: moment.hour() as u16,
        minute: moment.minute() as u16,
        second: 0,
        milliseconds: 0,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(name: &str, now: &str) -> String {
        let info = describe(Some(name), now.parse().unwrap()).unwrap();
        let day = |date: OptionalSystemTime| {
            date.0.map(|date| format!("{:?} {:?} of {:?} at {}", date.day, date.day_of_week, date.month, date.hour))
        };
        let days = [day(info.daylight_date), day(info.standard_date)];
        format!("{} {} {}", info.bias, info.daylight_bias, days.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    #[test]
    fn zones_have_the_rules_that_windows_has_for_them_in_any_season() {
        for now in ["2024-01-15T12:00:00Z", "2024-07-15T12:00:00Z"] {
            assert_eq!(summary("Europe/Vienna", now), "-60 -60 Last Sunday of March at 2, Last Sunday of October at 3");
            assert_eq!(summary("Europe/Dublin", now), "0 -60 Last Sunday of March at 1, Last Sunday of October at 2");
            let new_york = "300 -60 Second Sunday of March at 2, First Sunday of November at 2";
            assert_eq!(summary("America/New_York", now), new_york);
            let sydney = "-600 -60 First Sunday of October at 2, First Sunday of April at 3";
            assert_eq!(summary("Australia/Sydney", now), sydney);
            assert_eq!(summary("Asia/Kolkata", now), "-330 0 ");
        }
    }
}
