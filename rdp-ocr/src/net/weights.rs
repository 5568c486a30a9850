//! The compiled-in files of weights, as `training/export.py` writes them.
//!
//! A file is its layers one after the other. A layer is a scale for each output, a bias for each output, and a signed
//! byte for each output, kernel row, kernel column and input channel. Scales and biases are little-endian floats.

use super::{Activation, Arithmetic, Dense, Kernel};

pub(crate) struct Weights {
    arithmetic: Arithmetic,
    rest: &'static [u8],
}

impl Weights {
    pub fn new(file: &'static [u8], arithmetic: Arithmetic) -> Self {
        Self { arithmetic, rest: file }
    }

    /// The next layer, with a rectifier.
    pub fn rectified(&mut self, channels: usize, outputs: usize, kernel: Kernel) -> Dense {
        self.layer(channels, outputs, kernel, Activation::Relu)
    }

    /// The next layer, which sees one position and has no rectifier.
    pub fn linear(&mut self, channels: usize, outputs: usize) -> Dense {
        self.layer(channels, outputs, Kernel::new(1, 1), Activation::None)
    }

    /// # Panics
    /// If weights are left, which means that the file was written for another network.
    pub fn finish<T>(self, network: T) -> T {
        assert!(self.rest.is_empty(), "the built-in weights do not fit their network");
        network
    }

    fn layer(&mut self, channels: usize, outputs: usize, kernel: Kernel, activation: Activation) -> Dense {
        let inputs = channels * kernel.taps();
        let scales = self.floats(outputs);
        let bias = self.floats(outputs);
        let bytes = self.take(outputs * inputs);
        let weight =
            |output: usize, input: usize| scales[output] * f32::from(bytes[output * inputs + input].cast_signed());
        Dense::new(self.arithmetic, inputs, weight, &bias, activation).with_kernel(kernel)
    }

    fn floats(&mut self, count: usize) -> Vec<f32> {
        self.take(count * size_of::<f32>()).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    }

    fn take(&mut self, length: usize) -> &'static [u8] {
        self.rest.split_off(..length).expect("the built-in weights do not fit their network")
    }
}
