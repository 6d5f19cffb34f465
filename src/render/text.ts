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

/** What an apply did. `files` names what it wrote, where a count is not enough. */
export function describeApplied(
  { paths, commit }: { paths: readonly unknown[]; commit?: string | null },
  files = counted(paths.length, 'file'),
): string {
  if (paths.length === 0) return commit ? `Git is now at ${commit.slice(0, 8)}.` : 'There is nothing to apply.';
  return `Applied ${files}${commit ? `, and committed ${commit.slice(0, 8)}` : ''}.`;
}
