// Which agent a name stands for, what it would be given, and whether the user agrees to that.

import { existsSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { environment, userHome } from '../../../config/environment.ts';
import { hostText, parseHost } from '../../../config/hosts.ts';
import type { OutsideAgent } from '../../../config/known-agents.ts';
import { agentsFile, expandPath, loadOutsideAgents, ownPaths } from '../../../config/outside-agents.ts';
import { mainProject, sha256, stateHome } from '../../../config/paths.ts';
import { configPlaces, readUserFile } from '../../../config/user-file.ts';
import { PlankError } from '../../../errors.ts';
import { contains } from '../../../sandbox/confine/paths.ts';
import { loadRecord, saveRecord, searchPath } from '../../../sandbox/files.ts';
import { outermost } from '../../../sandbox/layers/scratch.ts';
import type { Grant } from '../../../sandbox/options.ts';
import { realPath } from '../../../vfs/disk.ts';
import type { Project } from '../../plans/place.ts';
import { cloudNeeds } from './clouds.ts';

const ADDRESS_SETTING = /(?:base[_-]?url|api[_-]base)["']?\s*[:=]\s*["']?(https?:\/\/[^\s"',]+)/gi;
const KEY_SETTING = /(?:env_key|apiKey)["']?\s*[:=]\s*["'](?:\{env:)?(\w+)/g;
const COMMENT = /^\s*(#|\/\/).*/gm;

export interface NamedAgent extends OutsideAgent {
  name: string;
}

export function listAgents({ root, user }: Project): NamedAgent[] {
  const [, projects] = configPlaces(root, 'agents.json');
  if (projects && existsSync(projects.path))
    user.notice(`${projects.path} is ignored: only your own ${agentsFile()} can define an agent.`);
  return [...loadOutsideAgents(user.notice)].map(([name, agent]) => ({ ...agent, name }));
}

export function agentNamed(agents: readonly NamedAgent[], name: string): NamedAgent {
  const agent = agents.find((one) => one.name === name);
  if (agent) return agent;
  throw new PlankError('usage', `${name} is not an agent that Plank knows.`, {
    next: `Choose from ${agents.map((one) => one.name).join(', ')}, or describe it in ${agentsFile()}.`,
  });
}

/** The agent that a command's first word starts. A program of the project's is none, whatever it is called. */
export function agentStartedBy(root: string, agents: readonly NamedAgent[], word: string): NamedAgent | undefined {
  if (!isAbsolute(word)) return agents.find(({ name, program }) => word === name || word === program);
  const agent = agents.find(({ program }) => basename(program) === basename(word));
  return agent && !isProjects(root, word) ? { ...agent, program: word } : undefined;
}

const isProjects = (root: string, path: string): boolean => contains(mainProject(root), realPath(path));

/** The path of an agent's program. The PATH may lead into the project, which must not be able to stand in for it. */
export function findAgentProgram(root: string, { name, program }: NamedAgent): string {
  const given = expandPath(program);
  const candidates = isAbsolute(given) ? [given] : searchPath().map((directory) => join(directory, given));
  const found = candidates.find((path) => existsSync(path) && (path === given || !isProjects(root, path)));
  if (found) return found;
  const where = isAbsolute(given) ? `at ${given}` : `as ${given} on your PATH, outside the project`;
  throw new PlankError('failed', `${name} is not installed ${where}.`, {
    next: `Install it, or give its path as {"${name}": {"program": "…"}} in ${agentsFile()}.`,
  });
}

/** What the agent would be given now. The settings that are read are the user's own, which no agent can write. */
export function grantFor(agent: NamedAgent): Grant {
  const settings = agent.settings.map((path) => readUserFile(expandPath(path)).value ?? '').join('\n');
  const named = (pattern: RegExp): string[] =>
    [...settings.replace(COMMENT, '').matchAll(pattern)].map(([, value = '']) => value);
  const addresses = [...agent.addressEnv.flatMap((name) => environment()[name] || []), ...named(ADDRESS_SETTING)];
  const clouds = cloudNeeds(agent.name, settings.replace(COMMENT, ''));
  const variables = [
    ...agent.passEnv,
    ...clouds.flatMap(({ passEnv }) => passEnv),
    ...agent.addressEnv,
    ...named(KEY_SETTING),
  ];
  return {
    agent: agent.name,
    hosts: [...new Set([...addresses.flatMap(hostOf), ...agent.hosts, ...clouds.flatMap(({ hosts }) => hosts)])],
    passEnv: [...new Set(variables)].filter((name) => environment()[name]),
    paths: [
      ...ownPaths(agent),
      ...clouds.flatMap(({ paths }) => paths).filter((path) => isAbsolute(path) && existsSync(path)),
    ],
    logins: agent.logins.map(expandPath),
    ignore: agent.ignore,
  };
}

function hostOf(address: string): string[] {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return [];
  const { hostname, port, protocol } = new URL(address);
  // The sandbox's own `localhost` leads to the ports of this address that are allowed.
  const host = ['localhost', '0.0.0.0'].includes(hostname) ? '127.0.0.1' : hostname;
  const rule = parseHost(`${host}:${port || (protocol === 'https:' ? 443 : 80)}`);
  return rule && !rule.host.startsWith('*') ? [hostText(rule)] : [];
}

/** Shows a grant and asks, unless the user has agreed to the very same before. */
export async function confirmGrant({ user }: Project, grant: Grant): Promise<void> {
  const { agent, hosts, passEnv, paths, logins } = grant;
  const fingerprint = sha256(JSON.stringify([hosts, passEnv, paths, logins]));
  const file = join(stateHome(), 'agreed-agents', `${agent}.${fingerprint.slice(0, 32)}.json`);
  if (loadRecord(file)) return;
  const short = (all: readonly string[]): string[] =>
    all.map((path) => (contains(userHome(), path) ? `~${path.slice(userHome().length)}` : path));
  const rows = {
    'Hosts:    ': hosts.join(', '),
    'Variables:': passEnv.join(', '),
    'Files:    ':
      paths.length > 0 && `${short(outermost(paths)).join(', ')}; what it writes there stays in the sandbox`,
    'Login:    ': logins.length > 0 && `renewed tokens are copied back to ${short(logins).join(', ')}`,
  };
  const lines = Object.entries(rows).map(([title, text]) => `  ${title} ${text || 'none'}`);
  user.notice(
    [`In addition to what every command gets, ${agent} and all that it runs will be given:`, ...lines].join('\n'),
  );
  if (!(await user.confirm(`Give ${agent} these, now and from now on?`)))
    throw new PlankError('failed', `${agent} was not run.`, { next: `Change what it gets in ${agentsFile()}.` });
  saveRecord(file, { agent, hosts, passEnv, paths, logins });
}
