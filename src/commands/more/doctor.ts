import { jsonFlag, optionalArg, PlankCommand, switchFlag } from '../../cli/command.ts';
import { modelFlags, modelOptions, providerFlags } from '../../cli/model-flags.ts';
import { loadSettings } from '../../config/settings.ts';
import { checkMachine, checkModel, checkStore } from '../../engine/maintenance.ts';
import { EXIT_CODES, type Finding, PlankError } from '../../errors.ts';
import { worded } from '../../ui/terms.ts';
import { plural, safeLine, table } from '../../ui/text.ts';
import { openTaskList } from '../../ui/user.ts';

const ABOUT_MODEL = { ...providerFlags, think: modelFlags.think };

export default class Doctor extends PlankCommand<typeof Doctor> {
  static override summary = 'Check the machine and the store, and repair what can be repaired';
  static override description =
    'A damaged plan branch goes back to its last intact turn. The exit code is 1 if damage remains, or if the model ' +
    'fails its check.';
  static override examples = ['plank doctor', 'plank doctor --model gpt-5 --provider openai'];
  static override args = { name: optionalArg('With --model, the model to check. Default: the configured one') };
  static override flags = {
    model: switchFlag('Check the model instead: have it make one tool call and read the result'),
    ...ABOUT_MODEL,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const stray = Object.keys(ABOUT_MODEL).find((name) => name in this.flags);
    if (!this.flags.model && (stray || this.args.name))
      throw new PlankError('usage', `${stray ? `--${stray}` : "A model's name"} needs --model.`);
    const checks: [string, () => Promise<Finding[]>][] = this.flags.model
      ? [['The model', () => this.checkModel()]]
      : [
          ['The store', async () => checkStore(await this.project())],
          ['The machine', () => checkMachine(this.root)],
        ];
    const [decisive = [], others = []] = await this.runChecks(checks);
    const findings = [...others, ...decisive].map(({ detail, next, ...rest }) => ({
      ...rest,
      detail: worded(detail),
      next: next && worded(next),
    }));
    const rows = findings.flatMap(({ name, ok, detail, next }) => [
      [ok ? this.paint('green', 'ok') : this.paint('yellow', 'problem'), safeLine(name), safeLine(detail)],
      ...(next ? [['', '', this.paint('dim', safeLine(next))]] : []),
    ]);
    this.report({ findings }, () => table(rows));
    if (decisive.some(({ ok }) => !ok)) process.exitCode = EXIT_CODES.failed;
  }

  private async runChecks(checks: [string, () => Promise<Finding[]>][]): Promise<Finding[][]> {
    const list = this.flags.json ? undefined : await openTaskList(checks.map(([title]) => title));
    const running = checks.map(async ([, check], index) => {
      const findings = await check();
      const isSound = findings.every(({ ok }) => ok);
      list?.update(index, plural(findings.length, 'check'), isSound);
      return findings;
    });
    return Promise.all(running).finally(() => list?.close());
  }

  private checkModel(): Promise<Finding[]> {
    const options = modelOptions({ ...this.flags, model: this.args.name }, loadSettings(this.root, this.user.notice));
    return checkModel(options, this.user);
  }
}
