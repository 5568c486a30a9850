//! A recognizer's output: for each step along the line, how likely each character is, or none (the blank).

use crate::external::engine::Mark;

/// Classes whose logit is further than this below the best are as good as impossible.
const LOGIT_RANGE: f32 = 9.0;
/// The probability that stands in for a class which a step did not keep.
const UNLIKELY: f64 = 1e-5;
/// How many classes each step keeps.
const MAX_CLASSES: usize = 8;

/// A character, or `None` for the blank.
type Class = Option<char>;

pub(super) struct Lattice {
    /// The likeliest first.
    steps: Vec<Vec<(Class, f32)>>,
    origin: f32,
    step_columns: f32,
}

impl Lattice {
    /// `logits` has, for each step, the blank and then the alphabet. Together the steps cover `columns` from `origin`.
    pub fn new(logits: &[f32], alphabet: &[char], origin: f32, columns: f32) -> Self {
        let steps = logits.chunks_exact(alphabet.len() + 1).map(|logits| likely(logits, alphabet)).collect::<Vec<_>>();
        Self { origin, step_columns: columns / steps.len() as f32, steps }
    }

    /// The likeliest class of each step, where a run of one character counts once.
    pub fn best(&self) -> Vec<Mark> {
        let mut marks = Vec::new();
        let mut start = 0.0;
        for run in self.steps.chunk_by(|a, b| a[0].0 == b[0].0) {
            let centre = self.origin + (start + run.len() as f32 / 2.0) * self.step_columns;
            let confidence = run.iter().map(|step| step[0].1).fold(0.0, f32::max);
            let (class, _) = run[0][0];
            if let Some(character) = class {
                marks.push(Mark { character, centre, confidence });
            }
            start += run.len() as f32;
        }
        marks
    }

    /// How likely one character of a text is where it stands, less any sign of another beside it that the text lacks.
    pub fn support(&self, text: &[Mark], at: usize) -> f32 {
        let step = ((text[at].centre - self.origin) / self.step_columns) as usize;
        let near = self.steps.iter().take(step + 3).skip(step.saturating_sub(2));
        let own = near.clone().flatten().filter(|(class, _)| *class == Some(text[at].character));
        let neighbours = &text[at.saturating_sub(3)..text.len().min(at + 4)];
        let is_stray = |class: char| class != ' ' && neighbours.iter().all(|mark| mark.character != class);
        let stray = |step: &Vec<(Class, f32)>| {
            step.iter().filter(|(class, _)| class.is_some_and(is_stray)).map(|(_, share)| share).sum()
        };
        let doubt = near.filter(|step| step[0].0.is_none()).map(stray).fold(0.0, f32::max);
        own.map(|(_, share)| *share).fold(0.0, f32::max) * (1.0 - doubt)
    }

    /// The probability of a text, summed over all the ways in which the steps can spell it.
    pub fn probability(&self, marks: &[Mark]) -> f64 {
        let spelled = marks.iter().flat_map(|mark| [None, Some(mark.character)]).chain([None]).collect::<Vec<_>>();
        let mut reached = vec![0.0; spelled.len()];
        reached[0] = 1.0;
        for step in &self.steps {
            for at in (0..spelled.len()).rev() {
                let may_skip_blank = at >= 2 && spelled[at] != spelled[at - 2];
                let ways = reached[at.saturating_sub(if may_skip_blank { 2 } else { 1 })..=at].iter().sum::<f64>();
                let share = step.iter().find(|(class, _)| *class == spelled[at]);
                reached[at] = ways * share.map_or(UNLIKELY, |(_, share)| f64::from(*share));
            }
        }
        reached.iter().rev().take(2).sum()
    }
}

/// One step's likeliest classes with their probabilities, the likeliest first.
fn likely(logits: &[f32], alphabet: &[char]) -> Vec<(Class, f32)> {
    const CHUNK: usize = 64;
    // As integers, so that the search through 18,710 classes compiles to vector instructions.
    let ordered = |logit: f32| {
        let bits = logit.to_bits().cast_signed();
        bits ^ ((bits >> 31) & i32::MAX)
    };
    let peaks = logits.chunks(CHUNK).map(|chunk| chunk.iter().map(|logit| ordered(*logit)).max().unwrap_or(i32::MIN));
    let peaks = peaks.collect::<Vec<_>>();
    let highest_peak = peaks.iter().max().unwrap_or(&0);
    // `ordered` is its own inverse, so this gives back the logit.
    let best_bits = ordered(f32::from_bits(highest_peak.cast_unsigned()));
    let best = f32::from_bits(best_bits.cast_unsigned());
    let floor = ordered(best - LOGIT_RANGE);

    let mut classes = Vec::<(Class, f32)>::new();
    let chunks = (0..).step_by(CHUNK).zip(logits.chunks(CHUNK)).zip(peaks).filter(|(_, peak)| *peak >= floor);
    let candidates = chunks.flat_map(|((first, chunk), _)| (first..).zip(chunk));
    for (at, logit) in candidates.filter(|(_, logit): &(usize, _)| ordered(**logit) >= floor) {
        let class = at.checked_sub(1).map(|at| alphabet[at]);
        let weight = (logit - best).exp();
        match classes.iter_mut().take(MAX_CLASSES).find(|(known, _)| *known == class) {
            Some((_, share)) => *share += weight,
            None => classes.push((class, weight)),
        }
    }
    let total = classes.iter().map(|(_, weight)| weight).sum::<f32>();
    classes.sort_by(|a, b| b.1.total_cmp(&a.1));
    classes.into_iter().take(MAX_CLASSES).map(|(class, weight)| (class, weight / total)).collect()
}
