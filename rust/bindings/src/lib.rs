//! `capscore._native`: converts arguments, releases the GIL, calls the core, translates errors.

use pyo3::prelude::*;

mod agreement;
mod bleu;
mod boxes;
mod call;
mod captions;
mod chart;
mod cider;
mod columns;
mod corpus;
mod frequencies;
mod lexicon;
mod meteor;
mod network;
mod resample;
mod reward;
mod rouge;
mod rows;
mod spice;
mod text;
mod token_lists;

/// The cores that this process may use, by its affinity and its container's quota.
#[pyfunction]
fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(available_threads, module)?)?;
    module.add_function(wrap_pyfunction!(captions::all_are, module)?)?;
    agreement::register(module)?;
    bleu::register(module)?;
    boxes::register(module)?;
    chart::register(module)?;
    cider::register(module)?;
    columns::register(module)?;
    corpus::register(module)?;
    frequencies::register(module)?;
    lexicon::register(module)?;
    meteor::register(module)?;
    network::register(module)?;
    resample::register(module)?;
    reward::register(module)?;
    rouge::register(module)?;
    rows::register(module)?;
    spice::register(module)?;
    text::register(module)
}
