//! BERT's forward pass: from token ids to a vector for each token.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use serde::Deserialize;

use super::matrix::Matrix;
use super::weights::Weights;

/// What matters here of a model's `config.json`.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Config {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    hidden_act: Activation,
    layer_norm_eps: f32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Activation {
    Gelu,
    #[serde(alias = "gelu_new", alias = "gelu_pytorch_tanh")]
    GeluApproximate,
    Relu,
}

impl Config {
    pub fn parse(json: &[u8]) -> Result<Config, String> {
        let json: serde_json::Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        for (key, supported) in [("model_type", "bert"), ("position_embedding_type", "absolute")] {
            if let Some(other) = json[key].as_str().filter(|&value| value != supported) {
                return Err(format!("its {key} is {other}"));
            }
        }
        let config = Config::deserialize(&json).map_err(|error| error.to_string())?;
        let possible = (1..=1 << 16).contains(&config.hidden_size)
            && config.hidden_size.is_multiple_of(config.num_attention_heads)
            && config.intermediate_size > 0
            && config.type_vocab_size > 0
            && config.max_position_embeddings >= 4;
        if possible { Ok(config) } else { Err("it gives impossible sizes".to_owned()) }
    }
}

pub(super) struct Bert {
    config: Config,
    words: Vec<f32>,
    positions: Vec<f32>,
    token_types: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

struct Linear {
    /// A row for each output.
    weights: Vec<f32>,
    bias: Vec<f32>,
}

struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn load(config: Config, weights: &Weights) -> Result<Bert, String> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        // A model that was saved with a task's head has its encoder under this name.
        let prefix = if weights.has("bert.embeddings.word_embeddings.weight") { "bert." } else { "" };
        let table =
            |name, rows| weights.tensor(&format!("{prefix}embeddings.{name}_embeddings.weight"), &[rows, width]);
        let norm = |owner: &str| -> Result<Norm, String> {
            let part = |name, older_name| {
                let [name, older] = [name, older_name].map(|part| format!("{prefix}{owner}.LayerNorm.{part}"));
                weights.tensor(if weights.has(&older) { &older } else { &name }, &[width])
            };
            Ok(Norm { scale: part("weight", "gamma")?, bias: part("bias", "beta")?, epsilon: config.layer_norm_eps })
        };
        let layer = |number| -> Result<Layer, String> {
            let linear = |name, inputs, outputs| -> Result<Linear, String> {
                let part =
                    |part, shape| weights.tensor(&format!("{prefix}encoder.layer.{number}.{name}.{part}"), shape);
                Ok(Linear { weights: part("weight", &[outputs, inputs])?, bias: part("bias", &[outputs])? })
            };
            Ok(Layer {
                query: linear("attention.self.query", width, width)?,
                key: linear("attention.self.key", width, width)?,
                value: linear("attention.self.value", width, width)?,
                mix: linear("attention.output.dense", width, width)?,
                attention_norm: norm(&format!("encoder.layer.{number}.attention.output"))?,
                widen: linear("intermediate.dense", width, wide)?,
                narrow: linear("output.dense", wide, width)?,
                output_norm: norm(&format!("encoder.layer.{number}.output"))?,
            })
        };
        Ok(Bert {
            config,
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            token_types: table("token_type", config.type_vocab_size)?,
            norm: norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_, _>>()?,
        })
    }

    /// The vectors of all tokens, one after another. Every text has `length` tokens, so none needs padding.
    pub fn forward(&self, ids: &[u32], length: usize) -> Result<Vec<f32>, String> {
        let width = self.config.hidden_size;
        let mut states = Vec::with_capacity(ids.len() * width);
        for (at, &id) in ids.iter().enumerate() {
            let word = self.words.chunks(width).nth(id as usize).ok_or("its tokenizer has more tokens than it has")?;
            let position = self.positions.chunks(width).nth(at % length).ok_or("its tokenizer adds too many tokens")?;
            states.extend(word.iter().zip(&self.token_types).zip(position).map(|((a, b), c)| a + b + c));
        }
        self.norm.apply(&mut states);
        for layer in &self.layers {
            layer.mix.add_to(&self.attend(layer, &states, length), &mut states);
            layer.attention_norm.apply(&mut states);
            let mut widened = layer.widen.of(&states);
            self.config.hidden_act.apply(&mut widened);
            layer.narrow.add_to(&widened, &mut states);
            layer.output_norm.apply(&mut states);
        }
        Ok(states)
    }

    fn attend(&self, layer: &Layer, states: &[f32], length: usize) -> Vec<f32> {
        let width = self.config.hidden_size;
        let head_width = width / self.config.num_attention_heads;
        let projected = [&layer.query, &layer.key, &layer.value].map(|linear| linear.of(states));
        let mut attended = vec![0.0; states.len()];
        for (text, attended) in attended.chunks_mut(length * width).enumerate() {
            let of_text = projected.each_ref().map(|all| &all[text * attended.len()..][..attended.len()]);
            for head in (0..width).step_by(head_width).map(|start| start..start + head_width) {
                let [queries, keys, values] = of_text.map(|rows| Matrix::new(rows, width).columns(head.clone()));
                let mut shares = queries.times(keys.transposed());
                shares.chunks_mut(length).for_each(|row| softmax(row, (head_width as f32).sqrt().recip()));
                let mixed = Matrix::new(&shares, length).times(values);
                for (token, mixed) in attended.chunks_mut(width).zip(mixed.chunks(head_width)) {
                    token[head.clone()].copy_from_slice(mixed);
                }
            }
        }
        attended
    }
}

impl Linear {
    fn of(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = vec![0.0; inputs.len() / self.input_width() * self.bias.len()];
        self.add_to(inputs, &mut outputs);
        outputs
    }

    fn add_to(&self, inputs: &[f32], outputs: &mut [f32]) {
        for row in outputs.chunks_mut(self.bias.len()) {
            row.iter_mut().zip(&self.bias).for_each(|(x, bias)| *x += bias);
        }
        let [inputs, weights] = [inputs, &self.weights].map(|rows| Matrix::new(rows, self.input_width()));
        inputs.add_product(weights.transposed(), outputs);
    }

    fn input_width(&self) -> usize {
        self.weights.len() / self.bias.len()
    }
}

impl Norm {
    fn apply(&self, states: &mut [f32]) {
        let width = self.scale.len();
        for row in states.chunks_mut(width) {
            let mean = row.iter().sum::<f32>() / width as f32;
            let variance = row.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / width as f32;
            let shrink = (variance + self.epsilon).sqrt().recip();
            for ((x, scale), bias) in row.iter_mut().zip(&self.scale).zip(&self.bias) {
                *x = (*x - mean) * shrink * scale + bias;
            }
        }
    }
}

impl Activation {
    fn apply(self, values: &mut [f32]) {
        let values = values.iter_mut();
        match self {
            Activation::Gelu => values.for_each(|x| *x *= 0.5 * (1.0 + erf(*x * FRAC_1_SQRT_2))),
            Activation::GeluApproximate => {
                values.for_each(|x| *x *= 0.5 * (1.0 + (FRAC_2_PI.sqrt() * (*x + 0.044715 * x.powi(3))).tanh()));
            }
            Activation::Relu => values.for_each(|x| *x = x.max(0.0)),
        }
    }
}

/// Formula 7.1.28 of Abramowitz and Stegun. It has no branch and no call, so the compiler can vectorise it.
fn erf(x: f32) -> f32 {
    const FACTORS: [f32; 7] = [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.052308e-2, 1.0];
    let polynomial = FACTORS.iter().fold(0.0, |sum, factor| sum * x.abs() + factor);
    (1.0 - f32::powi(polynomial, -16)).copysign(x)
}

fn softmax(scores: &mut [f32], scale: f32) {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = ((*score - highest) * scale).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn activations_match_their_definitions() {
        for (activation, expected) in [
            (Activation::Gelu, [0.0, -0.045_500_3, 0.0, 0.345_731_2, 2.995_950_3, 1e4]),
            (Activation::GeluApproximate, [0.0, -0.045_402_3, 0.0, 0.345_714, 2.996_362_6, 1e4]),
            (Activation::Relu, [0.0, 0.0, 0.0, 0.5, 3.0, 1e4]),
        ] {
            let mut values = [-1e4, -2.0, 0.0, 0.5, 3.0, 1e4];
            activation.apply(&mut values);
            assert!(values.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 3e-6), "{values:?}");
        }
    }
}
