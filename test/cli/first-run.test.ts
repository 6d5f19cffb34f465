import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createProject } from '../support/project.ts';
import { startModel } from '../support/server.ts';
import { describeInTerminal, openTerminal } from '../support/tmux.ts';

const saved = ({ home }) => JSON.parse(readFileSync(join(home, '.plank/settings.json'), 'utf8')).engine;

describeInTerminal('the first run', () => {
  test('a hosted model is chosen once, and the prompt then runs', async () => {
    const [project, model] = [createProject(), await startModel(['First answer.', 'Second answer.'])];
    const terminal = await openTerminal(project);
    terminal.send('plank chat hello');
    await terminal.sees('runs on this machine');
    terminal.press('Down', 'Enter');
    await terminal.sees('another server');
    terminal.press('Up', 'Enter');
    await terminal.sees('Its address?');
    terminal.send(model.url);
    await terminal.sees("The model's name?");
    terminal.send('scripted');
    await terminal.sees('First answer.');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    expect(saved(project)).toEqual({ provider: 'openai', model: 'scripted', baseUrl: model.url });
    terminal.send('plank chat again');
    await terminal.sees('Second answer.');
  });

  test("an editor's sign-in saves a model, asks for no key, and exits", async () => {
    const project = createProject();
    const terminal = await openTerminal(project);
    terminal.send('plank acp --choose-model');
    await terminal.sees('runs on this machine');
    terminal.press('Down', 'Enter');
    await terminal.sees('another server');
    terminal.press('Enter');
    await terminal.sees("The model's name?");
    terminal.send('gpt-5.5');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    expect(saved(project)).toEqual({ provider: 'openai', model: 'gpt-5.5' });
  });

  test('leaving the questions saves nothing', async () => {
    const project = createProject();
    const terminal = await openTerminal(project);
    terminal.send('plank');
    await terminal.sees('runs on this machine');
    terminal.press('Enter');
    await terminal.sees('suits this machine');
    terminal.press('C-c');
    expect(await terminal.ending()).toEqual({ code: 130, restored: true });
    expect(() => saved(project)).toThrow('ENOENT');
  });
});
