// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that must not reach a terminal
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text from a user, a file or a model, with its control characters spelled out. Line breaks and tabs stay. */
export function safe(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROL, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`;
  });
}

/** Text in a Markdown fence that nothing in it can close. */
export function fenced(text: string, language = ''): string {
  const fence = '`'.repeat((text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}${language}\n${text}${text === '' || text.endsWith('\n') ? '' : '\n'}${fence}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** What the patch of a pending merge, or of a rebased or amended commit, is compared with. */
export function commitRemark(kind: string, files: number): string | undefined {
  if (kind === 'merge')
    return files > 0 ? "A merge. It differs from git's own merge like this:" : 'A merge, exactly as git makes it.';
  if (kind === 'copy')
    return files > 0
      ? 'Rewritten. It differs from the original, as git replays it, like this:'
      : 'Rewritten, with the same changes as the original.';
  return undefined;
}
