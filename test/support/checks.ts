import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDir } from './project.ts';
import { writeHome } from './sandbox.ts';
import { projectWithModel } from './server.ts';

/**
 * A project whose model runs each prompt as a shell command, and then gives up on any failure that it is handed.
 * `runs()` counts the lines that setup and checks have appended to `$COUNTER`.
 */
export async function shellProject(files, { settings, ...options } = {}) {
  const script = ({ messages }) => {
    const { role, content } = messages.at(-1);
    const command = role === 'user' && /^\$ (.*)/m.exec(content)?.[1];
    return command ? { calls: [['bash', { command }]] } : 'Done.';
  };
  const all = { ...files, ...(settings && { '.plank/settings.json': JSON.stringify(settings) }) };
  const { project, model } = await projectWithModel(all, script, options);
  const counter = join(temporaryDir(), 'counter');
  writeFileSync(counter, '');
  project.env.COUNTER = counter;
  writeHome(project, '.plank/sandbox.json', { writablePaths: [counter] });
  writeHome(project, '.plank/plan-defaults.json', { 'auto-debug-tries': 1 });

  /** Has the model run a command, and gives the turn's last event with the events and notices before it. */
  async function tell(command, ...flags) {
    const { stdout, stderr } = await project.run(['tell', `$ ${command}`, '--json', ...flags]);
    if (stdout === '') throw new Error(stderr);
    const events = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const texts = (type, field) => events.flatMap((event) => (event.type === type ? event[field] : []));
    return {
      ...events.at(-1),
      notices: texts('notice', 'text').join('\n'),
      output: texts('tool.finished', 'result').join('\n'),
      // What a command prints arrives in pieces that can end anywhere.
      printed: texts('output', 'text').join(''),
    };
  }
  const runs = (word = '') =>
    readFileSync(counter, 'utf8')
      .split('\n')
      .filter((line) => line !== '' && line.includes(word)).length;
  return { project, model, tell, runs, lastSent: () => model.requests.at(-1).messages.at(-1).content };
}
