import { randomUUID } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentContext,
  type AgentRequestHandlersByMethod,
  type AgentRequestMethod,
  type AuthMethod,
  agent,
  DEFAULT_MAX_MESSAGE_BYTES,
  type InitializeResponse,
  type McpServer,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type ResumeSessionRequest,
  type SessionInfo,
} from '@agentclientprotocol/sdk';
import { tooLarge } from '../../config/limits.ts';
import { logError } from '../../config/logs.ts';
import { findProject, isDirectory, sha256 } from '../../config/paths.ts';
import { loadSettings } from '../../config/settings.ts';
import { safe } from '../../config/text.ts';
import { openProject, summarizePlans } from '../../engine/project.ts';
import { sessionOf } from '../../engine/sessions.ts';
import { describeError, PlankError, type Terms } from '../../errors.ts';
import { openModel } from '../../models/open.ts';
import { Editor } from './editor.ts';
import { Session, type SessionOptions } from './session.ts';

const CODES = { invalidParams: -32602, internal: -32603, notFound: -32002 };

const CAPABILITIES: InitializeResponse['agentCapabilities'] = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};

const CHOOSE_MODEL: AuthMethod = {
  type: 'terminal',
  id: 'choose-model',
  name: 'Choose a model',
  description: 'Pick a local or a hosted model, in a terminal',
  args: ['--choose-model'],
};
const CHECK_MODEL: AuthMethod = {
  id: 'environment',
  name: 'Use the configured model',
  description: "Plank stores no key: a hosted model's comes from the environment, as in ANTHROPIC_API_KEY",
};

export interface AcpOptions extends SessionOptions {
  version: string;
  /** Whose sessions are listed if the editor names no directory. */
  cwd: string;
  terms: Terms;
  signal: AbortSignal;
}

/** Speaks the Agent Client Protocol until the input ends or the signal aborts, and then until every turn is stored. */
export async function serveEditor(input: Readable, output: Writable, options: AcpOptions): Promise<void> {
  const { version, terms, user } = options;
  const sessions = new Map<string, Session>();
  let showsNotices = false;

  function find(id: string): Session {
    const session = sessions.get(id);
    if (session) return session;
    throw new RequestError(CODES.notFound, `No session ${id} is open.`);
  }

  function create(client: AgentContext, id: string, cwd: string): Session {
    return new Session(id, requireDirectory(cwd), new Editor(client, id, { terms, showsNotices }), options);
  }

  function open(session: Session, servers: readonly McpServer[] = []): Session['modes'] {
    sessions.set(session.id, session);
    session.servers = servers;
    // An editor drops the updates of a session whose id it has not been given yet.
    setImmediate(() => session.offerCommands().catch((error) => user.notice(describeError(error))));
    return session.modes;
  }

  async function reopen(client: AgentContext, params: ResumeSessionRequest, shows: boolean): Promise<Session['modes']> {
    const { sessionId, cwd, mcpServers } = params;
    const known = sessions.get(sessionId);
    const session = known?.root === findProject(requireDirectory(cwd)) ? known : create(client, sessionId, cwd);
    if (!(await session.load(shows)) && session !== known && !sessionId.startsWith(idPrefix(cwd)))
      throw new RequestError(CODES.notFound, `${cwd} has no plan for the session ${sessionId}.`);
    if (session !== known) await known?.close();
    return open(session, mcpServers);
  }

  const app = agent({ name: 'plank' });
  function on<Method extends AgentRequestMethod>(method: Method, handle: AgentRequestHandlersByMethod[Method]): void {
    const run = async (context: never): Promise<unknown> => handle(context);
    const answer = (context: never) => run(context).catch((error: unknown) => Promise.reject(forEditor(error, terms)));
    app.onRequest(method, answer as typeof handle);
  }

  on('initialize', ({ params }) => {
    showsNotices = Boolean(params.clientCapabilities?.session?.notices);
    const agentInfo = { name: 'plank', title: 'Plank', version };
    const { auth, _meta: extra } = params.clientCapabilities ?? {};
    const authMethods = auth?.terminal || extra?.['terminal-auth'] ? [CHOOSE_MODEL, CHECK_MODEL] : [CHECK_MODEL];
    return { protocolVersion: PROTOCOL_VERSION, agentInfo, agentCapabilities: CAPABILITIES, authMethods };
  });
  on('authenticate', async ({ params: { methodId } }) => {
    if (methodId !== CHECK_MODEL.id) throw new PlankError('usage', `There is no method named ${methodId}.`);
    const { model } = options.request(loadSettings(findProject(options.cwd), user.notice));
    // Opening a hosted model finds a missing key or name, and costs nothing. A local one needs neither.
    if (model.provider !== 'local') await (await openModel(model, user)).close();
    return {};
  });
  on('session/new', ({ client, params }) => {
    const session = create(client, idPrefix(params.cwd) + randomUUID(), params.cwd);
    return { sessionId: session.id, ...open(session, params.mcpServers) };
  });
  on('session/load', ({ client, params }) => reopen(client, params, true));
  on('session/resume', ({ client, params }) => reopen(client, params, false));
  on('session/list', async ({ params }) => ({ sessions: await listSessions(params.cwd ?? options.cwd, options) }));
  on('session/close', async ({ params: { sessionId } }) => {
    const session = find(sessionId);
    sessions.delete(sessionId);
    await session.close();
    return {};
  });
  on('session/set_mode', ({ params }) => {
    find(params.sessionId).setMode(params.modeId);
    return {};
  });
  on('session/set_config_option', ({ params }) => {
    const session = find(params.sessionId);
    session.setOption(params.configId, params.value);
    return { configOptions: session.modes.configOptions };
  });
  on('session/prompt', async ({ params, signal }) => ({
    stopReason: await find(params.sessionId).prompt(params.prompt, signal),
  }));
  app.onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel());

  const connection = app.connect(
    ndJsonStream(Writable.toWeb(output), Readable.toWeb(input) as ReadableStream<Uint8Array>),
  );
  options.signal.addEventListener('abort', () => connection.close());
  await connection.closed;
  await Promise.all([...sessions.values()].map((session) => session.close()));
  if (connection.signal.reason instanceof MessageTooLargeError) throw tooLarge('A message', DEFAULT_MAX_MESSAGE_BYTES);
}

/** An editor shows an error's message, so that is where the cause and the next step go. */
function forEditor(error: unknown, terms: Terms): RequestError {
  if (error instanceof RequestError) return error;
  if (!(error instanceof PlankError)) logError('A request of an editor failed', error);
  const kind = error instanceof PlankError ? error.kind : 'failed';
  const code = kind === 'usage' ? CODES.invalidParams : CODES.internal;
  return new RequestError(code, safe(describeError(error, terms)), { kind });
}

/** A session has no plan until its first prompt. Its id names its project, so that it can be loaded before then too. */
function idPrefix(cwd: string): string {
  return `${sha256(findProject(requireDirectory(cwd))).slice(0, 8)}-`;
}

function requireDirectory(cwd: string): string {
  if (isAbsolute(cwd) && !cwd.includes('\0') && isDirectory(cwd)) return cwd;
  throw new PlankError('usage', `${cwd} is not the absolute path of a directory.`);
}

async function listSessions(cwd: string, { user }: AcpOptions): Promise<SessionInfo[]> {
  const project = await openProject({ root: findProject(requireDirectory(cwd)), cwd, user, asked: {} });
  return (await summarizePlans(project))
    .filter(({ archived }) => !archived)
    .map(({ name, time }) => ({ sessionId: sessionOf(project.store, name), cwd, title: name, updatedAt: time }));
}
