import { listSlashCommands } from '../../engine/extensions.ts';
import { BUILTINS, PELOTA } from './builtins.ts';
import { sendPrompt } from './prompting.ts';
import { runBeside, runCommand } from './running.ts';
import { refuseSlip } from './slips.ts';
import type { Builtin, CommandInfo, Entry, Repl } from './state.ts';
import { splitWords } from './words.ts';

/** What a line asks for. */
export interface Action extends Pick<Builtin, 'atOnce' | 'local'> {
  isCommand: boolean;
  redirects?: boolean;
  run(): void | Promise<void>;
}

export function builtinsOf({ settings }: Repl): readonly Builtin[] {
  return settings['ui.easterEggs'] ? [...BUILTINS, PELOTA] : BUILTINS;
}

/** The command with the most words that these begin with. */
export function findCommand({ options }: Repl, words: readonly string[]): CommandInfo | undefined {
  const named = (count: number) => options.runner.commands.find(({ name }) => name === words.slice(0, count).join(' '));
  return named(2) ?? named(1);
}

export function actionFor(repl: Repl, { text, remote }: Entry): Action {
  if (text.startsWith('!')) {
    const run = async (): Promise<void> => (await import('./shell.ts')).runShell(repl, text);
    return { isCommand: true, local: 'it runs outside the sandbox, and may read the keyboard there', run };
  }
  const [start = '', name = ''] = /^[/\\](\S+)/.exec(text) ?? [];
  const rest = text.slice(start.length).trim();
  const builtin = builtinsOf(repl).find((one) => one.name === name || one.aliases?.includes(name));
  const isBusy = repl.activity !== undefined;
  if (builtin) {
    const atOnce = builtin.atOnce || (builtin.looks && isBusy);
    return {
      ...builtin,
      atOnce,
      isCommand: true,
      redirects: builtin.redirects?.(rest),
      run: () => builtin.run(repl, rest),
    };
  }
  if (!repl.options.runner.names.includes(name)) {
    return {
      isCommand: false,
      run: async () => {
        await refuseSlip(repl, text);
        // A turn expands a skill or a template only after `/`.
        const isBackslashed = text.startsWith('\\') && (await isSkill(repl, name));
        await sendPrompt(repl, repl.mode, isBackslashed ? `/${text.slice(1)}` : text);
      },
    };
  }

  const argv = [name, ...splitWords(rest)];
  const { runsBeside, runsModel, yieldsToSkill, needsTerminal, movesTo } = findCommand(repl, argv) ?? {};
  // A page that is served would hold the terminal.
  if (isBusy && runsBeside && !argv.includes('--ui'))
    return { isCommand: true, atOnce: true, run: () => runBeside(repl, argv) };
  const run = async (): Promise<void> => {
    if (yieldsToSkill && (await isSkill(repl, name))) await sendPrompt(repl, repl.mode, `/${text.slice(1)}`);
    else await runCommand(repl, argv, !remote && !runsModel);
  };
  const local = needsTerminal?.onlyBare && rest !== '' ? undefined : needsTerminal?.why;
  return { isCommand: true, local, redirects: movesTo !== undefined, run };
}

async function isSkill({ project }: Repl, name: string): Promise<boolean> {
  return (await listSlashCommands(project.root)).some((skill) => skill.name === name);
}
