import { loadPermissions } from '../../config/permissions/rules.ts';
import type { Turn } from '../agent/turn.ts';

/** Names the rules of Claude Code's settings that this turn cannot honour. The tools enforce the others. */
export function permissionsPart({ place: { root, user }, request }: Turn): undefined {
  if (request.kind === 'subagent' && !request.delegate) return;
  const { rules, problems } = loadPermissions(root);
  for (const problem of problems) user.notice(problem);
  const isAboutFiles = ({ tool, effect, specifier }: (typeof rules)[number]): boolean =>
    tool === 'Edit' || (tool === 'Read' && effect === 'deny' && specifier !== undefined);
  const unseen = request.outsideAgent ? rules.filter((rule) => !isAboutFiles(rule)).map(({ text }) => text) : [];
  if (unseen.length === 0) return;
  user.notice(`Plank does not see the calls of ${request.outsideAgent}, so it cannot enforce ${unseen.join(', ')}.`);
}
