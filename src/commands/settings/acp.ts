import { PlankCommand, switchFlag } from '../../cli/command.ts';
import { editorCommands, editorTerms } from '../../cli/editor-commands.ts';
import { interruptible } from '../../cli/interruptible.ts';
import { modelOptions } from '../../cli/model-flags.ts';
import { workFlags, workOptions } from '../../cli/turn-flags.ts';
import { plankVersion } from '../../config/paths.ts';
import { PlankError } from '../../errors.ts';
import { serveEditor } from '../../server/acp/serve.ts';
import { currentTerms, useTerms } from '../../ui/terms.ts';

const { json, apply, commit, stop, ...sessionFlags } = workFlags;

export default class Acp extends PlankCommand<typeof Acp> {
  static override summary = "Run as an editor's agent, over the Agent Client Protocol";
  static override description =
    'The editor starts this command and talks to it over standard input and output. Each session is a plan, and its ' +
    'edits stay pending until /apply.';
  static override examples = ['plank acp', 'plank acp --provider anthropic --check "npm test"'];
  static override flags = {
    'choose-model': switchFlag('Ask which model to use, save the answer, and exit; editors run this to set Plank up'),
    ...sessionFlags,
  };

  async run(): Promise<void> {
    const { flags, cwd, user } = this;
    if (flags['choose-model']) return (await import('../../cli/first-run.ts')).chooseModel(this.root, user);
    if (this.placeFlags) {
      throw new PlankError('usage', `plank acp does not take${this.placeFlags}.`, {
        next: "The editor chooses each session's directory and plan.",
      });
    }
    if (process.stdin.isTTY) user.notice('Waiting for an editor to connect. See docs/agents.md, or press Ctrl-D.');
    const commands = await editorCommands();
    useTerms(editorTerms(commands.map(({ name }) => name)));
    await interruptible((signal) =>
      serveEditor(process.stdin, process.stdout, {
        version: plankVersion(),
        commands,
        flags,
        request: (settings) => ({ ...workOptions(flags), model: modelOptions(flags, settings) }),
        terms: currentTerms(),
        cwd,
        user,
        signal,
      }),
    );
  }
}
