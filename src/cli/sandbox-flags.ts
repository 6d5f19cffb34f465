import { Flags } from '@oclif/core';
import type { SandboxOptions } from '../sandbox/options.ts';

const helpGroup = 'SANDBOX';

export const sandboxFlags = {
  network: Flags.boolean({ summary: 'Let commands reach the network', helpGroup }),
  'no-sandbox': Flags.boolean({
    summary: 'Run commands on a copy of the workspace, with nothing confining them',
    helpGroup,
  }),
};

export function sandboxOptions(flags: { network?: boolean; 'no-sandbox'?: boolean }): SandboxOptions {
  return { network: flags.network === true, unconfined: flags['no-sandbox'] === true };
}
