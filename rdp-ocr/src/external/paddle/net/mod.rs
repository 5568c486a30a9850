//! PP-OCRv6's two networks, written out layer by layer, since a general runtime makes a pass over memory for each of
//! their 300 operators.

mod attention;
mod blocks;
mod depthwise;
mod detector;
mod recognizer;
#[cfg(test)]
mod tests;
mod weights;

pub(crate) use detector::DetectorNet;
pub(crate) use recognizer::RecognizerNet;
