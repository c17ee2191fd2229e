//! Resampling of per-item statistics.
