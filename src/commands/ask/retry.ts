import { unwatchFile } from 'node:fs';
import { relative } from 'node:path';
import { switchFlag, wordsArg } from '../../cli/command.ts';
import { interruptible } from '../../cli/interruptible.ts';
import { branchingFlags, nameFlag, revertOptions } from '../../cli/move-command.ts';
import { promptFlags, readNewPrompt, readPromptFile, watchSaves } from '../../cli/prompt-input.ts';
import { TurnCommand } from '../../cli/turn-command.ts';
import { agentFlag, workFlags } from '../../cli/turn-flags.ts';
import { isCount, type Place, type Prompt, requirePlace } from '../../engine/project.ts';
import { type EarlierPrompt, earlierPrompt, prompted, retryTurn, revisePrompt } from '../../engine/turns.ts';
import { EXIT_CODES, PlankError } from '../../errors.ts';

export default class Retry extends TurnCommand<typeof Retry> {
  static override summary = 'Send a prompt again, on a new plan branch';
  static override traits = { takesAgent: true };
  static override description =
    'A prompt that came from --file is read from it again, unless you give a new one. Its --check holds again, and ' +
    'the files that it read are loaded at once. The earlier attempt stays on its branch, which plank checkout returns to.';
  static override usage = 'retry [N] [PROMPT]';
  static override examples = [
    'plank retry',
    'plank retry 2 "use a Map, not an object"',
    'plank retry --watch --check "npm test"',
    'plank retry --provider openai --model gpt-5',
  ];
  static override args = {
    n: wordsArg("The prompt's number (default: the last), optionally followed by new words for it"),
  };
  static override flags = {
    watch: switchFlag('Then retry whenever the prompt file is saved', { exclusive: ['name', 'apply'] }),
    agent: agentFlag(),
    ...promptFlags,
    ...nameFlag,
    ...branchingFlags,
    ...workFlags,
  };

  async run(): Promise<void> {
    const [first = '', ...rest] = this.words;
    const place = await this.place();
    const earlier = await earlierPrompt(place, isCount(first) ? Number(first) : undefined);
    const given = await readNewPrompt({ ...this, words: isCount(first) ? rest : this.words });
    const prompt = revisePrompt(earlier.prompt, given);
    if (this.flags.watch) return this.watch(place, earlier, prompt);
    await this.retry(place, earlier, given.text ? prompt : await this.reread(prompt));
  }

  private async retry(place: Place, earlier: EarlierPrompt, prompt: Prompt): Promise<void> {
    const { kind, parent, read, outsideAgent, check } = earlier;
    const options = { ...revertOptions(this.flags), name: this.flags.name, parent };
    await this.runTurn(
      { ...prompted(kind, { prompt, preload: read, retriedCheck: check }), outsideAgent },
      (_, request, host) => retryTurn(place, options, request, host),
    );
  }

  private async reread(prompt: Prompt): Promise<Prompt> {
    return prompt.file ? { ...prompt, text: await readPromptFile(prompt.file, this.user) } : prompt;
  }

  private async watch(start: Place, earlier: EarlierPrompt, prompt: Prompt): Promise<void> {
    const { file } = prompt;
    if (!file)
      throw new PlankError('usage', 'This prompt did not come from a file.', { next: 'Name one with --file.' });
    const nextSave = watchSaves(file);
    const saved = (signal: AbortSignal): Promise<boolean> => {
      this.user.notice(`Watching ${relative(this.cwd, file)}. Save it to retry; Ctrl-C ends this.`);
      return nextSave(signal);
    };
    try {
      await this.retry(start, earlier, await this.reread(prompt));
      while (process.exitCode !== EXIT_CODES.interrupted && (await interruptible(saved))) {
        try {
          const place = requirePlace({ ...(await this.project()), asked: { ...start.asked, plan: start.plan } });
          await this.retry(place, await earlierPrompt(place, earlier.number), await this.reread(prompt));
        } catch (error) {
          if (!(error instanceof PlankError)) throw error;
          this.user.notice(error.message);
        }
      }
    } finally {
      unwatchFile(file);
    }
  }
}
