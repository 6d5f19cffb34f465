import type { PlanConfig } from '../../../config/plan-config.ts';
import type { ErrorKind, Hint } from '../../../errors.ts';
import type { Image, Json, ToolSpec } from '../../../models/types.ts';
import type { State } from '../../../store/format.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import type { Emit } from '../../base/events.ts';
import type { Place } from '../../plans/place.ts';
import type { TurnShell } from '../shell/run.ts';

/** What a tool works with. A turn is one; so is a call that comes with no model, as over MCP. */
export interface ToolContext {
  readonly place: Place;
  readonly workspace: Workspace;
  /** A draft: what a tool changes here is stored with the turn. */
  readonly state: State;
  readonly config: PlanConfig;
  /** Whether a project path is hidden from the model. */
  readonly hidden: (path: string) => boolean;
  /** The most that one result may take, in UTF-8 bytes. */
  readonly resultBytes: number;
  readonly shell: TurnShell;
  /** What commands write is dropped, as in chat. */
  readonly dropsWrites?: boolean;
  readonly seesImages: boolean;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  /** Ends the turn, where there is one. */
  stop?(reason: Hint, kind?: ErrorKind): void;
}

export type Input = { [key: string]: Json };

export interface ToolResult {
  content: string;
  failed?: boolean;
  images?: Image[];
}

export interface Tool<Context extends ToolContext = ToolContext> {
  spec: ToolSpec;
  /** `reads` changes nothing, so `chat` and plan mode allow it. `edits` changes the workspace alone. */
  effect: 'reads' | 'edits' | 'runs';
  /** It heeds `dropsWrites`, so chat and plan mode allow it too. */
  canDropWrites?: boolean;
  /** Calls of one group that follow each other in a step run at the same time. */
  parallel?: 'reads' | 'agents';
  /**
   * `input` has the spec's required properties, its strings, numbers and booleans have their declared types, and a
   * null counts as left out. A thrown error goes to the model as `Tool error: <message> <next step>`.
   */
  run(input: Input, context: Context): Promise<string | ToolResult>;
}

type Types = Record<string, 'string' | 'integer' | 'boolean'>;

/** A tool's spec. Parameters have no descriptions of their own, since every token is paid for in every request. */
export function toolSpec(name: string, description: string, required: Types, optional: Types = {}): ToolSpec {
  const properties = Object.entries({ ...required, ...optional }).map(([key, type]) => [key, { type }]);
  const names = Object.keys(required);
  return {
    name,
    description,
    parameters: {
      type: 'object',
      properties: Object.fromEntries(properties),
      ...(names.length > 0 && { required: names }),
    },
  };
}
