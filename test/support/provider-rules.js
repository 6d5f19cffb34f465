// Each provider's rules, for the scripted server to enforce. They come from the documents and reports named beside them:
// no vendor's own service has been called. `fix` is the quirk in src/models/hosted/providers.ts that keeps a rule.
import { createHash } from 'node:crypto';
import { anthropic, onBedrock, onVertex } from './wire-anthropic.js';
import { openai } from './wire-openai.js';
import { responses } from './wire-responses.js';

const AZURE_REASONING = 'learn.microsoft.com/azure/foundry/openai/how-to/reasoning';
const PRESERVED_THINKING = 'platform.claude.com/docs/en/build-with-claude/preserved-thinking';
const SONNET_5_5 = 'platform.claude.com/docs/en/models/sonnet-5-5/whats-new-sonnet-5-5';
const BEDROCK = 'platform.claude.com/docs/en/build-with-claude/claude-on-amazon-bedrock';
const DEEPSEEK_THINKING = 'api-docs.deepseek.com/guides/thinking_mode';

// What the vendors' own agents sent to a server on loopback. No service refuses a request that differs from theirs.
const CLAUDE_CODE = 'the requests of Claude Code 2.1.358';
const CODEX = 'the requests of codex 0.177.4';

const repliesIn = ({ messages }) => messages.filter(({ role }) => role === 'assistant');
const effortOf = (body) => body.reasoning_effort ?? body.reasoning?.effort;
const isGpt5 = ({ model }) => /^gpt-5(-mini)?$/.test(model);

const MAX_TOKENS = {
  source: `${AZURE_REASONING}; max_tokens in OpenAI's API reference`,
  fix: 'capField',
  breaks: (body) => 'max_tokens' in body,
  error: {
    message:
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    param: 'max_tokens',
    code: 'unsupported_parameter',
  },
};
const LONG_CALL_ID = {
  source: 'github.com/vercel/ai/issues/5171, and for Responses github.com/orchidfiles/ungate/issues/26',
  fix: 'longestCallId',
  breaks: ({ messages, input }) =>
    messages?.some(({ tool_call_id: id }) => id?.length > 40) || input?.some?.(({ call_id: id }) => id?.length > 64),
  error: { message: 'Invalid id of a tool call: string too long.', code: 'string_above_max_length' },
};
const NO_EFFORT = {
  source: 'github.com/umputun/tg-spam/issues/304',
  fix: 'takesEffort',
  breaks: (body) => body.model.startsWith('gpt-4') && effortOf(body) !== undefined,
  error: { message: 'Unrecognized request argument supplied: reasoning_effort' },
};
const CACHE_KEY = {
  source: `${CODEX}; platform.openai.com/docs/guides/prompt-caching`,
  fix: 'takesCacheKey',
  breaks: (body) => !body.prompt_cache_key,
  error: { message: 'The request might go to a machine that has not cached it.' },
};
const isAgentStep = ({ tools = [] }) => tools.some((tool) => (tool.function ?? tool).name === 'read');
const LIKE_CODEX = [
  CACHE_KEY,
  {
    source: `${CODEX}; ${AZURE_REASONING}: the default effort is none from gpt-5.1 on`,
    fix: 'usualEffort',
    breaks: (body) => body.model.startsWith('gpt-5') && effortOf(body) === undefined,
    error: { message: 'The model might not reason.' },
  },
  {
    source: CODEX,
    fix: 'patches',
    breaks: (body) =>
      body.model.startsWith('gpt-5') && isAgentStep(body) && !JSON.stringify(body.tools).includes('"apply_patch"'),
    error: { message: 'The model would lack the edit tool that it was trained on.' },
  },
];
const RESPONSES_RULES = [
  {
    source: `${CODEX}; platform.openai.com/docs/guides/reasoning`,
    breaks: (body) => body.input && effortOf(body) !== 'none' && !body.reasoning?.summary,
    error: { message: 'No reasoning would be shown.' },
  },
  {
    source: 'platform.openai.com/docs/guides/latest-model: a temperature needs the effort none',
    fix: 'takesTemperatureWhileThinking',
    breaks: (body) => body.input && 'temperature' in body && effortOf(body) !== 'none',
    error: { message: "Unsupported parameter: 'temperature' is not supported with this model.", param: 'temperature' },
  },
];
const GPT_RULES = [
  MAX_TOKENS,
  {
    source: AZURE_REASONING,
    fix: 'takesTemperature',
    breaks: (body) => isGpt5(body) && 'temperature' in body,
    error: { message: "Unsupported value: 'temperature'.", param: 'temperature', code: 'unsupported_value' },
  },
  {
    source: `${AZURE_REASONING}: none begins with gpt-5.1`,
    fix: 'thinkOff',
    breaks: (body) => isGpt5(body) && effortOf(body) === 'none',
    error: { message: "Unsupported value: 'none'.", param: 'reasoning_effort', code: 'unsupported_value' },
  },
  {
    source: 'github.com/danny-avila/LibreChat/issues/14231, and on Azure github.com/Gitlawb/openclaude/issues/1957',
    fix: 'api',
    breaks: (body) => body.model.startsWith('gpt-5.6') && body.messages && body.tools && effortOf(body) !== 'none',
    error: {
      message: 'Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses.',
      param: 'reasoning_effort',
    },
  },
];

/** What a signature binds: all before reply `at` but thinking and cache marks, and the signature that came last. */
function bindingOf({ model, system, tools, messages }, at = messages.length) {
  const before = messages.slice(0, at);
  const bare = (key, value) => {
    if (key === 'cache_control' || key === 'reasoning_details' || key === 'reasoning') return undefined;
    return key === 'content' && Array.isArray(value) ? value.filter(({ type }) => type !== 'thinking') : value;
  };
  const last = before.flatMap(signaturesIn).at(-1);
  return createHash('sha256')
    .update(JSON.stringify([model, system, tools, before, last], bare))
    .digest('hex');
}

function signaturesIn({ content, reasoning_details: details }) {
  return (details ?? (Array.isArray(content) ? content : [])).flatMap(({ signature }) => signature ?? []);
}

const BOUND_THINKING = {
  source: PRESERVED_THINKING,
  fix: 'replays',
  breaks: (body) =>
    /claude-\w+-5[-.]5/.test(body.model) &&
    body.messages.some((message, at) => signaturesIn(message).some((signed) => !signed.endsWith(bindingOf(body, at)))),
  error: 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.',
};

/** A wire format whose every event passes through `change`. */
const changed = (wire, change) => ({
  ...wire,
  events: (reply, body) =>
    wire.events(reply, body).map((event) => (event === '[DONE]' ? event : change(event, body, reply))),
});
const withDelta = (change) =>
  changed(openai, (event, body, reply) => {
    const [choice] = event.choices;
    return choice ? { ...event, choices: [{ ...choice, delta: change(choice.delta, body, reply) }] } : event;
  });
const at = (base, wire) => ({ ...wire, base, path: wire.path.replace('/v1', base) });

const boundAnthropic = changed(anthropic, (event, body) =>
  event.delta?.signature
    ? { ...event, delta: { ...event.delta, signature: `${event.delta.signature}.${bindingOf(body)}` } }
    : event,
);
const CLAUDE_RULES = [
  BOUND_THINKING,
  {
    source: SONNET_5_5,
    fix: 'thinkOff',
    breaks: ({ thinking }) => thinking?.type === 'disabled',
    error: '"thinking.type.disabled" is not supported for this model.',
  },
  {
    source: `${SONNET_5_5}. The service does not refuse this, but hides the text`,
    fix: 'thinking',
    breaks: ({ thinking }) => thinking?.type !== 'between_tools' && thinking?.display !== 'summarized',
    error: 'The text between calls would not be shown.',
  },
  {
    source: "Anthropic's API reference, which no longer has the field",
    fix: 'takesTemperature',
    breaks: (body) => 'temperature' in body,
    error: 'temperature: Extra inputs are not permitted',
  },

  {
    source: CLAUDE_CODE,
    fix: 'usualMaxOutput',
    breaks: (body) => isAgentStep(body) && body.max_tokens === 16_384,
    error: 'A long thought would be cut off.',
  },
  {
    source: CLAUDE_CODE,
    fix: 'usualEffort',
    breaks: ({ thinking, output_config: config }) => thinking?.type === 'adaptive' && !config?.effort,
    error: "The effort would not be Claude Code's.",
  },
  {
    source:
      'platform.claude.com/docs/en/agents-and-tools/tool-use/fine-grained-tool-streaming. The service does not refuse this',
    fix: 'streamsArguments',
    breaks: ({ tools = [], anthropic_beta: betas }) =>
      !betas?.includes('fine-grained-tool-streaming-2025-05-14') &&
      tools.some((tool) => tool.input_schema && !tool.eager_input_streaming),
    error: 'A long call would look like a stall.',
  },
];
/** The clouds serve the same models, so the quirks that those rules need are shown once, at Anthropic's own service. */
const CLAUDE_IN_A_CLOUD = CLAUDE_RULES.map(({ fix: _, ...rule }) => rule);
const cloudRules = (source) => [
  ...CLAUDE_IN_A_CLOUD,
  { source, breaks: (body) => !body.anthropic_version, error: 'anthropic_version: Field required' },
  {
    source,
    breaks: (_, { authorization }) => !/^(Bearer dummy|AWS4-HMAC-SHA256 )/.test(authorization),
    error: 'The request is not signed.',
  },
];

/** `models`: the one that a scenario starts with, and the one that it changes to. `tooLong`: the error for a full window. */
export const SERVICES = {
  'openai, chat': {
    provider: 'openai',
    models: ['gpt-5', 'gpt-4.1'],
    wires: [openai, responses],
    rules: [
      ...GPT_RULES.slice(0, 3),
      NO_EFFORT,
      LONG_CALL_ID,
      ...LIKE_CODEX,
      {
        source: `${AZURE_REASONING}: gpt-5 has no effort above high`,
        breaks: (body) => ['xhigh', 'max'].includes(effortOf(body)),
        error: { message: 'Unsupported value of the effort.', param: 'reasoning_effort', code: 'unsupported_value' },
      },
    ],
    tooLong: (window) => ({
      error: { message: `This model's maximum context length is ${window} tokens.`, code: 'context_length_exceeded' },
    }),
  },
  'openai, responses': {
    provider: 'openai',
    models: ['gpt-5.6-sol', 'gpt-5.6-luna'],
    wires: [openai, responses],
    rules: [...GPT_RULES.slice(3), LONG_CALL_ID, ...LIKE_CODEX, ...RESPONSES_RULES],
    tooLong: () => ({
      error: { message: 'Your input exceeds the context window of this model.', code: 'context_length_exceeded' },
    }),
  },
  azure: {
    provider: 'azure',
    models: ['gpt-5', 'gpt-5.6-sol'],
    wires: [at('/openai/v1', openai), at('/openai/v1', responses)],
    rules: [...GPT_RULES, LONG_CALL_ID, CACHE_KEY],
    tooLong: (window) => ({
      error: {
        message: `Input tokens exceed the configured limit of ${window} tokens.`,
        code: 'context_length_exceeded',
      },
    }),
  },
  anthropic: {
    provider: 'anthropic',
    models: ['claude-sonnet-5-5', 'claude-opus-5-5'],
    wires: [boundAnthropic],
    rules: CLAUDE_RULES,
    tooLong: (window, sent) => anthropic.error(`prompt is too long: ${sent} tokens > ${window} maximum`),
  },
  bedrock: {
    provider: 'bedrock',
    models: ['global.anthropic.claude-sonnet-5-5', 'us.anthropic.claude-opus-5-5'],
    wires: [onBedrock(boundAnthropic)],
    rules: [
      ...cloudRules(BEDROCK),
      {
        source: 'github.com/vercel/ai/pull/17179; github.com/anthropics/claude-agent-sdk-python/issues/694',
        breaks: ({ tools = [] }) => tools.some((tool) => 'eager_input_streaming' in tool),
        error: 'tools.0.custom.eager_input_streaming: Extra inputs are not permitted',
      },
      {
        source: `${CLAUDE_CODE}, which turn on web search at Vertex and not at Bedrock`,
        breaks: ({ tools = [] }) => tools.some(({ name }) => name === 'web_search'),
        error: 'Bedrock has no web search.',
      },
    ],
    tooLong: () => ({ message: 'Input is too long for requested model.' }),
  },
  vertex: {
    provider: 'vertex',
    models: ['claude-sonnet-5-5', 'claude-opus-5-5'],
    wires: [onVertex(boundAnthropic)],
    rules: cloudRules('platform.claude.com/docs/en/build-with-claude/claude-on-vertex-ai'),
    tooLong: (window, sent) => anthropic.error(`prompt is too long: ${sent} tokens > ${window} maximum`),
  },
  openrouter: {
    provider: 'openrouter',
    models: ['anthropic/claude-sonnet-5.5', 'google/gemini-3.1-pro-preview'],
    wires: [
      at(
        '/api/v1',
        withDelta(({ reasoning_content: text, ...delta }, body) =>
          text
            ? {
                reasoning: text,
                reasoning_details: [{ type: 'reasoning.text', index: 0, text, signature: bindingOf(body) }],
              }
            : delta,
        ),
      ),
    ],
    rules: [
      BOUND_THINKING,
      {
        source:
          'openrouter.ai/docs/guides/best-practices/prompt-caching. The service does not refuse this, but caches nothing',
        fix: 'requestFields',
        breaks: (body) => body.model.startsWith('anthropic/') && !JSON.stringify(body).includes('"cache_control"'),
        error: 'Nothing would be cached.',
      },
      {
        source: `${SONNET_5_5}; ai.google.dev/gemini-api/docs/openai`,
        fix: 'thinkOff',
        breaks: (body) => effortOf(body) === 'none',
        error: 'Reasoning is mandatory for this endpoint and cannot be disabled.',
      },
    ],
    tooLong: (window) => ({
      error: { message: `This endpoint's maximum context length is ${window} tokens.`, code: 400 },
    }),
  },
  gemini: {
    provider: 'gemini',
    models: ['gemini-3.8-flash', 'gemini-3.1-pro-preview'],
    wires: [
      {
        ...at(
          '/v1beta/openai',
          withDelta(({ reasoning_content: _, ...delta }, { model }) => {
            const [call] = delta.tool_calls ?? [];
            const signed = { extra_content: { google: { thought_signature: `signed by ${model}` } } };
            return call?.id && call.index === 0 ? { tool_calls: [{ ...call, ...signed }] } : delta;
          }),
        ),
        error: (error) => [openai.error(error)],
      },
    ],
    rules: [
      {
        source:
          'ai.google.dev/gemini-api/docs/thought-signatures. The service checks only the current turn, and this checks all',
        fix: 'unsignedCallFields',
        breaks: (body) =>
          repliesIn(body).some(
            ({ tool_calls: [first] = [] }) =>
              first &&
              ![`signed by ${body.model}`, 'skip_thought_signature_validator'].includes(
                first.extra_content?.google?.thought_signature,
              ),
          ),
        error: 'Function call is missing a thought_signature in functionCall parts.',
      },
      {
        source: 'ai.google.dev/gemini-api/docs/openai',
        fix: 'thinkOff',
        breaks: (body) => effortOf(body) === 'none',
        error: 'Thinking cannot be turned off for this model.',
      },
      {
        source: 'github.com/mcpchecker/mcpchecker/pull/188',
        fix: 'takesSeed',
        breaks: (body) => 'seed' in body,
        error: 'Invalid JSON payload received. Unknown name "seed": Cannot find field.',
      },
    ],
    tooLong: (window, sent) => [
      {
        error: {
          code: 400,
          message: `The input token count (${sent}) exceeds the maximum number of tokens allowed (${window}).`,
        },
      },
    ],
  },
  deepseek: {
    provider: 'deepseek',
    models: ['deepseek-flash', 'deepseek-v4-pro'],
    wires: [
      at(
        '',
        withDelta((delta) => (delta.role ? { ...delta, reasoning_content: '' } : delta)),
      ),
    ],
    rules: [
      {
        source: `${DEEPSEEK_THINKING}; github.com/deepseek-ai/deepseek-harness/discussions/1850`,
        fix: 'replyFields',
        breaks: (body) =>
          body.tools &&
          body.thinking?.type !== 'disabled' &&
          repliesIn(body).some((reply) => !('reasoning_content' in reply)),
        error: 'The `reasoning_content` in the thinking mode must be passed back to the API.',
      },
      {
        source: `${DEEPSEEK_THINKING}: chat completions turn it off by the thinking field`,
        fix: 'thinkOff',
        breaks: (body) => effortOf(body) === 'none',
        error: 'reasoning_effort must be low, high or max.',
      },
      {
        source:
          'github.com/yilewang/llm-for-zotero/issues/143; for Flash, github.com/deepseek-ai/deepseek-harness/discussions/6700',
        fix: 'takesImages',
        breaks: (body) => body.model === 'deepseek-v4-pro' && JSON.stringify(body).includes('"image_url"'),
        error: 'Failed to deserialize the JSON body into the target type: unknown variant `image_url`, expected `text`',
      },
    ],
    tooLong: (window) => openai.error(`This model's maximum context length is ${window} tokens.`),
  },
  ollama: {
    provider: 'ollama',
    models: ['qwen3.5:9b', 'gemma4:31b'],
    wires: [withDelta(({ reasoning_content: reasoning, ...delta }) => ({ ...delta, reasoning }))],
    routes: { '/api/ps': { models: ['qwen3.5:9b', 'gemma4:31b'].map((name) => ({ name, context_length: 12_000 })) } },
    rules: [
      {
        source: 'docs.ollama.com/context-length. The server does not refuse this, but cuts the prompt',
        fix: 'windows',
        breaks: (body) => JSON.stringify(body).length / 4 > 12_000,
        error: 'The prompt would be cut.',
      },
      {
        source: 'docs.ollama.com/api/openai-compatibility, whose fields include only max_tokens',
        breaks: (body) => 'max_completion_tokens' in body,
        error: 'The reply would have no limit.',
      },
    ],
  },
};
