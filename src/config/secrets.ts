// What counts as a secret. The sandbox withholds these, and the filter takes them out of text that leaves.
import secretlintFormats from './token-formats.data.ts';

/** What a sandboxed command gets in place of a secret that it must be able to name. */
export const WITHHELD = 'plank-withheld';

/** The git filters of git-crypt, transcrypt, git-agecrypt, sops, strongbox and their like. */
export const ENCRYPTING_FILTER = /crypt|cipher|sops|gpg|vault|secret|strongbox|\bage\b/i;

/**
 * The placeholder for a value that is an address, with the same scheme. An app that chooses its database by the scheme
 * then fails to connect, and does not choose another.
 */
export function withheldAddress(value: string): string | undefined {
  const scheme = /^(jdbc:)?[a-z][a-z\d+]{1,30}:\/\//.exec(value)?.[0];
  return scheme && `${scheme}${WITHHELD}/${WITHHELD}`;
}

const SECRET_NAME =
  /(KEY|SECRET|_PAT|_PWD|_PASS|^SSHPASS|_AUTH|_AUTH_CONFIG|_AUTHORIZATION|_JWT|_COOKIE|_WEBHOOK(_URL)?)$|(^|_)(API_?KEYS?|PRIVATE_KEY|\w*TOKEN|SECRETS?|\w*PASSW(OR)?D|PASSPHRASE|CREDENTIALS?)(_|$)/i;

/** The end of the name of a setting that holds a secret, in a file, an address or a connection string. */
const SECRET_WORD =
  'passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|account|private|signing)[_.-]?key';
const SECRET_KEY = String.raw`[\w.-]*?(?:${SECRET_WORD}|_auth|authIdent|extraheader|[_.]key|[_.]pass)`;

const LOGIN_IN_ADDRESS = /(?<=\bhttps?:\/\/)[^/\s@"'<>]+@/g;

/** A shorter value cannot be told from ordinary text. */
const SHORTEST = 8;

/** Each of these patterns finds a credential inside a longer value, as its first group. */
const LOGINS = [/:\/\/[^/\s@:"'<>]*:([^/\s"'<>]+)@/g, /\bhttps?:\/\/([^/\s@:"'<>]{20,5000}):?@/g];
const CREDENTIALS = [
  ...LOGINS,
  /\bjdbc:oracle:\w+:\w+\/([^\s@]+)@/g,
  new RegExp(String.raw`(?<![\w.-])(?:${SECRET_KEY}|pwd|sig|SharedAccessSignature)=["']?([^\s;&"']+)`, 'gi'),
  new RegExp(String.raw`"(?:${SECRET_KEY}|auth)"\s*:\s*"([^"]+)"`, 'gi'),
  /\b(?:Authorization["']?\s*[:=]\s*["']?\w+|Bearer)(?: |%20)([\w.~+/=-]{8,})/gi,
];

/** Compiling those takes milliseconds, which most values are spared. */
const NAMES_CREDENTIAL = /@|bearer|(pass|secret|token|credential|key|auth|header|pwd|sig)\w*["']?\s*[=:]/i;

/** Formats that the rule set lacks, or knows only at one length. */
const MORE_FORMATS = [
  /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,}/,
  /[rs]k_(?:live|test)_[A-Za-z0-9]{20,}/,
  /(?:gsk|hf|whsec|dckr_pat)_[A-Za-z0-9][\w-]{26,}/,
  /glpat-[\w-]{20,}/,
  /AIza[\w-]{35}/,
  /pypi-AgE[\w-]{50,}/,
  /eyJ[\w-]{10,1000}\.eyJ[\w-]{10,5000}\.[\w-]{20,}/,
];
/** A token does not start in the middle of a word, unless that is an escape such as `\n`. */
const TOKEN = new RegExp(
  String.raw`(?<![A-Za-z0-9](?<!\\[nrt]))(?:${[...MORE_FORMATS.map(({ source }) => source), ...secretlintFormats].join('|')})`,
  'g',
);
/** Every token lies in such a run. Most text has few, and is spared the far slower `TOKEN`. */
const LONG_WORD = /(?<![\w.+/=:\\-])[\w.+/=:\\-]{20,50000}/g;
const AWS_SECRET = /secret_?access_?key["']?\s{0,9}(?:=>|[=:])\s{0,9}["']?([A-Za-z0-9/+]{40})(?![\w/+])/gi;
const PRIVATE_KEY = /(\+?)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:(?!-----).){0,20000})/gs;
const EXAMPLE = /example|x{6}|0{8}|1234567|abcdefg|(.)\1{7}/i;
const TEMPLATE = /^(your[-_ ]|change[-_ ]?me|<.*>$|\$[{(]|\$[A-Z_]+$|\{\{|%\(|plank-(withheld|redacted))/i;

/** A word, an abbreviation, a camelCase name or a number, as in `us`, `S3`, `i18n`, `myShop` or `2024`. */
const WORD = /^([A-Z]{1,15}|[A-Z]?[a-z]{1,15}([A-Z][a-z]{2,15}){0,4})?(\d{1,8}[A-Za-z]{0,2})?$/;

/** Whether a value is made of something other than words and numbers. */
export function looksRandom(value: string): boolean {
  return !value.split(/[^A-Za-z0-9]+/).every((part) => WORD.test(part));
}

/** A quick test for a random word, a login, or a value under a name such as `password`. */
export function mayHoldSecret(text: string): boolean {
  if (/(passw(or)?d|secret|token|[_-]key)\w{0,20}["']?\s?[=:]\s?[^\s(]{8}|:\/\/[^/\s]{1,200}@/i.test(text)) return true;
  const words = text.match(/\b(?=[A-Za-z_]{0,30}\d|\w{20})\w{8,100}/g) ?? [];
  return words.some(looksRandom);
}

/** The secrets that their form gives away in any text: well-known tokens, private keys and passwords in addresses. */
export function tokensIn(text: string): string[] {
  const words = (text.match(LONG_WORD) ?? []).filter((word) => /[A-Za-z0-9]{8}/.test(word) && looksRandom(word));
  const inAddresses = text.includes('://') ? firstGroups(text, LOGINS).filter(isPassword) : [];
  const tokens = words.length > 0 ? [...(words.join(' ').match(TOKEN) ?? []), ...firstGroups(text, [AWS_SECRET])] : [];
  const candidates = [...tokens.filter((token) => token.length >= 20), ...inAddresses];
  return [...candidates.filter((token) => looksRandom(token) && !EXAMPLE.test(token)), ...privateKeyLines(text)];
}

function isPassword(value: string): boolean {
  return value.length >= SHORTEST && !TEMPLATE.test(value) && !/[{}()[\]\\]/.test(value);
}

/** Each line counts as a secret of its own, so that replacing them changes no line's number or ending. */
function privateKeyLines(text: string): string[] {
  if (!text.includes('PRIVATE KEY')) return [];
  return [...text.matchAll(PRIVATE_KEY)].flatMap(([, addedInDiff, body = '']) => {
    const plain = (addedInDiff ? body.replace(/^\+/gm, '') : body).replace(/\\[nr]/g, '\n');
    const lines = (plain.match(/[A-Za-z0-9+/]{16,}={0,2}/g) ?? []).filter(looksRandom);
    // Source code names the header too, with no key after it.
    return lines[0] && lines[0].length >= 40 && plain.indexOf(lines[0]) < 200 ? lines : [];
  });
}

function firstGroups(text: string, patterns: readonly RegExp[]): string[] {
  return patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, group = '']) => group));
}

/** Whether a variable's name says that it holds a secret. */
function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The passwords and tokens inside a value: such as an address, a connection string, JSON or a header. */
export function credentialsIn(value: string): string[] {
  return [...(NAMES_CREDENTIAL.test(value) ? firstGroups(value, CREDENTIALS) : []), ...privateKeyLines(value)];
}

/** Whether a variable holds a secret, judged by its name and by its value. */
export function isSecretVariable(name: string, value: string): boolean {
  return (
    isSecretName(name) || value.includes('PRIVATE KEY-----') || credentialsIn(value).length + tokensIn(value).length > 0
  );
}

const SWITCH = /^(true|false|yes|no|on|off|null|none|0|1|)$/i;
const PLAIN_VALUE = [
  /^-?\d{1,6}(\.\d+)*[a-z]{0,2}$/i,
  /^([a-z]{1,15}|[A-Z]{1,15}|[A-Z][a-z]{1,14})([ _./,:-]+([a-z]{1,15}|[A-Z]{1,15}|[A-Z][a-z]{1,14}|\d{1,5})){0,2}$/,
  /^\w+:\/\/(localhost|[\d.]+|\[::1\])(:\d+)?(\/[a-z_-]{0,20}\d?)*$/,
];

/**
 * Whether a value in a hidden file, such as `.env`, could be a secret. Any value could, except a switch and, under an
 * ordinary name, a small number, up to three plain words, or a local address with no login.
 */
export function couldBeSecret(name: string, value: string): boolean {
  if (SWITCH.test(value)) return false;
  return isSecretVariable(name, value) || !PLAIN_VALUE.some((pattern) => pattern.test(value));
}

/** A value to keep out of text. */
export interface Secret {
  value: string;
  /** The variable or setting that holds it. */
  name?: string;
  /** Whether it could also be an ordinary value, such as the name of a bucket. */
  isDoubtful: boolean;
}

/** The parts of a secret variable, or of a hidden setting, that are distinctive enough to look for in other text. */
export function secretsIn(name: string, value: string): Secret[] {
  const credentials = credentialsIn(value);
  const isAddress = /^(\w+:)+\/\/|^[~.]*\/[a-z.][\w.-]*(\/|$)/.test(value);
  const isNamed = isSecretName(name.replace(/[.-]/g, '_'));
  const isWhole = !isAddress && !value.includes('\n') && credentials.length === 0;
  const certain = [...credentials, ...(isNamed && isWhole ? [value] : [])].filter(isDistinctive);
  const isOneWord = isWhole && !isNamed && /^\S{12,5000}$/.test(value);
  const words = isOneWord ? [value] : certain.includes(value) ? [] : (value.match(/[\w+~-]{16,5000}/g) ?? []);
  const doubtful = words.filter((word) => (looksRandom(word) || /secret|passw/i.test(word)) && isDistinctive(word));
  return [
    ...certain.map((part) => ({ name, value: part, isDoubtful: !looksRandom(part) })),
    ...doubtful.map((part) => ({ name, value: part, isDoubtful: true })),
  ];
}

function isDistinctive(value: string): boolean {
  const isCommon = /^([A-Za-z][a-z]{0,8}|[A-Z]{0,9}|\d{0,9}|development|production|password\d*)$/.test(value);
  return value.length >= SHORTEST && !isCommon && !TEMPLATE.test(value);
}

/** A name and its value, as `.env`, INI, YAML, JSON and TOML write them. */
const SETTING =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|(?![{[ \t])(.+?)(?= #|$))/gm;

/** The secrets in the text of a hidden file, whatever its format. */
export function secretsInFile(text: string): Secret[] {
  const settings = [...text.matchAll(SETTING)].flatMap(([, name = '', doubleQuoted, singleQuoted, bare]) => {
    const value = (doubleQuoted ?? singleQuoted ?? bare ?? '').trim();
    const unescaped = doubleQuoted?.replace(/\\(["\\$/])/g, '$1') ?? value;
    return [...new Set([value, unescaped])].flatMap((form) => secretsIn(name, form));
  });
  const elements = [...text.matchAll(/<([\w.-]+)>([^<\n]+)<\//g)].flatMap(([, name = '', value = '']) =>
    secretsIn(name, value),
  );
  const words = text.replace(SETTING, ' ').split(/[\s,;"'<>]+/);
  const rest = words.flatMap((word) => (word.length >= 12 ? secretsIn('', word) : []));
  return [...settings, ...elements, ...privateKeyLines(text).map((value) => ({ value, isDoubtful: false })), ...rest];
}

/** Text without the `user:password@` of its web addresses. */
export function withoutLogins(text: string): string {
  return text.replace(LOGIN_IN_ADDRESS, '');
}

const SECRET_ELEMENT = new RegExp(String.raw`<(${SECRET_KEY}|httpHeaders)(?:\s[^>]*)?(?<!/)>[^]*?</\1\s*>`, 'gi');
/** A key, and its value: in quotes, or to the end of the line and of those that continue it. */
const SECRET_SETTING = new RegExp(
  String.raw`((?<![\w.-])${SECRET_KEY}["']?(?:[ \t]*[=:]|(?<=") )[ \t]*)(?:("|')(?:\\.|(?!\2).)*\2|(?:\\\n|.)*)`,
  'gi',
);
/** Bundler names a server, and gives `user:password` as its value. */
const BUNDLER_LOGIN = /^BUNDLE_\w+__\w+: *["']?[^\s/:]+:[^/\n]*$/gm;

/** A tool's settings with their secrets emptied. Each key stays, since a build may refuse to start without it. */
export function withoutSecretSettings(text: string, format: 'xml' | 'lines'): string {
  if (format === 'xml') return withoutLogins(text.replace(SECRET_ELEMENT, '<$1></$1>'));
  return withoutLogins(text.replace(BUNDLER_LOGIN, '').replace(SECRET_SETTING, '$1$2$2'));
}
