import { resolve } from 'node:path';
import { Flags, type Interfaces } from '@oclif/core';
import { SETTING_KEYS } from '../config/setting-keys.ts';
import type { Settings } from '../config/settings.ts';
import { localWithSettings } from '../models/open.ts';
import type { LocalOptions } from '../models/types.ts';
import { countFlag, inGroup, switchFlag, textFlag } from './flags.ts';

/** A flag that takes a decimal number within bounds. */
export const decimal = Flags.custom<number, { min: number; max: number }>({
  async parse(input, _context, { min, max }) {
    const value = input.trim() === '' ? Number.NaN : Number(input);
    if (value >= min && value <= max) return value;
    throw new Error(`Expected a number from ${min} to ${max} but received: ${input}`);
  },
});

/** How this machine runs a local model. */
export const localFlags = inGroup('LOCAL MODEL', {
  backend: Flags.option({ options: SETTING_KEYS['engine.backend'].options })({
    summary: 'What to compute on; a GPU if there is one',
  }),
  threads: countFlag('CPU threads; one for each free core', { max: 1024 }),
  power: countFlag('The share of the time to compute, in percent', { max: 100, helpValue: '<1..100>' }),
  'no-daemon': switchFlag('Run the model in this process, and not in the resident engine'),
  'ssd-streaming': switchFlag('Page the weights from disk, for a model larger than memory'),
  mtp: textFlag('A small model that guesses ahead for the main one', '<draft.gguf>'),
  'mtp-draft': countFlag('The most tokens that it guesses at a time; 7 unless set', {
    max: 32,
    dependsOn: ['mtp'],
    helpValue: '<1..32>',
  }),
  'mtp-margin': decimal({
    summary: 'The confidence that it needs for a guess; 0.8 unless set',
    min: 0,
    max: 1,
    dependsOn: ['mtp'],
    helpValue: '<0..1>',
  }),
});

type LocalFlags = Partial<Interfaces.InferredFlags<typeof localFlags>> & { chdir?: string };

export function localOptions(flags: LocalFlags, settings: Settings): LocalOptions {
  const draftPath = flags.mtp === undefined ? undefined : resolve(flags.chdir ?? '.', flags.mtp);
  const { threads, backend, power, 'ssd-streaming': ssdStreaming } = flags;
  const draft = draftPath ? { path: draftPath, tokens: flags['mtp-draft'], margin: flags['mtp-margin'] } : undefined;
  return localWithSettings({ threads, backend, power, daemon: !flags['no-daemon'], ssdStreaming, draft }, settings);
}
