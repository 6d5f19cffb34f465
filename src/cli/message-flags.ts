import type { Interfaces } from '@oclif/core';
import type { MessageOptions } from '../engine/changes.ts';
import { PlankError } from '../errors.ts';
import { textFlag } from './flags.ts';
import { type ModelFlags, modelFlags, modelOptions, providerFlags } from './model-flags.ts';

/** The hosted model that writes a commit's message. Here `-m` is the message, as in git. */
export const writerFlags = { ...providerFlags, model: { ...modelFlags.model, char: undefined } };

/** The flags of a command that makes a git commit. */
export const messageFlags = {
  message: textFlag('The commit message. Default: written by a hosted model', '<text>', { char: 'm' }),
  ...writerFlags,
};

type MessageFlags = Partial<Interfaces.InferredFlags<typeof messageFlags>> & ModelFlags;

export function messageOptions({ flags, root }: { flags: MessageFlags; root: string }): MessageOptions {
  const { message } = flags;
  if (message?.trim() === '') throw new PlankError('usage', '--message is empty.');
  return {
    message,
    async writer(place, ...rest) {
      const { loadSettings } = await import('../config/settings.ts');
      const { messageWriter } = await import('../engine/turns.ts');
      const model = modelOptions(flags, loadSettings(root, place.user.notice));
      return messageWriter({ model, chosen: (flags.provider ?? flags.model) !== undefined })(place, ...rest);
    },
  };
}
