import { join, resolve } from 'node:path';
import { type Environment, environment, withEnvironment } from '../config/environment.ts';
import { fieldName, MODEL_OPTIONS, TURN_OPTIONS } from '../config/options.ts';
import { findProject, isDirectory } from '../config/paths.ts';
import { PROVIDER_NAMES } from '../config/setting-keys.ts';
import { loadSettings } from '../config/settings.ts';
import { questionText, type User } from '../config/user.ts';
import { applyChanges, describeChanges, readDiff, rejectPending } from '../engine/changes.ts';
import { fork, type Moved, rewind } from '../engine/history.ts';
import type { Invocation, Place, TurnEvent, TurnFinished } from '../engine/project.ts';
import * as engine from '../engine/project.ts';
import { execOnWorkspace } from '../engine/shell.ts';
import { prompted, runTurn } from '../engine/turns.ts';
import { fact, PlankError, type Terms, word } from '../errors.ts';
import { withSettings } from '../models/open.ts';
import type { Head, ModelChoice, Project, ProjectOptions, TellOptions } from './types.ts';

/** A program has options in place of flags, and no commands. */
const OPTIONS = new Map<string, string>([
  ...MODEL_OPTIONS.map((flag) => [flag, `model.${fieldName(flag)}`] as const),
  ...[...TURN_OPTIONS, 'commit', 'keep', 'network'].map((flag) => [flag, fieldName(flag)] as const),
  ['model', 'model.name'],
  ['temp', 'model.temperature'],
]);

const LIBRARY: Terms = { operation: () => undefined, option: (flag) => OPTIONS.get(flag) };

function libraryError(error: unknown): unknown {
  if (!(error instanceof PlankError)) return error;
  const { message, next = '' } = error.hints;
  const options = { next: word(next, LIBRARY), cause: libraryError(error.cause) };
  return new PlankError(error.kind, word(fact(message), LIBRARY), options);
}

/** Opens the project around a directory. Nothing stays open between calls, so there is nothing to close. */
export async function openProject(directory: string, options: ProjectOptions = {}): Promise<Project> {
  if (!isDirectory(directory)) throw new PlankError('usage', `${directory} is not a directory.`);
  if (!PROVIDER_NAMES.includes(options.model?.provider ?? 'local'))
    throw new PlankError('usage', `model.provider must be one of ${PROVIDER_NAMES.join(', ')}.`);
  const home = options.home && resolve(options.home);
  const env: Environment = {
    ...(options.env ?? environment()),
    ...(home && { PLANK_HOME: home, XDG_STATE_HOME: join(home, 'state') }),
  };
  const root = withEnvironment(env, () => findProject(directory));
  return projectAt({ root, cwd: root, user: userOf(options), asked: {} }, env, options.model ?? {});
}

function userOf({ confirm, onNotice }: ProjectOptions): User {
  return {
    notice: (text) => onNotice?.(word(fact(text), LIBRARY)),
    async confirm(question) {
      if (confirm) return confirm(questionText(question));
      throw new PlankError('needs-answer', questionText(question), {
        next: 'Give openProject a confirm function to answer.',
      });
    },
    progress: () => ({ update() {}, finish() {} }),
  };
}

function projectAt(invocation: Invocation, env: Environment, model: ModelChoice): Project {
  const act = <T>(work: (project: engine.Project) => Promise<T>): Promise<T> =>
    withEnvironment(env, () => engine.openProject(invocation).then(work)).catch((error: unknown) => {
      throw libraryError(error);
    });
  const move = (go: (place: Place) => Promise<Moved>): Promise<Head> =>
    act(async (project) => {
      const place = engine.requirePlace(project);
      return headOf({ ...place, branch: (await go(place)).move.to.branch });
    });

  return {
    root: invocation.root,
    at: (where) => projectAt({ ...invocation, asked: { ...(!where.plan && invocation.asked), ...where } }, env, model),
    async plans() {
      const plans = await act(engine.summarizePlans);
      return plans.map(({ name, branch, current, archived }) => ({ name, branch, current, archived }));
    },
    newPlan: (name) => act(async (project) => headOf(await engine.createPlan(project, { name }))),
    async status() {
      const { plan, branch, turn, changes, conflicts } = (await act(engine.readStatus)).status;
      return { plan, branch, turn, changes, conflicts };
    },
    tell: (prompt, options = {}) => act((project) => ask(project, model, 'tell', prompt, options)),
    chat: (prompt, options = {}) => act((project) => ask(project, model, 'chat', prompt, options)),
    diff: (range) =>
      act(async (project) => {
        const files = await describeChanges((await readDiff(project, range)).changes, project.store.blobs, true);
        return files.map(({ patch = '', ...file }) => ({ ...file, patch }));
      }),
    async exec(command, { keep = false, network, signal } = {}) {
      const result = await act((project) => execOnWorkspace(project, command, { keep, network, signal }));
      const { exitCode, stdout, stderr, written } = result;
      return { exitCode, stdout, stderr, written };
    },
    edit: (summary, work) =>
      act(async (project) => (await import('../engine/codemods.ts')).editThroughFs(project, summary, work)),
    apply: ({ paths, commit, setup } = {}) =>
      act(async (project) => {
        if (paths?.length === 0) return { changes: [] };
        const applied = await applyChanges(project, { paths, commit, setup });
        return { changes: applied.changes, commit: applied.commit ?? undefined };
      }),
    reject: ({ paths } = {}) =>
      act(async (project) => {
        const place = paths?.length === 0 ? undefined : engine.findPlace(project);
        return place ? (await rejectPending(place, { paths })).paths : [];
      }),
    fork: ({ prompt, name } = {}) => move((place) => fork(place, prompt, { name })),
    rewind: (to = 1) => move((place) => rewind(place, String(to))),
  };
}

function headOf(place: Place): Head {
  return { plan: place.plan, branch: place.branch, turn: engine.tipId(place) };
}

async function ask(
  project: engine.Project,
  { name, ...chosen }: ModelChoice,
  mode: 'tell' | 'chat',
  text: string,
  { input, network, onEvent, signal, ...options }: TellOptions,
): Promise<TurnFinished> {
  if (!text.trim() && !input?.trim()) throw new PlankError('usage', 'The prompt is empty.');
  const settings = loadSettings(project.root, project.user.notice);
  const model = withSettings({ ...chosen, model: name }, settings, project.root);

  const purpose = prompted(mode, { prompt: { text: text.trim(), piped: input || undefined } });
  const offered = Object.fromEntries(TURN_OPTIONS.map(fieldName).map((field) => [field, options[field]]));
  const request = { ...offered, ...purpose, model, sandbox: { network } };

  const failed = new AbortController();
  const emit = (event: TurnEvent): void => {
    try {
      if (!failed.signal.aborted) onEvent?.(engine.inTerms(event, LIBRARY));
    } catch (error) {
      failed.abort(error);
    }
  };
  const either = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal;
  either.throwIfAborted();
  const finished = await runTurn(project, request, { settings, signal: either, emit });
  failed.signal.throwIfAborted();
  return engine.inTerms(finished, LIBRARY);
}
