//! Reads a safetensors file: the length of a JSON header, the header, then every tensor's numbers.

use serde::Deserialize;
use serde_json::{Map, Value};

pub(super) struct Weights<'a> {
    header: Map<String, Value>,
    data: &'a [u8],
}

#[derive(Deserialize)]
struct Tensor {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [usize; 2],
}

impl<'a> Weights<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Weights<'a>, String> {
        let (header, data) = file
            .split_first_chunk()
            .and_then(|(length, rest)| rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?))
            .ok_or("it has no safetensors header")?;
        Ok(Weights { header: serde_json::from_slice(header).map_err(|error| error.to_string())?, data })
    }

    pub fn has(&self, name: &str) -> bool {
        self.header.contains_key(name)
    }

    /// The numbers of the tensor `name`, which must have this `shape`.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        let described = self.header.get(name).ok_or_else(|| format!("it lacks {name}"))?;
        let tensor = Tensor::deserialize(described).map_err(|error| format!("{name}: {error}"))?;
        if tensor.shape != shape {
            return Err(format!("{name} has the shape {:?}, and config.json asks for {shape:?}", tensor.shape));
        }
        let [start, end] = tensor.data_offsets;
        let bytes = self.data.get(start..end).unwrap_or_default();
        let values = match tensor.dtype.as_str() {
            "F64" => numbers(bytes, |bytes| f64::from_le_bytes(bytes) as f32),
            "F32" => numbers(bytes, f32::from_le_bytes),
            "BF16" => numbers(bytes, |[low, high]| f32::from_le_bytes([0, 0, low, high])),
            "F16" => numbers(bytes, |bytes| small_float::<5, 10>(u16::from_le_bytes(bytes))),
            "F8_E4M3" => numbers(bytes, |[byte]| small_float::<4, 3>(byte.into())),
            other => return Err(format!("{name} holds numbers of the type {other}")),
        };
        let expected = shape.iter().try_fold(1, |count: usize, &length| count.checked_mul(length));
        if Some(values.len()) == expected { Ok(values) } else { Err(format!("{name} is cut short or damaged")) }
    }
}

fn numbers<const BYTES: usize>(bytes: &[u8], number: impl Fn([u8; BYTES]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(number).collect()
}

/// Widens a finite float that has so many bits of exponent and of fraction.
fn small_float<const EXPONENT: u32, const FRACTION: u32>(bits: u16) -> f32 {
    let sign = 1 << (EXPONENT + FRACTION);
    let bias = (1 << (EXPONENT - 1)) - 1;
    // Multiplying moves the exponent to the wider bias, and is right for subnormal numbers too.
    let size = f32::from_bits(u32::from(bits & !sign) << (23 - FRACTION)) * f32::from_bits((254 - bias) << 23);
    if bits & sign == 0 { size } else { -size }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn file(dtype: &str, count: usize, data: &[u8]) -> Vec<u8> {
        let tensor = json!({"dtype": dtype, "shape": [count], "data_offsets": [0, data.len()]});
        let header = json!({"__metadata__": {"format": "pt"}, "t": tensor}).to_string();
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
    }

    fn read(file: &[u8], count: usize) -> Result<Vec<f32>, String> {
        Weights::parse(file)?.tensor("t", &[count])
    }

    #[test]
    fn every_type_of_float_is_widened() {
        for (dtype, data, expected) in [
            ("F64", &[1.5f64, -0.25, 0.0].map(f64::to_le_bytes).concat(), [1.5, -0.25, 0.0]),
            ("F32", &[1.5f32, -0.25, 0.0].map(f32::to_le_bytes).concat(), [1.5, -0.25, 0.0]),
            ("BF16", &[0x3fc0, 0xbe80, 0].map(u16::to_le_bytes).concat(), [1.5, -0.25, 0.0]),
            ("F16", &[0x3e00, 0xfbff, 1].map(u16::to_le_bytes).concat(), [1.5, -65504.0, 1.0 / 16_777_216.0]),
            ("F8_E4M3", &vec![0x3c, 0xfe, 1], [1.5, -448.0, 1.0 / 512.0]),
        ] {
            assert_eq!(read(&file(dtype, 3, data), 3).unwrap(), expected, "{dtype}");
        }
    }

    #[test]
    fn a_cut_file_another_shape_and_another_type_are_refused() {
        let whole = file("F32", 2, &[0; 8]);
        assert!((0..whole.len()).all(|length| read(&whole[..length], 2).is_err()));
        assert!(read(&whole, 3).unwrap_err().contains("shape"));
        assert!(read(&file("I32", 2, &[0; 8]), 2).unwrap_err().contains("I32"));
    }
}
