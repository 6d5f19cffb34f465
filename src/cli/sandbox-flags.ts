import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Interfaces } from '@oclif/core';
import { HOST_FORM, parseHost } from '../config/hosts.ts';
import { expandHome } from '../config/sandbox.ts';
import { PlankError } from '../errors.ts';
import type { SandboxOptions } from '../sandbox/options.ts';
import { typedCommand } from '../sandbox/process/command-line.ts';
import { typed } from '../ui/terms.ts';
import { inGroup, listFlag, switchFlag, wordsArg } from './flags.ts';
import { interruptible } from './interruptible.ts';

export const sandboxFlags = inGroup('SANDBOX', {
  'allow-host': listFlag('Let commands reach this host; *. matches subdomains', '<host[:port]>', {
    async parse(text) {
      if (parseHost(text)) return text;
      throw new PlankError('usage', `It takes ${HOST_FORM}, not ${text}.`);
    },
  }),
  'allow-read': listFlag('Let commands read this file or directory outside the project', '<path>'),
  network: switchFlag("Let commands use this machine's whole network"),
  'no-sandbox': switchFlag('Run commands on a copy of the workspace, without a sandbox'),
});

type SandboxFlags = Partial<Interfaces.InferredFlags<typeof sandboxFlags>> & { chdir?: string };

export function sandboxOptions(flags: SandboxFlags): SandboxOptions {
  return {
    network: flags.network === true,
    allowHosts: flags['allow-host'],
    allowRead: flags['allow-read']?.map((text) => existingPath(text, flags.chdir)),
    unconfined: flags['no-sandbox'] === true,
  };
}

/** Runs `work` with the sandbox that the flags ask for, and a signal that aborts when the user interrupts. */
export function inSandbox<T>(
  flags: SandboxFlags,
  work: (options: SandboxOptions & { signal: AbortSignal }) => Promise<T>,
): Promise<T> {
  return interruptible((signal) => work({ ...sandboxOptions(flags), signal }));
}

export const commandArg = wordsArg('A program and its arguments, or a quoted shell command');

/** The line that these words make. If there is none, this shows the `example` after the command `name`. */
export function requireCommand(words: readonly string[], name: string, example = '-- npm test'): string {
  const command = typedCommand(words);
  if (command.trim() !== '') return command;
  throw new PlankError('usage', 'There is no command to run.', { next: `Try ${typed(name)} ${example}.` });
}

function existingPath(text: string, cwd = '.'): string {
  const path = resolve(cwd, expandHome(text));
  if (text !== '' && existsSync(path)) return path;
  throw new PlankError('usage', `--allow-read takes a file or a directory that exists, and "${text}" does not.`);
}
