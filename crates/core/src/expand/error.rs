//! Why a model could not be used.

#[derive(Debug, thiserror::Error)]
pub enum ExpandError {
    #[error(
        "the model {0:?} is neither a folder nor a Hugging Face name such as sentence-transformers/all-MiniLM-L6-v2"
    )]
    BadName(String),

    #[error("the model {0} is not in the cache, and HF_HUB_OFFLINE is set; unset it, or give --model a folder")]
    Offline(String),

    #[error("cannot download {url}: {cause}; check the name and the network, or give --model a folder")]
    Download { url: String, cause: String },

    #[error("cannot download {0}: access was denied; check the name, and for a private model set HF_TOKEN")]
    Denied(String),

    #[error("there is no folder to cache the model in; set XDG_CACHE_HOME")]
    NoCache,

    #[error(
        "cannot use the model in {}: {cause}; it must be a BERT sentence encoder with config.json, tokenizer.json and \
         model.safetensors (remove a damaged download to fetch it again)", folder.display()
    )]
    Unusable { folder: std::path::PathBuf, cause: String },

    #[error(transparent)]
    File(#[from] crate::error::Error),
}
