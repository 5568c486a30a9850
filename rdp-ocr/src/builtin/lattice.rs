//! The recognizer's output as candidate texts, each with the probability that the pixels give it.

use super::alphabet::{BLANK, BREAK, CLASSES, SECOND_L};
use super::strip::STEP;

/// Classes whose logit is further than this below the best are as good as impossible.
const LOGIT_RANGE: f32 = 8.0;
/// A network that is torn between classes tends to give none, and a character would then be lost.
const BLANK_FACTOR: f32 = 0.7;
/// How much less likely a character is where it has no room.
const CROWDED_FACTOR: f32 = 0.02;
const MAX_CLASSES: usize = 6;
/// The most candidates for a piece, and the least probability of one beside that of the best.
const BEAM: usize = 16;
const LEAST_SHARE: f32 = 1e-4;
/// A separator that is this likely cuts the strip into pieces, which are decided one by one.
const CERTAIN: f32 = 0.9;
/// A longer piece is cut at its next certain blank, which keeps the cost in proportion to its length.
const LONGEST_PIECE: usize = 160;
const CERTAIN_BLANK: f32 = 0.999;

/// Classes with their probabilities, the likeliest first.
type Step = Vec<(char, f32)>;

pub(super) struct Lattice {
    steps: Vec<Step>,
}

/// A character at its place in the strip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub character: char,
    /// Some column of it.
    pub column: f32,
    pub confidence: f32,
    pub rival: Option<char>,
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub marks: Vec<Mark>,
    /// The probabilities of the ways to spell it that end in a blank, and of those that end in its last class.
    with_blank: f32,
    without_blank: f32,
}

impl Candidate {
    pub fn probability(&self) -> f32 {
        self.with_blank + self.without_blank
    }

    pub fn set_probability(&mut self, probability: f32) {
        self.with_blank = probability;
        self.without_blank = 0.0;
    }

    #[cfg(test)]
    pub fn of(text: &str, probability: f32) -> Self {
        let mark = |character| Mark { character, column: 0.0, confidence: 1.0, rival: None };
        Self { marks: text.chars().map(mark).collect(), with_blank: probability, without_blank: 0.0 }
    }

    pub fn classes(&self) -> impl Iterator<Item = char> {
        self.marks.iter().map(|mark| mark.character)
    }
}

/// Mostly one word.
pub(super) struct Piece {
    /// The likeliest first. There is at least one.
    pub candidates: Vec<Candidate>,
    /// The gap after it, with the probability that this is a space and not a break.
    pub separator: Option<Mark>,
}

impl Lattice {
    pub fn new<'a>(logits: impl Iterator<Item = &'a [f32]>) -> Self {
        Self { steps: logits.map(likely_classes).collect() }
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let is_separator = |at: usize| share(&self.steps[at], ' ') + share(&self.steps[at], BREAK) >= CERTAIN;
        let mut pieces = Vec::new();
        let mut start = 0;
        for at in 0..self.steps.len() {
            let is_too_long = at - start > LONGEST_PIECE && share(&self.steps[at], BLANK) > CERTAIN_BLANK;
            if is_separator(at) || is_too_long || at - start > 2 * LONGEST_PIECE {
                let separator = is_separator(at).then(|| {
                    let confidence = share(&self.steps[at], ' ');
                    Mark { character: ' ', column: column_of(at), confidence, rival: Some(BREAK) }
                });
                pieces.push(Piece {
                    candidates: self.candidates(start..at + usize::from(separator.is_none())),
                    separator,
                });
                start = at + 1;
            }
        }
        pieces.push(Piece { candidates: self.candidates(start..self.steps.len()), separator: None });
        pieces
    }

    /// CTC's prefix beam search.
    fn candidates(&self, steps: std::ops::Range<usize>) -> Vec<Candidate> {
        let mut beam = vec![Candidate { marks: Vec::new(), with_blank: 1.0, without_blank: 0.0 }];
        for at in steps {
            beam = advanced(beam, &self.steps[at], column_of(at));
        }
        for candidate in &mut beam {
            candidate.marks = with_plain_ls(&candidate.marks);
        }
        beam
    }
}

/// A second `l` also tells of the first, which may have had no step of its own.
fn with_plain_ls(marks: &[Mark]) -> Vec<Mark> {
    let mut plain = Vec::<Mark>::with_capacity(marks.len());
    for mark in marks {
        if mark.character == SECOND_L && plain.last().is_none_or(|last| last.character != 'l') {
            plain.push(Mark { character: 'l', column: (mark.column - 1.0).max(1.0), ..*mark });
        }
        plain.push(Mark { character: if mark.character == SECOND_L { 'l' } else { mark.character }, ..*mark });
    }
    plain
}

/// The likeliest candidates after one more step.
fn advanced(mut beam: Vec<Candidate>, step: &Step, column: f32) -> Vec<Candidate> {
    let floor = beam[0].probability() * step[0].1 * LEAST_SHARE;
    let mut longer = Vec::new();
    for candidate in &mut beam {
        let last = candidate.marks.last().map(|mark| mark.character);
        for &(character, confidence) in step.iter().filter(|(class, _)| *class != BLANK) {
            // A class counts twice only with a blank in between.
            let before = if last == Some(character) { candidate.with_blank } else { candidate.probability() };
            let is_crowded = candidate.marks.last().is_some_and(|last| !has_room(last, character, column));
            let before = if is_crowded { before * CROWDED_FACTOR } else { before };
            if before * confidence >= floor {
                let marks = [&candidate.marks[..], &[Mark { character, column, confidence, rival: None }]].concat();
                longer.push(Candidate { marks, with_blank: 0.0, without_blank: before * confidence });
            }
        }
        candidate.with_blank = candidate.probability() * share(step, BLANK);
        candidate.without_blank *= last.map_or(0.0, |last| share(step, last));
    }
    for new in longer {
        match beam.iter_mut().find(|known| known.marks.len() == new.marks.len() && known.classes().eq(new.classes())) {
            Some(known) => {
                if new.probability() > known.probability() {
                    known.marks = new.marks;
                }
                known.without_blank += new.without_blank;
            }
            None => beam.push(new),
        }
    }
    beam.sort_by(|a, b| b.probability().total_cmp(&a.probability()));
    beam.truncate(BEAM);
    beam.truncate(beam.partition_point(|candidate| candidate.probability() >= floor).max(1));
    beam
}

/// Two characters at neighbouring steps are one character that was read in two ways, unless one of them is narrow.
fn has_room(last: &Mark, next: char, column: f32) -> bool {
    let is_narrow = |class: char| class == SECOND_L || " \t!\"'(),.:;[]`|·1IfijlrtÍÌÏÎİíìïîıīįľłι/\\-".contains(class);
    column - last.column > STEP as f32 || is_narrow(last.character) || is_narrow(next)
}

fn column_of(step: usize) -> f32 {
    (step as f32 + 0.5) * STEP as f32
}

fn share(step: &Step, wanted: char) -> f32 {
    step.iter().find(|(class, _)| *class == wanted).map_or(0.0, |(_, share)| *share)
}

fn likely_classes(logits: &[f32]) -> Step {
    const CHUNK: usize = 16;
    // In lanes and chunks, so that the search through all classes compiles to vector instructions.
    let (chunks, rest) = logits.as_chunks::<CHUNK>();
    let mut peaks = [f32::MIN; CHUNK];
    for chunk in chunks {
        for (peak, logit) in peaks.iter_mut().zip(chunk) {
            *peak = if *logit > *peak { *logit } else { *peak };
        }
    }
    let best = peaks.iter().chain(rest).copied().fold(f32::MIN, f32::max);
    let is_likely = |logit: &f32| *logit >= best - LOGIT_RANGE;

    let mut step = Step::new();
    for (classes, logits) in CLASSES.chunks(CHUNK).zip(logits.chunks(CHUNK)) {
        if logits.iter().fold(false, |any, logit| any | is_likely(logit)) {
            let likely = classes.iter().zip(logits).filter(|(_, logit)| is_likely(logit));
            step.extend(likely.map(|(class, logit)| (*class, (logit - best).exp())));
        }
    }
    for (_, weight) in step.iter_mut().filter(|(class, _)| *class == BLANK) {
        *weight *= BLANK_FACTOR;
    }
    let total = step.iter().map(|(_, weight)| weight).sum::<f32>();
    step.sort_by(|a, b| b.1.total_cmp(&a.1));
    step.truncate(MAX_CLASSES);
    for (_, weight) in &mut step {
        *weight /= total;
    }
    step
}
