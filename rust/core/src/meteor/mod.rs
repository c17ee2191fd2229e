//! meteor
