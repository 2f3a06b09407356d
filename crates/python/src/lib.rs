//! `skillroute._native`: the binding, taking JSON text and giving plain Python values. The package beside this file adds
//! the types and the conveniences.

use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyString};
use serde_json::Value;
use skillroute::binding::Binding;

static IMPORTED_BY: OnceLock<u32> = OnceLock::new();

#[pyclass(frozen, module = "skillroute._native")]
struct Native(Binding);

#[pymethods]
impl Native {
    #[new]
    fn new(folder: PathBuf) -> Native {
        Native(Binding::new(&folder))
    }

    fn copy(&self) -> Native {
        Native(self.0.copy())
    }

    /// Lets other Python threads run meanwhile.
    fn call<'py>(&self, json: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        // Half of a surrogate pair, as a cut message may end in, is no reason to refuse it.
        let text = json.to_string_lossy();
        let work = || self.0.call(&text);
        let reply = json.py().detach(|| match IMPORTED_BY.get() == Some(&std::process::id()) {
            true => Ok(work()),
            // A fork leaves the global pool's threads behind, and work given to them would wait for ever.
            false => rayon::ThreadPoolBuilder::new().num_threads(1).build().map(|pool| pool.install(work)),
        });
        to_python(json.py(), &reply.map_err(|cause| PyOSError::new_err(format!("cannot start a thread: {cause}")))?)
    }
}

/// Not by way of JSON text: escaping and parsing a full listing would take longer than the route.
fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(values) => {
            let values = values.iter().map(|value| to_python(py, value)).collect::<PyResult<Vec<_>>>()?;
            PyList::new(py, values).map(Bound::into_any)
        }
        Value::Object(fields) => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(key, value)| dict.set_item(key, to_python(py, value)?))?;
            Ok(dict.into_any())
        }
    }
}

#[pyfunction]
fn before_fork(py: Python<'_>) {
    py.detach(skillroute_core::internal::store::background::wait_for_threads);
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    IMPORTED_BY.get_or_init(std::process::id);
    if cfg!(unix) {
        let hooks = [("before", wrap_pyfunction!(before_fork, module)?)].into_py_dict(module.py())?;
        module.py().import("os")?.call_method("register_at_fork", (), Some(&hooks))?;
    }
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Native>()
}
