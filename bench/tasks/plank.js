// How Plank is run on a task, and what its output says of tokens and malformed actions.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { CLOCK } from './clock.js';

const PLANK = join(import.meta.dirname, '../../bin/run.js');
const PASSED_ON = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'NODE_EXTRA_CA_CERTS'];

/** A reply that has no call, and yet holds one as text. */
const MEANS_CALL = /<tool_call>|<function=|["']name["']\s*:[\s\S]*["'](arguments|parameters)["']\s*:/;

const eventsIn = (output) => output.split('\n').flatMap((line) => (line.startsWith('{"') ? [JSON.parse(line)] : []));

export const plank = {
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
      applied: events.some(({ type }) => type === 'applied'),
      calling: replies.filter(({ calls }) => calls > 0).length,
      missed: replies.filter(({ calls, text }) => calls === 0 && MEANS_CALL.test(text)).length,
    };
  },
};
