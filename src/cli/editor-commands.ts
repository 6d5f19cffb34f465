import { installedFile } from '../config/paths.ts';
import type { Terms } from '../errors.ts';
import type { EditorCommand } from '../server/acp/session.ts';
import { splitWords } from '../ui/repl/words.ts';
import { slashTerms } from '../ui/terms.ts';
import { type Listed, loadConfig } from './help.ts';

/** The commands that editors offer. Each is parsed and run by its own declaration, in this process. */
export async function editorCommands(): Promise<EditorCommand[]> {
  const commands: Listed[] = (await loadConfig()).commands;
  return commands
    .filter(({ traits }) => traits?.inEditor)
    .map((command) => ({
      name: command.id,
      description: command.summary ?? '',
      hint: argumentsOf(command),
      async run(text, mentioned, host) {
        const { default: declared } = await import(installedFile(`dist/commands/${command.id}.cjs`));
        const takesPaths = !command.strict || Object.values(command.args).some(({ multiple }) => multiple);
        const argv = [...splitWords(text), ...(takesPaths ? mentioned : [])];
        await declared.run(argv, { ...host, usage: `/${command.id} ${argumentsOf(command)}`.trim() });
      },
    }));
}

function argumentsOf({ id, usage, args, flags, traits }: Listed): string {
  const own = Object.values(args).map(({ name, required }) => (required ? `<${name}>` : `[${name}]`));
  const options = traits?.inEditor?.map((name) => `[--${name}${flags[name]?.type === 'option' ? ` <${name}>` : ''}]`);
  return [...(options ?? []), ...(usage ? [usage.slice(id.length + 1)] : own)].join(' ');
}

/** In an editor a task is an ordinary prompt, and every question can be asked. */
export function editorTerms(names: readonly string[]): Terms {
  const slashed = slashTerms(names);
  const operation: Terms['operation'] = (name, options) =>
    name === 'tell' && options.length === 0
      ? 'a prompt'
      : slashed.operation(name, names.includes(name) ? options.filter((one) => one !== 'yes') : options);
  return { ...slashed, operation };
}
