// How each agent is run on a task, and what its output says of tokens and malformed actions.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { CLOCK } from './clock.js';

const PLANK = join(import.meta.dirname, '../../bin/run.js');
const PASSED_ON = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'NODE_EXTRA_CA_CERTS'];
/** A peer waits this long for a reply, so that a busy machine cannot fail it. */
const PATIENCE_SECONDS = 86_400;

/** A reply that has no call, and yet holds one as text. */
const MEANS_CALL = /<tool_call>|<function=|["']name["']\s*:[\s\S]*["'](arguments|parameters)["']\s*:/;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const eventsIn = (output) => output.split('\n').flatMap((line) => (line.startsWith('{"') ? [JSON.parse(line)] : []));

const plank = {
  command: ({ task, check, options }) => [
    ...[process.execPath, options.bin ?? PLANK, 'tell', task.prompt, '--json', '--apply', '--no-stdin'],
    ...(options.model ? ['--model', options.model] : []),
    ...(options['base-url'] ? ['--provider', 'openai', '--base-url', options['base-url']] : []),
    ...(options['base-url'] ? [] : ['--no-daemon']),
    ...(CLOCK === 'CPU' && !options['base-url'] ? ['--threads', '1'] : []),
    ...(check ? ['--check', check] : []),
    ...options.rest,
  ],
  /** Unless the run is `warm`, only the weights are shared, so that no task finds what another has read in the cache. */
  env(home, { warm, results }) {
    mkdirSync(join(home, '.plank'));
    symlinkSync(join(process.env.PLANK_HOME ?? join(homedir(), '.plank'), 'models'), join(home, '.plank/models'));
    if (warm) {
      mkdirSync(resolve(results, 'cache'), { recursive: true });
      symlinkSync(resolve(results, 'cache'), join(home, '.plank/kvcache'));
    }
    return Object.fromEntries(PASSED_ON.map((name) => [name, process.env[name]]));
  },
  stopSignal: 'SIGINT',
  /** What a failed or interrupted turn leaves pending is judged too. */
  afterFailure: ({ options, ...where }) => spawnSync(process.execPath, [options.bin ?? PLANK, 'apply', '--yes'], where),
  /** A malformed action is a call that failed, or a guided answer that was sent back. */
  measure(output) {
    const events = eventsIn(output);
    const { input = 0, output: written = 0 } = events.findLast(({ type }) => type === 'turn.finished')?.usage ?? {};
    const isMalformed = ({ type, failed, reason }) =>
      (type === 'tool.finished' && failed) || (type === 'retry' && /sent back/.test(reason));
    const replies = events.filter(({ type }) => type === 'step.finished');
    return {
      ...{ input, output: written, malformed: events.filter(isMalformed).length },
      calling: replies.filter(({ calls }) => calls > 0).length,
      missed: replies.filter(({ calls, text }) => calls === 0 && MEANS_CALL.test(text)).length,
    };
  },
};

const aider = {
  /** It is given the files that the prompt names, which Plank loads by itself. */
  command: ({ task, check, options }) => [
    options.bin ?? 'aider',
    ...['--model', `openai/${options.model}`, '--openai-api-base', options['base-url'], '--openai-api-key', 'dummy'],
    ...['--edit-format', 'whole', '--yes-always', '--no-check-update', '--no-analytics', '--no-show-model-warnings'],
    ...['--no-auto-commits', '--no-gitignore', '--no-pretty', '--no-detect-urls', '--no-show-release-notes'],
    ...['--timeout', String(PATIENCE_SECONDS)],
    ...(check ? ['--auto-test', '--test-cmd', check] : []),
    ...options.rest,
    ...['--message', task.prompt, ...Object.keys(task.files ?? {}).filter((path) => task.prompt.includes(path))],
  ],
  env: () => ({ LITELLM_LOCAL_MODEL_COST_MAP: 'True' }),
  measure(output) {
    const count = (text) => Math.round(Number.parseFloat(text) * (text.endsWith('k') ? 1000 : 1));
    const reports = [...output.matchAll(/^Tokens: ([\d.]+k?) sent,.*?([\d.]+k?) received/gm)];
    return {
      input: sum(reports.map((report) => count(report[1]))),
      output: sum(reports.map((report) => count(report[2]))),
      malformed: output.split('did not conform to the edit format').length - 1,
    };
  },
};

const pi = {
  command({ task, check, options, home }) {
    const local = {
      baseUrl: options['base-url'],
      api: 'openai-completions',
      apiKey: 'dummy',
      models: [{ id: options.model }],
    };
    mkdirSync(join(home, '.pi/agent'), { recursive: true });
    writeFileSync(join(home, '.pi/agent/models.json'), JSON.stringify({ providers: { local } }));
    const retry = { provider: { timeoutMs: PATIENCE_SECONDS * 1000 } };
    writeFileSync(join(home, '.pi/agent/settings.json'), JSON.stringify({ retry }));
    const prompt = check ? `${task.prompt} \`${check}\` must pass.` : task.prompt;
    return [options.bin ?? 'pi', '--model', `local/${options.model}`, '--mode', 'json', ...options.rest, '-p', prompt];
  },
  env: () => ({ PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' }),
  measure(output) {
    const events = eventsIn(output);
    const usages = events.flatMap(({ type, message }) => (type === 'message_end' && message.usage) || []);
    return {
      input: sum(usages.map(({ input, cacheRead }) => input + cacheRead)),
      output: sum(usages.map((usage) => usage.output)),
      malformed: events.filter(({ type, isError }) => type === 'tool_execution_end' && isError).length,
    };
  },
};

export const AGENTS = { plank, aider, pi };
