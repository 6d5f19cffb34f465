import { createHash, randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentContext,
  type AuthMethod,
  agent,
  DEFAULT_MAX_MESSAGE_BYTES,
  type InitializeResponse,
  type McpServer,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type SessionInfo,
} from '@agentclientprotocol/sdk';
import { tooLarge } from '../../config/limits.ts';
import { logError } from '../../config/logs.ts';
import { findProject } from '../../config/paths.ts';
import { loadSettings } from '../../config/settings.ts';
import { openProject, summarizePlans } from '../../engine/project.ts';
import { sessionOf } from '../../engine/sessions.ts';
import { describeError, ifExists, PlankError } from '../../errors.ts';
import { openModel } from '../../models/open.ts';
import { Editor, type Wording } from './editor.ts';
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
  wording: Wording;
  signal: AbortSignal;
}

/** Speaks the Agent Client Protocol until the input ends or the signal aborts, and then until every turn is stored. */
export async function serveEditor(input: Readable, output: Writable, options: AcpOptions): Promise<void> {
  const { version, wording, user } = options;
  const sessions = new Map<string, Session>();
  let showsNotices = false;

  function find(id: string): Session {
    const session = sessions.get(id);
    if (session) return session;
    throw new RequestError(CODES.notFound, `No session ${id} is open.`);
  }

  function create(client: AgentContext, id: string, cwd: string): Session {
    return new Session(id, requireDirectory(cwd), new Editor(client, id, { wording, showsNotices }), options);
  }

  function open(session: Session, servers: readonly McpServer[] = []): Session['modes'] {
    sessions.set(session.id, session);
    session.useServers(servers);
    // An editor drops the updates of a session whose id it has not been given yet.
    setImmediate(() => session.offerCommands().catch((error) => user.notice(describeError(error))));
    return session.modes;
  }

  async function reopen(
    client: AgentContext,
    { sessionId, cwd, mcpServers }: { sessionId: string; cwd: string; mcpServers?: McpServer[] },
    shows: boolean,
  ): Promise<Session['modes']> {
    const known = sessions.get(sessionId);
    const session = known?.root === findProject(requireDirectory(cwd)) ? known : create(client, sessionId, cwd);
    if (!(await session.load(shows)) && session !== known && !sessionId.startsWith(idPrefix(cwd)))
      throw new RequestError(CODES.notFound, `${cwd} has no plan for the session ${sessionId}.`);
    if (session !== known) await known?.close();
    return open(session, mcpServers);
  }

  /** An editor shows an error's message, so that is where the cause and the next step go. */
  function answering<Context, Result>(handle: (context: Context) => Result | Promise<Result>) {
    return async (context: Context): Promise<Result> => {
      try {
        return await handle(context);
      } catch (error) {
        if (error instanceof RequestError) throw error;
        const kind = error instanceof PlankError ? error.kind : undefined;
        if (!kind) logError('A request of an editor failed', error);
        const message = wording.safe(describeError(error, wording.terms));
        throw new RequestError(kind === 'usage' ? CODES.invalidParams : CODES.internal, message, {
          kind: kind ?? 'failed',
        });
      }
    };
  }

  const connection = agent({ name: 'plank' })
    .onRequest('initialize', ({ params }) => {
      showsNotices = Boolean(params.clientCapabilities?.session?.notices);
      const agentInfo = { name: 'plank', title: 'Plank', version };
      const { auth, _meta: extra } = params.clientCapabilities ?? {};
      const authMethods = auth?.terminal || extra?.['terminal-auth'] ? [CHOOSE_MODEL, CHECK_MODEL] : [CHECK_MODEL];
      return { protocolVersion: PROTOCOL_VERSION, agentInfo, agentCapabilities: CAPABILITIES, authMethods };
    })
    .onRequest(
      'authenticate',
      answering(async ({ params: { methodId } }) => {
        if (methodId !== CHECK_MODEL.id) throw new PlankError('usage', `There is no method named ${methodId}.`);
        const { model } = options.request(loadSettings(findProject(options.cwd), user.notice));
        // Opening a hosted model finds a missing key or name, and costs nothing. A local one needs neither.
        if (model.provider !== 'local') await (await openModel(model, user)).close();
        return {};
      }),
    )
    .onRequest(
      'session/new',
      answering(({ client, params }) => {
        const session = create(client, idPrefix(params.cwd) + randomUUID(), params.cwd);
        return { sessionId: session.id, ...open(session, params.mcpServers) };
      }),
    )
    .onRequest(
      'session/load',
      answering(({ client, params }) => reopen(client, params, true)),
    )
    .onRequest(
      'session/resume',
      answering(({ client, params }) => reopen(client, params, false)),
    )
    .onRequest(
      'session/list',
      answering(async ({ params }) => ({ sessions: await listSessions(params.cwd ?? options.cwd, options) })),
    )
    .onRequest(
      'session/close',
      answering(async ({ params: { sessionId } }) => {
        const session = find(sessionId);
        sessions.delete(sessionId);
        await session.close();
        return {};
      }),
    )
    .onRequest(
      'session/set_mode',
      answering(({ params }) => {
        find(params.sessionId).setMode(params.modeId);
        return {};
      }),
    )
    .onRequest(
      'session/set_config_option',
      answering(({ params }) => {
        const session = find(params.sessionId);
        session.setOption(params.configId, params.value);
        return { configOptions: session.modes.configOptions };
      }),
    )
    .onRequest(
      'session/prompt',
      answering(async ({ params, signal }) => ({
        stopReason: await find(params.sessionId).prompt(params.prompt, signal),
      })),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(Writable.toWeb(output), Readable.toWeb(input) as ReadableStream<Uint8Array>));

  options.signal.addEventListener('abort', () => connection.close());
  await connection.closed;
  await Promise.all([...sessions.values()].map((session) => session.close()));
  if (connection.signal.reason instanceof MessageTooLargeError) throw tooLarge('A message', DEFAULT_MAX_MESSAGE_BYTES);
}

/** A session has no plan until its first prompt. Its id names its project, so that it can be loaded before then too. */
function idPrefix(cwd: string): string {
  return `${createHash('sha1')
    .update(findProject(requireDirectory(cwd)))
    .digest('hex')
    .slice(0, 8)}-`;
}

function requireDirectory(cwd: string): string {
  if (isAbsolute(cwd) && !cwd.includes('\0') && ifExists(() => statSync(cwd))?.isDirectory()) return cwd;
  throw new PlankError('usage', `${cwd} is not the absolute path of a directory.`);
}

async function listSessions(cwd: string, { user, snapshots }: AcpOptions): Promise<SessionInfo[]> {
  const project = await openProject({ root: findProject(requireDirectory(cwd)), cwd, user, asked: {}, snapshots });
  return (await summarizePlans(project))
    .filter(({ archived }) => !archived)
    .map(({ name, time }) => ({ sessionId: sessionOf(project.store, name), cwd, title: name, updatedAt: time }));
}
