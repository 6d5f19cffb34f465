import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, temporaryDir, until } from './project.ts';

const hasTmux = spawnSync('tmux', ['-V']).status === 0;
const opened = [];
afterEach(() => {
  for (const terminal of opened.splice(0)) terminal.close();
});

/** `describe`, or where there is no tmux, `describe.skip` and a line that says so. */
export function describeInTerminal(name, tests) {
  if (!hasTmux) process.stderr.write(`Skipped "${name}": no tmux on the PATH.\n`);
  (hasTmux ? describe : describe.skip)(name, tests);
}

/** A shell in a real terminal, in a project and with `plank` on its PATH. It has its own tmux, which ends with the test. */
export async function openTerminal(project, { width = 80, height = 24, env = {} } = {}) {
  const dir = temporaryDir();
  mkdirSync(join(dir, 'bin'));
  writeFileSync(join(dir, 'bin/plank'), `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`, { mode: 0o755 });
  writeFileSync(join(dir, 'conf'), 'set -g history-limit 30000\nset -g status off\nset -s escape-time 0\n');
  const environment = {
    ...project.env,
    PATH: `${dir}/bin:${project.env.PATH}`,
    SHELL: '/bin/sh',
    PS1: '$ ',
    PLANK_SESSION: undefined,
    ...env,
  };
  const tmux = (args, input?) =>
    execFileSync('tmux', ['-u', '-S', join(dir, 'socket'), '-f', join(dir, 'conf'), ...args], {
      cwd: project.root,
      env: environment,
      encoding: 'utf8',
      maxBuffer: 2 ** 26,
      input,
    });
  tmux(['new-session', '-d', '-x', String(width), '-y', String(height), 'sh', '-i']);
  const format = (text) => tmux(['display-message', '-p', text]).trim();

  const terminal = {
    /** The rows on the screen. `flags` are those of `capture-pane`. */
    screen: (...flags) => tmux(['capture-pane', '-p', ...flags]).trimEnd(),
    /** The scrollback and the screen, with wrapped lines joined. */
    all: () => terminal.screen('-J', '-S', '-').replace(/ +$/gm, ''),
    type: (text) => tmux(['send-keys', '-l', '--', text]),
    /** Presses keys by tmux's names for them, such as `Enter` and `C-c`. */
    press: (...keys) => tmux(['send-keys', ...keys]),
    send: (line) => tmux(['send-keys', '-l', '--', `${line}\r`]),
    paste: (text) => tmux(['load-buffer', '-', ';', 'paste-buffer', '-p', '-d'], text),
    resize: (columns, rows) => tmux(['resize-window', '-x', String(columns), '-y', String(rows)]),
    /** Waits until the screen matches a text, a pattern or a test, and gives the screen. */
    async sees(wanted) {
      const matches = (text) =>
        typeof wanted === 'function'
          ? wanted(text)
          : typeof wanted === 'string'
            ? text.includes(wanted)
            : wanted.test(text);
      let screen = '';
      await until(() => {
        screen = terminal.screen();
        return matches(screen);
      }).catch(() => {
        throw new Error(`The screen never showed ${wanted}:\n${screen}`);
      });
      return screen;
    },
    /** Answers a question. Keys that come before one could be read are not taken as its answer. */
    async answer(key) {
      await terminal.sees('(y/n)');
      await new Promise((resolve) => setTimeout(resolve, 450));
      terminal.type(key);
      await terminal.sees((screen) => !screen.includes('(y/n)'));
    },
    /** Waits for the shell's prompt, and gives the last exit code and whether the terminal is as a shell needs it. */
    async ending() {
      await terminal.sees(/\$$/);
      terminal.send(`echo "exit=$? $(stty -a | grep -cE -- '-(icanon|isig|echo) ')."`);
      const [, code, unset] = (await terminal.sees(/exit=\d+ \d+\.\n\$$/)).match(/exit=(\d+) (\d+)\.\n\$$/);
      return {
        code: Number(code),
        restored: unset === '0' && format('#{alternate_on}#{cursor_flag}#{wrap_flag}') === '011',
      };
    },
    hasRung: () => format('#{window_bell_flag}') === '1',
    isFullScreen: () => format('#{alternate_on}') === '1',
    /** The id of the process that the shell is running. */
    runningPid: () => Number(execFileSync('pgrep', ['-P', format('#{pane_pid}')], { encoding: 'utf8' })),
    close() {
      if (!terminal.closed) tmux(['kill-session']);
      terminal.closed = true;
    },
    closed: false,
  };
  opened.push(terminal);
  await terminal.sees('$');
  return terminal;
}
