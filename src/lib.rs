//! Optimises offloading programs across the boundary between host and device.
