import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { countGlobalFlags, PlankCommand, wordsArg } from '../../cli/command.ts';
import { PlankError } from '../../errors.ts';
import { gitEnvironment } from '../../git/run.ts';
import { typed } from '../../ui/terms.ts';

export default class Git extends PlankCommand<typeof Git> {
  static override summary = "Run git on Plank's own store of plans";
  static override description =
    'Everything from the first word, or after --, is passed to git. HEAD is the last turn of the current plan branch.';
  static override examples = ['plank git log --oneline --graph --all', 'plank git diff HEAD:base HEAD:files'];
  static override args = { args: wordsArg("git's own arguments") };
  static override flags = {};

  protected override async init(): Promise<void> {
    const own = countGlobalFlags(this.argv);
    if (this.argv[own] !== '--') this.argv.splice(own, 0, '--');
    await super.init();
  }

  async run(): Promise<void> {
    const { store } = await this.project();
    if (!existsSync(store.dir))
      throw new PlankError('failed', 'This project has no plans yet.', { next: `Start one with ${typed('tell')}.` });
    const options = { cwd: this.cwd, env: gitEnvironment(), stdio: 'inherit' } as const;
    const { status, error } = spawnSync('git', [`--git-dir=${store.dir}`, ...this.words], options);
    if (error) throw new PlankError('failed', 'This needs git, which is not on the PATH.', { next: 'Install git.' });
    process.exitCode = status ?? 0;
  }
}
