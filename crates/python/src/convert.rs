//! Values and errors, between Python and Rust.

use std::io::ErrorKind;
use std::ops::Deref;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use skillroute::Error;
use skillroute_core::internal::files::long_numbers;

pyo3::import_exception!(skillroute._errors, FileError);
pyo3::import_exception!(skillroute._errors, InvalidInput);
pyo3::import_exception!(skillroute._errors, MissingSource);
pyo3::import_exception!(skillroute._errors, ModelError);
pyo3::import_exception!(skillroute._errors, UnknownId);

/// A `str`. Half of a surrogate pair, as a cut message may end in, is no reason to refuse it.
pub struct Text(String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl FromPyObject<'_, '_> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Text> {
        Ok(Text(object.cast::<PyString>()?.to_string_lossy().into_owned()))
    }
}

/// A `str` that holds JSON.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> FromPyObject<'_, '_> for Json<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Json<T>> {
        let value = serde_json::from_str::<Value>(&long_numbers::protect(&object.extract::<Text>()?));
        let refuse = |error: serde_json::Error| InvalidInput::new_err(error.to_string());
        value.and_then(serde_json::from_value).map(Json).map_err(refuse)
    }
}

/// Not by way of JSON text: escaping and parsing a full listing would take longer than the route.
pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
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

pub fn to_exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Read { cause, .. } if cause.kind() == ErrorKind::NotFound => MissingSource::new_err(message),
        Error::Read { .. } | Error::Write { .. } => FileError::new_err(message),
        // These two name commands, which is no help to a program.
        Error::NoSources { kind, folder, .. } => MissingSource::new_err(format!(
            "no {kind} is indexed in {}; pass `sources` or `entries`, or another `kind`",
            folder.display()
        )),
        Error::UnknownId { kind, id, suggestions, .. } if suggestions.is_empty() => {
            UnknownId::new_err(format!("no {kind} has the id {id:?}; the listing shows every id"))
        }
        Error::UnknownId { .. } | Error::Excluded { .. } => UnknownId::new_err(message),
        Error::Model(_) => ModelError::new_err(message),
        _ => InvalidInput::new_err(message),
    }
}
