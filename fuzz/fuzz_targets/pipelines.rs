#![no_main]

bitsmith_fuzz::fuzz!(PIPELINES);
