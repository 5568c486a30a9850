#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| rdp_fuzz::gateway_response(data));
