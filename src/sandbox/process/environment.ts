import { join } from 'node:path';
import { isSecretVariable, withheldAddress, withoutLogins } from '../../config/secrets.ts';
import { readUserText } from '../../config/text.ts';
import { gitEnvironment } from '../../git/run.ts';
import { ifReadable } from '../files.ts';

const HOST_SERVICE =
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_\w+|XDG_RUNTIME_DIR|(WAYLAND_)?DISPLAY|TMUX\w*)$/;
/** Without one of these a tool would quietly take a public registry, so it loses only its password. */
const NAMES_REGISTRY = /INDEX|REGISTRY|MIRROR|GOPROXY/i;
const GIT_SETTING = /^GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)$/;
/** A package manager refuses to start if one of these names a variable that is not set. */
const EXPAND_VARIABLES = ['.npmrc', '.yarnrc.yml'];

/** A copy keeps a file's size and time but not its inode, so git would otherwise take every file for changed. */
const COPIED_FILES = [
  ['core.checkStat', 'minimal'],
  ['core.trustctime', 'false'],
];

export interface Environment {
  variables: NodeJS.ProcessEnv;
  /** The names of the user's variables that hold secrets, and are left out. */
  withheld: string[];
}

/** The user's environment without keys, and without the addresses of the host's services, but for those in `passEnv`. */
export function commandEnvironment(
  root: string,
  passEnv: readonly string[],
  network: boolean,
  interactive = false,
  isMirror = false,
): Environment {
  const all = gitEnvironment();
  const variables: NodeJS.ProcessEnv = {};
  const withheld: string[] = [];
  for (const [name, value = ''] of Object.entries(all)) {
    const isProxy = /^(https?|all|no)_proxy$/i.test(name);
    if (passEnv.includes(name) || (network && isProxy)) variables[name] = value;
    else if (HOST_SERVICE.test(name) || GIT_SETTING.test(name) || isProxy) continue;
    else if (!isSecretVariable(name, value)) variables[name] = value;
    else if (NAMES_REGISTRY.test(name) && !isSecretVariable(name, withoutLogins(value)))
      variables[name] = withoutLogins(value);
    else withheld.push(name);
  }
  if (withheld.length > 0) {
    const settings = EXPAND_VARIABLES.map((name) => ifReadable(() => readUserText(join(root, name)))).join();
    for (const name of withheld) {
      const placeholder = settings.includes(`\${${name}}`) ? 'withheld' : withheldAddress(all[name] ?? '');
      if (placeholder) variables[name] = placeholder;
    }
  }
  const copied = isMirror ? COPIED_FILES : [];
  if (interactive) return { variables: { ...variables, ...gitSettings(all, copied) }, withheld };
  // Nobody could close an editor. `true` accepts the text as it is, and a command can still name another for git.
  const { GIT_EDITOR, GIT_SEQUENCE_EDITOR, ...rest } = variables;
  const git = gitSettings(all, [...copied, ['core.editor', 'true']]);
  return { variables: { ...rest, ...git, EDITOR: 'true', VISUAL: 'true' }, withheld };
}

/** Git fails if its numbered settings have a gap, and if it is told to sign with a key that it cannot reach. */
function gitSettings(all: NodeJS.ProcessEnv, more: readonly string[][]): NodeJS.ProcessEnv {
  const given = Object.keys(all)
    .flatMap((name) => /^GIT_CONFIG_KEY_(\d+)$/.exec(name)?.[1] ?? [])
    .map(Number)
    .filter((index) => index < Number(all.GIT_CONFIG_COUNT))
    .sort((a, b) => a - b)
    .map((index) => [all[`GIT_CONFIG_KEY_${index}`] ?? '', all[`GIT_CONFIG_VALUE_${index}`] ?? '']);
  const isSecret = ([key = '', value]: string[]): boolean =>
    /^credential\.|extraheader$/i.test(key) ||
    withoutLogins(`${key} ${value}`) !== `${key} ${value}` ||
    isSecretVariable(key, value ?? '');
  const settings = [
    ...given.filter((pair) => !isSecret(pair)),
    ['commit.gpgSign', 'false'],
    ['tag.gpgSign', 'false'],
    ...more,
  ];
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
}

/** The certificates that the user's variables tell tools to trust. */
export function certificatePaths(): string[] {
  return Object.entries(gitEnvironment()).flatMap(([name, value]) =>
    /(_CERTS?|CERTS?_(FILE|DIR)|CA_?(BUNDLE|FILE|INFO))$/i.test(name) && value?.startsWith('/') ? value : [],
  );
}
