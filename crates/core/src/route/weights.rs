//! Written by `eval/hints/fit.py`; do not edit. Fitted on the public sets and logs that `eval/DATA.md` credits.
#![allow(clippy::approx_constant)]

/// For skills, and for tools.
pub const BIAS: [f32; 2] = [12.7478, 10.5207];
pub const WEIGHTS: &[(&str, [f32; 2])] = &[
    ("evidence", [0.8063, 0.7309]),
    ("best score", [2.7836, 2.7224]),
    ("second over best", [3.9643, 3.9972]),
    ("lead over second", [0.5987, 0.5427]),
    ("lead over fourth", [0.8002, 0.7380]),
    ("entries", [-0.6486, -0.6285]),
    ("description length", [-1.5745, -1.4579]),
    ("length, with bodies", [-0.4829, -0.4719]),
    ("lines", [-1.1897, -1.1979]),
    ("follows on", [-0.9754, -0.9567]),
    ("lone word", [-5.2958, -2.7683]),
    ("strongest in head", [3.4144, 3.6157]),
    ("strongest rare word", [-2.6296, -2.3122]),
    ("uncommon match", [-3.5726, -3.7572]),
    ("surprising, strong in head", [-6.5066, -6.4188]),
    ("surprising, in this head alone", [4.5052, 4.0613]),
    ("surprising, in the rival's head", [0.8254, 0.7382]),
    ("surprising, in body", [1.5137, 1.4342]),
    ("surprising, unknown", [-1.2146, -1.1277]),
    ("ordinary, undescribed", [-1.8350, -1.7496]),
    ("ordinary, rare here", [-3.8625, -3.6742]),
    ("ordinary, rare here, in body", [-7.6626, -7.5809]),
    ("common, strong in head", [1.9444, 1.9716]),
    ("common, in a pair", [16.8529, 16.3780]),
    ("cut in pairs", [1.6707, 0.7450]),
    ("translated, in head", [1.1134, 1.0421]),
    ("translated, missing", [-0.9245, -0.9551]),
    ("translated, surprising, in head", [4.0083, 3.9029]),
];
