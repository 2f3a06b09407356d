//! How a model makes one vector of a text's token vectors, as its `1_Pooling/config.json` says.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pooling {
    First,
    Max,
    Mean,
    SumOverRoot,
    /// Each token weighs as much as its position.
    WeightedMean,
    Last,
}

/// Each with its value of `pooling_mode`, and its switch in older files.
const MODES: [(Pooling, &str, &str); 6] = [
    (Pooling::First, "cls", "pooling_mode_cls_token"),
    (Pooling::Max, "max", "pooling_mode_max_tokens"),
    (Pooling::Mean, "mean", "pooling_mode_mean_tokens"),
    (Pooling::SumOverRoot, "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"),
    (Pooling::WeightedMean, "weightedmean", "pooling_mode_weightedmean_tokens"),
    (Pooling::Last, "lasttoken", "pooling_mode_lasttoken"),
];

impl Pooling {
    /// At least one. The vectors of several are joined.
    pub fn parse(json: &[u8]) -> Result<Vec<Pooling>, String> {
        let json: Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let names = match &json["pooling_mode"] {
            Value::Null => &[],
            Value::Array(names) => names.as_slice(),
            name => std::slice::from_ref(name),
        };
        if let Some(unknown) = names.iter().find(|&name| MODES.iter().all(|mode| name != mode.1)) {
            return Err(format!("the pooling mode {unknown} is unknown"));
        }
        let is_on = |name: &str, switch: &str| match names {
            [] => json[switch] == true,
            _ => names.contains(&name.into()),
        };
        let modes: Vec<Pooling> = MODES.iter().filter(|mode| is_on(mode.1, mode.2)).map(|mode| mode.0).collect();
        Ok(if modes.is_empty() { vec![Pooling::Mean] } else { modes })
    }

    pub fn name(self) -> &'static str {
        MODES[self as usize].1
    }

    /// `tokens` holds vectors of `width` numbers, one after another.
    pub fn pool(self, tokens: &[f32], width: usize) -> Vec<f32> {
        let count = (tokens.len() / width) as f32;
        let pooled = |dimension| {
            let mut values = tokens.iter().copied().skip(dimension).step_by(width);
            match self {
                Pooling::First => values.next().unwrap_or(0.0),
                Pooling::Max => values.fold(f32::MIN, f32::max),
                Pooling::Mean => values.sum::<f32>() / count,
                Pooling::SumOverRoot => values.sum::<f32>() / count.sqrt(),
                Pooling::WeightedMean => {
                    values.zip(1..).map(|(x, place)| x * place as f32).sum::<f32>() / (count * (count + 1.0) / 2.0)
                }
                Pooling::Last => values.next_back().unwrap_or(0.0),
            }
        };
        (0..width).map(pooled).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pooled(json: &str) -> Vec<f32> {
        let tokens = [1.0, -8.0, 7.0, -2.0, 5.0, -4.0, 0.0, -6.0];
        Pooling::parse(json.as_bytes()).unwrap().iter().flat_map(|mode| mode.pool(&tokens, 2)).collect()
    }

    #[test]
    fn each_mode_is_read_in_both_spellings() {
        let expected = [[1.0, -8.0], [7.0, -2.0], [3.25, -5.0], [6.5, -10.0], [3.0, -4.8], [0.0, -6.0]];
        for ((mode, name, switch), expected) in MODES.into_iter().zip(expected) {
            assert_eq!(mode.name(), name);
            assert_eq!(pooled(&format!(r#"{{"pooling_mode": "{name}"}}"#)), expected);
            assert_eq!(pooled(&format!(r#"{{"{switch}": true}}"#)), expected);
        }
        assert_eq!(pooled(r#"{"pooling_mode": ["cls", "max"]}"#), [1.0, -8.0, 7.0, -2.0]);
        assert_eq!(pooled("{}"), [3.25, -5.0]);
    }
}
