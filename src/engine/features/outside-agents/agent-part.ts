import { stripVTControlCharacters } from 'node:util';
import { agentsFile } from '../../../config/outside-agents.ts';
import { either, hint, operation, option, PlankError } from '../../../errors.ts';
import { NO_MODEL } from '../../../models/open.ts';
import type { Message, Model } from '../../../models/types.ts';
import { requireSandbox } from '../../../sandbox/confine/confinement.ts';
import type { Grant, SandboxOptions } from '../../../sandbox/options.ts';
import { agentModelId } from '../../../store/format.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import type { Acting, Turn, TurnPart } from '../../agent/turn.ts';
import { NO_USAGE } from '../../base/events.ts';
import { cutToBytes, linesThatFit } from '../../base/fit.ts';
import type { Project } from '../../plans/place.ts';
import { adviceAfter } from './advice.ts';
import { agentNamed, confirmGrant, findAgentProgram, grantFor, listAgents, type NamedAgent } from './grant.ts';

const PROMPT = '{prompt}';
/** Linux allows one argument 128 KiB, and a prompt may be quoted on its way. */
const ARGUMENT_BYTES = 100_000;
/** How much an agent is told of the branch's earlier turns, and of each message. */
const EARLIER_BYTES = 16_000;
const MESSAGE_BYTES = 4000;
/** The agent has its own window to mind, so no prompt is too large to hand over. */
const WINDOW = 100_000_000;
/** How near the end of a failed agent's output its reason is looked for. */
const REASON_LINES = 40;
const ERROR_LINE = /(?:error|exception|fatal|panic)(?: \[\w+\])?\]?: +[^\s{[]/i;

/** Stands where a turn's model would, and holds what the user agreed to. */
interface AgentModel extends Model {
  agent: NamedAgent;
  command: string[];
  grant: Grant;
}

/** Makes sure that an agent, given as `NAME` or `NAME/MODEL`, can run and may. Nothing is started. */
export async function openAgent(project: Project, given: string, sandbox: SandboxOptions = {}): Promise<AgentModel> {
  const [, name = '', model] = /^([^/]*)(?:\/(.+))?/s.exec(given) ?? [];
  const agent = agentNamed(listAgents(project), name);
  if (!agent.promptArgs) {
    throw new PlankError('usage', `Plank does not know how to give ${name} a prompt.`, {
      next: either(`Add its "promptArgs" to ${agentsFile()}`, hint`use ${operation('run')}`),
    });
  }
  const command = [findAgentProgram(project.root, agent), ...agent.promptArgs];
  if (model) command.push(agent.modelFlag, model);
  await requireSandbox(project.root, command, sandbox);
  const grant = grantFor(agent);
  await confirmGrant(project, grant);
  return { ...NO_MODEL, id: agentModelId(given), window: WINDOW, agent, command, grant };
}

/** Each step of the turn is one whole run of the agent, whose standard output is the reply. */
export function outsideAgentPart(turn: Turn): TurnPart {
  const { agent, command, grant } = turn.model as AgentModel;
  const { place, record, workspace } = turn;
  const plain = (text: string): string => filterFor(place.root).redact(stripVTControlCharacters(text));

  const respond: Acting['respond'] = async (_, emit, signal) => {
    const prompt = promptFor(turn.conversation.slice(0, -record.messages.length), record.messages);
    const isArgument = command.some((word) => word.includes(PROMPT));
    if (isArgument && (Buffer.byteLength(prompt) > ARGUMENT_BYTES || prompt.includes('\0'))) {
      throw new PlankError('usage', `${agent.name} takes its prompt as an argument: text of at most 100,000 bytes.`, {
        next: 'Put the rest in a file of the project, and name that.',
      });
    }
    // A space keeps a prompt from being read as a flag.
    const words = command.map((word) => word.replaceAll(PROMPT, () => prompt.replace(/^-/, ' -')));
    const shell = await turn.shell.open(workspace.root, false, { grant, program: command[0] });
    const result = await shell.run(workspace, words, {
      input: isArgument ? undefined : prompt,
      env: { NO_COLOR: '1', ...agent.setEnv },
      signal,
      onOutput: (text, stream) =>
        stream === 'stdout'
          ? emit({ type: 'text', text: plain(text) })
          : turn.emit({ type: 'output', text: plain(text) }),
      follow: { wrote: async () => turn.save?.() },
    });
    for (const text of adviceAfter(agent.name, agent, result)) place.user.notice(text);
    signal.throwIfAborted();
    const message = { role: 'assistant' as const, content: plain(result.stdout).trim(), calls: [] };
    if (result.exitCode === 0) return { message, usage: NO_USAGE, finish: 'end' };
    if (message.content) turn.add(message);
    record.answer = message.content;
    const reason = reasonIn(plain(result.output));
    throw new PlankError(
      'failed',
      `${agent.name} exited with ${result.exitCode}${reason ? `: ${cutToBytes(reason, 300)}` : '.'}`,
    );
  };

  return {
    acting: {
      respond,
      sendsConversation: () => false,
      sent: (request) => request,
      remembersEdits: false,
      advice: () => undefined,
    },
    async begin({ state }) {
      if (!state.planMode && state.proposals.length === 0) return;
      const waiting = state.planMode ? 'a plan that awaits approval' : 'edits that await a build';
      throw new PlankError('usage', `This plan branch has ${waiting}, and ${agent.name} would not wait.`, {
        next: either('Settle that first', hint`pass ${option('new')}`),
      });
    },
  };
}

/** The line that names the error, which a stack or a footer may follow. Failing that, the last. */
function reasonIn(output: string): string | undefined {
  const lines = output.trim().split('\n').slice(-REASON_LINES);
  return (lines.findLast((line) => ERROR_LINE.test(line)) ?? lines.at(-1))?.trim();
}

/** An agent starts afresh each time. So it is told what went before, and with nothing to tell gets the prompt as it is. */
function promptFor(earlier: readonly Message[], own: readonly Message[]): string {
  const replied = own.findLastIndex(({ role }) => role === 'assistant') + 1;
  const isTask = (message: Message): boolean => message.role === 'user' && message.kind === 'prompt';
  const told = (message: Message, bytes = MESSAGE_BYTES): string[] => {
    const isSaid = message.role === 'user' && ['prompt', 'summary', 'failure'].includes(message.kind);
    const isAnswer = message.role === 'assistant' && message.calls.length === 0 && message.content !== '';
    const tag = isAnswer ? 'answer' : 'user';
    return isSaid || isAnswer ? [`<${tag}>\n${cutToBytes(message.content, bytes)}\n</${tag}>`] : [];
  };
  const history = linesThatFit(earlier.flatMap((message) => told(message)).reverse(), EARLIER_BYTES).reverse();
  history.push(
    ...own
      .slice(0, replied)
      .flatMap((message) => told(message, isTask(message) ? Buffer.byteLength(message.content) : undefined)),
  );
  const now = own.slice(replied).map(({ content }) => content);
  if (history.length === 0) return now.join('\n\n');
  return ['This was said earlier, and the files hold the work so far:', ...history, 'Now:', ...now].join('\n\n');
}
