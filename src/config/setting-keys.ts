import type { Key } from './keys.ts';

const FOR_THE_MACHINE = 'chosen for the machine';
const DAY_SECS = 86_400;

/**
 * `trusted`: a project's file sets it only after `plank trust`. `confined`: the same, but only for commands that no
 * sandbox keeps from the user's keys. `env`: the variable that overrides the files.
 */
export type SettingKey = Key & { trusted?: true; confined?: true; env?: string };

/** `models/hosted/providers.ts` has a row for each but the first. */
export const PROVIDER_NAMES = [
  'local',
  'openai',
  'anthropic',
  'bedrock',
  'vertex',
  'azure',
  'openrouter',
  'gemini',
  'deepseek',
  'ollama',
] as const;

/** How much a model may reason, from least to most. */
export const THINK_LEVELS = ['off', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export const SETTING_KEYS = {
  'engine.provider': {
    type: 'choice',
    options: PROVIDER_NAMES,
    unset: 'local',
    trusted: true,
    env: 'PLANK_PROVIDER',
    summary: 'Who provides the model',
  },
  'engine.model': {
    type: 'text',
    unset: FOR_THE_MACHINE,
    trusted: true,
    env: 'PLANK_MODEL',
    summary: 'The model. A local one is a catalogue name, a .gguf file or an hf: address',
  },
  'engine.baseUrl': {
    type: 'url',
    unset: "the provider's own",
    trusted: true,
    env: 'PLANK_BASE_URL',
    summary: "A hosted provider's address",
  },
  'engine.api': {
    type: 'choice',
    options: ['chat', 'responses'],
    unset: 'chosen for the model',
    env: 'PLANK_API',
    summary: 'Which OpenAI API to use with a hosted provider',
  },
  'engine.ctx': { type: 'integer', min: 256, unset: 'chosen for the model', summary: 'The context window, in tokens' },
  'engine.think': {
    type: 'choice',
    options: THINK_LEVELS,
    unset: 'chosen for the model',
    summary: 'How much the model reasons before it answers',
  },
  'engine.prices': {
    type: 'prices',
    unset: 'the price list',
    trusted: true,
    summary: 'What hosted models cost, by name, in dollars for a million tokens',
  },
  'engine.webSearch': {
    type: 'boolean',
    default: false,
    trusted: true,
    summary: "Let the model search the web with its provider's own tool",
  },
  'engine.threads': {
    type: 'integer',
    min: 1,
    max: 1024,
    unset: FOR_THE_MACHINE,
    summary: 'How many threads a local model uses',
  },
  'engine.backend': {
    type: 'choice',
    options: ['auto', 'cpu', 'metal', 'cuda', 'vulkan'],
    default: 'auto',
    summary: 'The hardware backend for a local model',
  },
  'engine.power': {
    type: 'integer',
    min: 1,
    max: 100,
    unset: '100',
    summary: 'The share of the time, in percent, that a local model may compute',
  },
  'engine.daemon': { type: 'boolean', default: true, summary: 'Keep a local model loaded between commands' },
  'engine.idleMins': {
    type: 'integer',
    min: 1,
    max: 1440,
    default: 10,
    summary: 'Idle minutes after which the resident engine stops',
  },
  'engine.speculate': {
    type: 'boolean',
    default: true,
    summary: 'Speed up a local model by predicting text that it is copying',
  },
  'engine.thinkingToolCalls': {
    type: 'boolean',
    default: true,
    summary: 'Run tool calls that the model makes while reasoning',
  },
  'engine.stallSecs': {
    type: 'integer',
    min: 1,
    max: DAY_SECS,
    default: 300,
    summary: 'Seconds of silence in a reply that count as a stall',
  },
  setup: {
    type: 'text',
    unset: 'inferred from a changed manifest',
    confined: true,
    summary: 'The command that installs dependencies and generates code',
  },
  env: { type: 'variables', unset: 'none', confined: true, summary: 'Variables for commands in the sandbox' },
  services: { type: 'services', unset: 'none', confined: true, summary: 'Throw-away servers that each sandbox starts' },
  'ui.showToolCalls': { type: 'boolean', default: false, summary: 'Show tool calls in full, not one line each' },
  'ui.showToolResults': { type: 'boolean', default: false, summary: 'Show tool results in full, not one line each' },
  'ui.showThinking': { type: 'boolean', default: true, summary: "Show the model's reasoning" },
  'ui.notifyAfterSecs': {
    type: 'integer',
    min: 0,
    default: 30,
    summary: 'Notify the terminal when a turn that has run this long ends or asks; 0 never does',
  },
  'ui.crtOff': { type: 'boolean', default: true, summary: 'Play the exit animation' },
  'ui.easterEggs': { type: 'boolean', default: true, summary: 'Allow the easter eggs' },
  'ui.reducedMotion': { type: 'boolean', default: false, summary: 'Show no animation' },
  'ui.screensaver': {
    type: 'choice',
    options: ['1m', '2m', '5m', 'never'],
    default: 'never',
    summary: 'The idle time before the screensaver starts',
  },
  personalSetup: {
    type: 'boolean',
    default: true,
    trusted: true,
    summary: 'Use your own instructions, skills, commands, agents, hooks and servers from Claude Code and codex',
  },
  'secrets.allow': {
    type: 'text',
    trusted: true,
    summary: 'Names of variables, and placeholders, that the filter lets through; separated by commas',
  },
  'mcp.timeoutSecs': {
    type: 'integer',
    min: 1,
    max: DAY_SECS,
    default: 30,
    summary: 'Seconds that an MCP server has to start or to answer',
  },
  'agents.maxParallel': {
    type: 'integer',
    min: 1,
    max: 64,
    default: 4,
    summary: 'How many subagents or attempts run at once',
  },
  'worktree.isolateAgents': { type: 'boolean', default: false, summary: 'Give each subagent a git worktree' },
  'kvcache.maxBytes': {
    type: 'integer',
    min: 0,
    unset: '20 GiB, or less on a small disk',
    summary: "Disk space for a local model's saved state",
  },
} as const satisfies Record<string, SettingKey>;

export type SettingName = keyof typeof SETTING_KEYS;

export const SETTING_NAMES = Object.keys(SETTING_KEYS) as SettingName[];

export function isSettingName(name: string): name is SettingName {
  return Object.hasOwn(SETTING_KEYS, name);
}

export function settingKey(name: SettingName): SettingKey {
  return SETTING_KEYS[name];
}
