import { release } from 'node:os';
import { join } from 'node:path';
import { ENVIRONMENT } from '../../config/filter.ts';
import { plankHome } from '../../config/paths.ts';
import { loadSandboxConfig } from '../../config/sandbox.ts';
import { saveFile } from '../../config/save.ts';
import { secretsIn } from '../../config/secrets.ts';
import type { Settings } from '../../config/settings.ts';
import type { User } from '../../config/user.ts';
import { describeError, errorKindOf, type Hint, PlankError, word } from '../../errors.ts';
import { loadHooks } from '../../extensions/hooks/load.ts';
import { limitsFor } from '../../models/hosted/model.ts';
import { defaultSource } from '../../models/local/weights/library.ts';
import { openModel } from '../../models/open.ts';
import { LOCAL_PROFILE, profileFor } from '../../models/profiles.ts';
import type { Message, Model, ModelEvent, ModelOptions, ModelRequest } from '../../models/types.ts';
import { fenced } from '../../render/text.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import type { TurnSetup } from '../agent/create.ts';
import { nextRequest } from '../agent/loop.ts';
import type { TurnRequest } from '../agent/request.ts';
import type { Turn } from '../agent/turn.ts';
import { readConversation } from '../plans/history/conversation.ts';
import { findPlace, type Project } from '../plans/place.ts';
import { openDraft, outsidePlans } from '../plans/record.ts';
import { readStatus } from '../plans/status.ts';
import { runUnrecorded } from '../run/unrecorded.ts';
import { type Shown, showPlanConfig, showSettings } from './config/show.ts';

/** Writes the request that a turn would begin with, and all the settings in force, with no keys. Gives the file's path. */
export async function writeRepro(
  project: Project,
  request: TurnRequest,
  { settings, version }: { settings: Settings; version: string },
): Promise<string> {
  const { root, user } = project;
  const notices: string[] = [];
  const notice = (given: Hint): void => {
    const text = word(given);
    notices.push(text);
    user.notice(text);
  };
  // A question would come from something that is about to be changed.
  const watching = { ...project, user: { ...user, notice, confirm: async () => false } };
  const model = await describeModel(request.model, watching.user);
  const sent = await rehearse(watching, request, settings, model);
  const { apiKey, remote, ...options } = request.model;
  const hooks = loadHooks(root, () => {}).map(({ event, matcher }) => `${event} ${matcher}`.trimEnd());
  const keys = [...showSettings(root, (text) => notices.push(word(text))), ...(await showPlanConfig(watching))];
  const time = new Date().toISOString();
  const { id, window, maxOutput, actions } = model;

  const report = [
    '# Plank repro',
    `Plank ${version}, Node ${process.version}, ${process.platform} ${release()} ${process.arch}, ${time}`,
    section('Status', asJson((await readStatus(project)).status)),
    section('Model, with the flags given', asJson({ ...options, remote: remote?.url, id, window, maxOutput, actions })),
    section('Settings', keys.map(settingLine).join('\n')),
    section('Sandbox', asJson(loadSandboxConfig(root, notice))),
    section('Hooks, which were not run', hooks.join('\n')),
    section('Notices', notices.join('\n')),
    ...(sent ? requestSections(sent) : ['This turn would begin without asking the model.']),
  ];
  const filter = filterFor(root);
  filter.learn(
    [apiKey, remote?.token].flatMap((key) => secretsIn('API_KEY', key ?? '')),
    ENVIRONMENT,
  );
  const path = join(plankHome(), 'repro', `repro-${time.replace(/[:.]/g, '-')}.md`);
  saveFile(path, filter.redact(`${report.filter(Boolean).join('\n\n')}\n`), 0o600);
  return path;
}

function requestSections({ system, tools, messages, prefill, choices }: ModelRequest): string[] {
  return [
    section('System prompt', system),
    section('Tools', tools.map((tool) => JSON.stringify(tool)).join('\n')),
    ...messages.flatMap(messageSections),
    section('The reply is begun for the model', prefill),
    section('The reply must be one of', choices?.join('\n')),
  ];
}

function messageSections(message: Message, index: number): string[] {
  const title = `Message ${index + 1}`;
  if (message.role === 'user') return [section(`${title}: user, ${message.kind}`, message.content)];
  if (message.role === 'tool') {
    const images = message.images?.map(({ mediaType }) => `, with an ${mediaType}`).join('') ?? '';
    return [section(`${title}: result of ${message.callId}${images}`, message.content)];
  }
  return [
    section(`${title}: reasoning`, message.reasoning),
    section(`${title}: assistant`, message.content),
    ...message.calls.map((call) => section(`${title}: call ${call.id}`, `${call.name} ${call.arguments}`)),
  ];
}

function section(title: string, text: string | undefined): string {
  return text ? `## ${title}\n\n${fenced(text)}` : '';
}

function settingLine({ key, value, unset, source, from }: Shown): string {
  return `${key.padEnd(26)}${value ?? `(${unset})`}  [${from ?? source}]`;
}

function asJson(value: object): string {
  return JSON.stringify(value, null, 2);
}

type ModelFacts = Omit<Model, 'respond' | 'close'>;

/** Takes a `dryRun` as far as its first request, which is not sent or recorded. A guided turn may begin without one. */
async function rehearse(
  project: Project,
  request: TurnRequest,
  settings: Settings,
  facts: ModelFacts,
): Promise<ModelRequest | undefined> {
  const stop = new AbortController();
  let first: ModelRequest | undefined;
  const respond: Model['respond'] = (asked) => {
    first ??= asked;
    stop.abort();
    return Promise.reject(stop.signal.reason);
  };
  const place = findPlace(project);
  const draft = place && (await openDraft(place));
  const steps = async (turn: Turn): Promise<void> => {
    const listen = (event: ModelEvent): void => void (event.type === 'calling' || turn.emit(event));
    if (request.prompt) await turn.acting.respond(nextRequest(turn), listen, turn.signal);
    else first = nextRequest(turn);
  };
  const setup: Omit<TurnSetup, 'record'> = {
    ...(place && draft
      ? { place, draft, conversation: await readConversation(place, draft.tip.id) }
      : outsidePlans(project)),
    request,
    settings,
    model: { ...facts, respond, close: async () => {} },
    signal: stop.signal,
    emit: (event) => event.type === 'notice' && project.user.notice(event.text),
  };
  const { status, exitCode, reason = '' } = await runUnrecorded(setup, () => ({ steps }));
  if (status === 'failed') throw new PlankError(errorKindOf(exitCode), reason);
  return first;
}

/** A report is most needed when the model does not work, so a local one is not loaded, and a server need not answer. */
async function describeModel(options: ModelOptions, user: User): Promise<ModelFacts> {
  const { provider, local } = options;
  const model = local
    ? undefined
    : await openModel(options, user).catch(
        (error) => void user.notice(`The model cannot be opened: ${describeError(error)}`),
      );
  await model?.close();
  if (model) return model;
  const name = options.model ?? (local ? defaultSource().name : '');
  const profile = profileFor(name) ?? (local && LOCAL_PROFILE);
  const actions = options.actions ?? profile?.actions ?? 'native';
  return {
    id: `${provider}/${name}`,
    ...limitsFor(options, profile),
    actions,
    steers: Boolean(local),
    seesImages: !local,
  };
}
