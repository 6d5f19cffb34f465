import { once } from 'node:events';
import { resolve } from 'node:path';
import * as Flags from '@oclif/core/flags';
import { countFlag, jsonFlag, PlankCommand, switchFlag, textFlag } from '../../cli/command.ts';
import { headerToken, localFlags, modelFlags, modelOptions } from '../../cli/model-flags.ts';
import { isLoopback } from '../../config/environment.ts';
import { loadSettings } from '../../config/settings.ts';
import { openLocal } from '../../models/local/open.ts';
import { serve } from '../../server/model/serve.ts';
import { safeLine } from '../../ui/text.ts';

const { model, ctx, 'max-output': maxOutput, temp, seed, think, actions } = modelFlags;

export default class Serve extends PlankCommand<typeof Serve> {
  static override summary = 'Serve a local model over an OpenAI-compatible API';
  static override description =
    'Other tools use it at /v1, and Plank on another machine with --remote. Tools run on the client, never here.';
  static override flags = {
    host: Flags.string({ summary: 'The address to listen on', default: '127.0.0.1', helpValue: '<address>' }),
    port: countFlag<number>('The port; 0 takes a free one', { default: 8080, min: 0, max: 65_535 }),
    token: textFlag('The token that clients must send, instead of PLANK_SERVE_TOKEN', '<token>'),
    insecure: switchFlag('Accept other machines without a token'),
    'tls-cert': textFlag('Serve https with this certificate', '<pem>', { dependsOn: ['tls-key'] }),
    'tls-key': textFlag("The certificate's key", '<pem>', { dependsOn: ['tls-cert'] }),
    ...jsonFlag,
    ...{ model, ctx, 'max-output': maxOutput, temp, seed, think, actions },
    ...localFlags,
  };
  static override examples = [
    'plank serve --model qwen3.5-9b',
    'plank serve --host 0.0.0.0 --token "$TOKEN" --tls-cert cert.pem --tls-key key.pem',
  ];

  async run(): Promise<void> {
    const { host, port, insecure, token: flagToken, 'tls-cert': cert, 'tls-key': key, ...flags } = this.flags;
    const options = modelOptions({ ...flags, provider: 'local' }, loadSettings(this.root, this.user.notice));
    const given = flagToken ?? (process.env.PLANK_SERVE_TOKEN || undefined);
    const token = given === undefined ? undefined : headerToken(given);
    const tls = cert && key ? { cert: resolve(this.cwd, cert), key: resolve(this.cwd, key) } : undefined;
    const serving = await serve({ host, port, token, insecure, tls }, () => openLocal(options, this.user));
    const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));

    const { url, model } = serving;
    if (!tls && !isLoopback(host))
      this.user.notice('Traffic is not encrypted: pass --tls-cert and --tls-key for that.');
    this.report({ url, model: model.name, window: model.window }, () => `Serving ${safeLine(model.name)} at ${url}/v1`);
    await stopped;
    await serving.close();
  }
}
