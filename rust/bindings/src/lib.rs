//! `capscore._native`: converts arguments, releases the GIL, calls the core, translates errors.

use pyo3::prelude::*;

mod call;
mod lexicon;
mod meteor;
mod parser;
mod spice;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    lexicon::register(module)?;
    meteor::register(module)?;
    parser::register(module)?;
    spice::register(module)
}
