//! SHA-256, here so that these tests depend on nothing that the crate might stop using.

/// The first 32 bits after the point of a root of each prime.
fn constants<const N: usize>(root: fn(f64) -> f64) -> [u32; N] {
    let mut primes = (2u32..).filter(|&n| (2..n).all(|divisor| !n.is_multiple_of(divisor)));
    std::array::from_fn(|_| (root(primes.next().unwrap().into()).fract() * 2f64.powi(32)) as u32)
}

pub fn hex(text: &str) -> String {
    let (mut state, rounds) = (constants::<8>(f64::sqrt), constants::<64>(f64::cbrt));
    let mut bytes = [text.as_bytes(), &[0x80]].concat();
    bytes.resize((bytes.len() + 8).next_multiple_of(64) - 8, 0);
    bytes.extend((8 * text.len() as u64).to_be_bytes());
    let sum = |words: &[u32]| words.iter().fold(0u32, |sum, &word| sum.wrapping_add(word));
    let mix = |word: u32, first, second| word.rotate_right(first) ^ word.rotate_right(second);
    for block in bytes.chunks(64) {
        let mut words: Vec<u32> = block.chunks(4).map(|word| u32::from_be_bytes(word.try_into().unwrap())).collect();
        for at in 16..64 {
            let (far, near) = (words[at - 15], words[at - 2]);
            let (far, near) = (mix(far, 7, 18) ^ (far >> 3), mix(near, 17, 19) ^ (near >> 10));
            words.push(sum(&[words[at - 16], far, words[at - 7], near]));
        }
        let mixed = words.into_iter().zip(rounds).fold(state, |[a, b, c, d, e, f, g, h], (word, round)| {
            let first = sum(&[h, mix(e, 6, 11) ^ e.rotate_right(25), (e & f) ^ (!e & g), round, word]);
            let second = sum(&[mix(a, 2, 13) ^ a.rotate_right(22), (a & b) ^ (a & c) ^ (b & c)]);
            [sum(&[first, second]), a, b, c, sum(&[d, first]), e, f, g]
        });
        state = std::array::from_fn(|at| state[at].wrapping_add(mixed[at]));
    }
    state.map(|word| format!("{word:08x}")).concat()
}

#[test]
fn it_agrees_with_the_standard() {
    assert_eq!(hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}
