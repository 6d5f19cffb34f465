import { relative } from 'node:path';
import { InstructionReader } from '../../../config/instructions.ts';
import { loadAgentFiles } from '../../../extensions/agents.ts';
import type { Definition } from '../../../extensions/definitions.ts';
import { slashCommands } from '../../../extensions/slash.ts';
import { estimateTokens } from '../../../models/tokens.ts';
import { withPersonalText } from '../../agent/personal-text.ts';
import { readConversation } from '../../plans/history/conversation.ts';
import { findPlace, type Project, tipId } from '../../plans/place.ts';
import { scopeOf } from '../extensions/slash.ts';
import { instructionsInForce } from '../instructions.ts';

/** A file that instructs or extends the model. A `rule` waits until the model touches a file that matches its `globs`. */
export interface TeamFile {
  kind: 'instructions' | 'rule' | 'skill' | 'command' | 'agent';
  /** Relative to the project, if it lies there. */
  path: string;
  /** What it is called by. */
  name?: string;
  globs?: string[];
  /** An estimate of what it adds to each request. */
  tokens: number;
}

/** What a turn would load now, and the instructions that the branch's conversation has gained since it began. */
export async function listTeamFiles(project: Project): Promise<TeamFile[]> {
  const { root, cwd, user } = project;
  const scope = scopeOf(root, user.notice);
  const place = findPlace(project);
  const conversation = place ? await readConversation(place, tipId(place)) : [];
  const reader = new InstructionReader(root, scope.isHidden, user.notice);
  const atStart = await reader.opening(cwd);
  const added = instructionsInForce(conversation.map(withPersonalText)).flatMap((message): TeamFile[] => {
    const path = message.source;
    return path && reader.holds(path) ? [{ kind: 'instructions', path, tokens: estimateTokens(message.content) }] : [];
  });
  const opening = atStart
    .filter(({ name }) => !added.some(({ path }) => path === name))
    .map(
      ({ name: path, text, globs }): TeamFile =>
        globs ? { kind: 'rule', path, globs, tokens: 0 } : { kind: 'instructions', path, tokens: estimateTokens(text) },
    );
  const listed = (kind: TeamFile['kind'], { source, path, name, description }: Definition): TeamFile => ({
    kind,
    path: source === 'project' ? relative(root, path) : path,
    name,
    tokens: kind === 'command' ? 0 : estimateTokens(`- ${name}: ${description}`),
  });
  return [
    ...opening,
    ...added,
    ...(await slashCommands(scope)).map((one) => listed(one.kind === 'skill' ? 'skill' : 'command', one)),
    ...(await loadAgentFiles(scope)).map((one) => listed('agent', one)),
  ];
}
