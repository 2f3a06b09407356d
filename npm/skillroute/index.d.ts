/// <reference lib="esnext.disposable" />

export type Kind = "skill" | "tool" | "memory";
export type Outcome = "hit" | "miss" | "fallback";
export type Reason = "missing" | "corrupt" | "stale" | "ambiguous" | "requested" | "shadow";
export type Via = "match" | "name" | "requirement" | "phase" | "pin";
export type ToolFormat = "openai" | "responses" | "anthropic" | "gemini" | "bedrock" | "mcp";

/** A path, or a file `URL`. */
export type Path = string | { href: string; protocol: string };
/** Any id of yours. */
export type Id = string | number | bigint;
/**
 * One entry or several, or an object that leads from ids to descriptions. An entry has an `id` or `name`, a
 * `description`, and perhaps `keywords` and a `body`. A tool may have any API's shape, and its schema may be a Standard
 * JSON Schema, such as Zod 4's, or the AI SDK's. A memory may be a plain string.
 */
export type Entries = Iterable<object | string> | object | string;

export interface RouterOptions {
  /** Entries that are in no file, as `add` takes them. */
  entries?: Entries | undefined;
  /** A router serves one kind. The default is `"skill"`. */
  kind?: Kind | undefined;
  /** Folders or files, whose changes are followed. */
  sources?: Path | Iterable<Path> | undefined;
  /**
   * A folder for the ledger, the conversations and the index of the sources. Given alone, it is opened as
   * `skillroute build` left it. Without it a private folder is used, and removed with the router.
   */
  index?: Path | undefined;
  /** The keys of a `skillroute.toml`, spelt as in that file: `{ hint: { min_confidence: 0.6 } }`. */
  settings?: Record<string, unknown> | undefined;
  /** A sentence encoder that runs while indexing: a Hugging Face name, or a folder. */
  model?: Path | undefined;
  /** `false` logs nothing. */
  ledger?: boolean | undefined;
  /** How your model loads, searches and lists, each a phrase that follows "with". */
  wording?: readonly [load: string, search: string, list: string] | undefined;
  /** Is told of skipped files and the like. The default is `process.emitWarning`. */
  onWarning?: ((warning: string) => void) | undefined;
}

export interface RouteOptions {
  /** The model has the catalogue, so give a few entries when sure, and else no text. */
  hint?: boolean | undefined;
  /** What this conversation was offered before is not repeated. */
  conversation?: Id | undefined;
  /** A phase of the settings. */
  phase?: string | undefined;
  /** The project or user that memories belong to. */
  scope?: Id | undefined;
  /** Asks for the full listing, and logs that as a fallback. */
  everything?: boolean | undefined;
}

export interface ToolsOptions extends Pick<RouteOptions, "conversation" | "phase"> {
  /** The default is `"openai"`, which is Chat Completions. */
  format?: ToolFormat | undefined;
  /** The array starts with `search_tools`, which names every tool, and is the same for a whole conversation. */
  withSearch?: boolean | undefined;
}

export interface EvaluateOptions {
  /** Scores hints, and charges the catalogue. */
  hint?: boolean | undefined;
  /** Scores constant tools arrays, and charges each search. */
  withSearch?: boolean | undefined;
}

/** A request, and the ids that it needs. */
export interface Case {
  query: string;
  required: readonly string[];
  forbidden?: readonly string[] | undefined;
  id?: string | number | undefined;
  /** Makes that group's entries the registry. */
  group?: string | undefined;
}

/**
 * Routes requests among the skills, the tools or the memories of one agent.
 *
 * Keep one for the life of the agent. It runs the native program as a child process, which answers calls in the order
 * in which they were made. Only a call that is pending keeps Node from exiting.
 */
export class Router {
  /** Starts indexing, and never throws. If an option cannot be used, every call rejects with the cause. */
  constructor(options?: RouterOptions);
  /** Waits for the index, or rejects with the cause. Other calls wait by themselves. */
  ready(): Promise<void>;
  /** Adds entries, or replaces those with their ids, and gives the ids. On failure none is added. */
  add(entries: Entries): Promise<string[]>;
  /** Takes entries out of this router. A source's file is left as it is. */
  remove(ids: string | Iterable<string>): Promise<void>;
  /** Indexes now, with exact token counts and the model, if any. Routing after a change needs no call to this. */
  build(): Promise<BuildReport>;
  /** The catalogue, for the system prompt. Naming a conversation makes it forget what it was offered. */
  startup(conversation?: Id): Promise<Answer>;
  /** A shortlist, or the full listing when it cannot tell. With `hint`, a few entries when it is sure, or no text. */
  route(query: string, options?: RouteOptions): Promise<Answer>;
  /**
   * The tools array for a request, in one API's shape. A miss gives every tool that the API takes.
   *
   * With `withSearch`, add its `hint` to the user's message, send its `messages` after that, and give each of the
   * model's calls to `resolve`. `T` is your SDK's type for a tool.
   */
  tools<T = Record<string, unknown>>(query: string, options?: ToolsOptions): Promise<Tools<T>>;
  /**
   * Turns a model's call into the tool to run, or into the reply to a search or to a wrong call, and logs it.
   *
   * `tools` is the array that the model had, and `input` an object or JSON text. A `tool_search_call` has the name
   * `search_tools`. Tools that you pushed onto the array are unknown here, so look for them first.
   */
  resolve(tools: Tools<unknown>, name: string, input: unknown): Promise<Call>;
  /** The reply to a call of `search_tools`, as `resolve` gives it, and the array for the next model call. */
  searchTools<T>(tools: Tools<T>, input: unknown): Promise<{ reply: Reply; tools: Tools<T> }>;
  /** The bare ranking, for inspection: no cut, fallback, shadow or ledger. `top` is 10 by default. */
  search(query: string, top?: number): Promise<Candidate[]>;
  /** The full listing, which leaves out manual-only entries. */
  list(): Promise<Listed[]>;
  /** A whole entry. The ledger then knows that it was needed. */
  load(id: string, conversation?: Id): Promise<Loaded>;
  /** The ids of the memories that the agent's reply to a conversation's latest request drew on. */
  observe(reply: string, conversation: Id): Promise<string[]>;
  /** Scores cases as `skillroute eval` does. */
  evaluate(cases: Iterable<Case>, options?: EvaluateOptions): Promise<EvalReport>;
  /** What the requests of this kind in the ledger have cost and saved. */
  stats(): Promise<Stats>;
  /** Lets pending calls finish, ends the program, and removes its private folder. The end of Node does that too. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
  [Symbol.dispose](): void;
}

/** Any of the others. Its message names the cause and the next step. */
export class SkillrouteError extends Error {}
/** An entry, a case, a setting, an argument or the content of a file cannot be used. */
export class InvalidInput extends SkillrouteError {
  name: "InvalidInput";
}
/** No enabled entry has this id. The message suggests near ones, and can be handed to the model. */
export class UnknownId extends SkillrouteError {
  name: "UnknownId";
}
/** A file or folder cannot be read or written. */
export class FileError extends SkillrouteError {
  name: "FileError" | "MissingSource";
}
/** A source does not exist, or nothing has been built in this index folder. */
export class MissingSource extends FileError {
  name: "MissingSource";
}
/** The sentence encoder could not be fetched or run. */
export class ModelError extends SkillrouteError {
  name: "ModelError";
}
/** The native program is not installed, cannot start or ended during the call, or the router is closed. */
export class ProgramError extends SkillrouteError {
  name: "ProgramError";
}

/** One entry of a shortlist, a hint or a ranking. */
export interface Candidate {
  id: string;
  kind: Kind;
  /** Comparable within one answer only. */
  score: number;
  /** The words of the query that it matched. */
  matched: string[];
  /** Those that it matched only by meaning. */
  expanded: string[];
  via: Via;
  /** Its author allows it only when a request names it. */
  manual: boolean;
  /** The conversation already holds it. */
  repeated: boolean;
}

/** The size of an answer beside that of the whole registry. Tokens are o200k. */
export interface Cost {
  servedBytes: number;
  fullBytes: number;
  servedTokens: number;
  fullTokens: number;
  estimated: boolean;
}

export interface Answer {
  outcome: Outcome;
  /** Set for a fallback. */
  reason: Reason | null;
  /** Best first. */
  candidates: Candidate[];
  /** From 0 to 1: the chance that the leading candidates hold a needed entry. */
  confidence: number;
  /** Exactly what to hand the model. It is empty where a hint has nothing new to say. */
  text: string;
  cost: Cost;
  /** What was wrong with the index, if it was rebuilt for this request. */
  repaired: Reason | null;
  /** For the operator, not the model. */
  warnings: string[];
}

/** A tools array, ready to send. A copy of it has only the tools. */
export interface Tools<T = Record<string, unknown>> extends Array<T> {
  /** From a name that the model calls to the tool's id. */
  readonly ids: Record<string, string>;
  readonly answer: Answer;
  readonly format: ToolFormat;
  readonly conversation: string | null;
  readonly withSearch: boolean;
  /** Hinted tools as text, to add to the user's message. Often empty. */
  readonly hint: string;
  /** The same where the API loads tools itself, to send after the user's message. */
  readonly messages: Record<string, unknown>[];
}

/** Text. For a search it may be Anthropic's content blocks, or the `tools` of a `tool_search_output`. */
export type Reply = string | Record<string, unknown>[];

/** What to do about a model's call: run the tool `id` with `arguments`, or if that is `null`, give the model `reply`. */
export type Call =
  | { id: string; name: string; arguments: Record<string, unknown> | string; reply: null; isError: false }
  | { id: null; name: null; arguments: null; reply: Reply; isError: boolean };

/** A whole entry. */
export interface Loaded {
  id: string;
  kind: Kind;
  text: string;
  /** Empty for an entry that is in no file. */
  path: string;
  tokens: number;
  estimated: boolean;
  warnings: string[];
}

/** What only a memory has. */
export interface MemoryFacts {
  date: string | null;
  scope: string | null;
  supersedes: string[];
  supersededBy: string | null;
  supersededIn: string | null;
  expires: string | null;
  pinned: boolean;
}

/** One entry of the full listing. */
export interface Listed extends Partial<MemoryFacts> {
  id: string;
  kind: Kind;
  name: string;
  description: string;
  /** A skill's category, or a tool's server. */
  group: string | null;
  path: string;
  line: number | null;
}

export interface BuildReport {
  entries: number;
  indexBytes: number;
  /** Names each file that was skipped, merged, renamed or read leniently. */
  notes: string[];
}

/** A share from 0 to 1, with its 95% confidence interval. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  samples: number;
}

/** What became of the hints to an agent that had the catalogue. */
export interface Hints {
  requests: number;
  followed: number;
  ignored: number;
  unhintedLoads: number;
}

/** What one case got. */
export interface CaseResult {
  id: string;
  query: string;
  required: string[];
  outcome: Outcome;
  reason: Reason | null;
  candidates: string[];
  omitted: string[];
  forbidden: string[];
  chargedBytes: number;
  fullBytes: number;
}

/** The cost of some input with a prompt cache, in fresh tokens: with routing, and without. */
export interface Priced {
  with: number;
  without: number;
}

/** A figure without samples is `null`. */
export interface EvalReport {
  cases: number;
  recall: Estimate | null;
  shortlistRecall: Estimate | null;
  fallbackShare: Estimate | null;
  recallAt5: Estimate | null;
  complete: Estimate | null;
  unneeded: Estimate | null;
  forbidden: Estimate | null;
  falseAlarms: Estimate | null;
  hitRate: Estimate | null;
  load: Estimate | null;
  loadOnHits: Estimate | null;
  loadOnMisses: Estimate | null;
  fallbackOverhead: Estimate | null;
  netSaving: Estimate | null;
  priced: Priced;
  hints: Hints;
  failures: CaseResult[];
}

/** An amount of text. A saving can be negative. */
export interface Amount {
  bytes: number;
  tokens: number;
}

/** Some requests: what they were charged, and what sending everything would have cost. */
export interface Tally {
  requests: number;
  charged: Amount;
  full: Amount;
}

/** Where the charges went. */
export interface Costs {
  hits: Tally;
  misses: Tally;
  fallbacks: Tally;
  startup: Amount;
  beside: Amount;
  standing: Amount;
  total: Tally;
}

/** What real requests have cost and saved. A rate is `null` without requests. */
export interface Stats {
  requests: number;
  hits: number;
  misses: number;
  fallbacks: number;
  hitRate: number | null;
  missRate: number | null;
  fallbackRate: number | null;
  fallbackReasons: Partial<Record<Reason, number>>;
  repairs: number;
  searches: number;
  omissions: number;
  /** By id. */
  omitted: Record<string, number>;
  hints: Hints;
  loads: number;
  loaded: Amount;
  /** By id. */
  offeredNeverLoaded: Record<string, number>;
  cost: Costs;
  netSaving: Amount;
  netSavingRate: number | null;
  priced: Priced;
  breakEvenHitRate: number | null;
  medianMicros: number | null;
  estimated: boolean;
  skippedLines: number;
}
