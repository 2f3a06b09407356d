//! The tools in Hermes' requests, as far as its settings, its log and our plugin tell.

use serde_json::Value;

use crate::context::audit::{self, Inventory, Piece, Toolset};
use crate::hosts::home::HostHome;
use crate::hosts::{config, history};
use crate::text::shell_word;

/// As in Hermes 0.19. Those with no ability named are needed for its work, or cost next to nothing.
pub(super) const ALL: [Toolset; 26] = [
    ("browser", &["browser_*"], "driving a browser"),
    ("clarify", &["clarify"], ""),
    ("code_execution", &["execute_code"], "scripts that call tools"),
    ("computer_use", &["computer_use"], "controlling the desktop"),
    ("cronjob", &["cronjob"], "scheduling jobs from a chat"),
    ("delegation", &["delegate_task"], "subagents"),
    ("discord", &["discord"], ""),
    ("discord_admin", &["discord_admin"], ""),
    ("feishu_doc", &["feishu_doc_*"], ""),
    ("feishu_drive", &["feishu_drive_*"], ""),
    ("file", &["read_file", "write_file", "patch", "search_files"], ""),
    ("homeassistant", &["ha_*"], "Home Assistant"),
    ("image_gen", &["image_generate"], "making images"),
    ("kanban", &["kanban_*"], ""),
    ("memory", &["memory"], ""),
    ("project", &["project_*"], ""),
    ("session_search", &["session_search"], "searching past conversations"),
    ("skills", &["skills_list", "skill_view", "skill_manage"], ""),
    ("spotify", &["spotify_*"], "Spotify"),
    ("terminal", &["terminal", "process"], ""),
    ("todo", &["todo"], ""),
    ("tts", &["text_to_speech"], "speech"),
    ("video", &["video_analyze"], "watching videos"),
    ("video_gen", &["video_generate", "xai_video_*"], "making videos"),
    ("vision", &["vision_analyze"], ""),
    ("web", &["web_search", "web_extract"], ""),
];
/// The bytes of the toolsets that Hermes sends without any key or extra, as captured from 0.19.0.
const USUAL_BYTES: [(&str, u64); 11] = [
    ("clarify", 1_919),
    ("code_execution", 2_388),
    ("cronjob", 7_816),
    ("delegation", 5_919),
    ("file", 5_730),
    ("memory", 2_766),
    ("session_search", 5_814),
    ("skills", 5_239),
    ("terminal", 6_769),
    ("todo", 1_322),
    ("vision", 903),
];
/// The median of 468 tools of LiveMCPBench's servers.
const SERVERS_TOOL_BYTES: u64 = 500;
const LOG_TAIL_BYTES: u64 = 4 << 20;

/// The settings decide what is switched on, since a recorded request may be older than they are.
pub(super) fn add(home: &HostHome, settings: &Value, mut is_deferring: bool, inventory: &mut Inventory) {
    let profile = home.profile().map(|name| format!(" -p {}", shell_word(name))).unwrap_or_default();
    inventory.switch_off_command = format!("hermes{profile} tools disable");
    let is_recorded = inventory.pieces.iter().any(|piece| piece.tool.is_some());
    let usual = usual().filter(|piece| is_on(settings, &piece.name));
    if is_recorded {
        inventory.enabled_tools.extend(usual.filter_map(|piece| piece.tool));
    } else {
        let log = history::tail(&home.folder.join("logs/agent.log"), 0, LOG_TAIL_BYTES).unwrap_or_default().0;
        // By default it defers once the schemas take a tenth of the context.
        is_deferring |= log.rsplit_once("MCP: registered").is_some_and(|it| it.1.contains("tool_search activated"));
        inventory.pieces.extend(usual.chain(logged(&log, settings)));
        inventory.unknown.push(format!(
            "the real sizes of tools, until our plugin has seen a request. {SERVERS_TOOL_BYTES} bytes are assumed for \
             each MCP tool, and toolsets that need a key or a program are left out"
        ));
    }
    inventory.pieces.retain(|piece| is_on(settings, &piece.name));
    if is_deferring {
        inventory.defer_servers();
    }
}

/// On the command line.
fn is_on(settings: &Value, group: &str) -> bool {
    let Some(name) = group.strip_prefix("toolset ") else { return true };
    let chosen = &settings["platform_toolsets"]["cli"];
    (chosen.is_null() || config::strings(chosen).iter().any(|it| *it == name || it.starts_with("hermes-")))
        && !config::strings(&settings["agent"]["disabled_toolsets"]).contains(&name)
}

fn usual() -> impl Iterator<Item = Piece> {
    USUAL_BYTES.into_iter().flat_map(|(name, bytes)| {
        let tools = ALL.iter().find(|toolset| toolset.0 == name).map_or(&[][..], |toolset| toolset.1);
        tools.iter().map(move |tool| audit::estimated_tool(tool, bytes / tools.len() as u64, &ALL))
    })
}

/// The log names each server's tools whenever it has started.
fn logged<'a>(log: &'a str, settings: &'a Value) -> impl Iterator<Item = Piece> + 'a {
    let servers = config::members(&settings["mcp_servers"]).filter(|(_, server)| server["enabled"] != false);
    let tools = servers.filter_map(|(name, _)| {
        let opening = format!("MCP server '{name}' (");
        log.lines().rev().find_map(|line| Some(line.split_once(&opening)?.1.split_once(" tool(s): ")?.1))
    });
    let tools = tools.flat_map(|names| names.split(", ")).filter(|name| name.starts_with("mcp_"));
    tools.map(|tool| audit::estimated_tool(tool, SERVERS_TOOL_BYTES, &ALL))
}
