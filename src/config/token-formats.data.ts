// The token formats of secretlint's recommended rules. The build stores this module's value, since the rules take longer
// to load than a piped question takes to send.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

/** The rules that match more than a token: an address, a key file or a comment. `secrets.ts` finds those credentials. */
const NOT_TOKENS = /-(basicauth|database-connection-string|filter-comments|gcp|privatekey)$/;

const patterns: string[] = [];
// A rule keeps its patterns private, and tries each with `content.matchAll`.
const content = {
  matchAll({ source }: RegExp): never[] {
    // A pattern that allows spaces includes the name of the setting.
    if (!source.includes('\\s')) patterns.push(source);
    return [];
  },
};
for (const rule of rules.filter(({ meta }) => !NOT_TOKENS.test(meta.id))) {
  const handlers = rule.create({ createTranslator: () => () => ({}) } as never, { enableIDScanRule: true });
  await handlers.file?.({ content, ext: '.txt', filePath: 'text.txt' } as never);
}

/** Without their group names and leading boundaries, so that they can be joined into one expression. */
export default patterns.map((source) => source.replace(/^(\\b|\(\?<!\\p\{L\}\))/, '').replace(/\(\?<\w+>/g, '(?:'));
