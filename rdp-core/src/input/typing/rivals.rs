//! Weighing what typed keys would have given under other layouts against a reading of the screen.

use super::reading::Shape;
use crate::input::layout::{Layout, Stroke};

/// What else the desktop may be doing with our keys.
#[derive(Clone, Copy)]
pub(super) enum Alternative {
    Layout(&'static Layout),
    CapsLock,
}

impl PartialEq for Alternative {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Layout(one), Self::Layout(other)) => one.name == other.name,
            (Self::CapsLock, Self::CapsLock) => true,
            _ => false,
        }
    }
}

/// An alternative under which one field would look different.
pub(super) struct Rival {
    pub alternative: Alternative,
    /// The field as it should look, and as it would.
    expected: Shape,
    actual: Shape,
    /// The letters beyond ASCII that only it gives. Shapes have no accents, so these are looked for by themselves.
    own_letters: String,
    /// It takes more evidence to believe that the layout has changed since then.
    was_ruled_out: bool,
}

impl Rival {
    /// `None` if the strokes, followed by `context`, would look as intended.
    pub fn new(
        alternative: Alternative,
        strokes: &[Stroke],
        intended: &str,
        context: &str,
        was_ruled_out: bool,
    ) -> Option<Self> {
        let (text, keeps_case) = match alternative {
            Alternative::Layout(other) => (other.text_of(strokes), false),
            Alternative::CapsLock => (with_case_inverted(intended), true),
        };
        if text == intended {
            return None;
        }
        let missing = intended.chars().count().saturating_sub(text.chars().count());
        let is_own = |letter: &char| letter.is_alphabetic() && !letter.is_ascii() && !intended.contains(*letter);
        let own_letters = text.chars().filter(is_own).filter(|letter| !context.contains(*letter)).collect();
        let expected = Shape::typed(&(intended.to_owned() + context), 0, keeps_case);
        let actual = Shape::typed(&(text + context), missing, keeps_case);
        (!actual.looks_like(&expected)).then_some(Self { alternative, expected, actual, own_letters, was_ruled_out })
    }

    fn has_own_letter_in(&self, read: &str) -> bool {
        read.contains(|letter| self.own_letters.contains(letter))
    }

    /// Whether one line shows this rival better than the intended text, and has something that only this rival has.
    fn is_borne_out_by(&self, line: &str, intended: &str) -> bool {
        let keeps_case = self.alternative == Alternative::CapsLock;
        let reading = Shape::of(line, keeps_case);
        let has_own_letter = self.has_own_letter_in(line);
        let score = self.actual.score_in(&reading);
        let lead = (score + usize::from(has_own_letter)).saturating_sub(self.expected.score_in(&reading));
        let has_own_part = has_own_letter
            || self.actual.foreign_letters() > 0
            || self.actual.has_own_stretch_in(&reading, &Shape::of(intended, keeps_case));
        // One look-alike of an accented letter, such as the 5 in the row above for š, shows no change of layout.
        let rests_on_a_look_alike = lead == 1 && !self.own_letters.is_empty() && !has_own_letter;
        let is_enough = !self.was_ruled_out || (self.actual.is_mostly_shown_by(score) && !rests_on_a_look_alike);
        lead > 0 && has_own_part && is_enough && self.actual.is_shown_by(score, &reading)
    }
}

#[derive(Default)]
pub(super) struct Verdict {
    pub shows_expected: bool,
    /// The alternatives that explain the reading best, if that is better than the intended text does.
    pub winners: Vec<Alternative>,
    /// Those that explain it worse.
    pub losers: Vec<Alternative>,
}

/// `earlier` is the part of `intended` that comes before what the rivals cover.
pub(super) fn judge(rivals: &[Rival], earlier: &str, intended: &str, read: &str) -> Verdict {
    let readings = [false, true].map(|keeps_case| Shape::of(read, keeps_case));
    let mut verdict = Verdict::default();
    let mut widest_lead = 0;
    for rival in rivals {
        let keeps_case = rival.alternative == Alternative::CapsLock;
        let reading = &readings[usize::from(keeps_case)];
        // Scraps from all over the screen can add up to a better score by chance.
        let is_borne_out = || read.lines().any(|line| rival.is_borne_out_by(line, intended));
        // A slow program may show only the text's beginning so far.
        let beats_earlier = |score| score > Shape::of(earlier, keeps_case).score_in(reading);
        let expected = rival.expected.score_in(reading);
        let mut actual = rival.actual.score_in(reading);
        // A letter that only the rival gives breaks a tie.
        if actual == expected && rival.has_own_letter_in(read) {
            actual += 1;
        }
        let shows_expected = rival.expected.is_shown_by(expected, reading);
        verdict.shows_expected |= shows_expected;
        if actual > expected && rival.actual.is_shown_by(actual, reading) && is_borne_out() && beats_earlier(actual) {
            if actual - expected > widest_lead {
                widest_lead = actual - expected;
                verdict.winners.clear();
            }
            if actual - expected == widest_lead {
                verdict.winners.push(rival.alternative);
            }
        } else if actual < expected && shows_expected {
            verdict.losers.push(rival.alternative);
        }
    }
    verdict
}

fn with_case_inverted(text: &str) -> String {
    let inverted = |c: char| if c.is_uppercase() { c.to_lowercase().next() } else { c.to_uppercase().next() };
    text.chars().filter_map(inverted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::layout::LayoutName;

    /// What the keys of a text on a US keyboard give on a Russian one.
    fn russian(text: &str, was_ruled_out: bool) -> Rival {
        let layout = |name| Layout::load(LayoutName::all().find(|known| known.as_str() == name).unwrap(), false);
        let strokes = text.chars().flat_map(|letter| layout("us").strokes(letter).unwrap()).copied();
        Rival::new(Alternative::Layout(layout("ru")), &strokes.collect::<Vec<_>>(), text, "", was_ruled_out).unwrap()
    }

    #[test]
    fn another_script_wins_where_it_was_read_and_never_by_scraps_of_the_right_word() {
        for was_ruled_out in [false, true] {
            let wins = |read| !judge(&[russian("Zone", was_ruled_out)], "", "Zone", read).winners.is_empty();
            assert!(wins("Ящту"));
            for scraps in ["", "0Z", "Zo", "ne", "Zone"] {
                assert!(!wins(scraps), "{scraps}");
            }
        }
    }
}
