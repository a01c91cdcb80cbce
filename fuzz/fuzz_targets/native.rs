#![no_main]

bitsmith_fuzz::fuzz!(NATIVE);
