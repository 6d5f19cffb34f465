import { PlankError } from '../errors.ts';
import type { Model } from './types.ts';

/** For a turn that is expected to ask no model, so that it needs no key, download or engine. */
export const NO_MODEL: Model = {
  id: 'no model',
  window: 128_000,
  maxOutput: 0,
  actions: 'native',
  steers: false,
  seesImages: false,
  async respond() {
    throw new PlankError('unfinished', 'The rest of this turn needs a model.', { next: 'Run plank continue.' });
  },
  async close() {},
};
