import { startEditor } from '../../support/editor.ts';
import { call } from '../../support/plan.ts';
import { projectWithModel } from '../../support/server.ts';

test('an editor is offered a way to set Plank up, and a missing key is named', async () => {
  const { project } = await projectWithModel({}, [], { env: { PLANK_BASE_URL: '', OPENAI_API_KEY: '' } });
  const editor = await startEditor(project, { capabilities: { auth: { terminal: true } } });
  expect(editor.agent.authMethods).toMatchObject([
    { type: 'terminal', args: ['--choose-model'] },
    { id: 'environment' },
  ]);
  await expect(editor.request('authenticate', { methodId: 'environment' })).rejects.toThrow('Set OPENAI_API_KEY');
  await editor.close();
  expect(editor.faults).toEqual([]);
});

test('the pickers choose the model and its thinking, and a command can be allowed for the session', async () => {
  const run = (command) => call('bash', { command });
  const { project, model } = await projectWithModel({}, ['Hi.', run('echo a'), run('echo a'), run('echo b'), 'Done.']);
  project.write('../home/.plank/settings.json', '{"engine.prices": {"other": {"input": 1, "output": 1}}}');
  const editor = await startEditor(project);
  const session = await editor.open(project.root);
  expect(session.configOptions[1]).toMatchObject({
    category: 'model',
    currentValue: 'scripted',
    options: [{ value: 'scripted' }, { value: 'other' }],
  });
  await session.prompt('Hi');
  await session.request('set_config_option', { configId: 'model', value: 'other' });
  await session.request('set_config_option', { configId: 'think', value: 'low' });
  await expect(session.request('set_config_option', { configId: 'model', value: 'none' })).rejects.toThrow(
    'has no value',
  );
  await project.plank('set-config', 'auto-exec', 'false');
  session.answer = () => 'always';
  await session.prompt('Run them.');
  await editor.close();
  expect(model.requests.at(-1)).toMatchObject({ model: 'other', reasoning_effort: 'low' });
  expect(session.questions.map(({ title }) => title)).toEqual(['Run `echo a`?', 'Run `echo b`?']);
  expect(editor.faults).toEqual([]);
});
