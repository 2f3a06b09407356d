//! Finds a model's files: in a folder, in Hugging Face's own cache, in ours, or by download.

use std::env;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use reqwest::{StatusCode, header};

use super::ExpandError;
use crate::error::Error;
use crate::files::{Durability, create_private_folder, remove_abandoned, write_atomically};
use crate::progress::{OnProgress, Progress};

pub(super) const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// Only some models have it.
pub(super) const POOLING: &str = "1_Pooling/config.json";
/// Several times the largest encoder that is bearable on a CPU.
pub(super) const LARGEST_FILE: u64 = 2 << 30;
/// For connecting, and for each read.
const PATIENCE: Duration = Duration::from_secs(30);

/// Where models and vectors are kept.
pub(super) fn cache_folder() -> Option<PathBuf> {
    let local = variable("LOCALAPPDATA").filter(|_| cfg!(windows) && variable("XDG_CACHE_HOME").is_none());
    Some(local.map(PathBuf::from).or_else(user_cache)?.join("skillroute"))
}

fn user_cache() -> Option<PathBuf> {
    let given = variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    given.or_else(|| Some(env::home_dir()?.join(".cache")))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) struct Located {
    /// The folder with the [`FILES`].
    pub folder: PathBuf,
    /// The folder with the file [`POOLING`], if there is one.
    pub pooling: Option<PathBuf>,
}

impl Located {
    fn new(folder: PathBuf, ours: Option<PathBuf>) -> Located {
        let pooling = [folder.clone()].into_iter().chain(ours).find(|folder| folder.join(POOLING).exists());
        Located { folder, pooling }
    }
}

/// Where the files of `model` are, downloading them if need be.
pub(super) fn locate(model: &str, progress: OnProgress) -> Result<Located, ExpandError> {
    if Path::new(model).is_dir() {
        return Ok(Located::new(model.into(), None));
    }
    let name = if model.contains('/') { model.to_owned() } else { format!("sentence-transformers/{model}") };
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, repository)| is_plain(owner) && is_plain(repository)) {
        return Err(ExpandError::BadName(model.to_owned()));
    }
    let flat = name.replace('/', "--");
    let ours = cache_folder().map(|cache| cache.join("models").join(&flat));
    let is_complete = |folder: &PathBuf| FILES.iter().all(|file| folder.join(file).is_file());
    let is_offline =
        variable("HF_HUB_OFFLINE").is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()));
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
    let address = format!("{}/{name}/resolve/main", endpoint.trim_end_matches('/'));
    if let Some(folder) = [ours.clone(), hub_snapshot(&flat)].into_iter().flatten().find(is_complete) {
        let lacks_pooling = |folder: &PathBuf| !folder.join(POOLING).exists();
        if let Some(ours) = ours.as_ref().filter(|ours| !is_offline && lacks_pooling(ours) && lacks_pooling(&folder)) {
            // A cached model must work without a network. The next build asks again.
            let _ = download(&address, ours, POOLING, progress);
        }
        return Ok(Located::new(folder, ours));
    }
    if is_offline {
        return Err(ExpandError::Offline(name));
    }
    let folder = ours.ok_or(ExpandError::NoCache)?;
    remove_abandoned(&folder);
    // The weights come last, so that a folder that has them has everything.
    let [config, tokenizer, weights] = FILES;
    for file in [config, POOLING, tokenizer, weights].into_iter().filter(|file| !folder.join(file).is_file()) {
        download(&address, &folder, file, progress)?;
    }
    Ok(Located::new(folder, None))
}

/// The main branch's snapshot in the cache that Python's `huggingface_hub` keeps.
fn hub_snapshot(flat_name: &str) -> Option<PathBuf> {
    let home = || variable("HF_HOME").map(PathBuf::from).or_else(|| Some(user_cache()?.join("huggingface")));
    let hub = variable("HF_HUB_CACHE").map(PathBuf::from).or_else(|| Some(home()?.join("hub")))?;
    let repository = hub.join(format!("models--{flat_name}"));
    let revision = std::fs::read_to_string(repository.join("refs").join("main")).ok()?;
    Some(repository.join("snapshots").join(revision.trim()))
}

/// `HF_TOKEN` goes to the endpoint alone. Large files are redirected to other servers, and are asked for without it.
fn get(url: &str) -> reqwest::Result<Response> {
    // Refused only when a provider is there already.
    #[allow(deprecated, reason = "the other provider is a large C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = |redirects| {
        let builder = Client::builder().user_agent(concat!("skillroute/", env!("CARGO_PKG_VERSION")));
        builder.timeout(PATIENCE).redirect(redirects).build()
    };
    let Some(token) = variable("HF_TOKEN") else { return client(Policy::default())?.get(url).send() };
    let within_origin = Policy::custom(|attempt| {
        let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        if stays { Policy::default().redirect(attempt) } else { attempt.stop() }
    });
    let response = client(within_origin)?.get(url).bearer_auth(token.trim()).send()?;
    let location = response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection());
    match location.and_then(|location| response.url().join(location.to_str().ok()?).ok()) {
        Some(elsewhere) => client(Policy::default())?.get(elsewhere).send(),
        None => Ok(response),
    }
}

/// The file appears whole or not at all.
fn download(address: &str, folder: &Path, file: &str, progress: OnProgress) -> Result<(), ExpandError> {
    let (url, path) = (format!("{address}/{file}"), folder.join(file));
    let failed = |cause: String| ExpandError::Download { url: url.clone(), cause };
    let mut response = get(&url).map_err(|error| failed(root_cause(&error)))?;
    if file == POOLING && response.status() == StatusCode::NOT_FOUND {
        // This sets nothing, and spares later builds the question.
        return Ok(write_atomically(&path, b"{}", Durability::Cache)?);
    }
    if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        return Err(ExpandError::Denied(url));
    }
    if !response.status().is_success() {
        return Err(failed(format!("the server answered {}", response.status())));
    }
    let total = response.content_length().unwrap_or(0);
    let unwritable = |cause| Error::write(&path, cause);
    create_private_folder(path.parent().unwrap_or(folder))?;
    let mut partial = tempfile::Builder::new().prefix(".partial-").tempfile_in(folder).map_err(unwritable)?;
    let (mut chunk, mut done) = (vec![0; 1 << 16], 0);
    while let length @ 1.. = response.read(&mut chunk).map_err(|error| failed(root_cause(&error)))? {
        // A sign-in portal answers every address with a page, which must not stay in the cache.
        if done == 0 && file.ends_with(".json") && chunk[..length].trim_ascii_start().starts_with(b"<") {
            return Err(failed("the server sent a web page".to_owned()));
        }
        done += length;
        if total.max(done as u64) > LARGEST_FILE {
            return Err(failed(format!("it is larger than {} GiB", LARGEST_FILE >> 30)));
        }
        partial.write_all(&chunk[..length]).map_err(unwritable)?;
        progress(Progress {
            stage: "downloading the model (KiB)",
            done: done >> 10,
            total: done.max(total as usize) >> 10,
        });
    }
    partial.as_file().sync_all().map_err(unwritable)?;
    partial.persist(&path).map_err(|refused| unwritable(refused.error))?;
    Ok(())
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
