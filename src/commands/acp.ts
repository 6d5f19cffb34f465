import { PlankCommand } from '../cli/command.ts';
import { interruptible } from '../cli/interruptible.ts';
import { modelOptions } from '../cli/model-flags.ts';
import { workFlags, workOptions } from '../cli/turn-flags.ts';
import { PlankError, type Terms } from '../errors.ts';
import { COMMANDS } from '../server/acp/commands.ts';
import { serveEditor } from '../server/acp/serve.ts';
import { splitWords } from '../ui/repl/words.ts';
import { currentTerms, slashTerms, useTerms } from '../ui/terms.ts';
import { safe } from '../ui/text.ts';

const { json, apply, commit, stop, ...sessionFlags } = workFlags;

export default class Acp extends PlankCommand<typeof Acp> {
  static override summary = 'Be the agent of an editor, over the Agent Client Protocol';
  static override description =
    'The editor starts this, and speaks on standard input and output. Each session is a plan, and its edits stay pending until /apply.';
  static override examples = ['plank acp', 'plank acp --provider anthropic --check "npm test"'];
  static override flags = sessionFlags;

  async run(): Promise<void> {
    const { flags, cwd, user, snapshots } = this;
    if (this.placeFlags) {
      throw new PlankError('usage', `plank acp does not take${this.placeFlags}.`, {
        next: "The editor chooses each session's directory and plan.",
      });
    }
    if (process.stdin.isTTY) user.notice('This waits for an editor to speak. See docs/editors.md, or press Ctrl-D.');
    useTerms(editorTerms([...COMMANDS.keys()]));
    await interruptible((signal) =>
      serveEditor(process.stdin, process.stdout, {
        version: this.config.version,
        yes: flags.yes === true,
        request: (settings) => ({ ...workOptions(flags), model: modelOptions(flags, settings) }),
        wording: { safe, splitWords, terms: currentTerms() },
        snapshots,
        cwd,
        user,
        signal,
      }),
    );
  }
}

/** In an editor a task is an ordinary prompt, and every question can be asked. */
function editorTerms(names: readonly string[]): Terms {
  const slashed = slashTerms(names);
  const operation: Terms['operation'] = (name, options) =>
    name === 'tell' && options.length === 0
      ? 'a prompt'
      : slashed.operation(name, names.includes(name) ? options.filter((one) => one !== 'yes') : options);
  return { ...slashed, operation };
}
