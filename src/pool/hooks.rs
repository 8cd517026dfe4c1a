//! The functions with which a pool makes, resets and destroys its objects.

use alloc::boxed::Box;

pub(super) struct Hooks<T> {
    /// The limit that the pool is built with.
    pub(super) limit: usize,
    pub(super) create: Box<dyn Fn() -> T + Send + Sync>,
    pub(super) reset: Box<dyn Fn(&mut T) + Send + Sync>,
    pub(super) validate: Option<Box<dyn Fn(&T) -> bool + Send + Sync>>,
    pub(super) destroy: Option<Box<dyn Fn(T) + Send + Sync>>,
    pub(super) importance: Option<Box<dyn Fn(&T) -> f64 + Send + Sync>>,
}

impl<T> Hooks<T> {
    /// A new object is reset too, so that nothing tells it from a reused one.
    pub(super) fn create(&self) -> T {
        let mut object = (self.create)();
        (self.reset)(&mut object);
        object
    }

    pub(super) fn destroy(&self, object: T) {
        if let Some(destroy) = &self.destroy {
            destroy(object);
        }
    }

    #[inline]
    pub(super) fn validates(&self) -> bool {
        self.validate.is_some()
    }

    /// The dormant object if there is one and it is valid, and otherwise a new one.
    pub(super) fn wake(&self, dormant: Option<T>) -> T {
        match dormant {
            Some(object) if self.validate.as_ref().is_none_or(|valid| valid(&object)) => return object,
            Some(object) => self.destroy(object),
            None => {}
        }
        self.create()
    }
}
