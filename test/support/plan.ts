import { join } from 'node:path';
import { loadSettings } from '../../src/config/settings.ts';
import { configurePlan, parseChange } from '../../src/engine/actions/config/set.ts';
import { ensurePlace } from '../../src/engine/plans/create.ts';
import { readTip, requirePlace } from '../../src/engine/plans/place.ts';
import { openDraft } from '../../src/engine/plans/record.ts';
import { openProject } from '../../src/engine/plans/recovery/open.ts';
import { continuation } from '../../src/engine/run/requests.ts';
import { runTurn } from '../../src/engine/run/run.ts';
import { PlankError, word } from '../../src/errors.ts';
import { projectWithModel } from './server.ts';

/** A reply that makes one call. */
export const call = (name, input) => ({ calls: [[name, input]] });

/**
 * A project whose turns run in this process, against a scripted model. `project` runs the built command on the same
 * store. Questions take their answers from `answers`; with none left, nobody can be asked.
 */
export async function startPlan(files = {}, script = [], { format, server, ...modelOptions } = {}) {
  const { project, model } = await projectWithModel(files, script, { format, git: false, ...server });
  const homes = { PLANK_HOME: join(project.home, '.plank'), XDG_STATE_HOME: join(project.home, 'state') };
  for (const env of [process.env, project.env]) Object.assign(env, homes);
  const [notices, questions, answers] = [[], [], []];
  const user = {
    notice: (text) => notices.push(word(text)),
    async confirm(question) {
      questions.push(question);
      if (answers.length === 0) throw new PlankError('needs-answer', question);
      return answers.shift();
    },
    progress: () => ({ update() {}, finish() {} }),
  };
  const opened = await openProject({ root: project.root, cwd: project.root, user, asked: {}, snapshots: true });
  const place = () => requirePlace(opened);
  const options = {
    provider: format ?? 'openai',
    model: 'scripted',
    baseUrl: model.url,
    apiKey: 'dummy',
    stallSecs: 90,
  };

  function run(purpose, signal = new AbortController().signal) {
    const emit = (event) => event.type === 'notice' && notices.push(event.text);
    const host = { settings: loadSettings(project.root, user.notice), signal, emit };
    return runTurn(opened, { model: { ...options, ...modelOptions }, ...purpose }, host);
  }
  return {
    ...{ project, model, opened, place, run, notices, questions, answers },
    tell: (text, more) => run({ kind: 'tell', mode: 'tell', prompt: { text }, ...more }),
    chat: (text, more) => run({ kind: 'chat', mode: 'chat', prompt: { text }, ...more }),
    goOn: async (more) => run({ ...(await continuation(place())), ...more }),
    compact: (keep, signal) => run({ kind: 'compact', mode: 'chat', keep }, signal),
    async configure(key, value) {
      await ensurePlace(opened);
      await configurePlan(opened, parseChange(key, value));
    },
    tip: () => readTip(place()),
    /** A file as the workspace shows it. */
    shows: async (path) => (await (await openDraft(place())).workspace.read(path))?.bytes.toString(),
    /** The messages of a request as one text; the last unless told. */
    sent: (index = -1) => JSON.stringify(model.requests.at(index).messages),
  };
}

/** Whether a request asks for a compaction's summary. */
export function asksForSummary({ messages }) {
  return JSON.stringify(messages.at(-1)).includes('Write a summary of this conversation');
}

/** Whether a request starts with the whole of another. Cache marks move, and are no part of the prompt. */
export function beginsWith(later, earlier) {
  const text = ({ system, tools, messages }) =>
    JSON.stringify([system, tools, messages], (key, value) => (key === 'cache_control' ? undefined : value));
  return text(later).startsWith(text(earlier).slice(0, -2));
}
