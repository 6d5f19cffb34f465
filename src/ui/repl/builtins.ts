import { PlankError } from '../../errors.ts';
import { newProgress, reportTo } from '../stream/progress.ts';
import { safe } from '../text.ts';
import { tellOrChat } from './prompting.ts';
import { runCommand } from './running.ts';
import type { Builtin } from './state.ts';
import { splitWords } from './words.ts';

const OWNER_ONLY = 'only the person at the terminal decides who has control';

export const BUILTINS: readonly Builtin[] = [
  {
    name: 'tell',
    aliases: ['t'],
    hint: '[task]',
    summary: 'Make prompts tasks, whose edits stay pending; or send one',
    redirects: (rest) => rest === '',
    run: (repl, rest) => tellOrChat(repl, 'tell', rest),
  },
  {
    name: 'chat',
    aliases: ['ch'],
    hint: '[question]',
    summary: 'Make prompts questions, which change no file; or send one',
    redirects: (rest) => rest === '',
    run: (repl, rest) => tellOrChat(repl, 'chat', rest),
  },
  {
    name: 'model',
    hint: '[provider] [name]',
    summary: 'Show the model, or use another for the rest of this session',
    redirects: () => true,
    async run(repl, rest) {
      const { options, screen, notice, questions } = repl;
      if (rest !== '') {
        const user = { notice, confirm: questions.ask, progress: reportTo(newProgress()) };
        const { name, window } = await options.chooseModel(splitWords(rest), user);
        Object.assign(repl.statusLine, { model: name, window });
      }
      const how = rest === '' ? ' /model <name> or /model <provider> <name> changes it.' : '';
      screen.print([
        { text: `The model is ${rest === '' ? '' : 'now '}${safe(repl.statusLine.model)}.${how}`, indent: '' },
      ]);
    },
  },
  {
    name: 'multi',
    summary: 'Make Enter break the line, or send again',
    atOnce: true,
    local: "it changes the terminal's editor. Use Shift+Enter here",
    run({ prompt, screen }) {
      prompt.multiline = !prompt.multiline;
      const text = prompt.multiline
        ? 'Enter now breaks the line. \\send on a line of its own sends.'
        : 'Enter now sends.';
      screen.print([{ text, indent: '' }]);
    },
  },
  { name: 'send', summary: 'Send the lines above it, after /multi', atOnce: true, run() {} },
  {
    name: 'run',
    hint: '<file>',
    summary: 'Send a prompt file',
    async run(repl, rest) {
      await runCommand(repl, [repl.mode, '--file', ...splitWords(need(rest, '/run needs a file.'))]);
    },
  },
  {
    name: 'open',
    hint: '<file>',
    summary: "Edit a file's pending version in your editor",
    local: 'it starts an editor there',
    async run({ screen, options }, rest) {
      const [file = '', ...more] = splitWords(need(rest, '/open needs a file.'));
      const { editPendingFile } = await import('../../engine/shell.ts');
      const { editInEditor } = await import('../editor.ts');
      const turn = await editPendingFile(await options.project(), more.length > 0 ? rest : file, (content, path) =>
        screen.lend(() => editInEditor(content, path)),
      );
      screen.print([{ text: turn ? 'Your edit is pending.' : 'Nothing was changed.' }]);
    },
  },
  {
    name: 'queue',
    hint: '<line>',
    summary: 'Send a line once the running turn has ended, as Ctrl-Q does',
    run: (_, rest) => void need(rest, '/queue needs a line.'),
  },
  {
    name: 'btw',
    hint: '<question>',
    summary: 'Ask a side question, also during a turn; nothing is recorded',
    atOnce: true,
    run: async (repl, rest) => (await import('./aside.ts')).askAside(repl, need(rest, '/btw needs a question.')),
  },
  {
    name: 'rc',
    hint: '[ask|off]',
    summary: 'Print a link to a page that mirrors and drives this session',
    atOnce: true,
    local: OWNER_ONLY,
    run: async (repl, rest) => (await import('./remote.ts')).setRemoteControl(repl, rest),
  },
  {
    name: 'grant',
    hint: '[id]',
    summary: 'Let a client that is watching drive',
    atOnce: true,
    local: OWNER_ONLY,
    run: async (repl, rest) => (await import('./remote.ts')).grantControl(repl, rest),
  },
  {
    name: 'help',
    aliases: ['h', '?'],
    hint: '[command]',
    summary: 'Show the commands and keys, or the help for one command',
    looks: true,
    run: async (repl, rest) => (await import('./help.ts')).showHelp(repl, BUILTINS, rest),
  },
  {
    name: 'version',
    summary: "Show Plank's version",
    looks: true,
    run: ({ screen, options }) => screen.print([{ text: safe(options.version) }]),
  },
  {
    name: 'quit',
    aliases: ['exit', 'q'],
    summary: 'Leave; the plan and what is pending stay',
    local: 'it would end the session there',
    run(repl) {
      repl.quitting = true;
    },
  },
];

export const PELOTA: Builtin = {
  name: 'pelota',
  summary: 'Play pong while you wait',
  atOnce: true,
  local: 'it is played there',
  async run(repl) {
    const { pelota } = await import('../play/pelota.ts');
    const wasBusy = repl.busy;
    const news = (): string => (repl.busy ? 'Plank is working.' : wasBusy ? repl.paint('green', 'Plank is done.') : '');
    if (!repl.screen.covered) await repl.screen.play(pelota(repl.paint, repl.settings['ui.reducedMotion'], news));
  },
};

function need(rest: string, complaint: string): string {
  if (rest === '') throw new PlankError('usage', complaint);
  return rest;
}
