//! The library's public items. Most of this holds by compiling.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde_json::{from_value, json, to_value};
use skillroute::{
    Answer, BuildReport, Candidate, Cost, Error, Kind, Listed, Loaded, Outcome, Reason, Repair, Request, Result,
    Router, Settings, Source, ToolFormat, UnknownKind, Via, default_index_folder,
};

use crate::upgrade::world::{TIDE, World, assert_has};

macro_rules! implement {
    ($($type:ty),+: $($bounds:tt)+) => {{
        fn check<T: $($bounds)+>() {}
        $(check::<$type>();)+
    }};
}

macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),+ $(,)? }) => {
        $(let _: fn(&$type) -> &$field_type = |value| &value.$field;)+
    };
}

#[test]
fn types_keep_their_traits() {
    implement!(Answer, BuildReport, Candidate, Listed, Loaded, Router, Settings: Clone + Debug + Send + Sync + Unpin);
    implement!(Source: Clone + Debug + Eq + Send + Sync + Unpin);
    implement!(Cost, Kind, Outcome, Reason, Repair, ToolFormat, Via: Copy + Debug + Eq + Send + Sync + Unpin);
    implement!(Request<'static>: Copy + Debug + From<&'static str> + Send + Sync + Unpin);
    implement!(Error, UnknownKind: std::error::Error + Send + Sync + Unpin + 'static);
    implement!(Answer, Candidate, Listed, Loaded: PartialEq);
    implement!(Cost, Kind, Repair, Request<'static>, Settings: Default);
    implement!(Kind, Outcome, Reason: Display);
    implement!(Kind, Reason: Ord);
    implement!(Kind: Hash + FromStr<Err = UnknownKind>);

    // Serialize, then Deserialize.
    let _ = (to_value::<Answer>, to_value::<Candidate>, to_value::<Listed>, to_value::<Loaded>, to_value::<Via>);
    let _ = (to_value::<Cost>, to_value::<Kind>, to_value::<Outcome>, to_value::<Reason>, to_value::<Source>);
    let _ = (from_value::<Cost>, from_value::<Kind>, from_value::<Outcome>, from_value::<Reason>);
    let _ = (from_value::<Source>, from_value::<Settings>);
}

#[test]
fn structs_keep_their_fields() {
    fields!(Answer { outcome: Outcome, reason: Option<Reason>, candidates: Vec<Candidate>, text: String, cost: Cost });
    fields!(Answer { repaired: Option<Reason>, warnings: Vec<String> });
    fields!(Candidate { id: String, kind: Kind, score: f64, matched: Vec<String>, expanded: Vec<String> });
    fields!(Candidate { via: Via, manual: bool, repeated: bool });
    fields!(Cost { served_bytes: u64, full_bytes: u64, served_tokens: u64, full_tokens: u64, estimated: bool });
    fields!(BuildReport { entries: usize, index_bytes: u64, notes: Vec<String> });
    fields!(Listed { id: String, kind: Kind, name: String, description: String, group: Option<String> });
    fields!(Listed { path: PathBuf, line: Option<u32> });
    fields!(Loaded { id: String, kind: Kind, text: String, path: PathBuf, tokens: u64, estimated: bool });
    fields!(Loaded { warnings: Vec<String> });
}

#[test]
fn enums_keep_their_variants_and_spellings() {
    let kinds = [Kind::Skill, Kind::Tool, Kind::Memory];
    assert_eq!(json!(kinds), json!(["skill", "tool", "memory"]));
    assert_eq!(kinds.map(|kind| kind.to_string().parse::<Kind>().unwrap()), kinds);
    assert!(kinds.is_sorted() && "no such kind".parse::<Kind>().is_err());
    assert_eq!((Kind::default(), Repair::default()), (Kind::Skill, Repair::Quick));

    let reasons =
        [Reason::Missing, Reason::Corrupt, Reason::Stale, Reason::Ambiguous, Reason::Requested, Reason::Shadow];
    assert_eq!(json!(reasons), json!(["missing", "corrupt", "stale", "ambiguous", "requested", "shadow"]));
    assert_eq!(json!(reasons), json!(reasons.map(|reason| reason.to_string())));
    let ways = [Via::Match, Via::Name, Via::Requirement, Via::Phase, Via::Pin];
    assert_eq!(json!(ways), json!(["match", "name", "requirement", "phase", "pin"]));
    let _ = (Repair::Wait, Repair::Never, ToolFormat::OpenAi, ToolFormat::Anthropic, ToolFormat::Mcp);

    // Callers may match this one without a wildcard, so it cannot grow.
    for outcome in [Outcome::Hit, Outcome::Miss, Outcome::Fallback] {
        let word = match outcome {
            Outcome::Hit => "hit",
            Outcome::Miss => "miss",
            Outcome::Fallback => "fallback",
        };
        assert_eq!((json!(outcome), outcome.to_string()), (json!(word), word.to_owned()));
    }
}

#[test]
fn errors_keep_their_variants_and_fields() {
    let _ = |error: Error| match error {
        Error::Read { path, cause, .. } | Error::Write { path, cause, .. } => {
            let _: (PathBuf, io::Error) = (path, cause);
        }
        Error::Invalid { path, line, problem, .. } => {
            let _: (PathBuf, Option<usize>, String) = (path, line, problem);
        }
        Error::NoSources { kind, folder, .. } => {
            let _: (Kind, PathBuf) = (kind, folder);
        }
        Error::UnknownId { kind, id, suggestions, .. } => {
            let _: (Kind, String, Vec<String>) = (kind, id, suggestions);
        }
        Error::Excluded { id, .. } => {
            let _: String = id;
        }
        Error::UnknownPhase { name, known, .. } => {
            let _: (String, Vec<String>) = (name, known);
        }
        _ => {}
    };
    let _: fn(Box<dyn std::error::Error + Send + Sync>) -> Error = Error::Model;
    let _: fn(Result<u8>) -> std::result::Result<u8, Error> = |result| result;
    let _: fn(Result<u8, io::Error>) -> io::Result<u8> = |result| result;
}

/// Its parameters are as general as the release's, so no bound can be narrowed.
fn _signatures<'a>(
    path: impl AsRef<Path> + Copy,
    sources: impl IntoIterator<Item = Source>,
    request: impl Into<Request<'a>> + Copy,
    (load, route, list): (impl Into<String> + Copy, impl Into<String>, impl Into<String>),
    word: &'a str,
) -> Result<()> {
    let _: [Source; 2] = [Source::new(path), Source::memory(path)];
    let _: [Result<Settings>; 2] = [Settings::from_file(path), Settings::from_index_folder(path)];
    let _: Result<Router> = Router::open(path, Kind::Skill);
    let router: Router = Router::new(path, Kind::Skill, sources).with_model(load).with_hints(load, route, list);
    let _: [Result<Answer>; 2] = [router.route(request), router.route_tools(request, ToolFormat::Mcp)];

    let _: fn(Router, Settings) -> Router = Router::with_settings;
    let _: fn(Router, Repair) -> Router = Router::with_repair;
    let _: fn(Router, bool) -> Router = Router::with_ledger;
    let _: fn(&Router) -> Result<BuildReport> = Router::build;
    let _: fn(&Router, Option<&str>) -> Result<Answer> = Router::startup;
    let _: fn(&Router, &str, usize) -> Result<Vec<Candidate>> = Router::search;
    let _: fn(&Router) -> Result<Vec<Listed>> = Router::list;
    let _: fn(&Router, &str, Option<&str>) -> Result<Loaded> = Router::load;
    let _: fn(&Router, &str, &str) -> Result<Vec<String>> = Router::observe;
    let _: fn() -> Option<PathBuf> = default_index_folder;

    let _: [Request<'a>; 2] = [Request::new(word), word.into()];
    let _: [fn(Request<'a>, &'a str) -> Request<'a>; 3] = [Request::conversation, Request::phase, Request::scope];
    let _: fn(Request<'a>) -> Request<'a> = Request::everything;
    Ok(())
}

#[test]
fn a_router_opens_the_folder_that_the_release_wrote() -> Result<()> {
    let world = World::open("a35200e/ledger");
    let router = Router::open(world.path("data/skillroute"), Kind::Skill)?;
    let answer = router.route(TIDE)?;
    assert_eq!((answer.outcome, answer.candidates[0].id.as_str()), (Outcome::Hit, "tide-report"));
    assert_eq!(router.route(Request::new(TIDE).everything())?.reason, Some(Reason::Requested));
    assert_eq!((router.list()?.len(), router.build()?.entries), (6, 6));
    assert_has(&router.load("kiln", None)?.text, &["The last step of kiln."]);
    assert!(matches!(router.load("no-such-skill", None), Err(Error::UnknownId { .. })));
    Ok(())
}

#[test]
fn the_features_exist_and_are_on_by_default() {
    let (_, rest) = include_str!("../../Cargo.toml").split_once("\n[features]").unwrap();
    let features = rest.split("\n[").next().unwrap();
    assert_has(features, &["\nmodel =", "\nmcp ="]);
    let (_, default) = features.split_once("\ndefault =").unwrap();
    assert_has(default.split(']').next().unwrap(), &["\"model\"", "\"mcp\""]);
}
