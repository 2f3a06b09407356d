//! Written by `eval/hints/fit.py`; do not edit. Fitted on the public sets and logs that `docs/hints.md` credits.
#![allow(clippy::approx_constant)]

/// For skills, and for tools.
pub const BIAS: [f32; 2] = [13.3201, 11.7028];
pub const WEIGHTS: &[(&str, [f32; 2])] = &[
    ("evidence", [0.6472, 0.6034]),
    ("best score", [1.0848, 1.0378]),
    ("second over best", [2.4107, 2.5166]),
    ("lead over fourth", [1.1823, 1.1279]),
    ("entries", [-1.4045, -1.3771]),
    ("few entries", [-5.8722, -5.9529]),
    ("description length", [-1.8696, -1.7220]),
    ("length", [1.6275, 1.5570]),
    ("length, with bodies", [-0.8935, -0.8854]),
    ("lines", [-1.2101, -1.2170]),
    ("follows on", [-1.2430, -1.2163]),
    ("lone word", [-7.7792, -5.3086]),
    ("surprising match", [0.4501, 0.4023]),
    ("surprising, in head", [0.9566, 0.8437]),
    ("surprising, in body", [1.3964, 1.3870]),
    ("surprising, unknown", [-1.1036, -1.2267]),
    ("ordinary", [-0.4563, -0.4638]),
    ("ordinary, undescribed", [-1.7338, -1.7266]),
    ("ordinary, rare here", [-0.6388, -0.6614]),
    ("ordinary, rare here, in head", [0.1941, -0.0658]),
    ("usual here", [0.8918, 0.8796]),
    ("common, strong in head", [6.2379, 6.5833]),
    ("common, in a pair", [10.6480, 10.5833]),
    ("translated, in head", [3.9192, 3.8603]),
    ("translated, missing", [-0.8087, -0.8622]),
    ("cut in pairs", [1.1302, 0.1826]),
    ("translated, ordinary", [-0.0542, -0.1061]),
    ("translated, surprising, in head", [1.1248, 1.0610]),
    ("untranslated", [-0.3556, -0.3675]),
];
