//! Parts of a module that are decoded on first use.

use std::sync::OnceLock;

use crate::Result;

/// A part of a module, which remembers whether it was ever handed out for editing.
#[derive(Debug, Clone)]
pub(crate) struct Lazy<T> {
    value: OnceLock<T>,
    is_edited: bool,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), is_edited: false }
    }
}

impl<T> Lazy<T> {
    pub fn edited(value: T) -> Self {
        Self { value: value.into(), is_edited: true }
    }

    /// Threads that race each decode it. Waiting instead could deadlock a work-stealing pool.
    #[inline]
    pub fn get_or_decode(&self, decode: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let value = decode()?;
        Ok(self.value.get_or_init(|| value))
    }

    #[inline]
    pub fn decoded(&self) -> Option<&T> {
        self.value.get()
    }

    /// For a caller that will call [`Self::edit`] if it changes anything.
    pub fn decoded_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut()
    }

    /// It must have been decoded.
    pub fn edit(&mut self) -> &mut T {
        self.is_edited = true;
        self.value.get_mut().expect("a part is decoded before it is edited")
    }

    pub fn is_edited(&self) -> bool {
        self.is_edited
    }
}
