// What counts as a secret. The sandbox withholds these, and the filter takes them out of text that leaves.

/** What a sandboxed command gets in place of a secret that it must be able to name. */
export const WITHHELD = 'plank-withheld';

const SECRET_NAME =
  /(KEY|SECRET|_PAT|_PWD|_PASS|^SSHPASS|_AUTH|_AUTH_CONFIG|_AUTHORIZATION|_JWT|_COOKIE|_WEBHOOK(_URL)?)$|(^|_)(API_?KEYS?|PRIVATE_KEY|\w*TOKEN|SECRETS?|\w*PASSW(OR)?D|PASSPHRASE|CREDENTIALS?)(_|$)/i;

/** The end of the name of a setting that holds a secret, in a file, an address or a connection string. */
const SECRET_WORD =
  'passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|account|private|signing)[_.-]?key';
const SECRET_KEY = String.raw`[\w.-]*?(?:${SECRET_WORD}|_auth|authIdent|extraheader|[_.]key|[_.]pass)`;

const LOGIN_IN_ADDRESS = /(?<=\bhttps?:\/\/)[^/\s@"'<>]+@/g;

/** Each pattern finds a credential inside a longer value, as its first group. */
const CREDENTIALS = [
  /:\/\/[^/\s@:"'<>]*:([^/\s"'<>]+)@/g,
  /\bhttps?:\/\/([^/\s@:"'<>]{20,}):?@/g,
  /\bjdbc:oracle:\w+:\w+\/([^\s@]+)@/g,
  new RegExp(String.raw`(?<![\w.-])(?:${SECRET_KEY}|pwd|sig|SharedAccessSignature)=["']?([^\s;&"']+)`, 'gi'),
  new RegExp(String.raw`"(?:${SECRET_KEY}|auth)"\s*:\s*"([^"]+)"`, 'gi'),
  /\b(?:Authorization["']?\s*[:=]\s*["']?\w+|Bearer)(?: |%20)([\w.~+/=-]{8,})/gi,
  /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----([^-]+)/g,
];

/** Whether a variable's name says that it holds a secret. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The passwords and tokens inside a value: an address, a connection string, JSON, a header or a private key. */
export function credentialsIn(value: string): string[] {
  return CREDENTIALS.flatMap((pattern) => [...value.matchAll(pattern)].map(([, credential = '']) => credential));
}

/** Whether a variable holds a secret, judged by its name and by its value. */
export function isSecretVariable(name: string, value: string): boolean {
  return isSecretName(name) || credentialsIn(value).length > 0;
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
