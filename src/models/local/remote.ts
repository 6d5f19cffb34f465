import { STATUS_CODES } from 'node:http';
import type { User } from '../../config/user.ts';
import { describeError, either, errorCode, hint, operation, option, PlankError } from '../../errors.ts';
import type { Model, ModelOptions, Reply } from '../types.ts';
import { withOptions } from './engine.ts';
import { exchange, type Outcome } from './exchange.ts';

export type ServedModel = Pick<Model, 'id' | 'window' | 'maxOutput' | 'actions' | 'rates'>;

/** `plank serve` sends something this often, even while a request waits its turn. */
export const HEARTBEAT_MS = 10_000;

/** The model of a `plank serve`. Where only its OpenAI routes can be reached, those are used. */
export async function openRemote(
  options: ModelOptions,
  remote: { url: string; token?: string },
  user: User,
): Promise<Model> {
  const base = remote.url.replace(/(\/v1)?\/*$/, '');
  const { host } = new URL(base);
  const route = (name: string) => ({
    url: new URL(`${base}/plank/${name}`),
    headers: remote.token ? { authorization: `Bearer ${remote.token}` } : undefined,
    stallMs: Math.max(options.stallSecs * 1000, 3 * HEARTBEAT_MS),
  });

  const found = await exchange<ServedModel>(route('model'), {}, {});
  if (found.kind === 'refused' && [400, 404, 405].includes(found.status)) {
    const { openOpenAi } = await import('../hosted/openai.ts');
    // With no key of its own, the adapter would send the one for OpenAI.
    return openOpenAi({ ...options, provider: 'openai', baseUrl: `${base}/v1`, apiKey: remote.token ?? 'none' }, user);
  }
  const served = resultOf(found, host);
  if (options.model && served.id !== `local/${options.model}`) {
    const name = served.id.replace('local/', '');
    throw new PlankError('usage', `${host} serves ${name}, not ${options.model}.`, {
      next: hint`Leave out ${option('model')}.`,
    });
  }
  const maxOutput = Math.min(options.maxOutput ?? served.maxOutput, served.maxOutput);
  return {
    id: served.id,
    window: Math.min(options.ctx ?? served.window, served.window),
    maxOutput,
    actions: options.actions ?? served.actions,
    steers: true,
    rates: served.rates,
    seesImages: false,
    async respond(request, emit, signal) {
      const send = () => exchange<Reply>(route('respond'), withOptions(request, options, maxOutput), { emit, signal });
      const outcome = await send();
      if (outcome.kind !== 'dropped') return resultOf(outcome, host);
      emit({ type: 'retry', reason: `The reply from ${host} broke off.`, waitMs: 0 });
      return resultOf(await send(), host);
    },
    close: async () => {},
  };
}

function resultOf<T>(outcome: Outcome<T>, host: string): T {
  if (outcome.kind === 'result') return outcome.value;
  if (outcome.kind === 'refused') {
    const next =
      outcome.status === 401 ? hint`Pass its token as ${option('remote-token')} or PLANK_REMOTE_TOKEN.` : undefined;
    throw new PlankError('failed', `${host} answered ${outcome.status} ${STATUS_CODES[outcome.status] ?? ''}.`, {
      next,
    });
  }
  if (errorCode(outcome.cause) === 'EPROTO') {
    throw new PlankError('failed', `${host} does not speak https.`, {
      next: either(hint`Give ${operation('serve', 'tls-cert')} and ${option('tls-key')}`, 'use its http address'),
    });
  }
  const what = outcome.kind === 'dropped' ? `The reply from ${host} broke off` : `Cannot reach ${host}`;
  const reason = describeError(outcome.cause) || errorCode(outcome.cause);
  const next = /certificate/.test(`${reason}`)
    ? 'Name its certificate in NODE_EXTRA_CA_CERTS.'
    : hint`Check that ${operation('serve')} is running there.`;
  throw new PlankError('failed', `${what}: ${reason}.`, { next });
}
