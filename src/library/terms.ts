// A program has options in place of flags, and no commands.
import { fact, PlankError, type Terms, word } from '../errors.ts';

const OPTIONS: Record<string, string> = {
  provider: 'model.provider',
  model: 'model.name',
  'base-url': 'model.baseUrl',
  'api-key': 'model.apiKey',
  ctx: 'model.ctx',
  'max-output': 'model.maxOutput',
  temp: 'model.temperature',
  think: 'model.think',
  'max-steps': 'maxSteps',
  'max-tokens': 'maxTokens',
  check: 'check',
  commit: 'commit',
  keep: 'keep',
  network: 'network',
};

export const LIBRARY: Terms = { operation: () => undefined, option: (name) => OPTIONS[name] };

export function libraryError(error: unknown): unknown {
  if (!(error instanceof PlankError)) return error;
  const { message, next = '' } = error.hints;
  const options = { next: word(next, LIBRARY), cause: libraryError(error.cause) };
  return new PlankError(error.kind, word(fact(message), LIBRARY), options);
}
