//! Why a model could not be used.

#[derive(Debug, thiserror::Error)]
pub enum ExpandError {
    #[cfg(not(feature = "model"))]
    #[error("this skillroute was built without the `model` feature; install the default build, or leave out --model")]
    Unsupported,

    #[cfg(feature = "model")]
    #[error(
        "the model {0:?} is neither a folder nor a Hugging Face name such as sentence-transformers/all-MiniLM-L6-v2"
    )]
    BadName(String),

    #[cfg(feature = "model")]
    #[error("the model {0} is not in the cache, and HF_HUB_OFFLINE is set; unset it, or give --model a folder")]
    Offline(String),

    #[cfg(feature = "model")]
    #[error("cannot download {url}: {cause}; check the name and the network, or give --model a folder")]
    Download { url: String, cause: String },

    #[cfg(feature = "model")]
    #[error("there is no folder to cache the model in; set XDG_CACHE_HOME")]
    NoCache,

    #[cfg(feature = "model")]
    #[error(
        "cannot use the model in {}: {cause}; it must be a BERT sentence encoder with config.json, tokenizer.json and \
         model.safetensors (remove a damaged download to fetch it again)", folder.display()
    )]
    Unusable { folder: std::path::PathBuf, cause: String },

    #[cfg(feature = "model")]
    #[error(transparent)]
    File(#[from] crate::error::Error),
}
