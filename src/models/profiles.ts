import type { Actions, ModelOptions } from './types.ts';

/** How a family of models is best run, whichever engine or server runs it. */
export interface Profile {
  actions: Actions;
  /** The context window that Plank uses unless a server or `--ctx` says otherwise, in tokens. */
  window: number;
  /** Plank's own engine doubles `window` up to this, where there is memory for it. It is what the model's card advises. */
  advisedWindow?: number;
  maxOutput: number;
  /** The sampling that the model's makers advise for code. A hosted server keeps its own. */
  sampling: { temperature: number; topK: number; topP: number };
  /** How much it reasons on Plank's own engine, unless `--think` says otherwise. */
  think?: ModelOptions['think'];
}

const GREEDY = { temperature: 0, topK: 0, topP: 1 };

/** For a local model that has no profile. Its window is also held to what it was trained for, and to the memory. */
export const LOCAL_PROFILE: Profile = {
  actions: 'native',
  window: 32_768,
  maxOutput: 8192,
  sampling: { temperature: 0.3, topK: 40, topP: 0.95 },
};

/** The first whose pattern matches is taken. */
const PROFILES: readonly (Profile & { matches: RegExp })[] = [
  { matches: /smol-?lm-?2/i, actions: 'guided', window: 8192, maxOutput: 2048, sampling: GREEDY },
  {
    matches: /smol-?lm-?3/i,
    actions: 'guided',
    window: 16_384,
    maxOutput: 4096,
    sampling: GREEDY,
    think: 'off',
  },
  {
    matches: /qwen-?3\.[56]/i,
    actions: 'native',
    window: 32_768,
    advisedWindow: 131_072,
    maxOutput: 8192,
    sampling: { temperature: 0.6, topK: 20, topP: 0.95 },
  },
];

/** Whether a model is known to be too small to be left alone with tools, however it is asked to act. */
export function isSmall(modelName: string): boolean {
  return profileFor(modelName)?.actions === 'guided';
}

/** The profile for a catalogue name, an address, a file or a server's name for a model, if there is one. */
export function profileFor(modelName: string): Profile | undefined {
  return PROFILES.find(({ matches }) => matches.test(modelName));
}
