//! What the client is served: the menu, and the answers of the four bridge tools and the pinned ones.

use std::sync::Arc;

use serde_json::value::RawValue;
use tokio::sync::OnceCell;

use super::gateway::{Found, Gateway};
use super::menu::{Group, Menu};
use super::registries::{self, Registries};
use super::tool_index::ToolIndex;
use super::upstream::CallContext;
use super::wire::{self, Object, RpcError};
use super::{Options, relay, shorten, warn};
use crate::store::Store;
use crate::{Kind, limits, text};

/// The blocks of a text result, or a message for the model.
type Reply = Result<Vec<String>, String>;

const NOTHING_THERE: &str = "There is nothing to offer here. The user can add skills or memories with \
                             `skillroute build`, and tools with `skillroute serve --servers FILE`.\n";

pub(super) struct Bridge {
    gateway: Arc<Gateway>,
    registries: Arc<Registries>,
    /// `None` without a servers file.
    tool_index: Option<ToolIndex>,
    menu: OnceCell<Menu>,
    refusal: Option<String>,
}

impl Bridge {
    pub fn new(gateway: Arc<Gateway>, options: &Options) -> Self {
        let registries = Arc::new(Registries::new(&options.folder, &options.settings));
        let tool_index = options.servers.is_some().then(ToolIndex::default);
        Self { gateway, registries, tool_index, menu: OnceCell::new(), refusal: options.refusal.clone() }
    }

    /// The arguments, an object, and the result are JSON text.
    pub async fn use_tool(&self, name: &str, arguments: &str, caller: &CallContext<'_>) -> Result<String, RpcError> {
        if let Some(refusal) = &self.refusal {
            return Ok(relay::failure(refusal));
        }
        let given = Object::parse(arguments).unwrap_or_default();
        let reply = match name {
            "search" => self.search(&given).await,
            "list" => self.list(&given).await,
            "load" => self.load(&given).await,
            "call" => match self.read_call(&given).await {
                Ok((found, arguments)) => return self.gateway.call(&found, &arguments, caller).await,
                Err(message) => Err(message),
            },
            name => {
                let unknown =
                    || RpcError::new(RpcError::INVALID_PARAMS, format!("unknown tool `{}`", shorten(name, 200)));
                match self.gateway.find(self.menu().await.pinned.get(name).ok_or_else(unknown)?).await {
                    Ok(found) => return self.gateway.call(&found, arguments, caller).await,
                    Err(message) => Err(message),
                }
            }
        };
        Ok(match reply {
            Ok(texts) => relay::success(&texts),
            Err(message) => relay::failure(&self.gateway.shared.secrets.scrub_certain(&message)),
        })
    }

    pub async fn menu(&self) -> &Menu {
        let compose = async || {
            let names = self.consult(&[Kind::Skill], |_, skills| registries::groups(skills)).await;
            let names = names.inspect_err(|message| warn(message)).unwrap_or_default();
            let skill_groups: Vec<_> = names.into_iter().map(|name| Group { name, blurb: None }).collect();
            let servers = self.gateway.upstreams.iter().map(|upstream| &upstream.server);
            let servers: Vec<_> =
                servers.map(|server| Group { name: server.name.clone(), blurb: server.description.clone() }).collect();
            Menu::new(&servers, &skill_groups, &self.gateway.pinned().await, self.gateway.shared.policy.read_only)
        };
        self.menu.get_or_init(compose).await
    }

    /// Asks the routers of these kinds, on a thread that may block.
    async fn consult<T: Send + 'static, E: ToString>(
        &self,
        kinds: &[Kind],
        ask: impl FnOnce(&Registries, &[Store]) -> Result<T, E> + Send + 'static,
    ) -> Result<T, String> {
        let tools = match self.tool_index.as_ref().filter(|_| kinds.contains(&Kind::Tool)) {
            Some(index) => Some(index.store(&self.gateway, &self.registries.folder, &self.registries.settings).await),
            None => None,
        };
        let (registries, kinds) = (Arc::clone(&self.registries), kinds.to_vec());
        let work = move || {
            let stores = registries.open(&kinds, tools).map_err(|error| error.to_string())?;
            ask(&registries, &stores).map_err(|error| error.to_string())
        };
        tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
    }

    /// Lets the servers list their tools if `kinds` needs them, and says which have not.
    async fn await_servers(&self, kinds: &[Kind]) -> String {
        if !kinds.contains(&Kind::Tool) {
            return String::new();
        }
        self.gateway.settle().await;
        let notices = self.gateway.upstreams.iter().filter_map(|upstream| upstream.notice());
        notices.map(|notice| format!("{}\n", text::inert(&text::one_line(&notice)))).collect()
    }

    async fn search(&self, given: &Object<'_>) -> Reply {
        let kinds = kinds(given)?;
        // The query goes to the ledger.
        let query = self.gateway.shared.secrets.scrub_certain(&required(given, "query")?);
        let mut notices = self.await_servers(&kinds).await;
        if kinds.contains(&Kind::Tool) && !self.gateway.upstreams.is_empty() {
            let asked = query.clone();
            let hits = self.consult(&kinds, move |_, stores| registries::kinds_with_hits(stores, &asked)).await?;
            // The tool may be newer than its server's cached list. A search that has another answer does not wait.
            if !hits.contains(&Kind::Tool) {
                self.gateway.recheck();
            }
            if hits.is_empty() {
                notices = self.await_servers(&kinds).await;
            }
        }
        let findings = self.consult(&kinds, move |registries, stores| registries.search(stores, &query)).await?;
        let mut text = findings.text;
        if !findings.offered_tools.is_empty() && !self.gateway.shared.policy.pin.is_empty() {
            let menu = self.menu().await;
            for id in &findings.offered_tools {
                if let Some(name) = menu.name_of(id) {
                    text += &format!("{id} is pinned, so already available as the tool `{name}`.\n");
                }
            }
        }
        Ok(with_notices(text, notices))
    }

    async fn list(&self, given: &Object<'_>) -> Reply {
        let (kinds, group) = (kinds(given)?, optional(given, "group")?);
        let server =
            group.as_deref().and_then(|name| self.gateway.upstream(name)).filter(|_| kinds.contains(&Kind::Tool));
        // Whoever asks for a whole list may be looking for a tool that is newer than the cache.
        match server {
            Some(server) => server.recheck(),
            None if group.is_none() && kinds.contains(&Kind::Tool) => self.gateway.recheck(),
            None => {}
        }
        let notices = self.await_servers(&kinds).await;
        let wanted = group.clone();
        let mut text = match self.consult(&kinds, move |_, stores| registries::list(stores, wanted.as_deref())).await? {
            Ok(text) => text,
            Err(_) if server.is_some() => "No tools of this server are on offer.\n".to_owned(),
            Err(groups) => {
                let groups = shorten(&Vec::from_iter(groups).join(", "), 4000);
                let others = if groups.is_empty() { String::new() } else { format!(" The groups are: {groups}.") };
                return Err(format!("There is no group `{}`.{others}\n{notices}", group.unwrap_or_default()));
            }
        };
        if let Some(instructions) = server.and_then(|server| server.catalog()?.instructions.clone()) {
            text += &format!("The server's own instructions:\n{}\n", text::inert(&instructions));
        }
        Ok(with_notices(text, notices))
    }

    async fn load(&self, given: &Object<'_>) -> Reply {
        let id = id(given)?;
        if let Some(file) = optional(given, "file")? {
            let read = move |_: &Registries, skills: &[Store]| registries::load_file(skills, &id, &file);
            return Ok(vec![self.consult(&[Kind::Skill], read).await?]);
        }
        // Other entries come before a tool that is not known yet, since looking for that starts its server.
        let mut not_an_entry = String::new();
        if !self.gateway.knows(&id) {
            let kinds: &[Kind] = if self.tool_index.is_some() { &[Kind::Skill, Kind::Memory] } else { &Kind::ALL };
            let wanted = id.clone();
            match self.consult(kinds, move |registries, stores| registries.load(stores, &wanted)).await {
                Err(message) if !self.gateway.upstreams.is_empty() => not_an_entry = message,
                reply => return reply,
            }
        }
        match self.gateway.find(&id).await {
            Ok(found) => {
                self.registries.note_use(&found.id(), &found.tool.definition);
                Ok(vec![found.tool.definition.into()])
            }
            Err(message) if self.gateway.owner(&id).is_some() => Err(message),
            Err(message) => Err(format!("{message}\n{not_an_entry}")),
        }
    }

    async fn read_call(&self, given: &Object<'_>) -> Result<(Found, String), String> {
        // Models whose API wants every property declared often send a free-form object as a string.
        let quoted = given.text("arguments").map(|text| wire::mend(text.as_bytes()));
        let arguments = quoted.unwrap_or_else(|| given.get("arguments").unwrap_or("{}").to_owned());
        let fields = serde_json::from_str::<&RawValue>(&arguments).ok().and_then(|json| json.get().strip_prefix('{'));
        let is_empty = fields.ok_or("`arguments` must be a JSON object.")?.trim_start() == "}";
        // Dropping one of these in silence could run the tool without, say, its `dry_run`.
        if let Some(stray) = given.keys().find(|key| !matches!(*key, "id" | "arguments")).filter(|_| is_empty) {
            return Err(format!("Put `{}` and the tool's other arguments inside `arguments`.", shorten(stray, 200)));
        }
        let found = self.gateway.find(&id(given)?).await?;
        self.registries.note_use(&found.id(), "");
        Ok((found, arguments))
    }
}

/// Notices go first, where a host that cuts a long result leaves them.
fn with_notices(text: String, notices: String) -> Vec<String> {
    vec![if text.is_empty() && notices.is_empty() { NOTHING_THERE.to_owned() } else { notices + &text }]
}

/// Models fill an argument that they do not need with null or with nothing.
fn optional(given: &Object, name: &str) -> Result<Option<String>, String> {
    let text = given.get(name).map(|_| given.text(name).ok_or_else(|| format!("`{name}` must be a string.")));
    Ok(text.transpose()?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

fn required(given: &Object, name: &str) -> Result<String, String> {
    optional(given, name)?.ok_or_else(|| format!("`{name}` is required."))
}

fn id(given: &Object) -> Result<String, String> {
    required(given, "id").map(|id| text::start_of(&id, 2 * limits::ID_CHARS).to_owned())
}

/// Memories are given only to one who asks for them.
fn kinds(given: &Object) -> Result<Vec<Kind>, String> {
    let kind = optional(given, "kind")?.map(|word| text::start_of(&word, 40).parse::<Kind>()).transpose();
    Ok(kind.map_err(|error| error.to_string())?.map_or(vec![Kind::Skill, Kind::Tool], |kind| vec![kind]))
}
