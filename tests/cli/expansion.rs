//! `build --model`, with a tiny encoder whose words lie on one axis for each topic.
#![cfg(feature = "model")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value, json};

use crate::sandbox::{Output, Sandbox, eventually, ids};

const WIDTH: usize = 16;
const TOPICS: [&str; 6] = [
    "kiln pottery raku bisque",
    "loom weave heddle weft",
    "beehive honey varroa nectar",
    "sourdough bread yeast levain",
    "tide harbour ebb moon",
    "canoe paddle gunwale portage",
];
const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
const POOLING: &str = "1_Pooling/config.json";
const FIRST_TOKEN: &str = r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#;

/// A BERT with no layers: a text's vector is the mean of its words' topics.
fn write_model(sandbox: &Sandbox, folder: &str) {
    let topical =
        TOPICS.iter().enumerate().flat_map(|(axis, words)| words.split(' ').map(move |word| (word, Some(axis))));
    let words: Vec<(&str, Option<usize>)> = [("[UNK]", None)].into_iter().chain(topical).collect();
    let config = json!({
        "model_type": "bert", "vocab_size": words.len(), "hidden_size": WIDTH, "num_hidden_layers": 0,
        "num_attention_heads": 1, "intermediate_size": WIDTH, "hidden_act": "gelu", "hidden_dropout_prob": 0.0,
        "max_position_embeddings": 64, "type_vocab_size": 1, "initializer_range": 0.02, "layer_norm_eps": 1e-12,
        "pad_token_id": 0,
    });
    let vocabulary: Map<String, Value> =
        words.iter().enumerate().map(|(id, word)| (word.0.into(), id.into())).collect();
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });
    let on_axis = words.iter().flat_map(|&(_, axis)| (0..WIDTH).map(move |at| f32::from(Some(at) == axis))).collect();
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape, values) in [
        ("word_embeddings.weight", vec![words.len(), WIDTH], on_axis),
        ("position_embeddings.weight", vec![64, WIDTH], vec![0.0; 64 * WIDTH]),
        ("token_type_embeddings.weight", vec![1, WIDTH], vec![0.0; WIDTH]),
        ("LayerNorm.weight", vec![WIDTH], vec![1.0; WIDTH]),
        ("LayerNorm.bias", vec![WIDTH], vec![0f32; WIDTH]),
    ] {
        let start = data.len();
        data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        header.insert(
            format!("embeddings.{name}"),
            json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]}),
        );
    }
    let header = Value::from(header).to_string().into_bytes();
    let weights = [(header.len() as u64).to_le_bytes().to_vec(), header, data].concat();
    for (file, bytes) in
        FILES.iter().zip([config.to_string().into_bytes(), tokenizer.to_string().into_bytes(), weights])
    {
        sandbox.write(format!("{folder}/{file}"), bytes);
    }
}

fn with_model() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    write_model(&sandbox, "model");
    sandbox
}

fn build_with(sandbox: &Sandbox, model: &str, variables: &[(&str, &str)]) -> Output {
    Output::of(sandbox.command(&["build", "skills", "--model", model]).envs(variables.iter().copied()), "")
}

fn first(sandbox: &Sandbox, query: &str) -> Option<String> {
    ids(&sandbox.route(query)).first().map(|id| (*id).to_owned())
}

fn vector_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files = fs::read_dir(sandbox.path("home/.cache/skillroute/vectors")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().unwrap() != "lock");
    files.sort();
    files
}

/// Serves `folder` as the model `acme/tiny`, and notes each path asked for. The weights of `acme/torn` stop halfway.
fn hub(folder: PathBuf) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, asked) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<String>>>::default());
    let log = asked.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            let (model, file) = path.split_once("/resolve/main/").unwrap();
            let body = fs::read(folder.join(file)).ok().filter(|_| ["/acme/tiny", "/acme/torn"].contains(&model));
            let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
            let body = body.unwrap_or_default();
            let sent = if model == "/acme/torn" && file == FILES[2] { body.len() / 2 } else { body.len() };
            log.lock().unwrap().push(path);
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body[..sent]].concat());
        }
    });
    (address, asked)
}

/// Answers each request by its path and whether it has the token, with a status line and any further headers.
fn redirector(answer: impl Fn(&str, bool) -> String + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
            let answer = answer(head[0].split(' ').nth(1).unwrap(), head.iter().any(|it| it.ends_with("Bearer otter")));
            let _ = write!(stream, "HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    address
}

#[test]
fn the_token_goes_to_the_endpoint_and_to_no_server_that_it_redirects_to() {
    let sandbox = with_model();
    let (files, _) = hub(sandbox.path("model"));
    // Each first redirects to itself.
    let hop = |next: String, path: &str| match path.strip_prefix("/moved") {
        Some(path) => format!("302 Found\r\nLocation: {next}{path}"),
        None => format!("307 Temporary Redirect\r\nLocation: /moved{path}"),
    };
    let mirror =
        redirector(move |path, has_token| if has_token { "400 Leaked".into() } else { hop(files.clone(), path) });
    let endpoint =
        redirector(move |path, has_token| if has_token { hop(mirror.clone(), path) } else { "401 Who".into() });
    build_with(&sandbox, "acme/tiny", &[("HF_ENDPOINT", &endpoint)]).fails(2, &["HF_TOKEN"]);
    build_with(&sandbox, "acme/tiny", &[("HF_ENDPOINT", &endpoint), ("HF_TOKEN", "otter")]).ok();
    assert_eq!(first(&sandbox, "raku bisque").as_deref(), Some("kiln"));
}

#[test]
fn a_word_that_no_entry_holds_is_found_without_the_model_at_hand() {
    let sandbox = with_model();
    assert_eq!(first(&sandbox, "raku bisque"), None);
    build_with(&sandbox, "model", &[]).ok();
    fs::remove_dir_all(sandbox.path("model")).unwrap();
    let answer = sandbox.route("raku bisque pottery");
    assert_eq!(ids(&answer), ["kiln"]);
    assert_eq!(answer["candidates"][0]["matched"], json!(["raku", "bisque", "pottery"]));
    assert_eq!(answer["candidates"][0]["expanded"], json!(["raku", "bisque"]));

    // A repair keeps what unchanged entries had.
    sandbox.skill("canoe", "Paddle a canoe");
    assert_eq!(sandbox.route("canoe")["repaired"], "stale");
    assert_eq!(first(&sandbox, "raku bisque").as_deref(), Some("kiln"));
}

#[test]
fn a_new_entry_gets_its_expansion_in_the_background() {
    let sandbox = with_model();
    build_with(&sandbox, "model", &[]).ok();
    sandbox.skill("canoe", "Paddle a canoe");
    assert_ne!(first(&sandbox, "gunwale portage").as_deref(), Some("canoe"));
    eventually("the new skill is expanded", || first(&sandbox, "gunwale portage").as_deref() == Some("canoe"));
}

#[test]
fn cached_vectors_are_reused_and_damaged_ones_replaced() {
    let sandbox = with_model();
    build_with(&sandbox, "model", &[]).ok();
    let search = || sandbox.json(&["search", "weft varroa levain"]);
    let modified =
        || vector_files(&sandbox).iter().map(|f| f.metadata().unwrap().modified().unwrap()).collect::<Vec<_>>();
    let (expected, before) = (search(), modified());
    assert_eq!(ids(&expected).len(), 3);
    build_with(&sandbox, "model", &[]).ok();
    assert_eq!((search(), modified()), (expected.clone(), before));

    for file in vector_files(&sandbox) {
        let sound = fs::read(&file).unwrap();
        let mut damaged = sound.clone();
        damaged[sound.len() / 2] ^= 0x40;
        fs::write(&file, damaged).unwrap();
        build_with(&sandbox, "model", &[]).ok();
        assert_eq!((search(), fs::read(&file).unwrap()), (expected.clone(), sound));
    }
}

#[test]
fn a_model_is_downloaded_once() {
    let sandbox = with_model();
    let (address, asked) = hub(sandbox.path("model"));
    for _ in 0..2 {
        build_with(&sandbox, "acme/tiny", &[("HF_ENDPOINT", &address)]).ok();
    }
    let files = [FILES[0], POOLING, FILES[1], FILES[2]];
    assert_eq!(*asked.lock().unwrap(), files.map(|file| format!("/acme/tiny/resolve/main/{file}")));
    assert_eq!(first(&sandbox, "heddle weft").as_deref(), Some("loom"));
}

/// Only the first token of `canoe` speaks of canoes, so the mean leaves it among the bread.
fn with_canoe() -> Sandbox {
    let sandbox = with_model();
    sandbox.skill("canoe", "bread yeast bread yeast bread yeast");
    sandbox
}

fn reads_first_token(sandbox: &Sandbox) -> bool {
    first(sandbox, "gunwale portage").as_deref() == Some("canoe")
}

#[test]
fn a_models_pooling_is_followed_and_has_its_own_cache() {
    let sandbox = with_canoe();
    build_with(&sandbox, "model", &[]).ok();
    assert!(!reads_first_token(&sandbox));
    sandbox.write(format!("model/{POOLING}"), r#"{"pooling_mode_mean_tokens": true}"#);
    build_with(&sandbox, "model", &[]).ok();
    assert_eq!((reads_first_token(&sandbox), vector_files(&sandbox).len()), (false, 2));
    sandbox.write(format!("model/{POOLING}"), FIRST_TOKEN);
    build_with(&sandbox, "model", &[]).ok();
    assert_eq!((reads_first_token(&sandbox), vector_files(&sandbox).len()), (true, 4));
    sandbox.write(format!("model/{POOLING}"), r#"{"pooling_mode": "median"}"#);
    build_with(&sandbox, "model", &[]).fails(2, &[POOLING, "median"]);
}

#[test]
fn pooling_is_downloaded_with_a_model_and_for_one_cached_without_it() {
    for cache in [None, Some("home/.cache/skillroute/models/acme--tiny"), Some("hf/hub/models--acme--tiny/snapshots/a")]
    {
        let sandbox = with_canoe();
        sandbox.write(format!("model/{POOLING}"), FIRST_TOKEN);
        sandbox.write("hf/hub/models--acme--tiny/refs/main", "a");
        let (address, asked) = hub(sandbox.path("model"));
        let variables = [("HF_HOME", "hf"), ("HF_ENDPOINT", &address)];
        if let Some(cache) = cache {
            write_model(&sandbox, cache);
            build_with(&sandbox, "acme/tiny", &[variables[0], variables[1], ("HF_HUB_OFFLINE", "1")]).ok();
            assert!(asked.lock().unwrap().is_empty());
        }
        for _ in 0..2 {
            build_with(&sandbox, "acme/tiny", &variables).ok();
            assert!(reads_first_token(&sandbox));
        }
        assert_eq!(asked.lock().unwrap().len(), if cache.is_some() { 1 } else { 4 });
    }
}

#[test]
fn a_config_that_does_not_fit_the_weights_is_refused() {
    let sandbox = with_model();
    let sound: Value = serde_json::from_slice(&fs::read(sandbox.path("model/config.json")).unwrap()).unwrap();
    for (key, value, said) in [
        ("model_type", json!("mpnet"), "mpnet"),
        ("position_embedding_type", json!("relative_key"), "relative_key"),
        ("hidden_act", json!("swish"), "swish"),
        ("num_attention_heads", json!(0), "impossible sizes"),
        ("num_attention_heads", json!(3), "impossible sizes"),
        ("vocab_size", json!(u64::MAX), "shape"),
        ("num_hidden_layers", json!(u64::MAX), "lacks encoder.layer.0"),
    ] {
        let mut config = sound.clone();
        config[key] = value;
        sandbox.write("model/config.json", config.to_string());
        build_with(&sandbox, "model", &[]).fails(2, &["cannot use the model", said]);
    }
}

#[test]
fn the_hubs_own_cache_is_used() {
    let sandbox = with_model();
    write_model(&sandbox, "hf/hub/models--acme--tiny/snapshots/abc");
    sandbox.write("hf/hub/models--acme--tiny/refs/main", "abc");
    build_with(&sandbox, "acme/tiny", &[("HF_HOME", "hf"), ("HF_HUB_OFFLINE", "1")]).ok();
    assert_eq!(first(&sandbox, "heddle weft").as_deref(), Some("loom"));
}

#[test]
fn a_model_that_cannot_be_had_leaves_the_old_index() {
    let sandbox = with_model();
    let (address, _) = hub(sandbox.path("model"));
    let endpoint = [("HF_ENDPOINT", address.as_str())];
    let before = fs::read(sandbox.index_file("skill")).unwrap();
    build_with(&sandbox, "acme/tiny", &[endpoint[0], ("HF_HUB_OFFLINE", "1")])
        .fails(2, &["acme/tiny", "HF_HUB_OFFLINE"]);
    build_with(&sandbox, "acme/absent", &endpoint).fails(2, &["acme/absent", "404"]);
    build_with(&sandbox, "acme/torn", &endpoint).fails(2, &["cannot download", "model.safetensors"]);
    assert!(!sandbox.path("home/.cache/skillroute/models/acme--torn/model.safetensors").exists());
    build_with(&sandbox, "../no/such", &endpoint).fails(2, &["neither a folder nor"]);
    build_with(&sandbox, "skills", &endpoint).fails(2, &["no config.json"]);
    sandbox.write("model/model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
    build_with(&sandbox, "model", &endpoint).fails(2, &["cannot use the model"]);

    assert_eq!(fs::read(sandbox.index_file("skill")).unwrap(), before);
    let answer = sandbox.route("fire pottery");
    assert_eq!((ids(&answer), answer.get("repaired")), (vec!["kiln"], None));
}
