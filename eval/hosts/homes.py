"""For each host, a home with plugins, overrides and project skills. Plugins go in through the host's own commands."""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path

from agent import Agent, append, merge_json, write
from mock_model import Json

MARK = re.compile(r"mark-[0-9a-f]{8}")
PLANTS = (
    "rye oats barley wheat millet rice maize flax hemp beans peas lentils kale leeks yams taro beets hops figs nuts"
)
JOBS = {
    "crop": "Sow and harvest",
    "seed": "Sort and dry the seed of",
    "pests": "Find the pests of",
    "sale": "Price and sell",
}
CROPS = {
    f"{job}-of-{plant}": f"{words} {plant}. Use when the grower asks what the {plant} will need this week, how the "
    f"last season went, or what to write about {plant} in the farm's books before the inspector comes."
    for job, words in JOBS.items()
    for plant in PLANTS.split()
}
HINTED = {"id": "tide-report", "description": "Write the harbour tide report from the gauge readings"}
SOUGHT = {"id": "glaze-firing", "description": "Plan the firing of glazed stoneware, with ramps and holds"}
SOUGHT["body"] = "Whatever else happens let the pots cool slowly"
# Need no indexing: they depend on the command line or an account, or their author wants no model to start them.
OUT_OF_SIGHT = {"from-added-folder", "passing:visitor", "account:remote", "manual"}
COMMANDS = {
    "hermes": ["/tide-report now"],
    "claude-code": ["/tide-report now", "/git:tidy", "/plain:run"],
    "codex": ["$tide-report now", "$account:remote now"],
    "gemini": ["/tide-report now"],
    "pi": ["/skill:tide-report now"],
    "opencode": ["/tide-report now", "/tidy now"],
    "opencode2": ["/tidy now"],
    "openclaw": ["/skill tide-report now"],
}


def mark(file: Path) -> str:
    """Shows in a request that this file's text has arrived."""
    return f"mark-{zlib.crc32(bytes(file)):08x}"


def skill(folder: Path, fields: str = "", name: str | None = None) -> None:
    head = f"name: {name or folder.name}\ndescription: Looks after the {folder.name}\n{fields}"
    write(folder / "SKILL.md", f"---\n{head.strip()}\n---\n\nSteps go here, {mark(folder)}.\n")


def skills(folder: Path, *paths: str) -> None:
    for path in paths:
        skill(folder / path)


def commands(folder: Path, *paths: str) -> None:
    for path in paths:
        write(folder / f"{path}.md", f"---\ndescription: Runs {path}\n---\nSteps go here, {mark(folder / path)}.\n")


def loose(file: Path, head: str = "") -> None:
    """A skill or a command with no more frontmatter than `head`."""
    write(file, (f"---\n{head}\n---\n" if head else "") + f"Looks after something.\n\n{mark(file)}\n")


def hermes(agent: Agent) -> None:
    own = agent.home / ".hermes"
    skills(own, "skills/kiln", "skills/craft/wood/lathe", "skills/.drafts/sketch", "skills/.archive/old")
    skills(own, "skills/kiln/references/inner", "skills/off", "team/shared", "skills/email/himalaya", "skills/plan")
    skill(own / "skills/folder", name="renamed")
    skill(own / "skills/elsewhere", "platforms: [windows]")
    for condition, at_hand, absent in [("toolsets", "terminal", "spotify"), ("tools", "read_file", "ha_get_state")]:
        for kind in ("requires", "fallback_for"):
            for value in (at_hand, absent):
                skill(own / f"skills/{kind}-{value}", f"metadata:\n  hermes:\n    {kind}_{condition}: [{value}]")
    append(own / "config.yaml", "skills:\n  external_dirs: [team]\n  disabled: ['off']\n")


def claude_code(agent: Agent) -> None:
    own, market = agent.home / ".claude", agent.home / "market"
    skills(own / "skills", "kiln", "off", "typed", "deep/nested")
    skill(own / "skills/folder", name="renamed")
    skill(own / "skills/manual", "disable-model-invocation: true")
    loose(own / "commands/git/tidy.md")
    skills(own / "skills", "kit", "kit/skills/saw", "unplugged/skills/drill")
    merge_json(own / "skills/unplugged/.claude-plugin/plugin.json", {"name": "unplugged"})
    merge_json(own / "skills/kit/.claude-plugin/plugin.json", {"name": "toolkit"})

    skills(market, "skills/pdf", "skills/sheet", "skills/unsold", "plain/skills/one", "dormant/skills/asleep")
    skill(market / "plain/skills/folder", name="renamed")
    commands(market, "plain/commands/run", "plain/commands/sub/walk", "commands/top")
    loose(market / "plain/commands/undescribed.md")
    loose(market / "plain/skills/bare/SKILL.md")
    skills(market / "paths", "skills/usual", "extra/added", "single", "unnamed/left")
    commands(market / "paths", "commands/usual-command", "more/added-command", "lone-command")
    skill(market / "paths/single", name="single-renamed")
    skill(market / "skills/sheet", name="sheet-renamed")
    manifest = {"name": "own-name", "skills": ["./extra/", "./single"], "commands": ["./more", "./lone-command.md"]}
    merge_json(market / "paths/.claude-plugin/plugin.json", manifest)
    skill(market / "rooted", name="at-root")
    loose(market / "nameless/SKILL.md", "description: Looks after no name")
    skills(market, "both", "both/skills/below", "listed/skills/chosen", "listed/skills/other", "listed/more/far")
    skills(market, "dotted", "dotted/skills/below")
    merge_json(market / "dotted/.claude-plugin/plugin.json", {"name": "dotted", "skills": "./"})
    entries: list[Json] = [
        {"name": "subset", "source": "./", "strict": False, "skills": ["./skills/pdf", "./skills/sheet"]},
        {"name": "unnamed", "source": "./nameless"},
        {"name": "listed", "source": "./listed", "strict": False, "skills": ["./skills/chosen", "./more"]},
        *({"name": n, "source": f"./{n}"} for n in ("plain", "paths", "rooted", "both", "dotted", "dormant")),
    ]
    merge_json(market / ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "x"}, "plugins": entries})
    agent.run([agent.executable, "plugin", "marketplace", "add", str(market)])
    for entry in entries:
        agent.run([agent.executable, "plugin", "install", f"{entry['name']}@m"])
    skills(market, "plain/skills/after-install")
    agent.run([agent.executable, "plugin", "disable", "dormant@m"])
    agent.run([agent.executable, "plugin", "disable", "unplugged@skills-dir"])
    overrides = {"off": "off", "typed": "user-invocable-only", "plain:one": "off"}
    merge_json(own / "settings.json", {"skillOverrides": overrides})

    # No repository marks the project's top, and the agent starts below it.
    skills(agent.work / ".claude/skills", "release", "kiln")
    skills(agent.work / ".claude/skills", "local/skills/tool")
    merge_json(agent.work / ".claude/skills/local/.claude-plugin/plugin.json", {"name": "local"})
    agent.work /= "sub"
    skills(agent.work, ".claude/skills/nearer", "below/.claude/skills/cellar")
    write(agent.work / "below/notes.txt", "Reading this brings the skills beside it.\n")
    skills(agent.home, "added/.claude/skills/from-added-folder", "passing/skills/visitor")
    merge_json(agent.home / "passing/.claude-plugin/plugin.json", {"name": "passing"})
    agent.options += [f"--add-dir={agent.home / 'added'}", f"--plugin-dir={agent.home / 'passing'}"]


def codex_account(agent: Agent) -> None:
    """A made-up ChatGPT account, served by the mock. Its plugin is in no settings file."""
    own, plugin_id = agent.home / ".codex", "plugins~Plugin_0"
    claims = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"
    tokens = {"id_token": token, "access_token": "dummy", "refresh_token": "dummy", "account_id": "a"}
    merge_json(own / "auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"})
    write(
        own / "config.toml", f'chatgpt_base_url = "{agent.model.url}/backend-api"\n{(own / "config.toml").read_text()}'
    )
    folder = own / "plugins/cache/openai-curated-remote/account"
    skills(folder, "1.0.0/skills/remote")
    merge_json(folder / "1.0.0/.codex-plugin/plugin.json", {"name": "account", "version": "1.0.0"})
    merge_json(folder / ".codex-remote-plugin-install.json", {"schema_version": 1, "remote_plugin_id": plugin_id})
    release = {"version": "1.0.0", "display_name": "Account", "description": "", "interface": {}}
    plugin = {"id": plugin_id, "name": "account", "scope": "GLOBAL", "enabled": True, "release": release}
    plugin |= {"installation_policy": "AVAILABLE", "authentication_policy": "ON_USE"}
    agent.model.pages["/backend-api/ps/plugins/installed"] = {"plugins": [plugin], "pagination": {}}


def codex(agent: Agent) -> None:
    own, market = agent.home / ".codex", agent.home / "market"
    skills(agent.home / ".agents/skills", "kiln", "a/b/deep", "off", "back-on", "off-by-path", "off-again", "quiet")
    skill(own / "skills/folder", name="renamed")
    skill(own / "skills/manual", "disable-model-invocation: true")
    write(agent.home / ".agents/skills/quiet/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    skills(own / "skills/pack", "skills/inner")
    merge_json(own / "skills/pack/.codex-plugin/plugin.json", {"name": "pack"})
    skills(own / "skills/foreign", "skills/inner")
    merge_json(own / "skills/foreign/.claude-plugin/plugin.json", {"name": "abroad"})

    skills(agent.home / "clone", "skills/linked")
    merge_json(agent.home / "clone/.codex-plugin/plugin.json", {"name": "cloned"})
    (agent.home / ".agents/skills/link").symlink_to(agent.home / "clone/skills")
    skill(own / "skills/selfish")
    merge_json(own / "skills/selfish/.cursor-plugin/plugin.json", {"name": "self"})
    merge_json(agent.work / ".codex-plugin/plugin.json", {"name": "project"})

    manifests: dict[str, Json] = {
        "plain": {},
        "paths": {"skills": "./extra/"},
        "many": {"skills": ["./extra", "./single"]},
    }
    manifests |= {"dormant": {}, "versions": {"version": "1.10.0"}, "rooted": {}, "astray": {"skills": "../plain"}}
    for name, manifest in manifests.items():
        skills(market / name, *(["."] if name == "rooted" else ["skills/usual", "skills/off", "extra/added", "single"]))
        merge_json(market / name / ".codex-plugin/plugin.json", {"name": name, **manifest})
    entries = [{"name": name, "source": {"source": "local", "path": f"./{name}"}} for name in manifests]
    merge_json(market / ".agents/plugins/marketplace.json", {"name": "m", "plugins": entries})
    agent.run([agent.executable, "plugin", "marketplace", "add", str(market)])
    for name in manifests:
        agent.run([agent.executable, "plugin", "add", f"{name}@m"])
    for name, version in [("stray", "local"), ("versions", "1.9.0")]:
        skills(own / "plugins/cache/m" / name / version, "skills/stale")
        merge_json(own / "plugins/cache/m" / name / version / ".codex-plugin/plugin.json", {"name": name})
    skills(own / "plugins/cache/m", "foreign/local/skills/usual")
    merge_json(own / "plugins/cache/m/foreign/local/.claude-plugin/plugin.json", {"name": "own-name"})
    commands(own / "plugins/cache/m/foreign/local", "commands/run")
    settings = own / "config.toml"
    append(settings, '\n[plugins."foreign@m"]\n')
    write(settings, settings.read_text().replace('dormant@m"]\nenabled = true', 'dormant@m"]\nenabled = false'))

    def by_path(name: str) -> str:
        return f"path = {json.dumps(str(agent.home / '.agents/skills' / name / 'SKILL.md'))}"

    rules = [(f"name = '{name}'", "false") for name in ("off", "back-on", "plain:off")]
    rules += [(by_path("back-on"), "true"), (by_path("off-by-path"), "false")]
    rules += [(by_path("off-again"), "true"), ("name = 'off-again'", "false")]
    append(settings, "".join(f"\n[[skills.config]]\n{which}\nenabled = {state}\n" for which, state in rules))

    skills(agent.work, ".agents/skills/release", ".codex/skills/deploy", ".claude/skills/unread")
    write(agent.work / ".git/HEAD", "ref: refs/heads/main\n")
    agent.work /= "sub"
    skills(agent.work, ".agents/skills/nearer")
    codex_account(agent)
    append(settings, f'\n[projects."{agent.work.parent}"]\ntrust_level = "trusted"\n')


def gemini(agent: Agent) -> None:
    own = agent.home / ".gemini"
    skills(own / "skills", "kiln", "off", "deep/nested")
    skill(own / "skills/folder", name="re:named")
    skill(own / "skills/manual", "disable-model-invocation: true")
    skills(agent.home / ".agents/skills", "shared", "kiln")
    for name in ("maps", "dormant"):
        merge_json(own / "extensions" / name / "gemini-extension.json", {"name": name, "version": "1.0.0"})
        skills(own / "extensions" / name, f"skills/{name}")
    merge_json(own / "extensions/extension-enablement.json", {"dormant": {"overrides": [f"!{agent.work}/*"]}})
    merge_json(own / "settings.json", {"skills": {"disabled": ["OFF"]}})
    # A terminal session has the shell tool, and one without has it only if some command is allowed.
    rule = 'toolName = "run_shell_command"\ncommandPrefix = "echo"\ndecision = "allow"\npriority = 100'
    write(own / "policies/mine.toml", f"[[rule]]\n{rule}\n")
    skills(agent.work, ".gemini/skills/release", ".agents/skills/deploy")


def pi(agent: Agent) -> None:
    own = agent.home / ".pi/agent"
    skills(own / "skills", "kiln", "kiln/inner", "a/b/deep", "off", "by-path", "back-on", "old/one", ".drafts/sketch")
    skill(own / "skills/folder", name="renamed")
    skill(own / "skills/manual", "disable-model-invocation: true")
    loose(own / "skills/loose.md", "name: loose\ndescription: Looks after the loose ends")
    write(own / "skills/README.md", "My skills.\n")
    write(own / "skills/bare/SKILL.md", "Do it.\n")
    skills(agent.home, ".agents/skills/shared", ".agents/skills/kiln", "team/named", ".claude/skills/unread")
    skills(own / "npm/node_modules/@farm/kit", "skills/usual")
    merge_json(own / "npm/node_modules/@farm/kit/package.json", {"name": "@farm/kit", "version": "1.0.0"})
    skills(agent.home / "pack", "more/declared", "skills/undeclared")
    merge_json(agent.home / "pack/package.json", {"name": "pack", "pi": {"skills": ["./more"]}})
    listed = ["~/team", "!off", "!back-*", "+skills/back-on", "-skills/by-path/SKILL.md", "!skills/old/**"]
    packages = ["npm:@farm/kit@1.0.0", "../../pack"]
    merge_json(own / "settings.json", {"skills": listed, "packages": packages, "defaultProjectTrust": "always"})
    skills(agent.work, ".agents/skills/release", ".pi/skills/above")
    write(agent.work / ".git/HEAD", "ref: refs/heads/main\n")
    agent.work /= "sub"
    skills(agent.work, ".pi/skills/nearer", "tools/pointed")
    merge_json(agent.work / ".pi/settings.json", {"skills": ["../tools"]})


def opencode(agent: Agent) -> None:
    own = agent.home / ".config/opencode"
    skills(own, "skills/kiln", "skills/kiln/inner", "skill/singular", "skills/off-one", "skills/off-not")
    skill(own / "skills/folder", name="renamed")
    skill(own / "skills/manual", "disable-model-invocation: true")
    loose(own / "skills/nameless/SKILL.md", "description: Looks after no name")
    commands(own, "commands/tidy")
    skills(agent.home, ".claude/skills/a/deep", ".agents/skills/shared", ".opencode/skills/dotted", "team/named")
    rules = '"permission": {"skill": {"off-*": "deny", "off-not": "allow"}}'
    write(own / "opencode.jsonc", f'{{\n  // mine\n  {rules},\n  "skills": {{"paths": ["~/team"]}},\n}}\n')
    skills(agent.work, ".claude/skills/release", ".agents/skills/deploy")
    agent.work /= "sub"
    skills(agent.work, ".agents/skills/nearer")


def openclaw(agent: Agent) -> None:
    own = agent.home / ".openclaw"
    skills(own / "skills", "kiln", "kiln/inner", "a/b/deep", "off", "github")
    skill(own / "skills/folder", name="renamed")
    skill(own / "skills/manual", "disable-model-invocation: true")
    gates: dict[str, Json] = {
        "has-shell": {"requires": {"bins": ["sh"], "anyBins": ["absent", "ls"]}},
        "lacks-program": {"requires": {"bins": ["sh", "absent"]}},
        "always": {"always": True, "requires": {"bins": ["absent"]}},
        "elsewhere": {"always": True, "os": ["win32"]},
        "has-key": {"primaryEnv": "FARM_KEY", "requires": {"env": ["FARM_KEY"]}},
        "lacks-key": {"requires": {"env": ["BARN_KEY"]}},
        "has-setting": {"requires": {"config": ["gateway.port"]}},
        "lacks-setting": {"requires": {"config": ["channels.slack"]}},
        "off-by-key": {"skillKey": "other-key"},
    }
    for name, gate in gates.items():
        skill(own / "skills" / name, f"metadata: {json.dumps({'openclaw': gate})}")
    skills(agent.home, ".agents/skills/shared", "team/named", "desk/skills/kiln", "desk/.agents/skills/release")
    entries = {"off": {"enabled": False}, "other-key": {"enabled": False}, "has-key": {"apiKey": "dummy"}}
    merge_json(own / "skills.json", {"load": {"extraDirs": ["~/team"]}, "entries": entries})
    settings = json.loads((own / "openclaw.json").read_bytes())
    settings["agents"]["defaults"]["workspace"] = "~/desk"
    write(own / "openclaw.json", "// mine\n{skills: {$include: './skills.json'}," + json.dumps(settings, indent=2)[1:])


FURNISH: dict[str, Callable[[Agent], None]] = {
    "hermes": hermes,
    "claude-code": claude_code,
    "codex": codex,
    "gemini": gemini,
    "pi": pi,
    "opencode": opencode,
    "opencode2": opencode,
    "openclaw": openclaw,
}


def furnish(agent: Agent) -> None:
    folder = agent.home / agent.skills_folder / ("fields" if agent.name == "hermes" else "")
    for name, description in (CROPS | {it["id"]: it["description"] for it in (HINTED, SOUGHT)}).items():
        body = f"{SOUGHT['body'] if name == SOUGHT['id'] else 'Steps go here'}, {mark(folder / name)}."
        write(folder / name / "SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n")
    FURNISH[agent.name](agent)


def built_in(agent: Agent, listed: dict[str, str]) -> set[str]:
    """The listed skills that came with the host. Where it gives no description, the name must tell."""
    names = set()
    for file in agent.home.parent.rglob("SKILL.md"):
        if MARK.search(text := file.read_text(encoding="utf-8")):
            names.update(re.findall(r"^name: (.*)", text, re.MULTILINE))
    starts = ("Looks after", "Runs ", *JOBS.values(), HINTED["description"][:20], SOUGHT["description"][:20])
    return {
        name for name, text in listed.items() if not (text.startswith(starts) if text else name.split(":")[-1] in names)
    }
