import { jsonFlag, optionalArg, PlankCommand, switchFlag } from '../../cli/command.ts';
import { valueText } from '../../config/keys.ts';
import { settingsSchema } from '../../config/schema.ts';
import { isSettingName } from '../../config/setting-keys.ts';
import { type Shown, showPlanConfig, showSettings, wrongKey } from '../../engine/settings.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { safeLine, table } from '../../ui/text.ts';

export default class Config extends PlankCommand<typeof Config> {
  static override summary = 'Show the settings and where each came from, or set one';
  static override description =
    "A value goes into the project's .plank/settings.json, whose comments stay. The plan's own keys are shown too, and plank set-config sets those.";
  static override examples = [
    'plank config',
    'plank config --user engine.provider anthropic',
    'plank config engine.ctx 65536',
    'plank config --unset engine.ctx',
  ];
  static override args = { key: optionalArg('The key to show or set'), value: optionalArg('Its new value') };
  static override flags = {
    user: switchFlag('Change it for all your projects, in ~/.plank/settings.json'),
    unset: switchFlag('Take the key out of the file'),
    schema: switchFlag('Print the JSON Schema of settings.json', { exclusive: ['user', 'unset'] }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { key, value } = this.args;
    const { unset, schema } = this.flags;
    if (schema) return this.print(JSON.stringify(settingsSchema(), null, 2));
    if (unset && (key === undefined || value !== undefined)) {
      throw new PlankError('usage', '--unset takes a key and no value.');
    }
    if (this.flags.user && !unset && value === undefined) {
      throw new PlankError('usage', '--user needs a key with a value, or with --unset.', {
        next: `Without it, ${typed('config')} shows where each value came from.`,
      });
    }
    if (key === undefined) return this.showAll();
    return unset || value !== undefined ? this.set(key, value) : this.showOne(key);
  }

  private async showAll(): Promise<void> {
    const settings = showSettings(this.root, this.user.notice);
    const plan = await showPlanConfig(await this.project());
    this.report({ settings, plan }, () =>
      table([...settings.map((one) => this.row(one)), [], ...plan.map((one) => this.row(one))]),
    );
  }

  /** The value stands alone on standard output, for a script to read. */
  private async showOne(key: string): Promise<void> {
    const all = isSettingName(key)
      ? showSettings(this.root, this.user.notice)
      : await showPlanConfig(await this.project());
    const shown = all.find((one) => one.key === key);
    if (!shown) throw wrongKey(key);
    this.report(shown, () => (shown.value === null ? [] : safeLine(valueText(shown.value))));
    if (this.flags.json) return;
    this.user.notice(
      shown.value === null ? `${key} is not set (${shown.unset}).` : `From ${shown.from ?? 'the defaults'}.`,
    );
  }

  private async set(key: string, text: string | undefined): Promise<void> {
    const { setSetting } = await import('../../engine/settings.ts');
    const path = setSetting(this.root, this.flags.user ? 'user' : 'project', key, text);
    const shown = showSettings(this.root, this.user.notice).find((one) => one.key === key);
    if (shown?.from && shown.from !== path)
      this.user.notice(`Here, ${key} is ${valueText(shown.value)}, from ${shown.from}.`);
    const done = text === undefined ? `${key} is not set` : `Set ${key} to ${text}`;
    this.report({ ...shown, path }, () => safeLine(`${done} in ${path}.`));
  }

  private row({ key, value, unset, source, from }: Shown): string[] {
    const shown = value === null ? this.paint('dim', `(${unset})`) : safeLine(valueText(value));
    return [key, shown, from ? safeLine(`${source}: ${from}`) : this.paint('dim', source)];
  }
}
