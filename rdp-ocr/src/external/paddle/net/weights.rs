//! The weights of an ONNX file, in the order in which its graph uses them.

use std::collections::{HashMap, VecDeque};

use rten_onnx::onnx::{ModelProto, TensorProto};

use crate::net::{Activation, Arithmetic, Dense, Kernel};
use crate::{Error, Result};

const LAYERS: [&str; 6] = ["Conv", "ConvTranspose", "MatMul", "BatchNormalization", "Add", "Mul"];
const BATCH_NORM_EPSILON: f32 = 1e-5;

pub(super) struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

pub(super) struct Weights {
    pub arithmetic: Arithmetic,
    arrays: VecDeque<Array>,
}

impl Weights {
    pub fn new(model: &ModelProto, arithmetic: Arithmetic) -> Result<Self> {
        let graph = model.graph.as_ref().ok_or_else(|| Error::inference("the file has no graph"))?;
        let named = graph.initializer.iter().filter_map(|tensor| Some((tensor.name.as_deref()?, tensor)));
        let mut constants = named.collect::<HashMap<_, _>>();
        let mut arrays = VecDeque::new();
        for node in &graph.node {
            let inputs = node.input.iter().filter_map(|name| constants.get(name.as_str()).copied()).collect::<Vec<_>>();
            match (node.op_type.as_deref().unwrap_or_default(), inputs.as_slice()) {
                ("Identity", [constant]) => constants.extend(node.output.iter().map(|name| (name.as_str(), *constant))),
                (operator, _) if LAYERS.contains(&operator) => {
                    // Lone numbers belong to the formulas of activations and norms.
                    let is_array = |array: &Array| array.shape.len() > 1 || array.values.len() > 1;
                    arrays.extend(inputs.into_iter().map(array).filter(is_array));
                }
                _ => {}
            }
        }
        Ok(Self { arithmetic, arrays })
    }

    /// # Panics
    /// If none is left. Files are known by their hashes, so that would be a mistake in a network's description.
    pub fn next(&mut self) -> Array {
        self.arrays.pop_front().expect("the network has more layers than its file")
    }

    /// A convolution's kernels, with the bias that follows them.
    pub fn with_bias(&mut self) -> (Array, Vec<f32>) {
        (self.next(), self.next().values)
    }

    /// A convolution's kernels and a bias, with the batch norm that follows them folded in.
    pub fn with_batch_norm(&mut self) -> (Array, Vec<f32>) {
        let mut kernels = self.next();
        let [scale, mut bias, mean, variance] = std::array::from_fn(|_| self.next().values);
        let length = kernels.values.len() / bias.len();
        for (at, kernel) in kernels.values.chunks_exact_mut(length).enumerate() {
            let factor = scale[at] / (variance[at] + BATCH_NORM_EPSILON).sqrt();
            kernel.iter_mut().for_each(|weight| *weight *= factor);
            bias[at] -= mean[at] * factor;
        }
        (kernels, bias)
    }

    /// The next convolution, with its bias.
    pub fn convolution(&mut self, activation: Activation) -> Dense {
        convolution(self.arithmetic, self.with_bias(), activation)
    }

    /// The next matrix product, with its bias.
    pub fn matrix(&mut self) -> Dense {
        let (matrix, bias) = self.with_bias();
        let weight = |output, input| matrix.values[input * bias.len() + output];
        Dense::new(self.arithmetic, matrix.shape[0], weight, &bias, Activation::None)
    }

    pub fn finish<T>(self, network: T) -> Result<T> {
        if self.arrays.is_empty() { Ok(network) } else { Err(Error::inference("the file has weights left over")) }
    }
}

/// From square kernels that are stored by output, input, row and column.
pub(super) fn convolution(arithmetic: Arithmetic, (kernels, bias): (Array, Vec<f32>), activation: Activation) -> Dense {
    let channels = kernels.shape[1];
    let side = kernels.shape[2];
    let taps = side * side;
    let weight = |output, input| kernels.values[(output * channels + input % channels) * taps + input / channels];
    Dense::new(arithmetic, taps * channels, weight, &bias, activation).with_kernel(Kernel::new(side, side))
}

fn array(tensor: &TensorProto) -> Array {
    let values = match &tensor.raw_data {
        Some(bytes) => bytes.borrow().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
        None => tensor.float_data.clone(),
    };
    Array { shape: tensor.dims.iter().map(|side| *side as usize).collect(), values }
}
