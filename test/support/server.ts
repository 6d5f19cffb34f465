import { startModel as start } from './model-server.js';
import { createProject } from './project.ts';

const started = [];
afterAll(() => Promise.all(started.splice(0).map((model) => model.close())));

/** A scripted model server, closed when the test file ends. `model-server.js` describes the script. */
export async function startModel(script, options) {
  const model = await start(script, options);
  started.push(model);
  return model;
}

/** A project whose commands use a scripted model. `options` are those of `startModel` and of `createProject`. */
export async function projectWithModel(files, script, { git, env, ...options } = {}) {
  const model = await startModel(script, options);
  return { project: createProject(files, { git, env: { ...model.env, ...env } }), model };
}
