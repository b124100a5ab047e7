//! One cache of each type, so that a module keeps its own and the layers below need not name it.

use std::any::Any;
use std::sync::{Arc, Mutex};

use crate::base::locking::lock;

#[derive(Default)]
pub(super) struct Caches(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Caches {
    pub(super) fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut caches = lock(&self.0);
        let found = caches.iter().find(|cache| cache.is::<T>()).cloned();
        let found = found.and_then(|cache| cache.downcast().ok());
        found.unwrap_or_else(|| {
            let cache = Arc::new(T::default());
            caches.push(cache.clone());
            cache
        })
    }
}
