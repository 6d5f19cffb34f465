import { countFlag, switchFlag } from './flags.ts';
import { modelFlags } from './model-flags.ts';
import { sandboxFlags } from './sandbox-flags.ts';

export const uiFlag = {
  ui: switchFlag('Review in the browser: apply, reject, compare, and comment for the model', {
    exclusive: ['stat', 'name-only', 'exit-code', 'json'],
  }),
};

/** What only `diff --ui` takes: where it listens, and how the turns that answer its comments are run. */
export const pageFlags = {
  port: countFlag('Serve --ui on this port', { max: 65535 }),
  ...modelFlags,
  ...sandboxFlags,
};
