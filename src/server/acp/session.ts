import type {
  ContentBlock,
  McpServer,
  SessionConfigOption,
  SessionModeState,
  StopReason,
} from '@agentclientprotocol/sdk';
import { findProject } from '../../config/paths.ts';
import { slots } from '../../config/queue.ts';
import { loadSettings, type Settings } from '../../config/settings.ts';
import { onceEach, type User } from '../../config/user.ts';
import { listSlashCommands, runSessionEndHooks } from '../../engine/extensions.ts';
import {
  type Changeset,
  type Emit,
  endedWell,
  inTerms,
  openProject,
  type Place,
  type Project,
  type Prompt,
  readStatus,
  readTip,
  type TurnFinished,
} from '../../engine/project.ts';
import { createSessionPlan, findSessionPlan, ownSession } from '../../engine/sessions.ts';
import { errorOf, type Purpose, prompted, runTurn, type TurnOptions } from '../../engine/turns.ts';
import { orUndefined, PlankError } from '../../errors.ts';
import type { ServerConfig } from '../../extensions/mcp/servers.ts';
import { hostServers, type ServerHost } from '../../extensions/mcp/session-host.ts';
import type { ModelOptions } from '../../models/types.ts';
import { counted } from '../../render/text.ts';
import { diffsOf, versionsOf } from './diffs.ts';
import type { Editor } from './editor.ts';
import { type ModelChoice, modelPickers, pick, withChoice } from './models.ts';
import { loadMentions, readPrompt } from './prompt.ts';
import { replay, taskList, turnUpdates } from './updates.ts';

const MODES = [
  { id: 'tell', name: 'Tell', description: 'Edits stay pending until /apply' },
  { id: 'chat', name: 'Chat', description: 'The model can read files but not change them' },
  { id: 'plan', name: 'Plan', description: 'Nothing changes until you approve a plan' },
] as const;
type Mode = (typeof MODES)[number]['id'];

const STOP_REASONS: Partial<Record<string, StopReason>> = {
  steps: 'max_turn_requests',
  tokens: 'max_tokens',
  output: 'max_tokens',
};

/** One of Plank's commands, as a slash command. Any other slash command goes to the turn, which expands skills. */
export interface EditorCommand {
  name: string;
  description: string;
  hint: string;
  /** `mentioned` are the paths that the prompt mentions. */
  run(text: string, mentioned: readonly string[], host: EditorHost): Promise<void>;
}

/** What a session gives such a command, in place of the terminal. */
export interface EditorHost {
  place: Place;
  flags: object;
  /** How the command is written in an editor, which offers only some of its flags. */
  usage?: string;
  say(text: string): void;
  showChanges(title: string, changes: Changeset): Promise<void>;
  runTurn(purpose: Purpose): Promise<TurnFinished>;
}

/** What the command line says of every session. */
export interface SessionOptions {
  commands: readonly EditorCommand[];
  flags: { yes?: boolean; 'no-snapshots'?: boolean };
  /** For standard error, where there is no prompt to show something in. */
  user: User;
  /** The flags, laid over a project's settings. */
  request(settings: Settings): TurnOptions & { model: ModelOptions };
}

/** An editor's thread. Its plan starts with its first prompt, and is looked up afresh for each. */
export class Session {
  readonly id: string;
  readonly #cwd: string;
  readonly root: string;
  readonly #editor: Editor;
  readonly #options: SessionOptions;
  /** The MCP servers that the editor has given. */
  servers: readonly McpServer[] = [];
  #mode: Mode = 'tell';
  #choice: ModelChoice = {};
  #serverHost?: Promise<ServerHost>;
  #hasPlan = false;
  #hasRunTurn = false;
  readonly #enqueue = slots(1);
  #cancel = new AbortController();
  /** Prompts are numbered as they arrive. Those that still wait are dropped, up to this number. */
  #received = 0;
  #dropped = 0;
  /** Settings are read for each turn, and their faults are said once. */
  readonly #noticeOnce = onceEach((text) => this.#editor.notice(text));
  #offered = '';

  constructor(id: string, cwd: string, editor: Editor, options: SessionOptions) {
    this.id = id;
    this.#cwd = cwd;
    this.root = findProject(cwd);
    this.#editor = editor;
    this.#options = options;
  }

  /** The protocol has two ways to offer modes, and editors differ in which they read. */
  get modes(): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
    const options = MODES.map(({ id, ...rest }) => ({ value: id, ...rest }));
    return {
      modes: { currentModeId: this.#mode, availableModes: [...MODES] },
      configOptions: [
        { id: 'mode', name: 'Mode', category: 'mode', type: 'select', currentValue: this.#mode, options },
        // Settings that cannot be used are reported by the next prompt.
        ...(orUndefined(() => modelPickers(this.#usualModel(), this.#choice)) ?? []),
      ],
    };
  }

  #usualModel(): ModelOptions {
    return this.#options.request(loadSettings(this.root, () => {})).model;
  }

  setOption(id: string, value: unknown): void {
    if (id === 'mode') this.setMode(value);
    else this.#choice = pick(this.#usualModel(), this.#choice, id, value);
  }

  setMode(id: unknown): void {
    const mode = MODES.find((one) => one.id === id)?.id;
    if (!mode) throw new PlankError('usage', `There is no mode named ${id}.`, { next: 'Choose tell, chat or plan.' });
    if (mode === this.#mode) return;
    this.#mode = mode;
    this.#editor.update({ sessionUpdate: 'current_mode_update', currentModeId: mode });
    this.#editor.update({ sessionUpdate: 'config_option_update', configOptions: this.modes.configOptions });
  }

  /** Takes up a stored plan, and gives whether there is one. With `shows`, its conversation is shown again. */
  load(shows: boolean): Promise<boolean> {
    return this.#enqueue(async () => {
      const place = findSessionPlan(await this.#open(this.#options.user), this.id);
      if (!place) return false;
      this.#hasPlan = true;
      if (shows) await replay(this.#editor, place);
      const { tasks, planMode } = (await readTip(place)).state;
      if (tasks.length > 0) this.#editor.update(taskList(tasks));
      if (planMode) this.#mode = 'plan';
      this.#offered = '';
      return true;
    });
  }

  /** A prompt that comes while another runs waits for it. */
  prompt(blocks: readonly ContentBlock[], request: AbortSignal): Promise<StopReason> {
    const ended = new AbortController();
    const signal = AbortSignal.any([request, this.#cancel.signal, ended.signal]);
    const number = ++this.#received;
    return this.#enqueue(async () => {
      try {
        if (signal.aborted || number <= this.#dropped) return 'cancelled';
        const reason = await this.#answer(blocks, signal);
        return signal.aborted ? 'cancelled' : reason;
      } catch (error) {
        if (signal.aborted) return 'cancelled';
        throw error;
      } finally {
        // A background command may have left a question about a host, which nothing waits for any more.
        ended.abort();
      }
    });
  }

  /** Interrupts the prompt that is running, and drops those that wait. */
  cancel(): void {
    this.#cancel.abort();
    this.#cancel = new AbortController();
  }

  /** Waits until an interrupted turn is stored. */
  async close(): Promise<void> {
    this.cancel();
    await this.#enqueue(async () => {});
    await (await this.#serverHost)?.close();
    if (this.#hasRunTurn) await runSessionEndHooks({ root: this.root, user: this.#options.user }, 'exit');
  }

  /** Sends the slash commands, if they have changed. */
  async offerCommands(): Promise<void> {
    const others = await listSlashCommands(this.root, undefined, this.#serverConfigs());
    const { commands } = this.#options;
    const all = [...commands, ...others.filter(({ name }) => !commands.some((own) => own.name === name))];
    const availableCommands = all.map(({ name, description, hint }) => ({
      name,
      description,
      ...(hint && { input: { hint } }),
    }));
    if (JSON.stringify(availableCommands) === this.#offered) return;
    this.#offered = JSON.stringify(availableCommands);
    this.#editor.update({ sessionUpdate: 'available_commands_update', availableCommands });
  }

  #open(user: User): Promise<Project> {
    return openProject({
      root: this.root,
      cwd: this.#cwd,
      user,
      asked: {},
      snapshots: !this.#options.flags['no-snapshots'],
      session: ownSession(this.id),
    });
  }

  async #answer(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const editor = this.#editor;
    const mode = this.#mode;
    const project = await this.#open(editor.user(signal, this.#options.flags.yes === true));
    const given = readPrompt(project, blocks);
    const [word = ''] = given.typed.split(/\s/, 1);
    const command = this.#options.commands.find(({ name }) => word === `/${name}`);
    let place = findSessionPlan(project, this.id);
    if (!place && this.#hasPlan) {
      throw new PlankError('failed', "This session's plan has been deleted or renamed.", {
        next: 'Open another session.',
      });
    }
    if (!place && command) {
      editor.say('This session has had no prompt yet.');
      return 'end_turn';
    }
    if (!place) {
      place = await createSessionPlan(project, this.id, given.prompt.text);
      this.#hasPlan = true;
      editor.update({ sessionUpdate: 'session_info_update', title: place.plan });
    }

    const { id: start, state } = await readTip(place);
    try {
      let finished: TurnFinished | undefined;
      const here = place;
      const host: EditorHost = {
        place,
        flags: this.#options.flags,
        say: (text) => editor.say(text),
        showChanges: async (title, changes) => editor.show(title, await diffsOf(here, versionsOf(changes))),
        runTurn: async (purpose) => {
          try {
            finished = await this.#runTurn(here, purpose, signal);
            return finished;
          } finally {
            // The prompts that wait were meant to follow a turn that ends well. Cancelling has dropped them already.
            if (!signal.aborted && !(finished && endedWell(finished))) this.#dropped = this.#received;
          }
        },
      };
      if (command) await command.run(given.typed.slice(word.length), given.mentioned, host);
      else await loadMentions(place, given).then(() => host.runTurn(purposeOf(mode, given.prompt)));
      return STOP_REASONS[finished?.limit ?? ''] ?? 'end_turn';
    } finally {
      const tip = await readTip(findSessionPlan(project, this.id) ?? place);
      if (JSON.stringify(tip.state.tasks) !== JSON.stringify(state.tasks)) editor.update(taskList(tip.state.tasks));
      // Approving a plan ends plan mode, and nothing else does. A mode that the user has chosen meanwhile stays.
      const isApproved = tip.id !== start && tip.record.model !== undefined && !tip.state.planMode;
      if (this.#mode === mode && mode === 'plan' && isApproved) this.setMode('tell');
      if (this.#mode === 'tell' && tip.state.planMode) this.setMode('plan');
      await this.offerCommands();
    }
  }

  async #runTurn(place: Place, purpose: Purpose, signal: AbortSignal): Promise<TurnFinished> {
    const editor = this.#editor;
    const settings = loadSettings(this.root, this.#noticeOnce);
    const usual = this.#options.request(settings);
    this.#serverHost ??= hostServers();
    const request = Object.assign(usual, purpose, {
      model: withChoice(usual.model, this.#choice),
      mcpHost: (await this.#serverHost).address,
      session: this.#hasRunTurn ? ('continues' as const) : ('starts' as const),
      mcpServers: this.#serverConfigs(this.#noticeOnce),
    });
    const updates = turnUpdates(editor, place);
    const emit: Emit = (event) => updates.show(inTerms(event, editor.terms));
    const finished = await runTurn(place, request, { settings, signal, emit }).finally(() => updates.close());
    if (finished.id) this.#hasRunTurn = true;

    const { status, reason = '', exitCode, edited } = inTerms(finished, editor.terms);
    if (status === 'stopped') editor.say(reason);
    const { length } = edited.length > 0 ? (await readStatus(place)).status.changes : [];
    if (length > 0) editor.say(`${counted(length, 'file')} pending in the plan ${place.plan}. Next: /diff, /apply`);
    if (status !== 'stopped' && exitCode !== 0) throw errorOf(finished);
    return finished;
  }

  #serverConfigs(notice?: (text: string) => void): ServerConfig[] {
    const byName = (pairs: { name: string; value: string }[]): Record<string, string> =>
      Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
    return this.servers.flatMap((server) => {
      const at = (address: ServerConfig['address']): ServerConfig => ({ name: server.name, source: 'editor', address });
      if ('command' in server)
        return at({ kind: 'stdio', command: server.command, args: server.args, env: byName(server.env) });
      if (server.type === 'http') return at({ kind: 'http', url: server.url, headers: byName(server.headers) });
      notice?.(
        `The editor's MCP server ${server.name} is left out: Plank speaks stdio and HTTP, and not ${server.type}.`,
      );
      return [];
    });
  }
}

function purposeOf(mode: Mode, prompt: Prompt): Purpose {
  return mode === 'plan' ? { kind: 'tell', mode: 'tell', prompt, planFirst: true } : prompted(mode, { prompt });
}
