import { projectHead } from '../../git/head.ts';
import type { ToolSpec } from '../../models/types.ts';
import type { SandboxOptions } from '../../sandbox/options.ts';
import { copyState, type State } from '../../store/format.ts';
import { TurnShell } from '../agent/shell/run.ts';
import type { Input, Tool, ToolContext, ToolResult } from '../agent/tools/tool.ts';
import { createPlan, ensurePlace } from '../plans/create.ts';
import { findPlace, type Invocation, type Place, type Project } from '../plans/place.ts';
import { openProject } from '../plans/recovery/open.ts';
import { scratchDir } from '../plans/scratch.ts';

const PLAN_NAME = 'mcp';

export interface McpSessionOptions {
  allowApply: boolean;
  /** Work in a new plan, whichever is current. */
  fresh: boolean;
  sandbox: SandboxOptions;
}

export type McpCall = Pick<ToolContext, 'signal' | 'emit'>;

export interface ServedTool {
  spec: ToolSpec;
  /** Beside a tool's own effects, `applies` may write to the project. */
  effect: Tool['effect'] | 'applies';
  run(input: Input, session: McpSession, call: McpCall): Promise<string | ToolResult>;
}

/** One client of `plank mcp serve`: another agent, with its own model. It stays with the plan that it first acts on. */
export class McpSession {
  readonly options: McpSessionOptions;
  /** Each file as this agent last saw it. The plan's own record is of what Plank's model saw. */
  seen: State['seen'] = copyState().seen;
  /** Its commands' long output, which is no part of the plan. */
  readonly documents: State['documents'] = {};
  #shell: { shell: TurnShell; openedFor: string } | undefined;
  #invocation: Invocation;
  #needsPlan: boolean;

  constructor(invocation: Invocation, options: McpSessionOptions) {
    this.#invocation = invocation;
    this.#needsPlan = options.fresh;
    this.options = options;
  }

  /** The store is opened for each call, since the user's own commands run in between. */
  async open(): Promise<{ project: Project; place?: Place }> {
    const project = await openProject(this.#invocation);
    const place = this.#needsPlan ? await createPlan(project, { about: PLAN_NAME }) : findPlace(project);
    this.#needsPlan = false;
    return place ? { project, place: this.#stay(place) } : { project };
  }

  /** The branch to act on. Where no plan is current, this starts one. */
  async place(): Promise<Place> {
    const { project, place } = await this.open();
    return place ?? this.#stay(await ensurePlace(project, PLAN_NAME));
  }

  /** One shell lasts until the agent is on another branch or has moved in its history, or the user on another commit, which its git would not show. */
  async shell(place: Place): Promise<TurnShell> {
    const openedFor = JSON.stringify([scratchDir(place), await projectHead(place.root)]);
    if (this.#shell?.openedFor !== openedFor) await this.close();
    this.#shell ??= { shell: new TurnShell(place, this.options.sandbox), openedFor };
    return this.#shell.shell;
  }

  get hasBackground(): boolean {
    return this.#shell?.shell.hasBackground === true;
  }

  async close(): Promise<void> {
    const { shell } = this.#shell ?? {};
    this.#shell = undefined;
    await shell?.close();
  }

  /** The agent has moved the head, and so knows that its view of each file is void. */
  moved(branch: string): void {
    const { asked } = this.#invocation;
    this.seen = copyState().seen;
    if (asked.branch !== undefined) this.#invocation = { ...this.#invocation, asked: { ...asked, branch } };
  }

  #stay(place: Place): Place {
    const asked = { ...place.asked, plan: place.plan };
    this.#invocation = { ...this.#invocation, asked };
    return { ...place, asked };
  }
}
