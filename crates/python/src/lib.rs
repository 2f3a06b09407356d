//! `skillroute._native`: the Rust router, taking JSON text and giving plain Python values. The package beside this file
//! adds the types and the conveniences.

mod convert;

use std::path::PathBuf;
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use serde::Serialize;
use serde_json::{Map, Value, json};
use skillroute::{Kind, Request, Result, Router, Settings, Source, ToolFormat};

use convert::{Json, Text, to_exception, to_python};

static IMPORTED_BY: OnceLock<u32> = OnceLock::new();

/// Lets other Python threads run meanwhile.
fn run<T: Serialize>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<Bound<'_, PyAny>> {
    let work = || work().map(|done| json!(done));
    let done = py.detach(|| match IMPORTED_BY.get() == Some(&std::process::id()) {
        true => Ok(work()),
        // A fork leaves the global pool's threads behind, and work given to them would wait for ever.
        false => rayon::ThreadPoolBuilder::new().num_threads(1).build().map(|pool| pool.install(work)),
    });
    let done = done.map_err(|cause| PyOSError::new_err(format!("cannot start a thread: {cause}")))?;
    to_python(py, &done.map_err(to_exception)?)
}

#[pyfunction]
fn before_fork(py: Python<'_>) {
    py.detach(skillroute_core::internal::store::background::wait_for_threads);
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Asked {
    query: Text,
    conversation: Option<Text>,
    phase: Option<Text>,
    scope: Option<Text>,
    hint: bool,
    with_search: bool,
    everything: bool,
    unlogged: bool,
}

impl Asked {
    fn request(&self) -> Request<'_> {
        let mut request = Request::new(&self.query);
        request = self.conversation.as_deref().map_or(request, |id| request.conversation(id));
        request = self.phase.as_deref().map_or(request, |name| request.phase(name));
        request = self.scope.as_deref().map_or(request, |project| request.scope(project));
        request = if self.hint { request.hint() } else { request };
        request = if self.with_search { request.with_search() } else { request };
        if self.everything { request.everything() } else { request }
    }
}

#[pyclass(frozen, module = "skillroute._native")]
struct Native(RwLock<Router>);

impl Native {
    fn router(&self) -> RwLockReadGuard<'_, Router> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn asked<T>(&self, asked: &Asked, ask: impl FnOnce(&Router) -> T) -> T {
        if asked.unlogged { ask(&self.router().clone().with_ledger(false)) } else { ask(&self.router()) }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Router) -> Result<T>) -> Result<T> {
        change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner))
    }
}

#[pymethods]
impl Native {
    /// Without `sources`, those that the folder remembers.
    #[new]
    fn new(
        folder: PathBuf,
        kind: Json<Kind>,
        sources: Option<Vec<PathBuf>>,
        settings: Json<Map<String, Value>>,
        model: Option<String>,
        ledger: bool,
        wording: Option<(String, String, String)>,
    ) -> PyResult<Native> {
        let kind = kind.0;
        let open = || {
            let source = |path| if kind == Kind::Memory { Source::memory(path) } else { Source::new(path) };
            let mut router = match sources {
                Some(paths) => Router::new(&folder, kind, paths.into_iter().map(source)),
                None => Router::open(&folder, kind)?,
            };
            let stored = Settings::from_index_folder(&folder)?;
            let settings = settings.0.into_iter().try_fold(stored, |all, (key, value)| all.with(&key, value))?;
            router = router.with_settings(settings).with_ledger(ledger);
            router = model.into_iter().fold(router, Router::with_model);
            Ok(wording.into_iter().fold(router, |router, (load, route, list)| router.with_hints(load, route, list)))
        };
        open().map(|router| Native(RwLock::new(router))).map_err(to_exception)
    }

    fn add<'py>(&self, py: Python<'py>, entries: Json<Vec<Value>>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.change(|router| router.add(entries.0)))
    }

    fn remove<'py>(&self, py: Python<'py>, ids: Vec<Text>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.change(|router| router.remove(ids.iter().map(|id| &**id))))
    }

    fn build<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().build())
    }

    fn startup<'py>(&self, py: Python<'py>, conversation: Option<Text>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().startup(conversation.as_deref()))
    }

    fn route<'py>(&self, py: Python<'py>, asked: Asked) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().route(asked.request()))
    }

    fn tools<'py>(&self, py: Python<'py>, asked: Asked, format: Json<ToolFormat>) -> PyResult<Bound<'py, PyAny>> {
        // As text, so that Python's parser reads the definitions and keeps every digit.
        let tools = || self.asked(&asked, |router| router.route_tools(asked.request(), format.0));
        run(py, || tools().map(|mut answer| (answer.messages.take(), answer)))
    }

    fn resolve<'py>(
        &self,
        py: Python<'py>,
        name: Text,
        call: Asked,
        format: Json<ToolFormat>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let resolve = || self.asked(&call, |router| router.resolve(&name, call.request(), format.0));
        run(py, || resolve().map(|call| serde_json::to_string(&call).ok()))
    }

    fn copy(&self) -> Native {
        Native(RwLock::new(self.router().clone()))
    }

    fn search<'py>(&self, py: Python<'py>, query: Text, top: usize) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().search(&query, top))
    }

    fn list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().list())
    }

    fn load<'py>(&self, py: Python<'py>, id: Text, conversation: Option<Text>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().load(&id, conversation.as_deref()))
    }

    fn observe<'py>(&self, py: Python<'py>, reply: Text, conversation: Text) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().observe(&reply, &conversation))
    }

    fn evaluate<'py>(&self, py: Python<'py>, cases: Json<Vec<Value>>, like: Asked) -> PyResult<Bound<'py, PyAny>> {
        run(py, || {
            // A long run must not hold up a change, and every route that waits behind it.
            let router = self.router().clone();
            router.evaluate(cases.0, like.request())
        })
    }

    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        run(py, || self.router().stats())
    }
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
