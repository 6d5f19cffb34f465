import { join } from 'node:path';
import { ENVIRONMENT, type Found, placeholderOf, placeholdersIn, SecretFilter } from '../../config/filter.ts';
import { mainProject } from '../../config/paths.ts';
import { ENCRYPTING_FILTER, mayHoldSecret, secretsInFile, tokensIn } from '../../config/secrets.ts';
import { loadSettings } from '../../config/settings.ts';
import { type IsHidden, readUserFile } from '../../config/user-file.ts';
import { decodeFile, encodeFile } from '../file-text.ts';
import { hiddenPatterns, hiddenRules, matchesPatterns } from '../hidden.ts';
import { committedIn } from './committed.ts';
import { HiddenFiles } from './hidden-files.ts';

/** Where a project keeps keys that are only examples: its docs, its tests, and templates of its settings. */
const HOLDS_EXAMPLES =
  /(^|[/._-])(docs?|examples?|samples?|templates?|defaults|tests?|testing|testdata|specs?|fixtures?|mocks?|snapshots?|cassettes|compose)([/._-]|$)|\.(mdx?|rst|adoc|dist)$|(^|\/)(readme|conftest)[^/]*$/i;

const filters = new Map<string, ProjectFilter>();

/** The filter for text from a project or one of its worktrees. It remembers secrets for as long as the process lasts. */
export function filterFor(root: string): ProjectFilter {
  const main = mainProject(root);
  const filter = filters.get(main) ?? new ProjectFilter(main);
  filters.set(main, filter);
  return filter;
}

/** Also knows the values in a project's hidden and encrypted files, and lets through what is no secret in that project. */
export class ProjectFilter extends SecretFilter {
  readonly #root: string;
  #files: HiddenFiles | undefined;
  #foundElsewhere: readonly string[] = [];
  readonly #committed = new Map<string, string[]>();
  readonly #invented = new Set<string>();
  readonly #announced = new Set<string>();
  #searchesBelowRoot = false;
  #hidden: IsHidden[] | undefined;

  constructor(root: string) {
    super();
    this.#root = root;
  }

  /** Takes the hidden paths that a search of the whole project has found. */
  watch(paths: readonly string[]): void {
    this.#foundElsewhere = paths;
  }

  /** A token that the model wrote itself, as for a test, is shown to it unchanged. */
  noteWritten(text: string): void {
    for (const token of tokensIn(text)) this.#invented.add(token);
  }

  /** The files that are committed, are not hidden, and hold a value that this filter has found. */
  holdersOf(value: string): string[] {
    return (this.#committed.get(value) ?? []).filter((path) => !this.#isHidden(path));
  }

  /** The placeholders in `text` that stand for a secret: not those that `earlier` spells out, or that the user allows. */
  placeholdersAdded(text: string, earlier = ''): string[] {
    const added = placeholdersIn(text).filter((placeholder) => !earlier.includes(placeholder));
    const allowed = added.length > 0 ? this.#allowed() : [];
    return added.filter((placeholder) => this.replaced.has(placeholder) || !allowed.includes(placeholder));
  }

  /** A file's bytes with placeholders in their text. A binary file is unchanged. */
  redactFile(bytes: Buffer): Buffer {
    const file = decodeFile(bytes);
    const text = file && this.redact(file.text);
    return file && text && text !== file.text ? encodeFile({ ...file, text }) : bytes;
  }

  /** A copy of plain data with placeholders in all its text, but for images. */
  redactJson<T>(data: T): T {
    const redactText = (key: string, value: unknown): unknown =>
      typeof value === 'string' && key !== 'base64' ? this.redact(value) : value;
    return JSON.parse(JSON.stringify(data, redactText));
  }

  /** Names the secrets that were replaced since this was last asked. */
  takeNotice(): string | undefined {
    const fresh = [...this.replaced].filter(([placeholder]) => !this.#announced.has(placeholder));
    const [first] = fresh;
    if (!first) return undefined;
    for (const [placeholder] of fresh) this.#announced.add(placeholder);
    const names = [...new Set(fresh.map(([, secret]) => describeSecret(secret)))];
    const more = names.length > 3 ? ` and ${names.length - 3} more` : '';
    return `Kept from the model: ${names.slice(0, 3).join(', ')}${more}. ${allowAdvice(first[1])}`;
  }

  /** Directories are searched for hidden files only once some text looks as if it might hold a secret. */
  override candidates(text: string): Found[] {
    if (!this.#searchesBelowRoot && mayHoldSecret(text)) {
      this.#searchesBelowRoot = true;
      this.refresh();
    }
    return super.candidates(text);
  }

  protected override update(): void {
    super.update();
    const patterns = [...hiddenPatterns(this.#root), ...encryptedPatterns(this.#root)];
    if (this.#files?.patterns !== patterns.join('\n')) {
      this.#files = new HiddenFiles(this.#root, patterns);
      this.#hidden = undefined;
    }
    for (const { path, text } of this.#files.changed(this.#foundElsewhere, this.#searchesBelowRoot))
      this.learn(secretsInFile(text), path);
  }

  protected override confirm(candidates: Found[]): Found[] {
    const allowed = this.#allowed();
    const isAllowed = ({ name = '', value }: Found): boolean =>
      allowed.length > 0 && (allowed.includes(name) || allowed.includes(placeholderOf(value)));
    const isKept = ({ value, source, isDoubtful }: Found): boolean =>
      source === undefined
        ? !this.#invented.has(value)
        : !isDoubtful || source === ENVIRONMENT || this.#isHidden(source);
    const open = candidates.filter((secret) => !isAllowed(secret) && isKept(secret));
    const unasked = open.map(({ value }) => value).filter((value) => !this.#committed.has(value));
    for (const entry of unasked.length > 0 ? committedIn(this.#root, unasked) : []) this.#committed.set(...entry);
    // The source itself is a holder if it is committed and so not hidden, as some projects' `.env` is.
    return open.filter(
      ({ value, source, isDoubtful }) =>
        !this.holdersOf(value).some((path) => isDoubtful || path === source || HOLDS_EXAMPLES.test(path)),
    );
  }

  #isHidden(path: string): boolean {
    this.#hidden ??= [hiddenRules(this.#root), matchesPatterns(encryptedPatterns(this.#root))];
    return this.#hidden.some((matches) => matches(path));
  }

  #allowed(): string[] {
    return loadSettings(this.#root, () => {})['secrets.allow']?.match(/[^\s,]+/g) ?? [];
  }
}

/** The patterns of the files that git encrypts. The model may read and edit those, but their secrets are filtered. */
function encryptedPatterns(root: string): string[] {
  const lines = (readUserFile(join(root, '.gitattributes')).value ?? '').matchAll(
    /^([^\s#]\S*)(?=\s).*?(?<=\s)filter=(\S+)/gm,
  );
  return [...lines].flatMap(([, pattern = '', filter = '']) => (ENCRYPTING_FILTER.test(filter) ? pattern : []));
}

export function describeSecret({ name, source, value }: Found): string {
  if (!source) return `a token (${placeholderOf(value)})`;
  return `${name || 'a value'} from ${source}`;
}

export function allowAdvice({ name, value }: Found): string {
  return `If that is not a secret, add ${name || placeholderOf(value)} to the setting secrets.allow.`;
}
