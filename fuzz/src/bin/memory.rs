#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| skillroute::fuzzing::memory(input));
