//! How worker messages and cache entries become bytes. Nothing lasting is stored this way.

use std::io::{self, BufWriter, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn send(channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut channel = BufWriter::new(channel);
    bincode::serde::encode_into_std_write(message, &mut channel, bincode::config::standard())
        .map_err(io::Error::other)?;
    channel.flush()
}

pub fn receive<T: DeserializeOwned>(channel: &mut impl Read) -> io::Result<T> {
    bincode::serde::decode_from_std_read(channel, bincode::config::standard())
        .map_err(io::Error::other)
}
