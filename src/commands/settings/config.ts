import { jsonFlag, optionalArg, switchFlag } from '../../cli/command.ts';
import { ConfigCommand } from '../../cli/config-command.ts';
import { valueText } from '../../config/keys.ts';
import { settingsSchema } from '../../config/schema.ts';
import { isSettingName, type SettingName } from '../../config/setting-keys.ts';
import { type Shown, setSetting, showPlanConfig, showSettings, wrongKey } from '../../engine/settings.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { safeLine, table } from '../../ui/text.ts';

export default class Config extends ConfigCommand<typeof Config> {
  static override summary = 'Show or change settings';
  static override description =
    "With no key, it lists every key, its value and where that came from. A setting is saved in the project's " +
    '.plank/settings.json. A plan key (check, budget, can-exec and auto-…) is saved with the current plan.';
  static override examples = [
    'plank config',
    'plank config --user engine.provider anthropic',
    'plank config check "npm test"',
    'plank config --user auto-mode plus',
    'plank config --unset engine.ctx',
  ];
  static override args = { key: optionalArg('The key to show or set'), value: optionalArg('Its new value') };
  static override flags = {
    user: switchFlag('Change it for all your projects; for a plan key, for all new plans'),
    unset: switchFlag('Return the key to its default'),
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
    if (!unset && value === undefined) return this.showOne(key);
    return isSettingName(key) ? this.set(key, value) : this.configure(this.flags.user === true, key, value);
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

  private set(key: SettingName, text: string | undefined): void {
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
