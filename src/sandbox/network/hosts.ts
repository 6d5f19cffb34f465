import { join } from 'node:path';
import { redact } from '../../config/filter.ts';
import { coversHost, type HostRule, hostText, parseHost } from '../../config/hosts.ts';
import { mainProject, projectStateDir } from '../../config/paths.ts';
import { isStrings, loadSandboxConfig } from '../../config/sandbox.ts';
import { fitOnLine } from '../../config/text.ts';
import { loadRecord, saveRecord } from '../files.ts';
import type { ShellOptions } from '../options.ts';

/** 200 characters, and an ellipsis. */
const MOST_SHOWN_OF_COMMAND = 201;

export type Target = Required<HostRule>;

/** Wraps the questions about a host, and tells them which command is running, if one is. */
export type AroundAsking = (ask: (running?: string) => Promise<boolean>) => Promise<boolean>;

/** The hosts that the user has allowed for a project. It lies outside the project, which so cannot add to it. */
export function rememberedHostsFile(root: string): string {
  return join(projectStateDir(mainProject(root)), 'allowed-hosts.json');
}

export function rememberedHosts(root: string): string[] {
  const hosts = loadRecord<unknown>(rememberedHostsFile(root));
  return isStrings(hosts) ? hosts : [];
}

/** Which hosts the commands of one turn may reach. Each host is asked about once, one question at a time. */
export class HostGate {
  readonly #root: string;
  readonly #given: HostRule[];
  readonly #ask: ShellOptions['ask'];
  readonly #refused: ShellOptions['refused'];
  readonly #answers = new Map<string, Promise<boolean>>();
  #asking = 0;
  /** Whether the last host was refused, and whether the user then chose to refuse all others. */
  #wasRefused = false;
  #refusesRest = false;

  constructor(root: string, { allowHosts = [], ask, refused }: ShellOptions) {
    this.#root = root;
    this.#given = parseAll(allowHosts);
    this.#ask = ask;
    this.#refused = refused;
  }

  get isAsking(): boolean {
    return this.#asking > 0;
  }

  /** Whether no host is allowed, or has been asked about. */
  get isShut(): boolean {
    return this.#answers.size === 0 && this.rules().length === 0;
  }

  /** All that is allowed with no question. The files are read each time, so a host can be withdrawn during a turn. */
  rules(): HostRule[] {
    const { allowedHosts, hostLimits } = loadSandboxConfig(this.#root);
    const narrowed = (rules: HostRule[], limits: string[]): HostRule[] => {
      const wanted = parseAll(limits);
      const within = (some: HostRule[], others: HostRule[]): HostRule[] =>
        some.filter((rule) => others.some((other) => coversHost(other, rule)));
      return [...within(rules, wanted), ...within(wanted, rules)];
    };
    return [
      ...this.#given,
      ...hostLimits.reduce(narrowed, parseAll([...allowedHosts, ...rememberedHosts(this.#root)])),
    ];
  }

  allows(target: Target): boolean {
    return this.rules().some((rule) => coversHost(rule, target));
  }

  /** Asks the user if nothing allows the host yet. `around` wraps the questions, if there are any. */
  async admits(target: Target, around: AroundAsking): Promise<boolean> {
    if (this.allows(target)) return true;
    const name = nameOf(target);
    const answer =
      this.#answers.get(name) ??
      Promise.allSettled([...this.#answers.values()]).then(() => around((running) => this.#question(name, running)));
    this.#answers.set(name, answer);
    if (!(await answer)) this.#refused?.(name);
    return answer;
  }

  async #question(name: string, running?: string): Promise<boolean> {
    const when = running === undefined ? '' : ` while \`${fitOnLine(redact(running), MOST_SHOWN_OF_COMMAND)}\` runs`;
    this.#asking++;
    try {
      // One browser asks for many hosts at once.
      if (this.#wasRefused && !this.#refusesRest)
        this.#refusesRest = !(await this.#ask?.(
          `A command also wants to reach ${name}. Keep asking about hosts in this turn?`,
        ));
      if (this.#refusesRest) return false;
      this.#wasRefused = !(await this.#ask?.(`A command wants to reach ${name}${when}. Allow it?`));
      if (this.#wasRefused) return false;
      const isLimited = loadSandboxConfig(this.#root).hostLimits.length > 0;
      if (!isLimited && (await this.#ask?.(`Allow ${name} from now on in this project, and not just this once?`))) {
        saveRecord(rememberedHostsFile(this.#root), [...new Set([...rememberedHosts(this.#root), name])]);
      }
      return true;
    } catch {
      // Nobody can be asked, or the user has cancelled the question.
      return false;
    } finally {
      this.#asking--;
    }
  }
}

/** A host as the user would type it. */
export function nameOf({ host, port }: Target): string {
  return hostText({ host, port: port === 443 || port === 80 ? undefined : port });
}

function parseAll(hosts: readonly string[]): HostRule[] {
  return hosts.flatMap((host) => parseHost(host) ?? []);
}
