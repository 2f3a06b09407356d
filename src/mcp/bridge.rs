//! The MCP server that the host sees: it lists the menu, and answers the four bridge tools and the pinned ones.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::{OnceCell, mpsc};

use super::gateway::{Found, Gateway, failure};
use super::menu::{Group, Menu};
use super::registries::{self, Registries};
use super::tool_index::ToolIndex;
use super::upstream::{Caller, PROGRESS_BACKLOG};
use super::{shorten, warn};
use crate::store::Store;
use crate::{Kind, limits, text};

type Context = RequestContext<RoleServer>;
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
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("skillroute", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.menu().await.tools.clone()))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let given = request.arguments.unwrap_or_default();
        let reply = match request.name.as_ref() {
            "search" => self.search(&given).await,
            "list" => self.list(&given).await,
            "load" => self.load(&given).await,
            "call" => match self.read_call(given).await {
                Ok((found, arguments)) => return self.call(found, arguments, context).await,
                Err(message) => Err(message),
            },
            name => {
                let unknown = || ErrorData::invalid_params(format!("unknown tool `{}`", shorten(name, 200)), None);
                match self.gateway.find(self.menu().await.pinned.get(name).ok_or_else(unknown)?).await {
                    Ok(found) => return self.call(found, given, context).await,
                    Err(message) => Err(message),
                }
            }
        };
        Ok(CallToolResponse::Complete(match reply {
            Ok(texts) => CallToolResult::success(texts.into_iter().map(ContentBlock::text).collect()),
            Err(message) => failure(self.gateway.shared.secrets.scrub_certain(&message)),
        }))
    }
}

impl Bridge {
    pub fn new(gateway: Arc<Gateway>, registries: Registries, tool_index: Option<ToolIndex>) -> Self {
        Self { gateway, registries: Arc::new(registries), tool_index, menu: OnceCell::new() }
    }

    async fn menu(&self) -> &Menu {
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
            Some(index) => Some(index.store(&self.gateway).await),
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

    async fn search(&self, given: &JsonObject) -> Reply {
        let kinds = kinds(given)?;
        // The query goes to the ledger.
        let query = self.gateway.shared.secrets.scrub_certain(required(given, "query")?);
        let notices = self.await_servers(&kinds).await;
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

    async fn list(&self, given: &JsonObject) -> Reply {
        let (kinds, group) = (kinds(given)?, optional(given, "group")?.map(str::to_owned));
        let server =
            group.as_deref().and_then(|name| self.gateway.upstream(name)).filter(|_| kinds.contains(&Kind::Tool));
        // The cache has no lifetime, so this is how a tool that a server gained while stopped comes to light.
        if let Some(server) = server.filter(|server| server.catalog().is_some()) {
            server.recheck().await;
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

    async fn load(&self, given: &JsonObject) -> Reply {
        let id = id(given)?.to_owned();
        if let Some(file) = optional(given, "file")?.map(str::to_owned) {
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
                self.note_use(&found, &found.tool.definition);
                Ok(vec![found.tool.definition.into()])
            }
            Err(message) if self.gateway.owner(&id).is_some() => Err(message),
            Err(message) => Err(format!("{message}\n{not_an_entry}")),
        }
    }

    async fn read_call(&self, mut given: JsonObject) -> Result<(Found, JsonObject), String> {
        let arguments = match given.remove("arguments") {
            None | Some(Value::Null) => Some(JsonObject::new()),
            Some(Value::Object(arguments)) => Some(arguments),
            // Models whose API wants every property declared often send a free-form object as a string.
            Some(Value::String(text)) => serde_json::from_str(&text).ok(),
            Some(_) => None,
        };
        let arguments = arguments.ok_or("`arguments` must be a JSON object.")?;
        // Dropping one of these in silence could run the tool without, say, its `dry_run`.
        if let Some(stray) = given.keys().find(|key| *key != "id").filter(|_| arguments.is_empty()) {
            return Err(format!("Put `{}` and the tool's other arguments inside `arguments`.", shorten(stray, 200)));
        }
        let found = self.gateway.find(id(&given)?).await?;
        self.note_use(&found, "");
        Ok((found, arguments))
    }

    fn note_use(&self, found: &Found, shown: &str) {
        if let Some(index) = &self.tool_index {
            self.registries.note_use(&index.ledger, &found.id(), shown);
        }
    }

    async fn call(&self, found: Found, arguments: JsonObject, context: Context) -> Result<CallToolResponse, ErrorData> {
        let (progress, mut reports) = mpsc::channel::<ProgressNotificationParam>(PROGRESS_BACKLOG);
        let caller = Caller { cancelled: context.ct.clone(), progress };
        // The caller is dropped with the call, which ends the reports; so all of them go out before the result.
        let call = async move { self.gateway.call(found, arguments, &caller).await };
        let pass_on_progress = async {
            while let Some(mut report) = reports.recv().await {
                let Some(token) = context.meta.get_progress_token() else { continue };
                report.progress_token = token;
                report.message = report.message.map(|message| self.gateway.shared.secrets.scrub_certain(&message));
                let _ = context.peer.notify_progress(report).await;
            }
        };
        tokio::join!(call, pass_on_progress).0.map(CallToolResponse::Complete)
    }
}

/// Notices go first, where a host that cuts a long result leaves them.
fn with_notices(text: String, notices: String) -> Vec<String> {
    vec![if text.is_empty() && notices.is_empty() { NOTHING_THERE.to_owned() } else { notices + &text }]
}

/// Models fill an argument that they do not need with null or with nothing.
fn optional<'a>(given: &'a JsonObject, name: &str) -> Result<Option<&'a str>, String> {
    match given.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
        Some(_) => Err(format!("`{name}` must be a string.")),
    }
}

fn required<'a>(given: &'a JsonObject, name: &str) -> Result<&'a str, String> {
    optional(given, name)?.ok_or_else(|| format!("`{name}` is required."))
}

fn id(given: &JsonObject) -> Result<&str, String> {
    required(given, "id").map(|id| text::start_of(id, 2 * limits::ID_CHARS))
}

/// Memories are given only to one who asks for them.
fn kinds(given: &JsonObject) -> Result<Vec<Kind>, String> {
    let kind = optional(given, "kind")?.map(|word| text::start_of(word, 40).parse::<Kind>()).transpose();
    Ok(kind.map_err(|error| error.to_string())?.map_or(vec![Kind::Skill, Kind::Tool], |kind| vec![kind]))
}
