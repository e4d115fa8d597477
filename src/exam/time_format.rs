//! Parsing and formatting times.

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::text;

/// The longest time limit or grant of time: a year.
pub(crate) const MAX_MINUTES: f64 = 525_600.0;

/// The database has EST and MST as fixed offsets, which are an hour off in these regions' summer.
const ZONE_ABBREVIATIONS: [(&str, &str); 5] = [
    ("EST", "America/New_York"),
    ("EDT", "America/New_York"),
    ("MST", "America/Denver"),
    ("MDT", "America/Denver"),
    ("PDT", "America/Los_Angeles"),
];

/// Why a text is not a time. Each message is a predicate, for the caller to give a subject.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TimeError {
    #[error("is not a date and time")]
    Malformed,
    #[error("has no time of day")]
    MissingTime,
    #[error("has no time zone")]
    MissingZone,
    #[error("names an unknown or ambiguous time zone; use a name such as America/New_York")]
    UnknownZone,
    #[error("is skipped or repeated when the clocks change, so it needs an offset")]
    Ambiguous,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("this {0}; write 09:30, 2027-03-01 09:30 or 2027-03-01T09:30+01:00")]
pub struct ParseTimeError(TimeError);

/// Parses `09:30` today or `2027-03-01 09:30` on this machine's clock, or a time with its own zone.
pub(crate) fn parse_time(input: &str) -> Result<Timestamp, ParseTimeError> {
    let (input, zone) = (input.trim(), TimeZone::system());
    let named_zone = input.rsplit_once(' ');
    let named_zone = named_zone.and_then(|(_, name)| find_zone(name, &zone));
    let today = Timestamp::now()
        .to_zoned_datetime(named_zone.unwrap_or_else(|| zone.clone()))
        .date();
    let text = match input.find(':') {
        Some(1) => format!("{today}T0{input}"),
        Some(2) => format!("{today}T{input}"),
        _ => input.to_owned(),
    };
    let read = parse_zoned_time(&text, Some(&zone)).map(|(time, _)| time);
    read.map_err(ParseTimeError)
}

/// Parses a date and time with an offset or a zone name, or else local to `default_zone`.
pub(crate) fn parse_zoned_time(
    text: &str,
    default_zone: Option<&TimeZone>,
) -> Result<(Timestamp, TimeZone), TimeError> {
    let text = match text.trim().rsplit_once(' ') {
        Some((time, zone)) if zone.starts_with(char::is_alphabetic) => format!("{time}[{zone}]"),
        _ => text.trim().to_owned(),
    };
    let pieces = Pieces::parse(&text).map_err(|_| TimeError::Malformed)?;
    let local = pieces
        .date()
        .to_datetime(pieces.time().ok_or(TimeError::MissingTime)?);
    let local_zone = default_zone.cloned().unwrap_or_else(TimeZone::system);
    let name = text
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['));
    let named_zone = match name.and_then(|(_, name)| find_zone(name, &local_zone)) {
        Some(zone) => Some(zone),
        None => pieces.to_time_zone().map_err(|_| TimeError::UnknownZone)?,
    };
    let zone = pieces
        .to_numeric_offset()
        .map(TimeZone::fixed)
        .or(named_zone);
    let zone = zone
        .or(default_zone.cloned())
        .ok_or(TimeError::MissingZone)?;
    match zone.to_ambiguous_timestamp(local).unambiguous() {
        Ok(time) => Ok((time, zone)),
        Err(_) => Err(TimeError::Ambiguous),
    }
}

/// Returns the zone called `name`. An abbreviation stands for a region's clocks in every season:
/// `local_zone`'s if it uses that abbreviation, and otherwise those in [`ZONE_ABBREVIATIONS`].
pub(crate) fn find_zone(name: &str, local_zone: &TimeZone) -> Option<TimeZone> {
    let name = name.trim();
    let is_name = |other: &str| other.eq_ignore_ascii_case(name);
    let year = Timestamp::now().to_zoned_datetime(TimeZone::UTC).year();
    let is_used_in = |month| {
        let time = jiff::civil::date(year, month, 15).at(12, 0, 0, 0);
        let time = local_zone.to_timestamp(time);
        time.is_ok_and(|time| is_name(local_zone.to_offset_info(time).abbreviation()))
    };
    // GMT is the same offset for everyone, and a zone without letters abbreviates as "+03".
    let is_regional = !is_name("GMT") && name.starts_with(char::is_alphabetic);
    if is_regional && [1, 7].into_iter().any(is_used_in) {
        return Some(local_zone.clone());
    }
    let region = ZONE_ABBREVIATIONS.iter().find(|entry| is_name(entry.0));
    TimeZone::get(region.map_or(name, |entry| entry.1)).ok()
}

/// "Mon 1 Mar 2027 09:00 GMT".
pub(crate) fn format_time(time: Timestamp, zone: &TimeZone) -> String {
    let zoned = time.to_zoned_datetime(zone.clone());
    zoned.strftime("%a %-d %b %Y %H:%M %Z").to_string()
}

/// "1 minute" or "7.5 minutes".
pub(crate) fn format_minutes(minutes: f64) -> String {
    let unit = if minutes == 1.0 { "minute" } else { "minutes" };
    format!("{} {unit}", text::format_amount(minutes))
}

pub(crate) fn minutes_to_duration(minutes: f64) -> SignedDuration {
    SignedDuration::try_from_secs_f64(60.0 * minutes).unwrap_or_default()
}

pub(crate) fn add_saturating(time: Timestamp, duration: SignedDuration) -> Timestamp {
    time.checked_add(duration).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_utc(text: &str, zone: &str) -> Result<String, TimeError> {
        let (time, _) = parse_zoned_time(text, Some(&TimeZone::get(zone).unwrap()))?;
        Ok(time.strftime("%H:%M").to_string())
    }

    #[test]
    fn abbreviations_follow_daylight_saving_time() {
        let cases = [
            ("2027-07-01 09:00 EST", "UTC", "13:00"),
            ("2027-01-11 09:00 est", "UTC", "14:00"),
            ("2027-07-01T09:00[EST]", "Europe/Paris", "13:00"),
            ("2027-07-01 09:00 EST", "America/Panama", "14:00"),
            ("2027-07-01 09:00 MST", "UTC", "15:00"),
            ("2027-07-01 09:00 MST", "America/Phoenix", "16:00"),
            ("2027-07-01 09:00 CST", "America/Chicago", "14:00"),
            ("2027-07-01 09:00 CST", "Asia/Shanghai", "01:00"),
            ("2027-07-01 09:00 CET", "UTC", "07:00"),
            ("2027-07-01 09:00 BST", "Europe/London", "08:00"),
            ("2027-07-01 09:00 GMT", "Europe/London", "09:00"),
        ];
        for (text, zone, expected) in cases {
            assert_eq!(read_utc(text, zone).unwrap(), expected, "{text} in {zone}");
        }
        let error = read_utc("2027-07-01 09:00 CST", "UTC").unwrap_err();
        assert_eq!(error, TimeError::UnknownZone);
    }

    #[test]
    fn zone_names_need_no_system_database() {
        let database = jiff::tz::TimeZoneDatabase::bundled();
        assert!(database.get("America/New_York").is_ok());
    }
}
