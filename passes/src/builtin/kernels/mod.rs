//! The names of GPU kernels, on the device and on the host.

pub(super) mod host;
pub(super) mod unique;
