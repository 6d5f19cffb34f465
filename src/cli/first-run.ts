import { formatBytes } from '../config/bytes.ts';
import type { SettingName } from '../config/setting-keys.ts';
import type { User } from '../config/user.ts';
import { setSetting } from '../engine/settings.ts';
import { PlankError } from '../errors.ts';
import { type HostedProvider, PROVIDERS } from '../models/hosted/providers.ts';
import { allDownloaded } from '../models/local/weights/library.ts';
import { suitableModels } from '../models/local/weights/memory.ts';
import { askText, select } from '../ui/questions.ts';
import { isInteractive } from '../ui/user.ts';

const OTHER = 'another server';

/** A user who has downloaded a model has chosen already. */
export async function chooseFirstModel(root: string, user: User): Promise<void> {
  if (allDownloaded().length === 0) await chooseModel(root, user, true);
}

/** Asks which model to use, and saves that in the user's settings. If a turn follows, a missing key is asked for too. */
export async function chooseModel(root: string, user: User, turnFollows = false): Promise<void> {
  if (!isInteractive()) throw new PlankError('usage', 'Choosing a model needs a terminal.');
  const where = await select(
    turnFollows ? 'No model is set. Which kind should Plank use?' : 'Which kind of model should Plank use?',
    [
      { name: 'local', hint: 'runs on this machine, after one download' },
      { name: 'hosted', hint: 'OpenAI, Anthropic and others, or a server of your own' },
    ],
  );
  const chosen = where === 'local' ? await askLocal() : await askHosted(user, turnFollows);
  const [path] = Object.entries(chosen).map(([key, value]) =>
    setSetting(root, 'user', `engine.${key}` as SettingName, value),
  );
  user.notice(`Saved in ${path}. Change it with plank config --user.`);
}

async function askLocal(): Promise<Record<string, string>> {
  const choices = suitableModels().map(({ name, bytes, memoryGiB }, index) => ({
    name,
    hint: [bytes && formatBytes(bytes), `needs ${memoryGiB} GB of memory`, index === 0 && 'suits this machine']
      .filter(Boolean)
      .join(', '),
  }));
  return { provider: 'local', model: await select('Which model?', choices) };
}

async function askHosted(user: User, asksForKey: boolean): Promise<Record<string, string>> {
  const named = Object.entries(PROVIDERS).map(([name, { keyVariable }]) => ({
    name: name as HostedProvider,
    hint: process.env[keyVariable] ? `${keyVariable} is set` : undefined,
  }));
  const choice = await select<HostedProvider | typeof OTHER>('Which provider?', [
    ...named,
    { name: OTHER, hint: "one that speaks OpenAI's format" },
  ]);
  const provider = choice === OTHER ? 'openai' : choice;
  const { url, regions, urlVariable = '', keyVariable, needsKey } = PROVIDERS[provider];
  const isAddress = (text: string): boolean => /^https?:$/.test(URL.parse(text)?.protocol ?? '');
  const baseUrl =
    (choice === OTHER || !(url || regions || process.env[urlVariable])) &&
    (await askText('Its address?', {
      problem: (text) => (isAddress(text) ? undefined : 'Start it with http:// or https://.'),
    }));
  const model = await askText("The model's name?", { problem: (text) => (text ? undefined : 'A name is needed.') });
  if (needsKey && choice !== OTHER && !process.env[keyVariable]) {
    if (asksForKey) process.env[keyVariable] = await askText('Your key, for this run only?', { secret: true });
    user.notice(`Plank never saves a key. For later runs, set ${keyVariable} in your shell.`);
  }
  return { provider, model, ...(baseUrl && { baseUrl }) };
}
